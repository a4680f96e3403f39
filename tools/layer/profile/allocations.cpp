// The buffers and images that the program creates, and what they cost.

#include <map>

#include "layer/memory/heap.hpp"
#include "layer/profile/phases.hpp"
#include "layer/profile/profile_rows.hpp"

namespace wavecl::layer {
namespace {

thread_local Row* unpaid_allocation = nullptr;

struct ProfiledMemory {
  Row* row;
  BufferShape shape;
};

/// How many buffers of each shape have been released, and not yet asked for again.
struct ReleasedShapes {
  std::mutex mutex;
  std::map<BufferShape, std::size_t> counts;
};

void see_allocation(cl_mem memory, cl_context context, cl_mem_flags flags, double seconds) {
  const auto bytes = tooling::query<std::size_t>(clGetMemObjectInfo, memory, CL_MEM_SIZE);
  const bool is_image =
      tooling::query<cl_mem_object_type>(clGetMemObjectInfo, memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER;
  Row& row = allocation_row(context, is_image, flags, bytes);
  const BufferShape shape{bytes, flags & ~cl_mem_flags{CL_MEM_COPY_HOST_PTR}};
  known<ProfiledMemory>().add(memory, std::make_shared<ProfiledMemory>(ProfiledMemory{&row, shape}));
  std::atomic_ref(row.seconds) += seconds;
  unpaid_allocation = &row;
  ReleasedShapes& released = lasting<ReleasedShapes>();
  const std::lock_guard lock(released.mutex);
  row.timed = ++row.calls;
  row.bytes += static_cast<double>(bytes);
  const auto found = released.counts.find(shape);
  if (found == released.counts.end()) return;
  ++row.waited;
  if (--found->second == 0) released.counts.erase(found);
}

void see_release(const ProfiledMemory& memory, double seconds) {
  // A driver may first wait for the device. Freeing takes it no longer than this.
  const double most = 100e-6 + 1e-12 * static_cast<double>(memory.shape.first);
  const double waited = has_launched_since_wait() ? std::max(0.0, seconds - most) : 0;
  recount_as_wait(Phase::allocate, waited);
  std::atomic_ref(memory.row->seconds) += seconds - waited;
  constexpr std::size_t most_shapes = 4096;
  ReleasedShapes& released = lasting<ReleasedShapes>();
  const std::lock_guard lock(released.mutex);
  if (released.counts.size() == most_shapes) released.counts.clear();
  ++released.counts[memory.shape];
}

template <class Create>
cl_mem timed_creation(cl_context context, cl_mem_flags flags, const Create& create) {
  const InPhase phase(Phase::allocate);
  cl_mem memory = create();
  if (memory) attempt([&] { see_allocation(memory, context, flags, phase.seconds()); });
  return memory;
}

}  // namespace

Row* take_unpaid_allocation() { return std::exchange(unpaid_allocation, nullptr); }

void hook_allocation_profile() {
  const auto create = [](auto next, cl_context context, cl_mem_flags flags, auto... rest) {
    return timed_creation(context, flags, [&] { return next(context, flags, rest...); });
  };
  hook<WAVECL_CALL(clCreateBuffer)>(create);
  hook<WAVECL_CALL(clCreateImage)>(create);
  hook<WAVECL_CALL(clCreateImage2D)>(create);
  hook<WAVECL_CALL(clCreateImage3D)>(create);
  const auto create_with_properties = [](auto next, cl_context context, auto more, cl_mem_flags flags, auto... rest) {
    return timed_creation(context, flags, [&] { return next(context, more, flags, rest...); });
  };
  hook<WAVECL_CALL(clCreateBufferWithProperties)>(create_with_properties);
  hook<WAVECL_CALL(clCreateImageWithProperties)>(create_with_properties);
  const auto timed = [](auto next, auto... args) {
    const InPhase phase(Phase::allocate);
    return next(args...);
  };
  hook<WAVECL_CALL(clSVMAlloc)>(timed);
  hook<WAVECL_CALL(clSVMFree)>(timed);

  Registry<ProfiledMemory>::follow<WAVECL_CALL(clRetainMemObject), WAVECL_CALL(clReleaseMemObject)>();
  hook<WAVECL_CALL(clReleaseMemObject)>([](auto next, cl_mem memory) {
    if (!known<ProfiledMemory>().has_one_reference(memory)) return next(memory);
    const ProfiledMemory last = *known<ProfiledMemory>().find(memory);
    double seconds = 0;
    const cl_int status = [&] {
      const InPhase phase(Phase::allocate);
      const cl_int outcome = next(memory);
      seconds = phase.seconds();
      return outcome;
    }();
    attempt([&] { see_release(last, seconds); });
    return status;
  });
}

}  // namespace wavecl::layer
