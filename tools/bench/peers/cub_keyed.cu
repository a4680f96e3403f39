// CUB where it has the algorithm, and otherwise Thrust. Neither has reduce_by_index, for which atomics stand in.

#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/scatter.h>
#include <thrust/set_operations.h>

#include <cub/cub.cuh>

#include "bench/cell.hpp"
#include "bench/peers/cuda_memory.hpp"

#if CUB_VERSION >= 300500
#include <cub/device/device_segmented_scan.cuh>

namespace wavecl::bench {
namespace {

/// With null `values`, each is 1.
template <class T>
__global__ void add_to_bins(const std::uint32_t* bins, const T* values, T* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(out + bins[i], values ? values[i] : T{1});
}

template <class T>
class CubJobs {
 public:
  CubJobs(const Cell& cell, std::vector<Contender>& peers)
      : name_(cell.algorithm),
        n_(static_cast<int>(cell.n)),
        count_(static_cast<int>(cell.count)),
        peers_(peers),
        in_(allocate<T>(n_, cell.input)),
        at_(allocate<std::uint32_t>(std::max<std::size_t>(cell.indices->size(), 1),
                                    cell.indices->empty() ? nullptr : cell.indices->data())) {}

  void add_segments() {
    const T* in = in_.get();
    const int* at = reinterpret_cast<const int*>(at_.get());
    T* out = out_.get();
    const int n = n_, count = count_;
    if (name_ == "reduce_segments") {
      add([=](void* t, std::size_t& b) { return cub::DeviceSegmentedReduce::Sum(t, b, in, out, count, at, at + 1); },
          out_, count);
    } else if (name_ == "scan_segments") {
      add(
          [=](void* t, std::size_t& b) {
            return cub::DeviceSegmentedScan::InclusiveSegmentedSum(t, b, in, out, at, at + 1, count);
          },
          out_, n);
    } else {
      const auto spare = allocate<T>(n);
      const auto both = std::make_shared<cub::DoubleBuffer<T>>(out, spare.get());
      add([=](void* t,
              std::size_t& b) { return cub::DeviceSegmentedSort::SortKeys(t, b, *both, n, count, at, at + 1); },
          out_, n);
      peers_.back().reset = [=, kept = out_] {
        *both = {kept.get(), spare.get()};
        require(cudaMemcpy(out, in, n * sizeof(T), cudaMemcpyDeviceToDevice));
      };
      peers_.back().result = [=] { return fetch(both->Current(), n); };
      peers_.back().scratch = [bytes = peers_.back().scratch() + n * sizeof(T)] { return bytes; };
    }
  }

  void add_keys() {
    const T* in = in_.get();
    const std::uint32_t* keys = at_.get();
    T* out = out_.get();
    std::uint32_t* words = words_.get();
    int* total = total_.get();
    const int n = n_;
    if (name_ == "unique") {
      add([=](void* t, std::size_t& b) { return cub::DeviceSelect::Unique(t, b, keys, words, total, n); }, words_,
          count_);
    } else if (name_ == "unique_by_key") {
      add([=](void* t, std::size_t& b) { return cub::DeviceSelect::UniqueByKey(t, b, keys, in, words, out, total, n); },
          out_, count_);
    } else if (name_ == "scan_by_key") {
      add([=](void* t, std::size_t& b) { return cub::DeviceScan::InclusiveSumByKey(t, b, keys, in, out, n); }, out_, n);
    } else {
      add(
          [=](void* t, std::size_t& b) {
            return cub::DeviceReduce::ReduceByKey(t, b, keys, words, in, out, total, cuda::std::plus<>(), n);
          },
          out_, count_);
    }
  }

  void add_bins() {
    const std::uint32_t* bins = at_.get();
    const int n = n_, count = count_;
    const auto add_atomics = [&](const auto* values, const auto& out) {
      add_plain(
          [=, sums = out.get()] {
            require(cudaMemsetAsync(sums, 0, count * sizeof *sums));
            add_to_bins<<<(n + 255) / 256, 256>>>(bins, values, sums, n);
          },
          out, count);
    };
    if (name_ == "reduce_by_index") return add_atomics(in_.get(), out_);
    add_atomics(static_cast<std::uint32_t*>(nullptr), words_);
    // CUB keeps a copy of the bins for each block.
    if (count > 1 << 16) return;
    const auto counts = allocate<std::uint32_t>(count);
    add(
        [=](void* t, std::size_t& b) {
          return cub::DeviceHistogram::HistogramEven(t, b, bins, counts.get(), count + 1, 0U, 1U * count, n);
        },
        counts, count);
  }

