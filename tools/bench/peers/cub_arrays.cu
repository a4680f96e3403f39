// CUB with zip iterators where it has the algorithm, and otherwise Thrust.

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/gather.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <cub/cub.cuh>

#include "bench/cell.hpp"
#include "bench/peers/cuda_memory.hpp"

#if CUB_VERSION >= 300500
#include <cub/device/device_find.cuh>

namespace wavecl::bench {
namespace {

struct HasParity {
  std::uint32_t parity;
  template <class Tuple>
  __device__ bool operator()(const Tuple& element) const {
    return cuda::std::get<2>(element) % 2 == parity;
  }
};

struct IsWanted {
  std::uint32_t wanted;
  __device__ bool operator()(std::uint32_t id) const { return id == wanted; }
};

struct Advance {
  template <class Tuple>
  __device__ void operator()(Tuple element) const {
    cuda::std::get<0>(element) += cuda::std::get<1>(element);
    cuda::std::get<1>(element) += 1;
  }
};

template <class T>
struct CardArrays {
  CardArrays(const Cell& cell, const std::vector<T>& reversed)
      : x(allocate<T>(cell.n, cell.input)),
        y(allocate<T>(cell.n, reversed.data())),
        id(allocate<std::uint32_t>(cell.n, cell.indices->data())) {}
  auto all() const { return thrust::make_zip_iterator(x.get(), y.get(), id.get()); }
  auto values() const { return thrust::make_zip_iterator(x.get(), y.get()); }

  std::shared_ptr<T> x;
  std::shared_ptr<T> y;
  std::shared_ptr<std::uint32_t> id;
};

template <class T>
void add_cub_arrays(const Cell& cell, std::vector<Contender>& peers) {
  const std::string_view name = cell.algorithm;
  const int n = static_cast<int>(cell.n);
  const T* const input = static_cast<const T*>(cell.input);
  const std::vector<T> reversed(std::make_reverse_iterator(input + n), std::make_reverse_iterator(input));
  const CardArrays<T> in(cell, reversed), out(cell, reversed);
  const auto total = allocate<int>(1, &n);
  const auto kept = std::make_shared<KeptScratch>();
  const auto policy = [=] { return thrust::cuda::par_nosync(*kept); };

  const auto add = [&](Contender peer, bool is_in_place) {
    peer.name = "CUB " + std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION);
    peer.finish = [] { require(cudaDeviceSynchronize()); };
    peer.result = [=] {
      const Words count = fetch(total.get(), 1);
      const auto front = [](const auto& array, std::size_t length) { return fetch(array.get(), length); };
      return name == "find_if" ? count : joined(front, count[0], out.x, out.y, out.id);
    };
    peer.scratch = [=, own = peer.scratch] { return kept->bytes() + (own ? own() : 0); };
    if (is_in_place) {
      peer.reset = [=] {
        require(cudaMemcpy(out.x.get(), in.x.get(), n * sizeof(T), cudaMemcpyDeviceToDevice));
        require(cudaMemcpy(out.y.get(), in.y.get(), n * sizeof(T), cudaMemcpyDeviceToDevice));
        require(cudaMemcpy(out.id.get(), in.id.get(), n * sizeof(std::uint32_t), cudaMemcpyDeviceToDevice));
      };
    }
    peers.push_back(std::move(peer));
  };
  const auto add_cub = [&](const Call& call, bool is_in_place) { add(cub_contender(call), is_in_place); };
  const auto add_thrust = [&](std::function<void()> run, bool is_in_place) { add({"", std::move(run)}, is_in_place); };

  if (name == "copy_if_zip") {
    add_cub(
        [=](void* t, std::size_t& b) {
          return cub::DeviceSelect::If(t, b, in.all(), out.all(), total.get(), n, HasParity{0});
        },
        false);
  } else if (name == "remove_if") {
    add_cub(
        [=](void* t, std::size_t& b) { return cub::DeviceSelect::If(t, b, out.all(), total.get(), n, HasParity{1}); },
        true);
  } else if (name == "gather") {
    add_thrust([=] { thrust::gather(policy(), in.id.get(), in.id.get() + n, in.values(), out.values()); }, false);
  } else if (name == "sort_zip") {
    add_thrust([=] { thrust::sort_by_key(policy(), out.id.get(), out.id.get() + n, out.values()); }, true);
  } else if (name == "argsort") {
    const auto sorted = allocate<T>(n);
    const auto numbers = allocate<std::uint32_t>(n);
    const Contender sort = cub_contender([=](void* t, std::size_t& b) {
      return cub::DeviceRadixSort::SortPairs(t, b, in.x.get(), sorted.get(), numbers.get(), out.id.get(), n);
    });
    add_thrust([=] { thrust::sequence(policy(), numbers.get(), numbers.get() + n), sort.run(); }, false);
    peers.back().scratch = [=] { return sort.scratch() + n * (sizeof(T) + 4); };
  } else if (name == "stable_sort") {
    add_cub(
        [=](void* t, std::size_t& b) {
          return cub::DeviceMergeSort::StableSortKeys(t, b, out.x.get(), n, cuda::std::less<>());
        },
        true);
  } else if (name == "for_each") {
    add_thrust([=] { thrust::for_each_n(policy(), out.values(), n, Advance()); }, true);
  } else {
    const IsWanted is_wanted{cell.indices->at(cell.n / 2)};
    add_cub(
        [=](void* t, std::size_t& b) { return cub::DeviceFind::FindIf(t, b, in.id.get(), total.get(), is_wanted, n); },
        false);
  }
}

}  // namespace
}  // namespace wavecl::bench

void wavecl_array_peers(const wavecl::bench::Cell* cell, std::vector<wavecl::bench::Contender>* peers) {
  using namespace wavecl::bench;
  if (cell->on_cpu || !is_cuda_device(cell->device_name)) return;
  cell->type == "double" ? add_cub_arrays<double>(*cell, *peers) : add_cub_arrays<std::uint32_t>(*cell, *peers);
}

#endif
