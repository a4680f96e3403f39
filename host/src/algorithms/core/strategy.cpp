// Besides the public interface, the algorithms use the context's tunings and its programs.

#include "algorithms/core/strategy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "algorithms/core/steps.hpp"
#include "launch/launcher.hpp"
#include "support/internals.hpp"
#include "support/math.hpp"
#include "support/process.hpp"
#include "tune/tunings.hpp"

namespace wavecl::detail {
namespace {

/// The knobs that kernels do not get as they are.
constexpr std::array<std::string_view, 10> host_knobs{"SPREAD", "REGISTERS", "GROUP",   "ITEMS", "PACK",
                                                      "CHUNK",  "ROUNDS",    "SAMPLES", "SLACK", "LEAF"};

bool takes_counts(const Context& ctx, const Recipe& recipe) {
  const Rehearsal* rehearsal = strategies_of(ctx).rehearsal;
  return recipe.length.count || recipe.other_count || (rehearsal && rehearsal->is_counted);
}

Fingerprint key_of(const Context& ctx, const Profile& target, const Recipe& recipe, bool takes_offsets,
                   bool is_counted) {
  Key key;
  key.add(&recipe.algorithm, tunings_of(ctx).generation.load(),
          Internals::device(ctx) << 26 | std::size_t{is_counted} << 25 | std::size_t{takes_offsets} << 24 |
              recipe.defines.size() << 16 | recipe.types.size() << 8 |
              static_cast<std::size_t>(length_of(target, recipe.length.most)));
  for (const TypeName& type : recipe.types) key.add(type.element);
  for (const Constant& constant : recipe.defines) {
    key.add(static_cast<const void*>(constant.name.data()), constant.number);
    if (!constant.text.empty()) key.add(constant.text);
  }
  for (const Port* port : recipe.ports) port->append_key(key);
  return key.fingerprint();
}

bool any_formula(const Ports& ports, bool (*holds)(const FormulaShape&)) {
  return std::ranges::any_of(ports, [&](const Port* port) {
    return std::ranges::any_of(port->steps(), [&](const Port::Step& step) { return step.shape && holds(*step.shape); });
  });
}

/// Whether the files that it was built from are as they were.
bool is_current(const PreparedCall& call) {
  return !call.with_callers_files || Internals::state(*call.with_callers_files).files().is_current();
}

/// Whether a large card is through with it in some tens of microseconds.
bool is_brief(const Profile& target, const Recipe& recipe) {
  return target.kind != DeviceKind::cpu && recipe.length.most <= target.compute_units << 15;
}

/// Chooses the shape of a tile, and builds for it.
class Fitter {
 public:
  Fitter(const Context& ctx, const Recipe& recipe, bool takes_offsets)
      : ctx_(ctx),
        recipe_(recipe),
        profile_(target_of(ctx)),
        text_(recipe.call, profile_, recipe.ports, recipe.types, takes_offsets),
        parameters_(recipe.algorithm.parameters(tunings_of(ctx), profile_, length_of(profile_, recipe.length.most),
                                                recipe.streams ? widest_element() : element_bytes())) {}

  PreparedCall fit() {
    if (quirks().ends_loops) refuse_loop(recipe_.call, profile_);
    if (profile_.kind == DeviceKind::cpu || quirks().avoids.groups || !try_gpu()) {
      // A whole number of vectors, and short enough that serial sums stay accurate.
      fitted_.group = 1;
      fitted_.items = round_up(knob("CHUNK"), 256);
      build("cpu");
    }
    fitted_.runs_callers_code = any_formula(recipe_.ports, has_callers_code);
    if (!kernels_.empty() && any_formula(recipe_.ports, has_callers_include))
      fitted_.with_callers_files = kernels_.front().program();
    for (const auto& [name, value] : fitted_knobs()) fitted_.knobs.emplace_back(NameCode::code_of(name), value);
    for (const Kernel& kernel : kernels_) {
      fitted_.kernels.emplace_back(NameCode::code_of(kernel.name()),
                                   OwnKernel(launcher_of(ctx_), kernel, Internals::device(ctx_)));
    }
    return std::move(fitted_);
  }

 private:
  const Quirks& quirks() const { return (*programs_of(ctx_).devices())[Internals::device(ctx_)].quirks; }
  std::size_t knob(const std::string& name) const { return static_cast<std::size_t>(parameters_.at(name)); }
  std::size_t element_bytes() const { return recipe_.types.front().element.type.size; }

