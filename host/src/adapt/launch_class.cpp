#include "adapt/launch_class.hpp"

#include <algorithm>
#include <cmath>
#include <forward_list>
#include <thread>

namespace wavecl::detail {
namespace {

constexpr std::size_t most_unwatched = 8190;

/// In seconds of the device. A timed launch costs about 60 us on NVIDIA.
/// A guest has less to spend, and its later runs go on with the search.
double between_samples(bool is_open, const AdaptPolicy& policy) {
  return (is_open ? 10e-3 : 50e-3) * (policy.guest ? 4 : 1);
}

}  // namespace

class LaunchClass::PlanSelector : public VariantSelector {
 public:
  PlanSelector(std::shared_ptr<LaunchClass> launches, const Ids& ids, Route plain)
      : class_(std::move(launches)),
        waits_(class_->builder_->policy->mode >= AdaptMode::eager),
        ids_(ids),
        plain_(std::move(plain)) {}

  void prepare(const Passed& passed) override {
    VariantBuilder& builder = *class_->builder_;
    builder.report_mismatch();
    if ((!waits_ && !class_->restores_.load(std::memory_order_relaxed)) || builder.is_barred()) return;
    class_->restores_ = false;
    const bool is_eager = builder.policy->mode != AdaptMode::exhaustive;
    if (const Course* course = steady_course(passed); is_eager && course && course != &unadapted_) return;
    while (true) {
      std::unique_lock lock(builder.mutex);
      class_->read_samples();
      VariantSearch* search = class_->search_for(ids_, passed);
      if (search && !waits_ && !search->lacks_tuned_group()) return;
      const VariantBuilder::Job job = !search    ? VariantBuilder::Job{}
                                      : is_eager ? search->open_eagerly()
                                                 : search->advance();
      if (job || (search && search->due_for_comparison()))
        class_->gap_ -= std::min(class_->gap_, class_->unwatched_.exchange(0));
      lock.unlock();
      if (!job) return;
      job();
    }
  }

  bool lets_pass() override {
    const std::size_t unwatched = class_->unwatched_.load(std::memory_order_relaxed);
    if (unwatched == 0 || waits_ || class_->version_.load(std::memory_order_relaxed) != 0) return false;
    class_->unwatched_.store(unwatched - 1, std::memory_order_relaxed);
    return true;
  }

  bool awaits_device() const override {
    return class_->awaits_device_.load(std::memory_order_relaxed) || class_->builder_->has_unwritten();
  }

  Standing explain(Plan& plan) override {
    VariantBuilder& builder = *class_->builder_;
    std::unique_lock lock(builder.mutex);
    const Standing standing = class_->explain(ids_, plan);
    lock.unlock();
    if (builder.has_unwritten()) builder.write_pending();
    builder.report_mismatch();
    return standing;
  }

  Pace pace() const override { return {class_->load_.load(std::memory_order_relaxed)}; }

  void enqueue(const Slot& slot, const Passed& passed) override {
    // Threads may lose each other's counts, which only puts the next look off a little.
    const std::size_t unwatched = class_->unwatched_.load(std::memory_order_relaxed);
    if (unwatched != 0) class_->unwatched_.store(unwatched - 1, std::memory_order_relaxed);
    const Course* course = unwatched != 0 && !slot.note ? steady_course(passed) : nullptr;
    course ? course->route.enqueue(slot, passed.values) : look(slot, passed, unwatched == 0);
  }

 private:
  /// How launches of one search run for as long as the class has this version.
  struct Course {
    Assumptions assumed;
    Route route;
    const VariantSearch* search;
    std::size_t version;
  };

  const Course* steady_course(const Passed& passed) const {
    const std::size_t version = class_->version_.load(std::memory_order_relaxed);
    if (version == 0 || class_->builder_->is_barred()) return &unadapted_;
    const Course* course = steady_.load(std::memory_order_acquire);
    return course && course->version == version && course->assumed.admits(passed) ? course : nullptr;
  }

  /// The plain one if the choice does not suit this range.
  Route route_of(const VariantSearch* search, const VariantSearch::Choice*& choice) const {
    std::optional<Route> route =
        choice ? route_for(choice->adaptation, choice->variant, search->subject(), ids_) : std::nullopt;
    if (route) route->code = choice->code;
    if (!route) choice = nullptr;
    return route.value_or(plain_);
  }

