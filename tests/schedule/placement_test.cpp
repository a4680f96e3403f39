// Stories of where and when commands run, told to the scheduler alone. There is no device and no thread.

#include <set>

#include "schedule/scheduler.hpp"
#include "testing.hpp"

namespace {

using namespace wavecl::detail;
using State = Command::State;

/// Its load is whatever the story says just then.
struct PacedWork : DeviceWork {
  explicit PacedWork(const float& expected) : load(expected) {}
  void enqueue(const Slot&) const override {}
  Pace pace() const override { return {load}; }
  std::unique_ptr<DeviceWork> detach() override { return std::make_unique<PacedWork>(load); }

  const float& load;
};

class Story {
 public:
  struct Step {
    CommandPtr command = std::make_shared<Command>();
    Scheduler::Verdict verdict{};
    std::shared_ptr<Placement> placement = std::make_shared<Placement>();

    Queue* queue() const { return command->queue; }
    State state() const { return command->state(); }
  };

  /// Places or holds a command that needs the results of `inputs`. A placed one is left in the driver.
  Step begin(const Request& request, const std::vector<Step>& inputs, bool needs_data = true) {
    Step step;
    Dependencies after;
    for (const Step& input : inputs) after.push_back({&input.command, needs_data});
    step.verdict = scheduler.place(*step.command, request, after, *step.placement);
    if (step.verdict == Scheduler::Verdict::hold || step.verdict == Scheduler::Verdict::early)
      scheduler.hold(step.command, std::make_unique<Held>(request, after));
    return step;
  }
  void issue(const CommandPtr& command, const Placement& placement) {
    scheduler.issued(command, placement, placement.marked ? std::make_shared<DriverEvents>() : nullptr);
  }
  Step submit(const Request& request, const std::vector<Step>& inputs = {}, bool needs_data = true) {
    Step step = begin(request, inputs, needs_data);
    if (step.verdict == Scheduler::Verdict::placed) issue(step.command, *step.placement);
    advance();
    return step;
  }
  Step kernel(const std::vector<Step>& inputs = {}, std::size_t device = 0) {
    return submit({.device = device, .runner = Runner::device}, inputs);
  }
  Step task(const std::vector<Step>& inputs = {}) { return submit({.runner = Runner::worker}, inputs); }

  /// Does what the scheduler asks, as the engine would. Host work is left running, unless its input has failed.
  void advance() {
    while (true) {
      Placement placement;
      const CommandPtr command = scheduler.next(placement);
      if (!command) return;
      if (placement.queue) issue(command, placement);
      if (command->error) scheduler.ended(command);
    }
  }
  void end(const Step& step, std::exception_ptr error = nullptr) {
    step.command->error = std::move(error);
    step.queue() ? scheduler.reached(*step.queue(), step.command->sequence) : scheduler.ended(step.command);
    advance();
  }

  Scheduler scheduler{2};
  const Request on_device{.runner = Runner::device};
  const std::exception_ptr trouble = std::make_exception_ptr(std::runtime_error("trouble"));
};

}  // namespace

