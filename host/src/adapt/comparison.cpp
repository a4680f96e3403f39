#include "adapt/comparison.hpp"

#include <algorithm>
#include <bit>

#include "support/types.hpp"

namespace wavecl::detail {
namespace {

// As compare.cl has them.
constexpr std::uint32_t shows_values = 1;
constexpr std::uint32_t shows_changes = 2;

/// The bits of a lane, and those of its exponent. What a struct or an image holds is not known, and is taken for
/// floats.
std::pair<std::uint64_t, std::uint64_t> lanes_of(const Type& type) {
  if (type.is_integer()) return {8 * scalar_size(type.scalar), 0};
  if (type.scalar == Scalar::f16) return {16, 0x7C00};
  if (type.scalar == Scalar::f64) return {64, 0x7FF0'0000'0000'0000};
  return {32, 0x7F80'0000};
}

}  // namespace

std::shared_ptr<const Comparer> Comparer::get(Programs& programs, std::size_t device, bool may_build,
                                              bool is_for_guest) {
  const OpenDevice& target = (*programs.devices())[device];
  const Profile& profile = target.profile;
  const std::size_t group = group_on(profile);
  const SourceSpec spec{"<wavecl>",
                        {},
                        "#include <wavecl/adapt/compare.cl>\n",
                        {.defines = {{"GROUP", group}, {"FOR_GUEST", is_for_guest}}, .options = "-w"},
                        true};
  Snapshot files;
  const Builder builder(target, programs.cache(), programs.macros(), spec, files.reader());
  const std::optional<Built> built = may_build ? builder.build() : builder.cached();
  if (!built || !built->whole) return nullptr;
  const auto route = [&](const char* name) {
    const KernelInfo& kernel = *std::ranges::find(built->description.kernels, name, &KernelInfo::name);
    return Route{std::make_shared<const Code>(built->whole, kernel, target.quirks),
                 1,
                 {{{0, 0, 0}, {4 * profile.compute_units * group, 1, 1}, {group, 1, 1}}},
                 {}};
  };
  return std::make_shared<const Comparer>(Comparer{route("compare"), route("poison")});
}

/// Puts the steps of one comparison on a queue. Its members throw `Error`.
class Comparison::Enqueuer {
 public:
  Enqueuer(Comparison& comparison, const Request& request, const Passed& passed, std::vector<Written> written)
      : comparison_(comparison),
        request_(request),
        passed_(passed),
        written_(std::move(written)),
        reference_(request.device, written_, [this](const auto& enqueue) { issue(enqueue); }),
        candidate_(request.device, written_, [this](const auto& enqueue) { issue(enqueue); }) {
    for (const Written& memory : written_) {
      for (const Written::Part& part : memory.parts) {
        const bool is_stored_to =
            memory.kind == Written::Kind::image || request.kernel.facts.parameters[part.parameter].use.written;
        comparison.outputs_.push_back({part.parameter, is_stored_to});
      }
    }
    std::vector<std::uint32_t>& found = comparison.found_;
    found.resize(place_of(comparison.outputs_.size(), {}));
    found_ = DeviceMemory(MemoryHandle::create(action, clCreateBuffer, request.device.context.get(),
                                               CL_MEM_COPY_HOST_PTR, found.size() * sizeof found[0], found.data()));
    for (const Copies* copies : {&reference_, &candidate_})
      std::ranges::copy(copies->shared_memory(), std::back_inserter(comparison.kept_));
  }

  /// Until the kernel as written has run, the reference shows what the variant started from.
  void before_launch(const Slot& slot) {
    slot_ = {.queue = slot.queue, .queue_number = slot.queue_number, .on_copies = true};
    if (slot.wait_count != 0)
      check(clEnqueueBarrierWithWaitList(slot.queue, slot.wait_count, slot.waits, nullptr), action);
    if (request_.rounds.repeats) {
      load();
      launch(request_.plain, reference_.arguments(passed_));
      launch(request_.plain, candidate_.arguments(passed_));
      compare(Pass::repetition);
    }
    if (request_.rounds.poisons && std::ranges::any_of(written_, [&](const Written& each) { return is_inert(each); })) {
      load_poisoned();
      run_variant();
      compare(Pass::poisoned_effect);
      launch(request_.plain, reference_.arguments(passed_));
      compare(Pass::poisoned_difference);
    }
    load();
    run_variant();
    compare(Pass::effect);
  }

  void after_launch() {
    request_.leaves_launch ? launch_timed(request_.plain, reference_, comparison_.launch_events_) : reference_.load();
    compare(Pass::difference);
    issue([&](const Slot& at) {
      std::vector<std::uint32_t>& found = comparison_.found_;
      check(clEnqueueReadBuffer(at.queue, found_.handle.get(), CL_FALSE, 0, found.size() * sizeof found[0],
                                found.data(), 0, nullptr, at.event),
            action);
    });
  }

  bool is_in_variant = false;

 private:
  static constexpr std::string_view action = "compare a variant";

  void issue(const std::function<void(const Slot&)>& enqueue) {
    DriverEvents& events = comparison_.events_;
    EventHandle ended;
    Slot at = slot_;
    at.event = ended.out();
    enqueue(at);
    if (events.last) events.earlier.push_back(std::move(events.last));
    events.last = std::move(ended);
  }

  void launch(const Route& route, std::span<const Bound> arguments) {
    issue([&](const Slot& at) { route.enqueue(at, arguments); });
  }

  void load() const {
    reference_.load();
    candidate_.load();
  }

  void launch_timed(const Route& route, const Copies& copies, DriverEvents& own) {
    own.earlier.clear();
    issue([&](Slot at) {
      at.earlier = &own.earlier;
      route.enqueue(at, copies.arguments(passed_));
    });
    own.last = comparison_.events_.last;
  }

  void run_variant() {
    is_in_variant = true;
    launch_timed(request_.variant, candidate_, comparison_.variant_events_);
    is_in_variant = false;
  }

  void compare(Pass pass) {
    reference_.update_bytes();
    candidate_.update_bytes();
    const bool seeks_evidence = pass == Pass::effect || pass == Pass::poisoned_effect;
    std::size_t output = 0;
    for (std::size_t i = 0; i < written_.size(); ++i) {
      for (const Written::Part& part : written_[i].parts) {
        const std::size_t place = place_of(output, pass);
        if (!comparison_.outputs_[output++].is_stored_to && seeks_evidence) continue;
        const Type type =
            written_[i].kind == Written::Kind::image ? Type{} : request_.kernel.parameters[part.parameter].type;
        const auto [lane_bits, exponent] = lanes_of(type);
        launch(request_.comparer.compare,
               std::array{reference_.bytes(i), candidate_.bytes(i), bound_word(part.start),
                          bound_word(part.start + part.bytes), bound_word(std::max<std::size_t>(type.size, 1)),
                          bound_word(lane_bits), bound_word(exponent),
                          bound_word(std::bit_cast<std::uint64_t>(found_.handle.get()), found_.serial),
                          bound_word(place)});
      }
    }
  }

  /// Whether the kernel stores to it, and can run whatever it holds.
  bool is_inert(const Written& memory) const {
    const KernelInfo& kernel = request_.kernel;
    if (memory.kind == Written::Kind::image)
      return kernel.parameters[memory.parts[0].parameter].access == Access::write;
    return std::ranges::all_of(memory.parts,
                               [&](const auto& part) { return has_bit(request_.inert, part.parameter); }) &&
           std::ranges::any_of(memory.parts,
                               [&](const auto& part) { return kernel.facts.parameters[part.parameter].use.written; });
  }

  void load_poisoned() {
    load();
    for (std::size_t i = 0; i < written_.size(); ++i) {
      if (!is_inert(written_[i])) continue;
      launch(request_.comparer.poison,
             std::array{reference_.bytes(i), candidate_.bytes(i), bound_word(written_[i].bytes)});
      reference_.apply_bytes(i);
      candidate_.apply_bytes(i);
    }
  }

  Comparison& comparison_;
  const Request& request_;
  const Passed& passed_;
  const std::vector<Written> written_;
  const Copies reference_;
  const Copies candidate_;
  DeviceMemory found_;
  Slot slot_{};
};

std::unique_ptr<Comparison::Enqueuer> Comparison::make_copies(const Request& request, const Passed& passed) try {
  auto written = written_by(request.kernel, passed);
  if (written && written->empty()) failure_ = Verdict::Kind::blank;
  if (!written || written->empty()) return nullptr;
  std::size_t bytes = 0;
  // An image's copy has a buffer beside it.
  for (const Written& memory : *written) bytes += memory.bytes * (memory.kind == Written::Kind::image ? 2 : 1);
  return bytes <= request.room ? std::make_unique<Enqueuer>(*this, request, passed, std::move(*written)) : nullptr;
} catch (const Error&) {
  return nullptr;
}

Comparison::Comparison(const Request& request, const Slot& slot, const Passed& passed)
    : failure_(Verdict::Kind::no_copies) {
  const std::unique_ptr<Enqueuer> enqueuer = make_copies(request, passed);
  if (!enqueuer) {
    if (!request.leaves_launch) request.plain.enqueue(slot, passed.values);
    return;
  }
  const auto attempt = [&](const Slot& at, const auto& step) {
    try {
      step();
      return true;
    } catch (const Error&) {
      if (enqueuer->is_in_variant) failure_ = Verdict::Kind::unlaunchable;
      // What has been enqueued reads the program's memory, and belongs to no command.
      clFinish(at.queue);
      return false;
    }
  };
  const auto launch = [&](Slot at) {
    at.event = launch_events_.last.out();
    at.earlier = &launch_events_.earlier;
    try {
      request.plain.enqueue(at, passed.values);
    } catch (const Error&) {
      clFinish(at.queue);
      throw;
    }
  };
  EventHandle ended;
  std::vector<EventHandle> earlier;
  Slot whole = slot;
  if (request.leaves_launch) whole.event = ended.out();
  whole.earlier = &earlier;
  enqueue_timed(whole, [&](const Slot& at) {
    const bool has_begun = attempt(at, [&] { enqueuer->before_launch(at); });
    if (!request.leaves_launch) launch(at);
    if (has_begun && attempt(at, [&] { enqueuer->after_launch(); })) failure_.reset();
    const EventHandle& last = failure_ ? launch_events_.last : events_.last;
    if (at.event && last) *at.event = EventHandle(last).release();
    if (at.event && !last) clEnqueueMarkerWithWaitList(at.queue, 0, nullptr, at.event);
  });
  if (slot.earlier && !request.leaves_launch) {
    *slot.earlier = launch_events_.earlier;
    slot.earlier->push_back(launch_events_.last);
  }
  clFlush(slot.queue);
}

Comparison::~Comparison() {
  cl_event last = events_.last.get();
  if (!forked && !has_ended()) clWaitForEvents(1, &last);
}

bool Comparison::has_ended() const { return !events_.last || event_status(events_.last.get()) <= CL_COMPLETE; }

std::optional<Verdict> Comparison::difference(Pass pass, Verdict::Kind kind) const {
  // What the analysis has seen a store to is the likelier place of the fault, if two parameters share memory.
  for (const bool stored_to : {true, false}) {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (const std::uint32_t mark = found_[place_of(i, pass)]; mark != 0 && outputs_[i].is_stored_to == stored_to)
        return Verdict{kind, outputs_[i].parameter, ~mark};
    }
  }
  return std::nullopt;
}

bool Comparison::shows(Pass pass, std::uint32_t flag) const {
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    if ((found_[place_of(i, pass) + 1] & flag) != 0) return true;
  }
  return false;
}

Verdict Comparison::verdict() const {
  Verdict verdict = finding();
  if (failure_) return verdict;
  verdict.times = {events_.seconds().value_or(0), variant_events_.seconds().value_or(0),
                   launch_events_.seconds().value_or(0)};
  return verdict;
}

Verdict Comparison::finding() const {
  if (failure_) return {*failure_};
  if (events_.status() != CL_COMPLETE) return {Verdict::Kind::no_copies};
  if (const auto found = difference(Pass::repetition, Verdict::Kind::differs_from_itself)) return *found;
  for (const Pass pass : {Pass::difference, Pass::poisoned_difference}) {
    if (const auto found = difference(pass, Verdict::Kind::differs)) return *found;
  }
  if (!shows(Pass::effect, shows_values)) return {Verdict::Kind::blank};
  const bool has_changed = shows(Pass::effect, shows_changes) || shows(Pass::poisoned_effect, shows_changes);
  return {has_changed ? Verdict::Kind::same : Verdict::Kind::unchanged};
}

}  // namespace wavecl::detail