  /// Other threads may still be on an earlier course, so all are kept. There is at most one for each trial and search.
  const Course& course_of(const VariantSearch* search) {
    const std::size_t version = class_->version_;
    for (const Course& course : courses_) {
      if (course.search == search && course.version == version) return course;
    }
    const VariantSearch::Choice* choice = search->best();
    return courses_.emplace_front(Course{search->assumed(), route_of(search, choice), search, version});
  }

  /// A comparison that has begun, and is still to be enqueued.
  struct Due {
    Route route;
    Rounds rounds;
    std::uint64_t inert;
    std::size_t room;
    const Comparer& comparer;
  };

  std::optional<Due> begin_comparison(VariantSearch& search) const {
    const VariantSearch::Choice* choice = search.due_for_comparison();
    if (!choice) return std::nullopt;
    Route route = route_of(&search, choice);
    if (!choice) return search.skip_comparison(), std::nullopt;
    const VariantBuilder& builder = *class_->builder_;
    return Due{std::move(route), search.begin_comparison(), builder.legality() ? builder.legality()->inert : 0,
               search.gate().room(), *builder.comparer()};
  }

  /// Makes the launch too, unless that waits for the verdict. Called without the lock.
  void compare(const Due& due, VariantSearch& search, const Slot& slot, const Passed& passed) const {
    VariantBuilder& builder = *class_->builder_;
    const Comparison::Request request{builder.device(), builder.kernel, due.comparer, plain_, due.route,
                                      due.rounds,       due.inert,      due.room,     waits_};
    std::shared_ptr<const Comparison> comparison;
    try {
      comparison = std::make_shared<const Comparison>(request, slot, passed);
    } catch (const std::exception&) {
      const std::lock_guard lock(builder.mutex);
      search.end_comparison({Verdict::Kind::no_copies});
      throw;
    }
    const std::lock_guard lock(builder.mutex);
    class_->checks_.push_back({comparison, &search});
    class_->awaits_device_ = true;
  }

  void look(const Slot& slot, const Passed& passed, bool is_due) {
    LaunchClass& owner = *class_;
    VariantBuilder& builder = *owner.builder_;
    std::unique_lock lock(builder.mutex);
    if (is_due) {
      for (VariantSearch& each : owner.searches_) each.note_launches(owner.gap_ + 1);
    }
    if (is_due || builder.is_barred()) owner.read_samples();
    VariantSearch* search = builder.is_barred() ? nullptr : owner.search_for(ids_, passed);
    // An exhaustive search has taken its step in `prepare`.
    if (is_due && search && builder.policy->mode != AdaptMode::exhaustive) {
      if (VariantBuilder::Job job = search->advance()) builder.start(std::move(job));
    }
    const std::optional<Due> due = is_due && search ? begin_comparison(*search) : std::nullopt;
    VariantSearch::Assignment turn = !search  ? VariantSearch::Assignment{}
                                     : is_due ? search->assign()
                                              : VariantSearch::Assignment{search->trusted()};
    const bool is_usual = search && turn.trial == 0 && turn.choice == search->best();
    const Route* steady = is_usual && owner.version_ != 0 ? &(*(steady_ = &course_of(search))).route : nullptr;
    const bool was_chosen = turn.choice != nullptr;
    const Route route = steady && !slot.note ? *steady : route_of(search, turn.choice);
    if (slot.note)
      *slot.note = due ? "as written: a variant is being compared with it" : owner.describe(search, turn.choice);

    const bool is_timed = is_due && search && !due && (turn.trial != 0 || (is_usual && owner.wants_sample(*search)));
    const std::size_t launches = is_timed ? std::exchange(owner.untimed_, 0) + 1 : 0;
    if (is_due) {
      owner.untimed_ += is_timed ? 0 : 1;
      owner.schedule_look(search);
    }
    const std::size_t version = search ? search->version() : 0;
    lock.unlock();

    if (due) {
      compare(*due, *search, slot, passed);
      if (!waits_) return;
      lock.lock();
      owner.await_verdicts(lock);
      lock.unlock();
      return look(slot, passed, false);
    }
    std::shared_ptr<const DriverEvents> events;
    const auto run = [&](const Slot& at) { route.enqueue(at, passed.values); };
    try {
      if (is_timed) {
        events = enqueue_timed(slot, run);
      } else {
        run(slot);
      }
    } catch (const DriverError&) {
      // A variant may take more registers than its group leaves it. If the kernel fails too, that is the caller's
      // error.
      lock.lock();
      if (turn.trial != 0) search->tell(turn, INFINITY, 0);
      lock.unlock();
      if (!turn.choice) throw;
      plain_.enqueue(slot, passed.values);
      lock.lock();
      if (!turn.in_trial.challenger && search->version() == version) search->give_up();
      return owner.read_samples();
    }
    if (!is_timed) return;
    lock.lock();
    if (!events || (was_chosen && !turn.choice)) return search->tell(turn, INFINITY, 0);
    owner.samples_.push_back({std::move(events), search, turn, launches});
    owner.awaits_device_ = true;
  }

