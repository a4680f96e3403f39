#include <thrust/iterator/transform_iterator.h>

#include <cub/cub.cuh>
#include <numeric>

#include "bench/cell.hpp"
#include "bench/peers/cuda_memory.hpp"

namespace wavecl::bench {
namespace {

struct Squared {
  template <class T>
  __host__ __device__ T operator()(T x) const {
    return static_cast<T>(x * x);
  }
};
struct Ascending {
  template <class T>
  __device__ bool operator()(T a, T b) const {
    return a < b;
  }
};

template <class T>
Contender cub_pass(const Cell& cell) {
  const int n = static_cast<int>(cell.n);
  const bool folds = cell.algorithm != "scan" && cell.algorithm != "copy_if";
  const auto in = allocate<T>(n, cell.input);
  const auto out = allocate<T>(folds ? 1 : n);
  const auto position = allocate<std::int64_t>(1);
  Call call = [=](void* t, std::size_t& b) { return cub::DeviceReduce::Sum(t, b, in.get(), out.get(), n); };
  std::function<Words()> result = [=] { return fetch(out.get(), folds ? 1 : n); };
  if (cell.algorithm == "sum_of_squares") {
    call = [=](void* t, std::size_t& b) {
      return cub::DeviceReduce::Sum(t, b, thrust::make_transform_iterator(in.get(), Squared{}), out.get(), n);
    };
  } else if (cell.algorithm == "argmax") {
    call = [=](void* t, std::size_t& b) {
      return cub::DeviceReduce::ArgMax(t, b, in.get(), out.get(), position.get(), n);
    };
    result = [=] { return fetch(position.get(), 1); };
  } else if (cell.algorithm == "scan") {
    call = [=](void* t, std::size_t& b) { return cub::DeviceScan::InclusiveSum(t, b, in.get(), out.get(), n); };
  } else if (cell.algorithm == "copy_if") {
    call = [=](void* t, std::size_t& b) {
      return cub::DeviceSelect::If(t, b, in.get(), out.get(), position.get(), n, IsKept{});
    };
    result = [=] { return fetch(out.get(), fetch(position.get(), 1)[0]); };
  }
  Contender contender = cub_contender(call);
  contender.result = result;
  return contender;
}

/// An array to sort, a second one for the passes to alternate with, and what the first starts as.
template <class T>
struct Alternating {
  std::size_t n;
  std::shared_ptr<T> original;
  std::shared_ptr<T> first = allocate<T>(n);
  std::shared_ptr<T> second = allocate<T>(n);
  cub::DoubleBuffer<T> both{first.get(), second.get()};

  void reset() {
    both.selector = 0;
    require(cudaMemcpy(first.get(), original.get(), n * sizeof(T), cudaMemcpyDeviceToDevice));
  }
};

template <class T>
std::shared_ptr<Alternating<T>> alternating(std::size_t n, const void* contents) {
  return std::make_shared<Alternating<T>>(Alternating<T>{n, allocate<T>(n, contents)});
}

template <class T>
Contender cub_sort(const Cell& cell) {
  const int n = static_cast<int>(cell.n);
  const bool pairs = cell.algorithm == "sort_by_key";
  Words positions(pairs ? n : 1);
  std::iota(positions.begin(), positions.end(), 0);
  const auto keys = alternating<T>(n, cell.input);
  const auto values = alternating<std::uint32_t>(positions.size(), positions.data());
  Call call = [=](void* t, std::size_t& b) { return cub::DeviceRadixSort::SortKeys(t, b, keys->both, n); };
  if (pairs) {
    call = [=](void* t, std::size_t& b) { return cub::DeviceRadixSort::SortPairs(t, b, keys->both, values->both, n); };
  } else if (cell.algorithm == "quicksort") {
    call = [=](void* t, std::size_t& b) {
      return cub::DeviceMergeSort::SortKeys(t, b, keys->first.get(), n, Ascending{});
    };
  }
  Contender contender = cub_contender(call);
  contender.reset = [=] { keys->reset(), values->reset(); };
  contender.result = [=] { return pairs ? fetch(values->both.Current(), n) : fetch(keys->both.Current(), n); };
  return contender;
}

}  // namespace
}  // namespace wavecl::bench

void wavecl_cell_peers(const wavecl::bench::Cell* cell, std::vector<wavecl::bench::Contender>* peers) {
  using namespace wavecl::bench;
  if (cell->on_cpu || !is_cuda_device(cell->device_name)) return;
  with_type(cell->type, [&](auto zero) {
    using T = decltype(zero);
    peers->push_back(cell->algorithm.find("sort") == std::string_view::npos ? cub_pass<T>(*cell) : cub_sort<T>(*cell));
    peers->back().name = "CUB " + std::to_string(CUB_MAJOR_VERSION) + "." + std::to_string(CUB_MINOR_VERSION);
  });
}
