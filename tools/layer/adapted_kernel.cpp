#include "layer/adapted_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "layer/ledger.hpp"

namespace wavecl::layer {
namespace {

Range without_group(const Range& range) {
  return *range_of(static_cast<cl_uint>(range.dimensions()), range.origin().data(), range.size().data(), nullptr);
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
  const bool may_regroup = is_free && !device.quirks.avoids.groups && (tuned || !facts.exchanges);
  if (!has_group && !may_regroup) throw Error("the driver chooses its group, and its result may depend on that");
  const tooling::PlanRequest request{device.profile, info(), may_regroup ? open : given, locals, false, tuned};
  if (may_regroup && (tuned || !has_group)) {
    // The search starts from the program's own group, unless a tuning has found a better one.
    if (Plan chosen = tooling::make_plan(request); chosen.tuned || !has_group) plan = std::move(chosen);
  }

  // As written, it is the very launch that the program has asked for. Any other group passes both gates.
  if (!as_written_) as_written_.emplace(info());
  const tooling::Route plain{
      as_written_->code(), given.dimensions(), {{given.origin(), given.size(), given.group()}}, {}};
  const tooling::Variant unchanged;
  // Such a driver aborts if the program's object runs in WaveCL's groups beside a launch that passes through.
  const bool is_code_fixed = device.quirks.shapes_collide;
  const tooling::PlainLaunch launch{
      study_.program(), *built_, request, 0, *plan, unchanged, plan->group != given.group(), is_code_fixed};
  shape.selector = site.adapter.selector(launch, plain);
  if (shape.selector) return;
  site.adapter.explain(launch, *plan);
  throw Error(plan->adaptation.substr(plan->adaptation.find(": ") + 2));
}

AdaptedKernel::Shape* AdaptedKernel::shape_for(const Range& given, const SeenKernel& kernel) {
  constexpr std::size_t most_shapes = 64;
  const auto found = std::ranges::find(shapes_, given, &Shape::given);
  if (found == shapes_.end() && shapes_.size() == most_shapes) return nullptr;
  Shape& shape = found != shapes_.end() ? *found : shapes_.emplace_back(Shape{given});
  if (shape.launches == 0) {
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
  as_written_->lend(kernel);
  shape.selector->prepare(passed);
}

void AdaptedKernel::report(Shape& shape) {
  Plan plan;
  plan.adaptation = "as written";
  const double gain = shape.selector ? shape.selector->explain(plan).value_or(0) : 1;
  std::string how = shape.selector ? plan.adaptation : "passed through: " + shape.refusal;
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