TEST_SUITE("tracker") {
  TEST_CASE_FIXTURE(Story, "a chain keeps to one queue, waits for no other, and soon needs no events") {
    const Step first = kernel();
    Step last = first;
    for (int i = 0; i < 100; ++i) {
      last = kernel({last});
      CHECK((last.queue() == first.queue() && last.placement->waits.empty()));
    }
    CHECK(first.queue()->marks.size() == 3);
  }

  TEST_CASE_FIXTURE(Story, "a few brief commands need no event, and their queue takes no more while it is emptied") {
    const Request brief{.runner = Runner::device, .brief = true};
    const Step first = submit(brief);
    const Step second = submit(brief, {first});
    Queue& queue = *first.queue();
    CHECK(queue.marks.empty());
    REQUIRE(scheduler.begin_emptying(queue));
    CHECK((!scheduler.begin_emptying(queue) && begin(brief, {second}).verdict == Scheduler::Verdict::again));
    scheduler.emptied(queue, false);
    CHECK(queue.completed == 0);
    REQUIRE(scheduler.begin_emptying(queue));
    scheduler.emptied(queue, true);
    CHECK(second.command->finished());
  }

  TEST_CASE_FIXTURE(Story, "a queue is not emptied if that may take long") {
    const Request brief{.runner = Runner::device, .brief = true};
    const Step lengthy = kernel();
    Step last = submit(brief, {lengthy});
    CHECK(!scheduler.begin_emptying(*last.queue()));
    end(lengthy);
    for (int i = 0; i < 100; ++i) last = submit(brief, {last});
    CHECK(!scheduler.begin_emptying(*last.queue()));
  }

  TEST_CASE_FIXTURE(Story, "work that may get faster stays on the host while its queue has enough, and no longer") {
    float load = 0.5F;
    PacedWork work(load);
    const Request paced{.runner = Runner::device, .work = &work};
    std::vector steps{submit(paced)};
    while (steps.size() < 8) steps.push_back(submit(paced, {steps.back()}));
    const auto issued = [&] { return std::ranges::count(steps, State::issued, &Step::state); };
    CHECK((issued() == 3 && scheduler.is_pacing()));
    CHECK(kernel().state() == State::issued);
    end(steps[0]);
    CHECK((issued() == 4 && steps[3].queue() == steps[0].queue()));
    load = 0;
    end(steps[1]);
    CHECK((issued() == 8 && !scheduler.is_pacing() && !scheduler.is_catching_up()));
  }

  TEST_CASE_FIXTURE(Story, "four independent kernels take four queues, and a fifth the one that has rested longest") {
    const std::array steps{kernel(), kernel(), kernel(), kernel()};
    CHECK(std::set{steps[0].queue(), steps[1].queue(), steps[2].queue(), steps[3].queue()}.size() == 4);
    kernel({steps[0]});
    CHECK(kernel().queue() == steps[1].queue());
  }

  TEST_CASE_FIXTURE(Story, "a join continues the later branch, and waits for the other only once") {
    const Step left = kernel();
    const Step right = kernel();
    const Step join = kernel({left, right});
    CHECK(join.queue() == right.queue());
    REQUIRE(join.placement->waits.size() == 1);
    CHECK((join.placement->waits[0].queue == left.queue() && join.placement->waits[0].sequence == 1));
    CHECK(kernel({left, join}).placement->waits.empty());
  }

  TEST_CASE_FIXTURE(Story, "transfers have queues of their own, and always an event") {
    const Step up = submit({.runner = Runner::device, .traffic = Traffic::upload});
    const Step work = kernel({up});
    const Step down = submit({.runner = Runner::device, .traffic = Traffic::download}, {work});
    CHECK(
        (up.queue()->name == "0:upload" && work.queue()->name == "0:compute 0" && down.queue()->name == "0:download"));
    CHECK((up.placement->marked && down.placement->marked && down.placement->waits.size() == 1));
  }

  TEST_CASE_FIXTURE(Story, "a kernel behind a host task is held with all that follows it, and other work goes on") {
    const Step slow = task();
    const Step first = kernel({slow});
    const Step second = kernel({first});
    CHECK((slow.state() == State::running && first.state() == State::held && second.state() == State::held));
    CHECK(kernel().state() == State::issued);
    end(slow);
    CHECK((second.state() == State::issued && second.queue() == first.queue()));
    CHECK(scheduler.unfinished().empty());
  }

  TEST_CASE_FIXTURE(Story, "a host task, or a kernel of another device, is held until the kernel has ended") {
    const Step source = kernel();
    const Step reader = task({source});
    const Step elsewhere = kernel({source}, 1);
    CHECK((reader.state() == State::held && elsewhere.state() == State::held && scheduler.is_watching()));
    end(source);
    CHECK((reader.state() == State::running && elsewhere.queue()->device == 1 && !scheduler.is_watching()));
  }

  TEST_CASE_FIXTURE(Story,
                    "a failure reaches what needs the data, after all that it follows, and not what overwrites it") {
    const Step doomed = task();
    const Step slow = task();
    const Step reader = kernel({doomed, slow});
    const Step overwriter = submit(on_device, {reader}, false);
    end(doomed, trouble);
    CHECK((reader.state() == State::held && overwriter.state() == State::held));
    end(slow);
    CHECK((reader.state() == State::ended && reader.command->failure() == trouble));
    CHECK((overwriter.state() == State::issued && !overwriter.command->failed()));
  }

  TEST_CASE_FIXTURE(Story,
                    "while one thread is in the driver, a dependant asks again and other work takes another queue") {
    const Step busy = begin(on_device, {});
    CHECK(begin(on_device, {busy}).verdict == Scheduler::Verdict::again);
    CHECK(kernel().queue() != busy.queue());
    issue(busy.command, *busy.placement);
    CHECK(kernel({busy}).queue() == busy.queue());
  }

  TEST_CASE_FIXTURE(Story, "queues that are lent to callers' code hold commands, and no thread") {
    std::vector<Step> lent;
    lent.reserve(4);
    for (int i = 0; i < 4; ++i) lent.push_back(begin({.runner = Runner::device, .foreign = true}, {}));
    const Step waiting = kernel();
    CHECK((waiting.verdict == Scheduler::Verdict::hold && waiting.state() == State::held));
    issue(lent[2].command, *lent[2].placement);
    advance();
    CHECK(waiting.queue() == lent[2].queue());
  }

  TEST_CASE_FIXTURE(Story, "a command that the driver refuses still keeps later ones behind earlier ones") {
    const Step earlier = kernel();
    const Step refused = begin(on_device, {earlier});
    scheduler.refused(refused.command, *refused.placement, nullptr);
    const Step later = task({refused});
    CHECK((later.state() == State::held && earlier.queue()->submitted == 1));
    end(earlier);
    end(refused);
    CHECK((later.state() == State::running && !later.command->failed()));
  }

  TEST_CASE_FIXTURE(Story, "a failed queue fails what was unfinished on it and what waited for that, and is replaced") {
    const Step sound = kernel();
    const Step doomed = kernel({sound});
    const Step join = kernel({doomed, kernel()});
    end(sound);
    // Nothing is believed of the join until the queue that it waited for has been asked.
    scheduler.reached(*join.queue(), join.command->sequence - 1);
    CHECK(scheduler.next_question(*join.queue(), join.command->sequence).value().queue == doomed.queue());
    doomed.queue()->closed = true;
    scheduler.failed(*doomed.queue(), trouble);
    CHECK((!sound.command->failed() && doomed.command->failure() == trouble));
    CHECK(scheduler.next_question(*join.queue(), join.command->sequence).value().inherited == trouble);
    for (int i = 0; i < 8; ++i) CHECK(kernel().queue() != doomed.queue());
  }
}
