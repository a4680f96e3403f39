#pragma once

// What the layer knows of the program's OpenCL objects. The core holds no reference to any of them.

#include "layer/core/features.hpp"
#include "layer/core/registry.hpp"
#include "layer/exchange/protocol.hpp"
#include "layer/exchange/raw_launch.hpp"
#include "layer/exchange/sources.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {

/// It lasts while the program holds a queue, a program or a kernel of the context, or under `wavecl adapt` memory.
struct SeenContext : WithStates {
  cl_context handle = nullptr;
};
/// Makes one if there is none.
std::shared_ptr<SeenContext> seen_context(cl_context handle);

struct SeenQueue : WithStates {
  cl_device_id device = nullptr;
  std::shared_ptr<SeenContext> context;
  cl_command_queue_properties properties = 0;
  std::size_t number = 0;  ///< Among those of the process.
  /// How many threads have a `Turn`, or -1 while one has the queue to itself.
  std::atomic<int> users{0};

  bool keeps_order() const { return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
};

/// What one build, compilation or link has made of a program.
struct SeenBuild : WithStates {
  std::shared_ptr<SeenContext> context;
  std::vector<cl_device_id> devices;
  std::shared_ptr<const Sources> sources;  ///< Null if they are not known.
};

struct SeenProgram : WithStates {
  std::shared_ptr<SeenContext> context;
  std::string text;                       ///< Empty unless it was made from source.
  std::shared_ptr<const Sources> origin;  ///< Of the binary that it was made from, if that is known.
  std::mutex mutex;
  std::shared_ptr<SeenBuild> build;
};
/// The latest, or null.
std::shared_ptr<SeenBuild> build_of(cl_program program);

struct SeenKernel : WithStates {
  std::string name;
  std::shared_ptr<SeenProgram> program;  ///< Null if the layer has not seen it made.
  std::shared_ptr<SeenBuild> build;
  std::vector<RawArgument> arguments;
  bool uses_svm = false;

  /// Finds the memory that the arguments name. Throws `Error`, with the reason, if it may have others.
  std::span<const RawArgument> resolved_arguments();
};

/// The program has asked a driver for a function of an extension, which may set arguments where the layer cannot see
/// it.
void note_lookup(std::string_view name, const void* function);
/// Is called when such a function may put commands on a queue.
inline void (*on_hidden_commands)() = nullptr;

/// The bytes of all the buffers and images that the program holds.
const std::shared_ptr<std::atomic<std::size_t>>& allocated_bytes();

/// The name and the profile of a device, found once.
const tooling::FoundDevice& seen_device(cl_device_id id);

/// Queues, programs and kernels.
void hook_objects();
/// The sources of programs, however they are built.
void hook_builds();
/// The kernels' arguments, and the memory that they name.
void hook_arguments();

}  // namespace wavecl::layer
