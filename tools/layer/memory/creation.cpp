// Buffers and images, as the program creates, asks about and releases them.

#include "layer/core/commands.hpp"
#include "layer/core/dependencies.hpp"
#include "layer/core/pinned.hpp"
#include "layer/memory/allocation.hpp"
#include "layer/memory/boxes.hpp"

namespace wavecl::layer {
namespace {

using tooling::MemoryHandle;

constexpr cl_mem_flags copy_flag = CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags bars_host = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
/// With any other flag, the memory is not simply the device's.
constexpr cl_mem_flags plain_flags =
    CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY | bars_host;

/// Calls `create(status)`, and again without the spare buffers if memory is short.
template <class Create>
auto with_room(cl_int* outcome, const Create& create) {
  cl_int status = CL_SUCCESS;
  auto made = create(&status);
  bool has_freed = false;
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY)
    attempt([&] { has_freed = Heap::empty_all(); });
  if (has_freed) made = create(&status);
  if (outcome) *outcome = status;
  return made;
}

/// Null unless it has a heap.
std::shared_ptr<SeenContext> context_with_heap(cl_context handle) {
  std::shared_ptr<SeenContext> context;
  attempt([&] {
    if (auto seen = handle ? seen_context(handle) : nullptr; seen && Heap::of(*seen)) context = std::move(seen);
  });
  return context;
}

Allocation& hold(const std::shared_ptr<SeenContext>& context, cl_mem memory, std::size_t bytes, cl_mem_flags given,
                 cl_mem_flags to_driver, bool is_image) {
  const bool may_be_reused = !is_image && (to_driver & ~plain_flags) == 0;
  const auto allocation = std::make_shared<Allocation>(context, memory, BufferShape{bytes, to_driver}, may_be_reused);
  known<HeldMemory>().add(memory, std::make_shared<HeldMemory>(HeldMemory{allocation, bytes, given, is_image}));
  return *allocation;
}

/// The driver copies the host's memory twice, the first time into fresh pages, and so takes several times as long as
/// for a write.
bool fills_faster(Heap& heap, cl_mem_flags flags, std::size_t bytes, const void* host) {
  return (flags & ~plain_flags) == copy_flag && host && bytes >= least_filled_bytes && heap.stages() &&
         heap.has_room_for(bytes) && !is_in_callback();
}

bool pins_for_filling(Heap& heap, std::size_t bytes) {
  constexpr std::size_t times_as_slow = 3;
  return bytes >= tooling::Staging::least_piped_bytes && heap.earns_pinning(times_as_slow * bytes);
}

/// Null if the driver is to make it. `create(flags)` makes one without contents.
template <class Create>
cl_mem make_buffer(const std::shared_ptr<SeenContext>& context, cl_mem_flags flags, std::size_t bytes, void* host,
                   const Create& create) {
  Heap& heap = *Heap::of(*context);
  const bool fills = fills_faster(heap, flags, bytes, host);
  if (!fills && (host || (flags & ~plain_flags) != 0)) return nullptr;
  const BufferShape shape{bytes, flags & ~copy_flag};
  std::optional<SpareBuffer> spare = heap.is_reusing() ? heap.take(shape) : std::nullopt;
  MemoryHandle memory = spare ? std::move(spare->memory) : MemoryHandle(fills ? create(shape.second) : nullptr);
  if (!memory) return nullptr;
  if (fills) {
    for (const Fence& fence : spare ? spare->fences : Fences()) tooling::await_event(fence.event.get(), {});
    const tooling::Transfer whole{true, memory.get(), 0, static_cast<std::byte*>(host), bytes};
    const bool is_barred = (flags & bars_host) != 0;
    if (is_barred || (pinned_bytes(host) == 0 && pins_for_filling(heap, bytes))) {
      heap.staging()->run_in_pieces(tooling::BoxTransfer::of(whole), is_barred);
    } else {
      heap.staging()->run_apart([&](cl_command_queue queue) { whole.enqueue(queue, CL_TRUE); });
    }
    count_staged(bytes);
  }
  Allocation& allocation = hold(context, memory.get(), bytes, flags, shape.second, false);
  if (spare) allocation.inherit(fills ? Fences() : std::move(spare->fences));
  if (fills) allocation.note_filled();
  if (spare) count_reused(bytes);
  return memory.release();
}

/// `create(flags, host, status)` is the driver's.
template <class Create>
cl_mem create_buffer(cl_context handle, cl_mem_flags flags, std::size_t bytes, void* host, cl_int* status,
                     const Create& create) {
  const auto context = context_with_heap(handle);
  cl_mem buffer = nullptr;
  const auto create_empty = [&](cl_mem_flags others) { return create(others, nullptr, nullptr); };
  if (context) attempt([&] { buffer = make_buffer(context, flags, bytes, host, create_empty); });
  if (buffer && status) *status = CL_SUCCESS;
  if (buffer) return buffer;
  buffer = with_room(status, [&](cl_int* outcome) { return create(flags, host, outcome); });
  if (buffer && context) attempt([&] { hold(context, buffer, bytes, flags, flags, false); });
  return buffer;
}

void hold_part(cl_mem part, cl_mem whole, cl_mem_flags flags, bool is_image) {
  const HeldMemory* held = known<HeldMemory>().find(whole);
  if (!part || !held) return;
  const bool is_followed = attempt([&] {
    const auto bytes = tooling::query<std::size_t>(clGetMemObjectInfo, part, CL_MEM_SIZE);
    known<HeldMemory>().add(part,
                            std::make_shared<HeldMemory>(HeldMemory{held->allocation, bytes, flags, is_image, true}));
  });
  if (!is_followed) attempt([&] { held->allocation->disown(); });
}

template <class Create>
cl_mem make_filled_image(const std::shared_ptr<SeenContext>& context, cl_mem_flags flags, void* host,
                         const Create& create) {
  Heap& heap = *Heap::of(*context);
  if ((flags & bars_host) != 0 || !fills_faster(heap, flags, tooling::Staging::least_piped_bytes, host)) return nullptr;
  MemoryHandle image(create(flags & ~copy_flag));
  if (!image) return nullptr;
  constexpr Size3 origin{0, 0, 0};
  const Size3 size = tooling::image_region(image.get());
  const Box whole = box_of_image(true, image.get(), origin.data(), size.data(), {}, static_cast<std::byte*>(host));
  if (!whole || !heap.has_room_for(whole->bytes()) || !pins_for_filling(heap, whole->bytes())) return nullptr;
  heap.staging()->run_in_pieces(*whole);
  count_staged(whole->bytes());
  hold(context, image.get(), whole->bytes(), flags, flags & ~copy_flag, true).note_filled();
  return image.release();
}

/// `create(flags, host, status)` is the driver's.
template <class Create>
cl_mem create_image(cl_context handle, cl_mem_flags flags, const cl_image_desc* shape, void* host, cl_int* status,
                    const Create& create) {
  const auto context = shape && !shape->buffer ? context_with_heap(handle) : nullptr;
  cl_mem image = nullptr;
  // A driver may report the pitches that it was given.
  if (context && shape->image_row_pitch == 0 && shape->image_slice_pitch == 0) {
    const auto create_empty = [&](cl_mem_flags others) { return create(others, nullptr, nullptr); };
    attempt([&] { image = make_filled_image(context, flags, host, create_empty); });
  }
  if (image && status) *status = CL_SUCCESS;
  if (image) return image;
  image = with_room(status, [&](cl_int* outcome) { return create(flags, host, outcome); });
  if (image && shape && shape->buffer) hold_part(image, shape->buffer, flags, true);
  if (image && context) {
    attempt([&] {
      hold(context, image, tooling::query<std::size_t>(clGetMemObjectInfo, image, CL_MEM_SIZE), flags, flags, true);
    });
  }
  return image;
}

void hook_buffer_creation() {
  hook<WAVECL_CALL(clCreateBuffer)>(
      [](auto next, cl_context context, cl_mem_flags flags, std::size_t bytes, void* host, cl_int* status) {
        return create_buffer(context, flags, bytes, host, status,
                             [&](cl_mem_flags with, auto... rest) { return next(context, with, bytes, rest...); });
      });
  hook<WAVECL_CALL(clCreateBufferWithProperties)>([](auto next, cl_context context, const cl_mem_properties* more,
                                                     cl_mem_flags flags, std::size_t bytes, void* host,
                                                     cl_int* status) {
    const auto create = [&](cl_mem_flags with, auto... rest) { return next(context, more, with, bytes, rest...); };
    return create_buffer(more ? nullptr : context, flags, bytes, host, status, create);
  });
  hook<WAVECL_CALL(clCreateSubBuffer)>([](auto next, cl_mem whole, cl_mem_flags flags, auto... rest) {
    cl_mem part = next(whole, flags, rest...);
    hold_part(part, whole, flags, false);
    return part;
  });
}

void hook_image_creation() {
  hook<WAVECL_CALL(clCreateImage)>([](auto next, cl_context context, cl_mem_flags flags, const cl_image_format* format,
                                      const cl_image_desc* shape, void* host, cl_int* status) {
    return create_image(context, flags, shape, host, status,
                        [&](cl_mem_flags with, auto... rest) { return next(context, with, format, shape, rest...); });
  });
  hook<WAVECL_CALL(clCreateImageWithProperties)>([](auto next, cl_context context, const cl_mem_properties* more,
                                                    cl_mem_flags flags, const cl_image_format* format,
                                                    const cl_image_desc* shape, void* host, cl_int* status) {
    const auto create = [&](cl_mem_flags with, auto... rest) {
      return next(context, more, with, format, shape, rest...);
    };
    return create_image(more ? nullptr : context, flags, shape, host, status, create);
  });
  hook<WAVECL_CALL(clCreateImage2D)>([](auto next, cl_context context, cl_mem_flags flags,
                                        const cl_image_format* format, std::size_t width, std::size_t height,
                                        std::size_t pitch, void* host, cl_int* status) {
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, width, height, 1, 0, pitch, 0, 0, 0, {}};
    return create_image(context, flags, &shape, host, status, [&](cl_mem_flags with, auto... rest) {
      return next(context, with, format, width, height, pitch, rest...);
    });
  });
  hook<WAVECL_CALL(clCreateImage3D)>(
      [](auto next, cl_context context, cl_mem_flags flags, const cl_image_format* format, std::size_t width,
         std::size_t height, std::size_t depth, std::size_t row, std::size_t slice, void* host, cl_int* status) {
        const cl_image_desc shape{CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row, slice, 0, 0, {}};
        return create_image(context, flags, &shape, host, status, [&](cl_mem_flags with, auto... rest) {
          return next(context, with, format, width, height, depth, row, slice, rest...);
        });
      });
}

