#pragma once

// What the layer knows of the program's OpenCL objects. It holds no reference to any of them.

#include <map>

#include "layer/protocol.hpp"
#include "layer/registry.hpp"
#include "layer/sources.hpp"

namespace wavecl::layer {

class AdaptedKernel;
class Site;
class Study;
struct StandIn;

struct SeenContext {
  std::mutex mutex;
  std::map<cl_device_id, std::shared_ptr<Site>> sites;
  /// The program has asked for a count of references, so WaveCL holds none in this context from then on.
  std::atomic<bool> is_left_alone{false};
};

struct SeenQueue {
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue_properties properties = 0;
  std::size_t number = 0;  ///< Among those of the process.

  /// For profiling: the list of properties that the program gave, if the queue records times without its asking.
  std::optional<std::vector<cl_queue_properties>> asked;

  /// For adapting: how many threads are enqueueing, or -1 while one launch has the queue to itself.
  std::atomic<int> users{0};
  // That launch may use these.
  tooling::QueueHandle detour;
  tooling::EventHandle milestone;
  std::size_t launches_since = 0;
  float load_since = 0;
  std::atomic<bool> may_wait{true};
};

/// A buffer or a sub-buffer. Those of different owners never overlap.
struct SeenBuffer {
  std::uint64_t serial;
  std::shared_ptr<const void> owner;  ///< Null if it is the program's own memory, whose address is then `begin`.
  std::uintptr_t begin;
  std::size_t bytes;
};

/// A source with the options of one `clBuildProgram`.
struct SeenBuild {
  std::shared_ptr<SeenContext> context;
  cl_context handle = nullptr;
  std::vector<cl_device_id> devices;
  Sources sources;

  std::mutex mutex;
  std::map<cl_device_id, std::shared_ptr<Study>> studies;
};

struct SeenProgram {
  std::shared_ptr<SeenContext> context;
  std::string text;  ///< Empty unless it was made from source.
  std::mutex mutex;
  std::shared_ptr<SeenBuild> build;
  std::shared_ptr<StandIn> stand_in;
  bool driver_has_built = false;
};

struct SeenKernel {
  /// As it was last given to `clSetKernelArg`.
  struct Argument {
    bool is_set = false;
    bool is_null = false;
    std::size_t size = 0;
    std::string bytes;
    std::weak_ptr<const SeenBuffer> buffer;  ///< If the bytes are a buffer's handle.
  };

  std::string name;
  std::shared_ptr<SeenBuild> build;  ///< Null unless its source is known.
  std::shared_ptr<StandIn> stand_in;
  std::vector<Argument> arguments;
  bool uses_svm = false;

  /// Belongs to the mode, which keeps here what it found at the last launch.
  std::mutex mutex;
  cl_device_id device = nullptr;
  std::weak_ptr<AdaptedKernel> adapted;
  Row* row = nullptr;
  std::array<std::size_t, 4> shape{};
  const char* passed_for = nullptr;
  bool is_captured = false;
};

/// The latest, or null.
std::shared_ptr<SeenBuild> build_of(cl_program program);

/// The name and the profile of a device, found once.
const tooling::FoundDevice& seen_device(cl_device_id id);

/// Whether the program has fetched a function that sets arguments where the layer cannot see it.
bool arguments_are_hidden();

/// A launch as `clEnqueueNDRangeKernel` gets it. Nothing if it is empty or malformed.
std::optional<Range> range_of(cl_uint dimensions, const std::size_t* origin, const std::size_t* size,
                              const std::size_t* group);
/// That of clEnqueueTask.
std::optional<Range> task_range();

}  // namespace wavecl::layer
