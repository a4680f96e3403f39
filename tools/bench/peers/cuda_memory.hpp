#pragma once

#include <cuda_runtime.h>

#include <map>
#include <stdexcept>

#include "bench/peer.hpp"

namespace wavecl::bench {

inline void require(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

/// Whether CUDA's first card is the one of this name.
inline bool is_cuda_device(const std::string& name) {
  static const std::string first = [] {
    cudaDeviceProp properties{};
    return cudaGetDeviceProperties(&properties, 0) == cudaSuccess ? std::string(properties.name) : "";
  }();
  return name == first;
}

/// Without `contents`, it is poisoned.
template <class T>
std::shared_ptr<T> allocate(std::size_t count, const void* contents = nullptr) {
  T* pointer = nullptr;
  require(cudaMalloc(&pointer, count * sizeof(T)));
  require(contents ? cudaMemcpy(pointer, contents, count * sizeof(T), cudaMemcpyHostToDevice)
                   : cudaMemset(pointer, 0xDB, count * sizeof(T)));
  return {pointer, cudaFree};
}

template <class T>
Words fetch(const T* pointer, std::size_t count) {
  Words words((count * sizeof(T) + 3) / 4);
  require(cudaMemcpy(words.data(), pointer, count * sizeof(T), cudaMemcpyDeviceToHost));
  return words;
}

/// Thrust's scratch memory, which is allocated in the warm-up and then reused.
struct KeptScratch {
  using value_type = char;
  char* allocate(std::ptrdiff_t bytes) {
    auto& block = blocks[{bytes, in_use++}];
    if (!block) block = bench::allocate<char>(bytes);
    return block.get();
  }
  void deallocate(char*, std::size_t) { --in_use; }
  std::size_t bytes() const {
    std::size_t total = 0;
    for (const auto& block : blocks) total += block.first.first;
    return total;
  }

  std::map<std::pair<std::ptrdiff_t, int>, std::shared_ptr<char>> blocks;
  int in_use = 0;
};

/// A call of CUB's. With null scratch memory it only says how much it needs.
using Call = std::function<cudaError_t(void*, std::size_t&)>;

/// Its scratch memory is allocated here, outside the time.
inline Contender cub_contender(const Call& call) {
  std::size_t bytes = 0;
  require(call(nullptr, bytes));
  const auto scratch = allocate<char>(bytes + 1);
  return {"CUB",
          [=]() mutable { require(call(scratch.get(), bytes)); },
          [] { require(cudaDeviceSynchronize()); },
          nullptr,
          nullptr,
          [=] { return bytes; }};
}

}  // namespace wavecl::bench
