#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/tuple.h>

#include <cub/cub.cuh>
#include <map>
#include <numeric>

#include "bench/peers/cuda_memory.hpp"

namespace {

using namespace wavecl::bench;

struct IsEven {
  __device__ bool operator()(std::uint32_t x) const { return x % 2 == 0; }
};
struct Less {
  __device__ bool operator()(std::uint32_t a, std::uint32_t b) const { return a < b; }
};
struct Square {
  __host__ __device__ float operator()(float x) const { return x * x; }
};
struct Product {
  template <class Pair>
  __host__ __device__ float operator()(const Pair& pair) const {
    return thrust::get<0>(pair) * thrust::get<1>(pair);
  }
};
struct IsHigh {
  __host__ __device__ std::uint32_t operator()(float x) const { return x > 0.5F; }
};
struct Bounds {
  float low;
  float high;
};
struct AsBounds {
  __host__ __device__ Bounds operator()(float x) const { return {x, x}; }
};
struct Join {
  __device__ Bounds operator()(Bounds a, Bounds b) const { return {fminf(a.low, b.low), fmaxf(a.high, b.high)}; }
};

/// A call on the job's floats, or none.
Call call_on_reals(const wavecl::bench::PeerJob& job, const std::shared_ptr<std::uint32_t>& out,
                   const std::shared_ptr<std::uint32_t>& count) {
  const int n = static_cast<int>(job.reals.size());
  const std::vector<float> mirrored(job.reals.rbegin(),
                                    job.algorithm == "dot" ? job.reals.rend() : job.reals.rbegin() + 1);
  const auto x = allocate<float>(n, job.reals.data());
  const auto y = allocate<float>(mirrored.size(), mirrored.data());
  const auto total = std::reinterpret_pointer_cast<float>(out);
  const std::map<std::string, Call> calls{
      {"reduce_float", [=](void* t, std::size_t& b) { return cub::DeviceReduce::Sum(t, b, x.get(), total.get(), n); }},
      {"sum_of_squares",
       [=](void* t, std::size_t& b) {
         return cub::DeviceReduce::Sum(t, b, thrust::make_transform_iterator(x.get(), Square{}), total.get(), n);
       }},
      {"dot",
       [=](void* t, std::size_t& b) {
         const auto pairs = thrust::make_zip_iterator(thrust::make_tuple(x.get(), y.get()));
         return cub::DeviceReduce::Sum(t, b, thrust::make_transform_iterator(pairs, Product{}), total.get(), n);
       }},
      {"count",
       [=](void* t, std::size_t& b) {
         return cub::DeviceReduce::Sum(t, b, thrust::make_transform_iterator(x.get(), IsHigh{}), out.get(), n);
       }},
      {"min_and_max",
       [=](void* t, std::size_t& b) {
         return cub::DeviceReduce::Reduce(t, b, thrust::make_transform_iterator(x.get(), AsBounds{}),
                                          reinterpret_cast<Bounds*>(out.get()), n, Join{}, Bounds{INFINITY, -INFINITY});
       }},
      {"copy_if_positions", [=](void* t, std::size_t& b) {
         return cub::DeviceSelect::Flagged(t, b, thrust::counting_iterator<std::uint32_t>(0),
                                           thrust::make_transform_iterator(x.get(), IsHigh{}), out.get(), count.get(),
                                           n);
       }}};
  return calls.count(job.algorithm) != 0 ? calls.at(job.algorithm) : Call{};
}

}  // namespace

void wavecl_peer(const wavecl::bench::PeerJob* job, wavecl::bench::Contender* contender) {
  if (job->on_cpu || !is_cuda_device(job->device_name)) return;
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

  Call call;
  if (name == "reduce") {
    call = [=](void* t, std::size_t& b) { return cub::DeviceReduce::Sum(t, b, in.get(), out.get(), n); };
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
    call = call_on_reals(*job, out, count);
  }
  if (!call) return;
  *contender = cub_contender(call);
  const std::map<std::string, std::size_t> short_results{{"reduce", 1}, {"reduce_float", 1}, {"sum_of_squares", 1},
                                                         {"dot", 1},    {"count", 1},        {"min_and_max", 2}};
  contender->result = [=] {
    const std::size_t length = short_results.count(name) != 0 ? short_results.at(name) : n;
    return fetch((pairs ? values_out : out).get(), name.rfind("copy_if", 0) == 0 ? fetch(count.get(), 1)[0] : length);
  };
}