  /// The parameters, as far as the tile allows them.
  Configuration fitted_knobs() const {
    Configuration fitted = parameters_;
    for (const Knob& each : recipe_.algorithm.knobs) {
      if (!each.most_in_tile) continue;
      std::int64_t& value = fitted.at(std::string(each.name));
      value = std::min(value, static_cast<std::int64_t>(each.most_in_tile(fitted_.group, fitted_.items)));
    }
    return fitted;
  }

  std::size_t widest_element() const {
    if (recipe_.streams) return recipe_.ports.front()->widest_element();
    std::size_t widest = 0;
    for (const Port* port : recipe_.ports) widest = std::max(widest, port->widest_element());
    return widest;
  }

  std::size_t pack() const {
    if (recipe_.algorithm.pack != 0) return recipe_.algorithm.pack;
    const std::size_t widest = widest_element();
    const std::size_t tuned = parameters_.contains("PACK") ? std::bit_floor(knob("PACK")) : 0;
    const std::size_t wanted = widest > 8                  ? 1
                               : tuned != 0 && widest >= 4 ? tuned
                               : widest == 0
                                   ? 4
                                   : std::max<std::size_t>(std::bit_floor(16 / widest), recipe_.algorithm.least_pack);
    return std::min(wanted, std::bit_floor(std::max<std::size_t>(128 / element_bytes(), 1)));
  }

  /// `ITEMS` is for 4-byte elements. Wider ones take fewer, to keep the same registers.
  std::size_t wanted_items() const {
    const std::size_t bytes = recipe_.streams ? std::max(recipe_.ports.front()->bytes_moved(), element_bytes() / 4)
                                              : std::max(widest_element(), element_bytes());
    return knob("ITEMS") * 4 / std::max<std::size_t>(bytes, 4);
  }

  bool try_gpu() {
    std::size_t& group = fitted_.group;
    std::size_t& items = fitted_.items;
    const std::size_t smallest = std::max<std::size_t>(profile_.wave_width, 32);
    const std::size_t step = recipe_.algorithm.whole_packs ? pack() : 1;
    group = std::max(knob("GROUP"), smallest);
    group = group > 256 && recipe_.algorithm.any_group ? group / smallest * smallest : std::bit_floor(group);
    for (; group >= smallest; group = std::bit_floor(group - 1)) {
      if (group > profile_.max_group_size) continue;
      items = std::clamp<std::size_t>(wanted_items() / step, 1, 65535 / group / step) * step;
      // The wave layer's scratch, and a few words for each wave.
      const std::size_t spare = (profile_.wave_backend == WaveBackend::local_memory ? 9 : 1) * group + 64;
      const auto fits = [&] {
        return !recipe_.local_bytes || recipe_.local_bytes(group, items) + spare <= profile_.local_bytes;
      };
      while (items > step && !fits()) items -= step;
      if (!fits()) continue;
      build("gpu");
      const auto runs = [&](const Kernel& built) {
        const Signature& kernel = built.signature();
        return kernel.max_group_size >= group && kernel.local_bytes <= profile_.local_bytes;
      };
      if (std::ranges::all_of(kernels_, runs)) return true;
    }
    return false;
  }

  void build(std::string_view strategy) {
    std::vector<Define> defines;
    for (const auto& [name, number, text] : recipe_.defines)
      defines.emplace_back(std::string(name), text.empty() ? literal(number) : std::string(text));
    defines.insert(defines.end(), {{"GROUP", fitted_.group},
                                   {"ITEMS", fitted_.items},
                                   {"PACK", pack()},
                                   {"COUNTED", int{takes_counts(ctx_, recipe_)}}});
    const bool has_expressions = any_formula(recipe_.ports, [](const FormulaShape& shape) { return !shape.is_own; });
    if (!has_expressions) defines.emplace_back("WAVECL_WORK_IS_BRIEF", 1);
    for (const auto& [name, value] : fitted_knobs()) {
      if (std::ranges::count(host_knobs, name) == 0) defines.emplace_back(name, value);
    }
    const std::string file = fmt::format("{}/{}.cl", recipe_.algorithm.folder, strategy);
    std::string options = "-w";
    if (has_expressions && quirks().rounds_division_on_request) options += " -cl-fp32-correctly-rounded-divide-sqrt";
    if (parameters_.contains("REGISTERS") && knob("REGISTERS") != 0 && profile_.wave_backend == WaveBackend::ptx)
      options += fmt::format(" -cl-nv-maxrregcount={}", knob("REGISTERS"));
    SourceSpec spec{"<wavecl>", {}, text_.source(file, defines), {.options = options}, true};
    if (Rehearsal* rehearsal = strategies_of(ctx_).rehearsal) {
      rehearsal->programs.push_back({recipe_.algorithm.name, fitted_.group, std::move(spec)});
      return;
    }
    try {
      kernels_ = programs_of(ctx_).get(std::move(spec), Internals::device(ctx_)).kernels();
    } catch (const BuildError& error) {
      text_.explain(error.what());
      throw;
    }
  }

