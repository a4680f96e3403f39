// Follows which queues use which memory, and how far each has come.

#include "layer/core/traffic.hpp"
#include "layer/memory/allocation.hpp"

namespace wavecl::layer {
namespace {

/// One call that puts a command on a queue.
class Use {
 public:
  explicit Use(cl_command_queue handle) : handle_(handle), queue_(known<SeenQueue>().find(handle)) {
    if (!queue_) return;
    const bool is_followed = attempt([&] {
      Heap* heap = Heap::of(*queue_->context);
      has_heap_ = heap != nullptr;
      if (!heap) return;
      progress_ = &queue_->state<QueueProgress>();
      if (progress_->open(handle)) heap->note_queue(*progress_);
      before_ = progress_->count();
    });
    if (!is_followed) queue_ = nullptr;
  }

  /// False if none of its memory can be followed.
  bool matters() const { return has_heap_ || !queue_; }

  /// `written` bytes from its start on get new values.
  void add(cl_mem memory, std::size_t written = 0) {
    const HeldMemory* held = known<HeldMemory>().find(memory);
    if (!held) return;
    Allocation& allocation = *held->allocation;
    const bool overwrites = !held->is_part && written == held->bytes;
    try {
      if (!queue_) {
        allocation.disown();
      } else if (queue_->context == allocation.context) {
        allocation.prepare(*queue_, handle_, overwrites);
        if (overwrites) overwritten_ = &allocation;
      }
    } catch (const DriverError& error) {
      failure_ = error.code();
    } catch (...) {
      failure_ = CL_OUT_OF_HOST_MEMORY;
    }
  }

  void add_arguments(cl_kernel kernel) {
    const SeenKernel* seen = known<SeenKernel>().find(kernel);
    if (!seen && kernel) attempt(on_hidden_commands);
    if (!seen) return;
    for (const RawArgument& argument : seen->arguments) {
      if (argument.bytes.size() == sizeof(cl_mem)) add(std::bit_cast<cl_mem>(argument.word()));
    }
  }

  /// `enqueue` gives a status.
  template <class Enqueue>
  cl_int run(const Transfer& transfer, const Enqueue& enqueue) {
    cl_int status = failure_ != CL_SUCCESS ? failure_ : enqueue();
    // A driver may allocate only at a buffer's first use.
    bool has_freed = false;
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE && failure_ == CL_SUCCESS)
      attempt([&] { has_freed = Heap::empty_all(); });
    if (has_freed) status = enqueue();
    if (status == CL_SUCCESS && overwritten_) overwritten_->note_overwritten();
    if (!progress_ || !queue_) return status;
    const std::string_view name = transfer.name ? transfer.name : "";
    // The driver takes the data of a small write at once.
    const bool reaches_host = name == "read" || name == "map";
    const bool uses_host = reaches_host || (name == "write" && transfer.bytes > tooling::Staging::small_bytes);
    const std::uint64_t number = progress_->note_command(uses_host && !transfer.blocks);
    if (status == CL_SUCCESS && reaches_host && transfer.blocks && queue_->keeps_order())
      progress_->note_finished(number == before_ + 1 ? number : before_);
    return status;
  }

  void note_finished() {
    if (progress_) progress_->note_finished(before_);
  }

