#include "layer/profile/phases.hpp"

#include "layer/core/ledger.hpp"
#include "layer/core/traffic.hpp"
#include "layer/profile/timeline.hpp"

namespace wavecl::layer {
namespace {

constexpr auto phase_count = static_cast<std::size_t>(Phase::count);
const double loaded = seconds_now();

class PhaseClock {
 public:
  PhaseClock() {
    constexpr std::array names{"start", "build", "allocate", "transfer", "kernel", "wait", "exit"};
    for (std::size_t i = 0; i < phase_count; ++i) rows_[i] = &ledger().add({{"kind", "phase"}, {"name", names[i]}});
  }

  /// A thread enters a phase or leaves it. Returns the time.
  double turn(Phase phase, int threads) {
    const std::lock_guard lock(mutex_);
    const double now = seconds_now();
    const auto first = std::ranges::find_if(threads_, [](int count) { return count != 0; });
    if (first != threads_.end()) rows_[static_cast<std::size_t>(first - threads_.begin())]->seconds += now - last_;
    threads_[static_cast<std::size_t>(phase)] += threads;
    return last_ = now;
  }

  void add(Phase phase, double seconds) {
    const std::lock_guard lock(mutex_);
    double& total = rows_[static_cast<std::size_t>(phase)]->seconds;
    total = std::max(0.0, total + seconds);
  }

  /// The command knows when the process has ended.
  void note_exit() {
    const std::lock_guard lock(mutex_);
    rows_[static_cast<std::size_t>(Phase::exit)]->begin = seconds_now();
    rows_[static_cast<std::size_t>(Phase::exit)]->end = rows_[static_cast<std::size_t>(Phase::exit)]->seconds;
  }

  std::atomic<bool> has_context{false};

 private:
  std::mutex mutex_;
  std::array<Row*, phase_count> rows_{};
  std::array<int, phase_count> threads_{};
  double last_ = 0;
};

template <Phase Of, auto... Calls>
void time_calls() {
  const auto timed = [](auto next, auto... args) {
    const InPhase phase(Of);
    return next(args...);
  };
  (hook<Calls>(timed), ...);
}

/// A command that does not wait, and comes first after a buffer's creation, is taken to be that buffer's allocation.
template <class Enqueue>
auto time_command(Phase usual, bool blocks, const Enqueue& enqueue) {
  Row* allocation = take_unpaid_allocation();
  if (blocks) allocation = nullptr;
  const InPhase phase(allocation ? Phase::allocate : usual);
  const auto result = enqueue();
  if (allocation) std::atomic_ref(allocation->seconds) += phase.seconds();
  return result;
}

void watch_exit() {
  lasting<PhaseClock>().has_context = true;
  // It is registered after the driver's own handlers, and so runs before them.
  [[maybe_unused]] static const int watching = std::atexit([] {
    if (!tooling::forked) lasting<PhaseClock>().note_exit();
  });
}

}  // namespace

InPhase::InPhase(Phase phase) noexcept : phase_(phase) {
  attempt([&] { begin_ = lasting<PhaseClock>().turn(phase, 1); });
}

InPhase::~InPhase() {
  if (begin_ != 0) attempt([&] { lasting<PhaseClock>().turn(phase_, -1); });
}

double InPhase::seconds() const { return begin_ != 0 ? seconds_now() - begin_ : 0; }

void recount_as_wait(Phase phase, double seconds) {
  lasting<PhaseClock>().add(phase, -seconds);
  lasting<PhaseClock>().add(Phase::wait, seconds);
}

void time_driver_start(const std::function<void()>& list) {
  // A loader opens all its drivers in one go, and the layer came with the first.
  static std::atomic<double> counted{loaded};
  if (!lasting<PhaseClock>().has_context) lasting<PhaseClock>().add(Phase::start, seconds_now() - counted);
  {
    const InPhase phase(Phase::start);
    list();
  }
  counted = seconds_now();
}

void hook_phases() {
#define WAVECL_C(name) WAVECL_CALL(cl##name)
  time_calls<Phase::start, WAVECL_C(GetDeviceIDs), WAVECL_C(CreateContext), WAVECL_C(CreateContextFromType),
             WAVECL_C(CreateCommandQueue), WAVECL_C(CreateCommandQueueWithProperties)>();
  time_calls<Phase::build, WAVECL_C(CreateProgramWithSource), WAVECL_C(CreateProgramWithBinary),
             WAVECL_C(CreateProgramWithIL), WAVECL_C(BuildProgram), WAVECL_C(CompileProgram), WAVECL_C(LinkProgram),
             WAVECL_C(GetProgramInfo), WAVECL_C(CreateKernel), WAVECL_C(CreateKernelsInProgram),
             WAVECL_C(ReleaseProgram)>();
  time_calls<Phase::wait, WAVECL_C(Finish), WAVECL_C(Flush), WAVECL_C(WaitForEvents)>();
  time_calls<Phase::exit, WAVECL_C(ReleaseContext)>();
  const auto see = [](auto...) { watch_exit(); };
  after_creation<WAVECL_C(CreateContext)>(see);
  after_creation<WAVECL_C(CreateContextFromType)>(see);
  hook<WAVECL_C(EnqueueNDRangeKernel)>(
      [](auto next, auto... args) { return time_command(Phase::kernel, false, [&] { return next(args...); }); });
#undef WAVECL_C
  each_other_command([]<class Tag>(Tag) {
    hook<Tag::call>([](auto next, cl_command_queue queue, auto... rest) {
      const Transfer transfer = transfer_of<Tag>(std::tuple(rest...));
      return time_command(transfer.name ? Phase::transfer : Phase::kernel, transfer.blocks || transfer.host,
                          [&] { return next(queue, rest...); });
    });
  });
}

}  // namespace wavecl::layer