/// These take memory on the device too.
void hook_other_creation() {
  const auto create = [](auto next, auto... args) {
    std::tuple given(args...);
    return with_room(std::get<cl_int*>(given), [&](cl_int* outcome) {
      std::get<cl_int*>(given) = outcome;
      return std::apply(next, given);
    });
  };
  hook<WAVECL_CALL(clCreateContext)>(create);
  hook<WAVECL_CALL(clCreateContextFromType)>(create);
  hook<WAVECL_CALL(clCreatePipe)>(create);
  hook<WAVECL_CALL(clSVMAlloc)>(
      [](auto next, cl_context context, cl_svm_mem_flags flags, std::size_t bytes, cl_uint alignment) {
        void* memory = with_room(nullptr, [&](cl_int* outcome) {
          void* made = next(context, flags, bytes, alignment);
          *outcome = made ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
          return made;
        });
        if (memory) attempt([&] { note_pinned(memory, bytes); });
        return memory;
      });
  hook<WAVECL_CALL(clSVMFree)>([](auto next, cl_context context, void* memory) {
    note_pinned(memory, 0);
    next(context, memory);
  });
}

void hook_releases() {
  Registry<HeldMemory>::follow<WAVECL_CALL(clRetainMemObject), WAVECL_CALL(clReleaseMemObject)>();
  hook<WAVECL_CALL(clReleaseMemObject)>([](auto next, cl_mem memory) {
    const HeldMemory* held = known<HeldMemory>().find(memory);
    if (!held) return is_spare(memory) ? CL_INVALID_MEM_OBJECT : next(memory);
    if (!known<HeldMemory>().has_one_reference(memory)) return next(memory);
    const std::shared_ptr<SeenContext> context = held->allocation->context;
    Heap& heap = held->allocation->heap;
    const BufferShape shape = held->allocation->shape;
    std::optional<SpareBuffer> spare;
    attempt([&] {
      heap.wait_as_release_would();
      // Each part holds the allocation too.
      if (held->is_part || held->allocation.use_count() != 1) return;
      if (auto fences = held->allocation->retire()) spare = {MemoryHandle::share(memory), std::move(*fences)};
    });
    const cl_int status = next(memory);
    if (spare) attempt([&] { heap.put(shape, std::move(*spare)); });
    return status;
  });
  hook<WAVECL_CALL(clSetMemObjectDestructorCallback)>([](auto next, cl_mem memory, auto... rest) {
    if (const HeldMemory* held = known<HeldMemory>().find(memory)) held->allocation->forbid_reuse();
    return next(memory, rest...);
  });
}

