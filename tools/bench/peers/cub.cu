#include <cub/cub.cuh>
#include <numeric>
#include <stdexcept>

#include "bench/peer.hpp"

namespace {

using wavecl::bench::Words;

void require(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

template <class T>
std::shared_ptr<T> allocate(std::size_t count, const void* contents = nullptr) {
  T* pointer = nullptr;
  require(cudaMalloc(&pointer, count * sizeof(T)));
  require(contents ? cudaMemcpy(pointer, contents, count * sizeof(T), cudaMemcpyHostToDevice)
                   : cudaMemset(pointer, 0xDB, count * sizeof(T)));
  return {pointer, cudaFree};
}

Words fetch(const std::uint32_t* pointer, std::size_t count) {
  Words words(count);
  require(cudaMemcpy(words.data(), pointer, count * sizeof(std::uint32_t), cudaMemcpyDeviceToHost));
  return words;
}

struct IsEven {
  __device__ bool operator()(std::uint32_t x) const { return x % 2 == 0; }
};
struct Less {
  __device__ bool operator()(std::uint32_t a, std::uint32_t b) const { return a < b; }
};

}  // namespace

void wavecl_peer(const wavecl::bench::PeerJob* job, wavecl::bench::Contender* contender) {
  cudaDeviceProp properties{};
  if (job->on_cpu || cudaGetDeviceProperties(&properties, 0) != cudaSuccess || job->device_name != properties.name)
    return;
  const std::string& name = job->algorithm;
  const int n = static_cast<int>(job->input.size());
  const bool pairs = name == "sort_by_key";
  Words positions(pairs ? n : 1);
  std::iota(positions.begin(), positions.end(), 0);
  const auto in = allocate<std::uint32_t>(n, job->input.data());
  const auto out = allocate<std::uint32_t>(n);
  const auto values = allocate<std::uint32_t>(positions.size(), positions.data());
  const auto values_out = allocate<std::uint32_t>(positions.size());
  const auto count = allocate<std::uint32_t>(1);

  std::function<cudaError_t(void*, std::size_t&)> call;
  if (name == "reduce") {
    call = [=](void* t, std::size_t& b) { return cub::DeviceReduce::Sum(t, b, in.get(), out.get(), n); };
  } else if (name == "reduce_float") {
    call = [=](void* t, std::size_t& b) {
      return cub::DeviceReduce::Sum(t, b, reinterpret_cast<float*>(in.get()), reinterpret_cast<float*>(out.get()), n);
    };
  } else if (name == "scan") {
    call = [=](void* t, std::size_t& b) { return cub::DeviceScan::InclusiveSum(t, b, in.get(), out.get(), n); };
  } else if (name == "copy_if") {
    call = [=](void* t, std::size_t& b) {
      return cub::DeviceSelect::If(t, b, in.get(), out.get(), count.get(), n, IsEven{});
    };
  } else if (name == "partition_unordered") {
    call = [=](void* t, std::size_t& b) {
      return cub::DevicePartition::If(t, b, in.get(), out.get(), count.get(), n, IsEven{});
    };
  } else if (name == "sort") {
    call = [=](void* t, std::size_t& b) { return cub::DeviceRadixSort::SortKeys(t, b, in.get(), out.get(), n); };
  } else if (pairs) {
    call = [=](void* t, std::size_t& b) {
      return cub::DeviceRadixSort::SortPairs(t, b, in.get(), out.get(), values.get(), values_out.get(), n);
    };
  } else if (name == "quicksort") {
    call = [=](void* t, std::size_t& b) {
      return cub::DeviceMergeSort::SortKeysCopy(t, b, in.get(), out.get(), n, Less{});
    };
  } else {
    return;
  }
  std::size_t bytes = 0;
  require(call(nullptr, bytes));
  const auto scratch = allocate<char>(bytes + 1);
  contender->name = "CUB";
  contender->run = [=]() mutable { require(call(scratch.get(), bytes)); };
  contender->finish = [] { require(cudaDeviceSynchronize()); };
  contender->result = [=] {
    return fetch((pairs ? values_out : out).get(), name.rfind("reduce", 0) == 0 ? 1
                                                   : name == "copy_if"          ? fetch(count.get(), 1)[0]
                                                                                : n);
  };
}
