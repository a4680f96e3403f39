#include "layer/adapted_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "layer/ledger.hpp"

namespace wavecl::layer {
namespace {

/// After this many launches, a few are timed to learn what another group than the program's has gained. A driver may
/// compile for a group in the first, so each side has two.
constexpr std::size_t first_trial = 16;
constexpr std::size_t trials_a_side = 2;
/// Below this the program gets its own group back, once the search for variants has had its chance to make up for it.
constexpr double least_gain = 0.95;
/// So few times of a shorter launch are mostly noise.
constexpr double least_sure_seconds = 100e-6;

Range without_group(const Range& range) {
  return *range_of(static_cast<cl_uint>(range.dimensions()), range.origin().data(), range.size().data(), nullptr);
}

std::optional<double> least_seconds(std::span<const std::shared_ptr<const tooling::DriverEvents>> trials) {
  std::optional<double> least;
  for (const auto& events : trials) {
    const auto seconds = events && events->status() == CL_COMPLETE ? events->seconds() : std::nullopt;
    if (!seconds) return std::nullopt;
    least = std::min(*seconds, least.value_or(INFINITY));
  }
  return least;
}

}  // namespace

Row& adapted_row(const std::string& kernel, const std::string& device, const std::string& range,
                 const std::string& how) {
  struct Rows {
    std::mutex mutex;
    std::map<nlohmann::json, Row*> by_label;
  };
  Rows& rows = lasting<Rows>();
  const nlohmann::json label{{"kind", "adapted"}, {"name", kernel}, {"device", device}, {"range", range}, {"how", how}};
  const std::lock_guard lock(rows.mutex);
  Row*& row = rows.by_label[label];
  return *(row = row ? row : &ledger().add(label));
}

AdaptedKernel::AdaptedKernel(const Study& study, std::string name) : study_(study), name_(std::move(name)) {}

void AdaptedKernel::plan(Shape& shape, const SeenKernel& kernel) {
  Site& site = *study_.site;
  const tooling::OpenDevice& device = site.device();
  if (!built_) built_ = &study_.kernel(name_);
  const tooling::KernelFacts& facts = info().facts;
  if (!facts.unproven.empty()) throw Error("WaveCL cannot follow " + facts.unproven);
  if (facts.prints) throw Error("it prints");
  const BoundArguments arguments(info(), kernel);

  const Range& given = shape.given;
  const bool has_group = given.group()[0] != 0;
  for (std::size_t d = 0; d < 3 && has_group; ++d) {
    if (given.size()[d] % given.group()[d] != 0) throw Error("its group does not divide its range");
  }
  std::vector<Local> locals;
  for (const tooling::Bound& value : arguments.values) {
    if (value.form == tooling::Bound::Form::local) locals.push_back(local<char>(value.size));
  }
  // Only a plan for the program's own group shows whether the driver would refuse that.
  std::optional<Plan> plan;
  try {
    if (has_group) plan = tooling::make_plan({device.profile, info(), given, locals});
  } catch (const ArgumentError&) {
    throw Error("its launch passes a limit of the device");
  }

  const Range open = without_group(given);
  const bool is_free = info().kernel_class == KernelClass::free;
  const auto tuned = is_free ? site.tunings.find({device.profile, info(), open, locals}) : std::nullopt;
  if (shape.regrouping_lost && !has_group) throw Error("the driver's own group was faster");
  const bool may_regroup =
      is_free && !shape.regrouping_lost && !device.quirks.avoids.groups && (tuned || !facts.exchanges);
  if (!has_group && !may_regroup) throw Error("the driver chooses its group, and its result may depend on that");
  const tooling::PlanRequest request{device.profile, info(), may_regroup ? open : given, locals, false, tuned};
  if (may_regroup && (tuned || !has_group)) {
    // The search starts from the program's own group, unless a tuning has found a better one.
    if (Plan chosen = tooling::make_plan(request); chosen.tuned || !has_group) plan = std::move(chosen);
  }
  if (plan->group != given.group()) {
    shape.regrouping = fmt::format("{} groups of {} in place of {}", plan->tuned ? "tuned" : "WaveCL's",
                                   tooling::shape_text(plan->group, given.dimensions()),
                                   has_group ? tooling::shape_text(given.group(), given.dimensions()) : "the driver's");
  }

  if (!as_written_) as_written_.emplace(study_, info());
  shape.plain = {as_written_->code(), given.dimensions(), tooling::pieces_of(request, *plan), {}};
  const tooling::Variant unchanged;
  const tooling::PlainLaunch launch{study_.program(), *built_, request, 0, *plan, unchanged};
  shape.selector = site.adapter.selector(launch, shape.plain);
  if (shape.selector) return;
  site.adapter.explain(launch, *plan);
  throw Error(plan->adaptation.substr(plan->adaptation.find(": ") + 2));
}

AdaptedKernel::Shape* AdaptedKernel::shape_for(const Range& given, const SeenKernel& kernel) {
  constexpr std::size_t most_shapes = 64;
  const auto found = std::ranges::find(shapes_, given, &Shape::given);
  if (found == shapes_.end() && shapes_.size() == most_shapes) return nullptr;
  Shape& shape = found != shapes_.end() ? *found : shapes_.emplace_back(Shape{given});
  if (shape.launches == 0 || (shape.regrouping_lost && !shape.regrouping.empty())) {
    shape.selector = nullptr;
    shape.regrouping.clear();
    try {
      plan(shape, kernel);
    } catch (const Error& error) {
      shape.refusal = error.what();
    }
  }
  ++shape.launches;
  if (!shape.row || std::has_single_bit(shape.launches) || shape.launches % 4096 == 0) report(shape);
  std::atomic_ref(shape.row->calls).fetch_add(1, std::memory_order_relaxed);
  return &shape;
}

void AdaptedKernel::prepare(Shape& shape, cl_kernel kernel, const tooling::Passed& passed) {
  as_written_->prepare(kernel, shape.given);
  shape.selector->prepare(passed);
}

void AdaptedKernel::enqueue(Shape& shape, const tooling::Slot& slot, const tooling::Passed& passed) {
  if (shape.regrouping.empty() || shape.launches < first_trial || shape.regrouping_gain ||
      shape.trials.size() == 2 * trials_a_side)
    return shape.selector->enqueue(slot, passed);
  const tooling::Route as_given{as_written_->code(), shape.given.dimensions(), {as_written_->given()}, {}};
  const tooling::Route& route = shape.trials.size() < trials_a_side ? as_given : shape.plain;
  shape.trials.reserve(2 * trials_a_side);
  shape.trials.push_back(
      tooling::enqueue_timed(slot, [&](const tooling::Slot& at) { route.enqueue(at, passed.values); }));
}

void AdaptedKernel::report(Shape& shape) {
  if (shape.trials.size() == 2 * trials_a_side) {
    const auto before = least_seconds(std::span(shape.trials).first(trials_a_side));
    const auto after = least_seconds(std::span(shape.trials).last(trials_a_side));
    if (before && after) shape.regrouping_gain = *before / *after;
    shape.is_gain_sure = before.value_or(0) >= least_sure_seconds;
    if (shape.regrouping_gain) shape.trials.clear();
  }
  Plan plan;
  plan.adaptation = "as written";
  double gain = shape.selector ? shape.selector->explain(plan).value_or(0) : 1;
  std::string how = shape.selector ? plan.adaptation : "passed through: " + shape.refusal;
  if (shape.selector && !shape.regrouping.empty()) {
    how = fmt::format("{}; {}", shape.regrouping, how);
    gain *= shape.regrouping_gain.value_or(0);
    const bool is_searching = shape.selector->pace().load != 0;
    shape.regrouping_lost =
        shape.is_gain_sure && gain != 0 && gain < least_gain && (!is_searching || gain < least_gain / 2);
  }
  if (shape.selector && shape.regrouping.empty() && shape.regrouping_lost) how = "its own group was faster; " + how;
  if (how != shape.reported) {
    Row& row = adapted_row(name_, study_.site->device().profile.name,
                           tooling::shape_text(shape.given.size(), shape.given.dimensions()), how);
    shape.row = &row;
    shape.reported = std::move(how);
  }
  std::atomic_ref(shape.row->gain).store(gain, std::memory_order_relaxed);
  // The command shows the way in which a range ran last.
  static std::atomic<double> order{0};
  std::atomic_ref(shape.row->end).store(order += 1, std::memory_order_relaxed);
}

void AdaptedKernel::report() {
  for (Shape& shape : shapes_) report(shape);
}

}  // namespace wavecl::layer
