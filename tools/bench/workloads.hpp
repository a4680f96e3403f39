#pragma once

#include <functional>
#include <variant>

#include "bench/harness.hpp"

namespace wavecl::bench {

/// A kernel of kernels/ordinary.cl or kernels/varied.cl, with data and sizes for it.
struct Workload {
  using Bytes = std::vector<std::byte>;
  using Value = std::variant<int, float, Bytes>;

  std::string name;
  /// With the group that its author would pick.
  Range range;
  std::function<std::vector<Value>()> arguments;
  bool accumulates = false;  ///< In global memory.
  std::string file = "ordinary.cl";
};

/// With `odd`, no size is a power of two, and a size is a multiple of the group only where the kernel needs that.
enum class Sizes : std::uint8_t { round, odd };

/// Those of each file. A GPU gets larger sizes.
std::vector<Workload> workloads(bool for_cpu, Sizes sizes = Sizes::round);
std::vector<Workload> varied_workloads(bool for_cpu, Sizes sizes, bool has_doubles);

/// A workload, ready to be launched through WaveCL as its users would: with no group unless the kernel needs one.
class OurLaunch {
 public:
  OurLaunch(const Context& ctx, const Workload& workload, const std::vector<Workload::Value>& values);
  void run() const { ctx_.launch_list(kernel, range, arguments_); }
  /// The contents of all buffers after one launch on fresh data.
  std::vector<Workload::Bytes> results(const std::vector<Workload::Value>& values) const;

  const Kernel kernel;
  const Range range;

 private:
  Context ctx_;
  std::vector<Argument> arguments_;
  std::vector<Buffer<std::byte>> buffers_;
};

/// The same through plain OpenCL calls.
class PlainLaunch {
 public:
  PlainLaunch(const Context& ctx, const cl::Program& program, const Workload& workload,
              const std::vector<Workload::Value>& values);
  void run() const;
  void finish() const { queue_.finish(); }
  std::vector<Workload::Bytes> results(const std::vector<Workload::Value>& values) const;

 private:
  Range range_;
  cl::CommandQueue queue_;
  cl::Kernel kernel_;
  std::vector<cl::Buffer> buffers_;
};

}  // namespace wavecl::bench