  void add_top_k() {
    namespace execution = cuda::execution;
    const T* in = in_.get();
    const auto best = allocate<T>(count_);
    const auto where = allocate<std::uint32_t>(count_);
    const int n = n_, k = count_;
    const Contender select = cub_contender([=](void* t, std::size_t& b) {
      const auto any_order =
          execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted);
      return cub::DeviceTopK::MaxPairs(t, b, in, best.get(), thrust::counting_iterator<std::uint32_t>(0), where.get(),
                                       n, k, any_order);
    });
    const Contender sort = cub_contender([=, out = out_.get(), words = words_.get()](void* t, std::size_t& b) {
      return cub::DeviceRadixSort::SortPairsDescending(t, b, best.get(), out, where.get(), words, k);
    });
    add_plain([=] { select.run(), sort.run(); }, out_, k);
    peers_.back().scratch = [=] { return select.scratch() + sort.scratch() + k * (sizeof(T) + 4); };
  }

  void add_others() {
    const T* in = in_.get();
    const T* middle = in + n_ / 2;
    const T* end = in + n_;
    T* out = out_.get();
    const auto scratch = std::make_shared<KeptScratch>();
    const auto policy = [=] { return thrust::cuda::par_nosync(*scratch); };
    if (name_ == "merge") {
      add([=](void* t,
              std::size_t& b) { return cub::DeviceMerge::MergeKeys(t, b, in, middle - in, middle, end - middle, out); },
          out_, n_);
    } else if (name_ == "scatter") {
      add_plain([=, at = at_.get()] { thrust::scatter(policy(), in, end, at, out); }, out_, n_);
    } else if (name_ == "lower_bound") {
      add_plain([=, words = words_.get()] { thrust::lower_bound(policy(), in, middle, middle, end, words); }, words_,
                end - middle);
    } else {
      const auto last = std::make_shared<T*>();
      add_plain(
          [=, unites = name_ == "set_union"] {
            *last = unites ? thrust::set_union(policy(), in, middle, middle, end, out)
                           : thrust::set_intersection(policy(), in, middle, middle, end, out);
          },
          out_, 0);
      peers_.back().result = [=] { return fetch(out, *last - out); };
      peers_.back().scratch = [=] { return scratch->bytes(); };
    }
  }

 private:
  template <class U>
  void add(const Call& call, const std::shared_ptr<U>& result, std::size_t length) {
    const Contender contender = cub_contender(call);
    add_plain(contender.run, result, length);
    peers_.back().scratch = contender.scratch;
  }

  template <class U>
  void add_plain(std::function<void()> run, const std::shared_ptr<U>& result, std::size_t length) {
    const std::vector<std::shared_ptr<void>> kept{in_, at_, out_, words_, total_};
    peers_.push_back({"CUB " + std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION),
                      std::move(run), [kept] { require(cudaDeviceSynchronize()); }, nullptr,
                      [=] { return fetch(result.get(), length); }, [] { return std::size_t{0}; }});
  }

  std::string_view name_;
  int n_;
  int count_;
  std::vector<Contender>& peers_;
  std::shared_ptr<T> in_;
  std::shared_ptr<std::uint32_t> at_;
  std::shared_ptr<T> out_ = allocate<T>(std::max(n_, count_));
  std::shared_ptr<std::uint32_t> words_ = allocate<std::uint32_t>(std::max(n_, count_));
  std::shared_ptr<int> total_ = allocate<int>(1);
};

template <class T>
void add_cub_keyed(const Cell& cell, std::vector<Contender>& peers) {
  CubJobs<T> jobs(cell, peers);
  const auto has = [&](const char* part) { return cell.algorithm.find(part) != std::string_view::npos; };
  if (has("segments")) return jobs.add_segments();
  if (has("by_key") || has("unique")) return jobs.add_keys();
  if (has("histogram") || has("by_index")) return jobs.add_bins();
  has("top_k") ? jobs.add_top_k() : jobs.add_others();
}

}  // namespace
}  // namespace wavecl::bench

void wavecl_keyed_peers(const wavecl::bench::Cell* cell, std::vector<wavecl::bench::Contender>* peers) {
  using namespace wavecl::bench;
  if (cell->on_cpu || !is_cuda_device(cell->device_name)) return;
  cell->type == "double" ? add_cub_keyed<double>(*cell, *peers) : add_cub_keyed<std::uint32_t>(*cell, *peers);
}

#endif