  const Context& ctx_;
  const Recipe& recipe_;
  const Profile& profile_;
  ProgramText text_;
  Configuration parameters_;
  std::vector<Kernel> kernels_;
  PreparedCall fitted_;
};

}  // namespace

const Profile& target_of(const Context& ctx) {
  const Rehearsal* rehearsal = strategies_of(ctx).rehearsal;
  return rehearsal ? rehearsal->profile : ctx.profile();
}

Strategy::Strategy(const Context& ctx, const Recipe& recipe) : ctx_(ctx), is_brief_(is_brief(target_of(ctx), recipe)) {
  require_own_process();
  const Memory& memory = memory_of(ctx);
  for (const Port* port : recipe.ports) {
    for (const Port::Field& field : port->fields()) check_usable(memory, recipe.call, field.view);
  }
  for (const DeviceCount& count : {recipe.length.count, recipe.other_count}) {
    if (count) check_usable(memory, recipe.call, *count);
  }
  // Where each argument makes a launch dearer, whole buffers get a build of their own, which takes no offsets.
  takes_offsets_ = !memory.engine().device(Internals::device(ctx)).quirks.launches_are_slow ||
                   std::ranges::any_of(recipe.ports, &Port::has_offsets);
  auto& known = strategies_of(ctx).known;
  const bool counts = takes_counts(ctx, recipe);
  const Fingerprint key = key_of(ctx, target_of(ctx), recipe, takes_offsets_, counts);
  prepared_ = known.find(key);
  if (!prepared_ || !is_current(*prepared_)) {
    prepared_ = std::make_shared<const PreparedCall>(Fitter(ctx, recipe, takes_offsets_).fit());
    known.add(key, prepared_, !prepared_->with_callers_files);
  }
  if (counts)
    most_groups_ = on_cpu() ? 32 * target_of(ctx).compute_units : groups_taking_turns(target_of(ctx), group());
}

std::size_t Strategy::tiles(std::size_t n) const { return divide_up(n, tile()); }

std::size_t Strategy::parameter(NameCode knob) const {
  const auto found = std::ranges::find(prepared_->knobs, knob.code, &std::pair<std::uint64_t, std::size_t>::first);
  WAVECL_ASSERT(found != prepared_->knobs.end());
  return found->second;
}

const OwnKernel* Strategy::kernel(NameCode name) const {
  for (const auto& [code, kernel] : prepared_->kernels) {
    if (code == name.code) return &kernel;
  }
  if (strategies_of(ctx_).rehearsal) return nullptr;
  throw BuildError(fmt::format(
      "WaveCL's kernel '{}' is missing. Remove the file that lacks it from WAVECL_KERNEL_PATH.", name.text));
}

Event Strategy::submit(std::size_t groups, Arguments& arguments) const {
  static const After nothing;
  if (!arguments.kernel) return {};
  OwnOptions options{.queue_scratch = arguments.queue_scratch, .brief = is_brief_ && !prepared_->runs_callers_code};
  const After* order = arguments.order ? arguments.order : &nothing;
  After gated;
  if (Internals::command(gate_)) {
    gated = *order;
    gated.events.push_back(gate_);
    order = &gated;
    options.gate = &Internals::command(gate_);
  }
  return arguments.kernel->submit(arguments.launch, groups, *order, options);
}

void Strategy::Arguments::add(const TileState& state) {
  if (state.is_queue_scratch) queue_scratch = launch.size();
  launch.add_memory(state.buffer, state.access);
  launch.add_number(0);
}

}  // namespace wavecl::detail