 private:
  cl_command_queue handle_;
  SeenQueue* queue_;
  bool has_heap_ = false;
  QueueProgress* progress_ = nullptr;
  std::uint64_t before_ = 0;
  Allocation* overwritten_ = nullptr;
  cl_int failure_ = CL_SUCCESS;
};

#define WAVECL_IS(name) Tag::template is<WAVECL_CALL(clEnqueue##name)>

/// From a call's arguments after the queue.
template <class Tag, class Arguments>
void add_memory(Use& use, const Arguments& a) {
  using std::get;
  const auto add_list = [&](cl_uint count, const cl_mem* list) {
    for (cl_uint i = 0; list && i < count; ++i) use.add(list[i]);
  };
  if constexpr (WAVECL_IS(WriteBuffer)) {
    use.add(get<0>(a), get<3>(a));
  } else if constexpr (WAVECL_IS(FillBuffer)) {
    use.add(get<0>(a), get<4>(a));
  } else if constexpr (WAVECL_IS(CopyBuffer)) {
    use.add(get<0>(a));
    use.add(get<1>(a), get<4>(a));
  } else if constexpr (WAVECL_IS(MigrateMemObjects)) {
    add_list(get<0>(a), get<1>(a));
  } else if constexpr (WAVECL_IS(NativeKernel)) {
    add_list(get<3>(a), get<4>(a));
  } else if constexpr (WAVECL_IS(Task)) {
    use.add_arguments(get<0>(a));
  } else {
    const auto add_if_memory = [&]<class T>([[maybe_unused]] T argument) {
      if constexpr (std::is_same_v<T, cl_mem>) use.add(argument);
    };
    std::apply([&](auto... each) { (add_if_memory(each), ...); }, a);
  }
}

template <class Tag, class Next, class... Args>
auto follow_command(Next next, cl_command_queue queue, Args... rest) {
  Use use(queue);
  if (!use.matters()) return next(queue, rest...);
  std::tuple arguments(rest...);
  add_memory<Tag>(use, arguments);
  const Transfer transfer = transfer_of<Tag>(arguments);
  if constexpr (WAVECL_IS(MapBuffer) || WAVECL_IS(MapImage)) {  // NOLINT(misc-redundant-expression)
    cl_int status = CL_SUCCESS;
    cl_int* const wanted = std::exchange(std::get<cl_int*>(arguments), &status);
    void* address = nullptr;
    status = use.run(transfer, [&] {
      address = std::apply([&](auto... changed) { return next(queue, changed...); }, arguments);
      return status;
    });
    if (const HeldMemory* held = address ? known<HeldMemory>().find(std::get<0>(arguments)) : nullptr)
      attempt([&] { held->allocation->note_mapped(address, transfer.bytes); });
    if (wanted) *wanted = status;
    return address;
  } else {
    const cl_int status = use.run(transfer, [&] { return next(queue, rest...); });
    if constexpr (WAVECL_IS(UnmapMemObject)) {
      if (const HeldMemory* held = status == CL_SUCCESS ? known<HeldMemory>().find(std::get<0>(arguments)) : nullptr)
        held->allocation->note_unmapped(std::get<1>(arguments));
    }
    return status;
  }
}

#undef WAVECL_IS

}  // namespace

void hook_memory_uses() {
  on_hidden_commands = [] {
    if (!has_hidden_uses.exchange(true)) attempt([] { disown_allocations(nullptr), Heap::empty_all(); });
  };
  each_other_command([]<class Tag>(Tag) {
    hook<Tag::call>(
        [](auto next, cl_command_queue queue, auto... rest) { return follow_command<Tag>(next, queue, rest...); });
  });
  hook<WAVECL_CALL(clEnqueueNDRangeKernel)>([](auto next, cl_command_queue queue, cl_kernel kernel, auto... rest) {
    Use use(queue);
    if (!use.matters()) return next(queue, kernel, rest...);
    use.add_arguments(kernel);
    return use.run({}, [&] { return next(queue, kernel, rest...); });
  });
  hook<WAVECL_CALL(clFinish)>([](auto next, cl_command_queue queue) {
    Use use(queue);
    const cl_int status = next(queue);
    if (status == CL_SUCCESS) use.note_finished();
    return status;
  });
  hook<WAVECL_CALL(clReleaseCommandQueue)>([](auto next, cl_command_queue handle) {
    if (known<SeenQueue>().has_one_reference(handle))
      attempt([&] { known<SeenQueue>().find(handle)->state<QueueProgress>().close(); });
    return next(handle);
  });
}

}  // namespace wavecl::layer