  const std::shared_ptr<LaunchClass> class_;
  const bool waits_;
  const Ids ids_;
  const Route plain_;
  const Course unadapted_{{}, plain_, nullptr, 0};
  std::forward_list<Course> courses_;
  std::atomic<const Course*> steady_{nullptr};
};

LaunchClass::LaunchClass(std::shared_ptr<VariantBuilder> builder, LaunchKind kind)
    : builder_(std::move(builder)), kind_(std::move(kind)) {
  const AdaptPolicy& policy = *builder_->policy;
  const auto stored = policy.uses_stored && !builder_->is_barred()
                          ? policy.decisions.load({builder_->device(), builder_->kernel, kind_.key})
                          : std::nullopt;
  if (stored) searches_.emplace_back(*builder_, kind_, *stored);
  restores_ = stored ? searches_.back().lacks_tuned_group() : kind_.is_tuned;
  read_samples();
}

std::shared_ptr<VariantSelector> LaunchClass::selector(const Ids& ids, const Route& plain) {
  return std::make_shared<PlanSelector>(shared_from_this(), ids, plain);
}

VariantSearch* LaunchClass::search_for(const Ids& ids, const Passed& passed) {
  for (VariantSearch& search : searches_) {
    if (!search.take(ids, passed)) continue;
    latest_ = &search;
    return &search;
  }
  latest_ = nullptr;
  if (searches_.size() == most_searches) return nullptr;
  // What has changed once is not trusted again, so a step counter costs one build more at most.
  const VariantSearch* last = searches_.empty() ? nullptr : &searches_.back();
  Assumptions assumed = last && last->has_taken() ? last->assumed() : Assumptions::of(builder_->kernel, ids, passed);
  assumed.include(ids, passed);
  if (searches_.size() + 1 == most_searches) assumed.same = assumed.same_ids = false;
  const Adaptation opening = last && last->best() ? last->best()->adaptation : builder_->policy->opening;
  VariantSearch& search = searches_.emplace_back(*builder_, kind_, std::move(assumed), opening);
  search.take(ids, passed);
  latest_ = &search;
  return &search;
}

void LaunchClass::read_samples() {
  // Those of one queue end in order, and those of others soon after.
  for (; !samples_.empty(); samples_.pop_front()) {
    const Sample& sample = samples_.front();
    const cl_int status = sample.events->status();
    if (status > CL_COMPLETE) break;
    const std::optional<double> seconds = status == CL_COMPLETE ? sample.events->seconds() : std::nullopt;
    sample.search->tell(sample.turn, seconds.value_or(INFINITY), sample.launches);
    // A driver that gives no times is asked as seldom as for the shortest kernel.
    if (!sample.turn.in_trial.challenger) seconds_ = seconds.value_or(1e-9);
  }
  std::erase_if(checks_, [](const Check& check) {
    if (!check.comparison->has_ended()) return false;
    check.search->end_comparison(check.comparison->verdict());
    return true;
  });
  std::size_t version = 0;
  for (VariantSearch& search : searches_) {
    if (builder_->is_barred()) search.give_up();
    version += search.version();
  }
  version_ = version;
  awaits_device_ = !samples_.empty() || !checks_.empty();
}

void LaunchClass::await_verdicts(std::unique_lock<std::mutex>& lock) {
  using namespace std::chrono_literals;
  const auto start = std::chrono::steady_clock::now();
  for (read_samples(); !checks_.empty() && !has_waited_in_vain_; read_samples()) {
    // The queue may be waiting for something that the program has yet to do.
    const auto waited = std::chrono::steady_clock::now() - start;
    has_waited_in_vain_ = waited > 10s;
    lock.unlock();
    std::this_thread::sleep_for(std::clamp<std::chrono::nanoseconds>(waited / 16, 20us, 2ms));
    lock.lock();
  }
}

std::string LaunchClass::describe(const VariantSearch* search, const VariantSearch::Choice* choice) const {
  if (search) return search->describe(choice);
  return "as written: " + (builder_->is_barred() ? builder_->why_barred() : "its launches differ too much");
}

bool LaunchClass::wants_sample(const VariantSearch& search) const {
  constexpr std::size_t most_samples = 12;
  if ((looks_ == 0 && kind_.seems_brief) || search.is_in_trial()) return false;
  if (seconds_ == 0) return samples_.empty();
  const bool is_due =
      static_cast<double>(untimed_ + 1) * seconds_ >= between_samples(search.is_open(), *builder_->policy) / 3 ||
      untimed_ >= most_unwatched || !search.has_time() || builder_->policy->mode == AdaptMode::exhaustive;
  return is_due && samples_.size() < most_samples;
}

void LaunchClass::schedule_look(const VariantSearch* search) {
  ++looks_;
  if (search && search->is_in_trial()) last_trial_look_ = looks_;
  // The launches of a trial may come in turn with those of another search.
  const bool in_trial = last_trial_look_ != 0 && looks_ - last_trial_look_ < (searches_.size() > 1 ? 16 : 1);
  const bool is_open = search && search->is_open();
  const bool is_exhaustive = builder_->policy->mode == AdaptMode::exhaustive;
  // The gap is even, so that the looks do not fall in with a rhythm.
  std::size_t gap = 0;
  if (!search || (seconds_ != 0 && !in_trial && !is_exhaustive))
    gap = static_cast<std::size_t>(std::min(between_samples(is_open, *builder_->policy) / std::max(seconds_, 1e-9),
                                            double{most_unwatched})) &
          ~std::size_t{1};
  // Early looks are closer, to see what changes.
  gap = std::min(gap, is_open && looks_ < 16 ? (std::size_t{1} << looks_) & ~std::size_t{1} : gap);
  const bool is_put_off = kind_.seems_brief && seconds_ == 0 && !is_exhaustive;
  if (is_put_off && looks_ == 1) gap = most_unwatched;
  bool withholds_variant = false;
  for (const VariantSearch& each : searches_) {
    gap = each.gate().running() ? 0 : std::min(gap, each.gate().wait());
    withholds_variant = withholds_variant || each.trusted() != each.best();
  }
  unwatched_ = gap_ = gap;
  untimed_ += gap;
  // Enough work for a queue is well above the time that the host may take to come back to it.
  const double enough = builder_->device().quirks.compiles_for_group ? 40e-3 : 8e-3;
  // A guest's host has to stand still for that, so it does only while an answer is due.
  const bool is_paced = is_open && !is_put_off && (!builder_->policy->guest || search->is_contesting());
  load_ = withholds_variant ? 1 : !is_paced ? 0 : seconds_ == 0 ? 0.25F : static_cast<float>(seconds_ / enough);
}

Standing LaunchClass::explain(const Ids& ids, Plan& plan) {
  read_samples();
  const auto suits = [&](const VariantSearch& search) { return search.assumed().admits(ids); };
  const auto first = std::ranges::find_if(searches_, suits);
  const VariantSearch* search = latest_ && suits(*latest_) ? latest_ : first != searches_.end() ? &*first : nullptr;
  if (builder_->is_barred()) plan.adaptation = describe(nullptr, nullptr);
  if (!search || builder_->is_barred()) return {};
  const VariantSearch::Choice* best = search->best();
  plan.adapted = best && route_for(best->adaptation, best->variant, search->subject(), ids);
  plan.adaptation = search->describe(plan.adapted ? best : nullptr);
  Standing standing = search->standing();
  if (!plan.adapted) standing.gain = 1;
  if (plan.adapted) standing.variant = best->variant;
  return standing;
}

bool LaunchClass::is_searching() {
  read_samples();
  return latest_ && latest_->is_open();
}

}  // namespace wavecl::detail
