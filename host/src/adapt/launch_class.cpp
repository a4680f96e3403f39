#include "adapt/launch_class.hpp"

#include <algorithm>
#include <cmath>
#include <forward_list>

namespace wavecl::detail {
namespace {

constexpr std::size_t most_unwatched = 8190;

/// In seconds of the device. A timed launch costs about 60 us on NVIDIA.
double between_samples(bool is_open) { return is_open ? 10e-3 : 50e-3; }

}  // namespace

class LaunchClass::PlanSelector : public VariantSelector {
 public:
  PlanSelector(std::shared_ptr<LaunchClass> launches, const Ids& ids, Route plain)
      : class_(std::move(launches)),
        waits_(class_->builder_->policy->mode >= AdaptMode::eager),
        ids_(ids),
        plain_(std::move(plain)) {}

  void prepare(const Passed& passed) override {
    if (!waits_ && !class_->restores_.load(std::memory_order_relaxed)) return;
    class_->restores_ = false;
    VariantBuilder& builder = *class_->builder_;
    const bool is_eager = builder.policy->mode != AdaptMode::exhaustive;
    if (const Course* course = steady_course(passed); is_eager && course && course != &unadapted_) return;
    while (true) {
      std::unique_lock lock(builder.mutex);
      class_->read_samples();
      VariantSearch* search = class_->search_for(ids_, passed);
      if (search && !waits_ && !search->lacks_variant()) return;
      const VariantBuilder::Job job = !search    ? VariantBuilder::Job{}
                                      : is_eager ? search->open_eagerly()
                                                 : search->advance();
      class_->unwatched_ = job ? 0 : class_->unwatched_.load();
      class_->read_samples();
      lock.unlock();
      if (!job) return;
      job();
    }
  }

  std::optional<double> explain(Plan& plan) override {
    const std::lock_guard lock(class_->builder_->mutex);
    return class_->explain(ids_, plan);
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
    if (version == 0) return &unadapted_;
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

  void look(const Slot& slot, const Passed& passed, bool is_due) {
    LaunchClass& owner = *class_;
    VariantBuilder& builder = *owner.builder_;
    std::unique_lock lock(builder.mutex);
    if (is_due) owner.read_samples();
    VariantSearch* search = owner.search_for(ids_, passed);
    VariantSearch::Assignment turn{search ? search->best() : nullptr};
    if (is_due && search) {
      // An exhaustive search has taken its step in `prepare`.
      if (VariantBuilder::Job job = builder.policy->mode != AdaptMode::exhaustive ? search->advance() : nullptr)
        builder.start(std::move(job));
      turn = search->assign();
    }
    const Route* steady =
        search && turn.trial == 0 && owner.version_ != 0 ? &(*(steady_ = &course_of(search))).route : nullptr;
    const bool was_chosen = turn.choice != nullptr;
    const Route route = steady && !slot.note ? *steady : route_of(search, turn.choice);
    if (slot.note) *slot.note = search ? search->describe(turn.choice) : "as written: its launches differ too much";

    const bool is_timed = is_due && search && (turn.trial != 0 || owner.wants_sample(*search));
    const std::size_t launches = is_timed ? std::exchange(owner.untimed_, 0) + 1 : 0;
    if (is_due) {
      owner.untimed_ += is_timed ? 0 : 1;
      owner.schedule_look(search);
    }
    const std::size_t version = search ? search->version() : 0;
    lock.unlock();

    std::shared_ptr<const DriverEvents> events;
    const auto run = [&](const Slot& at) { route.enqueue(at, passed.values); };
    try {
      is_timed ? void(events = enqueue_timed(slot, run)) : run(slot);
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
  }

  const std::shared_ptr<LaunchClass> class_;
  const bool waits_;
  const Ids ids_;
  const Route plain_;
  const Course unadapted_{{}, plain_, nullptr, 0};
  std::forward_list<Course> courses_;
  std::atomic<const Course*> steady_{nullptr};
};

LaunchClass::LaunchClass(std::shared_ptr<VariantBuilder> builder, VariantSearch::Kind kind)
    : builder_(std::move(builder)), kind_(std::move(kind)) {
  const AdaptPolicy& policy = *builder_->policy;
  const auto stored = policy.uses_stored
                          ? policy.decisions.load({builder_->device().profile, builder_->kernel, kind_.key})
                          : std::nullopt;
  if (stored) searches_.emplace_back(*builder_, kind_, *stored);
  restores_ = stored && policy.restores_variants && searches_.back().lacks_variant();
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
  std::size_t version = 0;
  for (const VariantSearch& search : searches_) version += search.version();
  version_ = version;
}

bool LaunchClass::wants_sample(const VariantSearch& search) const {
  constexpr std::size_t most_samples = 12;
  // The first launch is often the only one.
  if (looks_ == 0 || search.is_in_trial()) return false;
  if (seconds_ == 0) return samples_.empty();
  const bool is_due = static_cast<double>(untimed_ + 1) * seconds_ >= between_samples(search.is_open()) / 3 ||
                      untimed_ >= most_unwatched || !search.has_time() ||
                      builder_->policy->mode == AdaptMode::exhaustive;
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
    gap = static_cast<std::size_t>(
              std::min(between_samples(is_open) / std::max(seconds_, 1e-9), double{most_unwatched})) &
          ~std::size_t{1};
  // Early looks are closer, to see what changes.
  gap = std::min(gap, is_open && looks_ < 16 ? (std::size_t{1} << looks_) & ~std::size_t{1} : gap);
  const bool is_put_off = kind_.seems_brief && seconds_ == 0 && !is_exhaustive;
  if (is_put_off && looks_ == 1) gap = most_unwatched;
  unwatched_ = gap;
  untimed_ += gap;
  // Enough work for a queue is well above the time that the host may take to come back to it.
  const double enough = builder_->device().quirks.compiles_for_group ? 40e-3 : 8e-3;
  load_ = !is_open || is_put_off ? 0 : seconds_ == 0 ? 0.25F : static_cast<float>(seconds_ / enough);
}

std::optional<double> LaunchClass::explain(const Ids& ids, Plan& plan) {
  read_samples();
  const auto suits = [&](const VariantSearch& search) { return search.assumed().admits(ids); };
  const auto first = std::ranges::find_if(searches_, suits);
  const VariantSearch* search = latest_ && suits(*latest_) ? latest_ : first != searches_.end() ? &*first : nullptr;
  if (!search) return 1;
  const VariantSearch::Choice* best = search->best();
  plan.adapted = best && route_for(best->adaptation, best->variant, search->subject(), ids);
  plan.adaptation = search->describe(plan.adapted ? best : nullptr);
  return plan.adapted ? search->gain() : 1;
}

bool LaunchClass::is_searching() {
  read_samples();
  return latest_ && latest_->is_open();
}

}  // namespace wavecl::detail