/// The flags that the driver would report, had it been given `CL_MEM_COPY_HOST_PTR`. Drivers differ on whether they
/// then add the default access.
cl_mem_flags flags_with_copy(const HeldMemory& held, cl_mem_flags reported) {
  if (((held.flags | held.allocation->shape.second) & CL_MEM_READ_WRITE) != 0) return reported | copy_flag;
  cl_int word = 0;
  const auto twin = MemoryHandle::create("ask for flags", clCreateBuffer, held.allocation->context->handle, copy_flag,
                                         sizeof word, &word);
  const auto added = tooling::query<cl_mem_flags>(clGetMemObjectInfo, twin.get(), CL_MEM_FLAGS) & CL_MEM_READ_WRITE;
  return (reported & (added | ~cl_mem_flags{CL_MEM_READ_WRITE})) | copy_flag;
}

void hook_memory_queries() {
  hook<WAVECL_CALL(clGetMemObjectInfo)>(
      [](auto next, cl_mem memory, cl_mem_info what, std::size_t room, void* value, std::size_t* size) {
        const cl_int status = next(memory, what, room, value, size);
        const HeldMemory* held = status == CL_SUCCESS && value ? known<HeldMemory>().find(memory) : nullptr;
        if (!held) return status;
        attempt([&] {
          Allocation& allocation = *held->allocation;
          if (what == CL_MEM_FLAGS && allocation.hides_copy()) {
            auto& flags = *static_cast<cl_mem_flags*>(value);
            flags = flags_with_copy(*held, flags);
          }
          // Commands that are not the program's may still count: its last owner's, or those that have filled it.
          if (what == CL_MEM_REFERENCE_COUNT && (allocation.is_inherited() || allocation.hides_copy()) &&
              !allocation.was_used() && held->allocation.use_count() == 1)
            *static_cast<cl_uint*>(value) = known<HeldMemory>().references(memory);
          // The program may so get back a handle that it has released, and that is no longer followed.
          if (what == CL_MEM_ASSOCIATED_MEMOBJECT && held->is_part &&
              !known<HeldMemory>().share(*static_cast<cl_mem*>(value)))
            allocation.disown();
        });
        return status;
      });
}

}  // namespace

void hook_allocations() {
  hook_buffer_creation();
  hook_image_creation();
  hook_other_creation();
  hook_releases();
  hook_memory_queries();
}

}  // namespace wavecl::layer
