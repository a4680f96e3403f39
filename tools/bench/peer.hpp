#pragma once

// What the benchmark asks of another library. Each peer is a module of its own, so the command needs none of them.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <wavecl/opencl.hpp>

namespace wavecl::bench {

using Words = std::vector<std::uint32_t>;

/// One way to do a piece of work.
struct Contender {
  std::string name{};
  std::function<void()> run{};             ///< May return before the work is done.
  std::function<void()> finish{};          ///< Waits for it.
  std::function<void()> reset{};           ///< Restores an input that `run` destroys. Not timed.
  std::function<Words()> result{};         ///< The output, as 32-bit words.
  std::function<std::size_t()> scratch{};  ///< The bytes that `run` has needed besides its inputs and outputs.
};

struct PeerJob {
  std::string algorithm;
  const Words& input;  ///< Selections keep the even ones, and the values of a sort count from 0.
  /// The input of "reduce_float", "argmax" and the fused calls. "dot" multiplies them by their mirror image, and
  /// "count" and "copy_if_positions" take those above 0.5.
  const std::vector<float>& reals;
  cl_context context;
  cl_device_id device;
  std::string device_name;
  bool on_cpu;
};

}  // namespace wavecl::bench

/// Leaves `contender->run` empty if the peer has no such algorithm, or cannot use the device.
extern "C" void wavecl_peer(const wavecl::bench::PeerJob* job, wavecl::bench::Contender* contender);
