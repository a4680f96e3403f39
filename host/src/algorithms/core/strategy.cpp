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

constexpr std::size_t most_strategies = 256;
/// The knobs that kernels do not get as they are.
constexpr std::array<std::string_view, 8> host_knobs{"GROUP",  "ITEMS",   "PACK",  "CHUNK",
                                                     "ROUNDS", "SAMPLES", "SLACK", "LEAF"};

void append_key(Key& key, const Context& ctx, const Recipe& recipe) {
  key.add(std::bit_cast<std::uintptr_t>(&recipe.algorithm), Internals::device(ctx), tunings_of(ctx).generation.load(),
          length_of(target_of(ctx), recipe.length));
  for (const TypeName& type : recipe.types) key.add(type.element);
  for (const Constant& constant : recipe.defines) key.add(constant.name, constant.number, constant.text);
  for (const Port* port : recipe.ports) port->append_key(key);
}

bool any_formula(const Ports& ports, bool (*holds)(const Formula&)) {
  return std::ranges::any_of(ports, [&](const Port* port) {
    return std::ranges::any_of(port->steps(),
                               [&](const Port::Step& step) { return step.formula && holds(*step.formula); });
  });
}

/// Whether the files that it was built from are as they were.
bool is_current(const Fitted& fitted) {
  return !fitted.reads_callers_files || fitted.kernels.empty() ||
         Internals::state(fitted.kernels.begin()->second.program()).files().is_current();
}

/// Whether a large card is through with it in some tens of microseconds.
bool is_brief(const Profile& target, const Recipe& recipe) {
  return target.kind != DeviceKind::cpu && recipe.length <= target.compute_units << 15;
}

/// Chooses the shape of a tile, and builds for it.
class Fitter {
 public:
  Fitter(const Context& ctx, const Recipe& recipe)
      : ctx_(ctx),
        recipe_(recipe),
        profile_(target_of(ctx)),
        text_(recipe.call, profile_, recipe.ports, recipe.types),
        fitted_{.parameters = recipe.algorithm.parameters(tunings_of(ctx), profile_, length_of(profile_, recipe.length),
                                                          recipe.streams ? widest_element() : element_bytes())} {}

  Fitted fit() {
    const Quirks& quirks = (*programs_of(ctx_).devices())[Internals::device(ctx_)].quirks;
    if (quirks.ends_loops) refuse_loop(recipe_.call, profile_);
    if (profile_.kind == DeviceKind::cpu || quirks.avoids.groups || !try_gpu()) {
      // A whole number of vectors, and short enough that serial sums stay accurate.
      fitted_.group = 1;
      fitted_.items = round_up(knob("CHUNK"), 256);
      build("cpu");
    }
    fitted_.runs_callers_code = any_formula(recipe_.ports, has_callers_code);
    fitted_.reads_callers_files = any_formula(recipe_.ports, has_callers_include);
    return std::move(fitted_);
  }

 private:
  std::size_t knob(const std::string& name) const { return static_cast<std::size_t>(fitted_.parameters.at(name)); }
  std::size_t element_bytes() const { return recipe_.types.front().element.type.size; }

  std::size_t widest_element() const {
    if (recipe_.streams) return recipe_.ports.front()->widest_element();
    std::size_t widest = 0;
    for (const Port* port : recipe_.ports) widest = std::max(widest, port->widest_element());
    return widest;
  }

  std::size_t pack() const {
    if (recipe_.algorithm.pack != 0) return recipe_.algorithm.pack;
    const std::size_t widest = widest_element();
    const std::size_t tuned = fitted_.parameters.contains("PACK") ? std::bit_floor(knob("PACK")) : 0;
    const std::size_t wanted = widest > 8                  ? 1
                               : tuned != 0 && widest >= 4 ? tuned
                               : widest == 0               ? 4
                                                           : std::max<std::size_t>(std::bit_floor(16 / widest), 4);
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
      const auto runs = [&](const auto& entry) {
        const Signature& kernel = entry.second.signature();
        return kernel.max_group_size >= group && kernel.local_bytes <= profile_.local_bytes;
      };
      if (std::ranges::all_of(fitted_.kernels, runs)) return true;
    }
    return false;
  }

  void build(std::string_view strategy) {
    std::vector<Define> defines;
    for (const auto& [name, number, text] : recipe_.defines)
      defines.emplace_back(std::string(name), text.empty() ? literal(number) : text);
    defines.insert(defines.end(), {{"GROUP", fitted_.group}, {"ITEMS", fitted_.items}, {"PACK", pack()}});
    if (!any_formula(recipe_.ports, [](const Formula& formula) { return !formula.is_own; }))
      defines.emplace_back("WAVECL_WORK_IS_BRIEF", 1);
    for (const auto& [name, value] : fitted_.parameters) {
      if (std::ranges::count(host_knobs, name) == 0) defines.emplace_back(name, value);
    }
    const std::string file = fmt::format("{}/{}.cl", recipe_.algorithm.folder, strategy);
    SourceSpec spec{"<wavecl>", {}, text_.source(file, defines), {.options = "-w"}, true};
    if (Rehearsal* rehearsal = strategies_of(ctx_).rehearsal) {
      rehearsal->programs.push_back({recipe_.algorithm.name, fitted_.group, std::move(spec)});
      return;
    }
    try {
      fitted_.kernels.clear();
      for (const Kernel& kernel : programs_of(ctx_).get(std::move(spec), Internals::device(ctx_)).kernels())
        fitted_.kernels.emplace(kernel.name(), kernel);
    } catch (const BuildError& error) {
      text_.explain(error.what());
      throw;
    }
  }

  const Context& ctx_;
  const Recipe& recipe_;
  const Profile& profile_;
  ProgramText text_;
  Fitted fitted_;
};

}  // namespace

const Profile& target_of(const Context& ctx) {
  const Rehearsal* rehearsal = strategies_of(ctx).rehearsal;
  return rehearsal ? rehearsal->profile : ctx.profile();
}

Strategy::Strategy(const Context& ctx, const Recipe& recipe) : ctx_(ctx), is_brief_(is_brief(target_of(ctx), recipe)) {
  require_own_process();
  for (const Port* port : recipe.ports) {
    for (const Port::Field& field : port->fields()) check_usable(ctx, recipe.call, field.buffer);
  }
  Strategies& strategies = strategies_of(ctx);
  Key key;
  append_key(key, ctx, recipe);
  std::unique_lock lock(strategies.mutex);
  if (const auto found = strategies.known.find(key.text()); found != strategies.known.end()) fitted_ = found->second;
  lock.unlock();
  if (fitted_ && is_current(*fitted_)) return;
  fitted_ = std::make_shared<const Fitted>(Fitter(ctx, recipe).fit());
  lock.lock();
  if (strategies.known.size() >= most_strategies) strategies.known.clear();
  strategies.known.insert_or_assign(std::string(key.text()), fitted_);
}

std::size_t Strategy::tiles(std::size_t n) const { return divide_up(n, tile()); }

const Kernel& Strategy::kernel(std::string_view name) const {
  const auto found = fitted_->kernels.find(name);
  if (found != fitted_->kernels.end()) return found->second;
  throw BuildError(
      fmt::format("WaveCL's kernel '{}' is missing. Remove the file that lacks it from WAVECL_KERNEL_PATH.", name));
}

Event Strategy::launch_list(std::string_view name, std::size_t groups, const Arguments& arguments) const {
  static const After nothing;
  if (strategies_of(ctx_).rehearsal) return {};
  LaunchOptions options{.queue_scratch = arguments.queue_scratch, .brief = is_brief_ && !fitted_->runs_callers_code};
  const After* order = arguments.order ? arguments.order : &nothing;
  After gated;
  if (Internals::command(gate_)) {
    gated = *order;
    gated.events.push_back(gate_);
    order = &gated;
    options.gate = &Internals::command(gate_);
  }
  return launcher_of(ctx_).launch(kernel(name), Internals::device(ctx_), Range::groups(groups), arguments.list.all(),
                                  *order, options);
}

void Strategy::Arguments::add(const TileState& state) {
  if (state.is_queue_scratch) queue_scratch = list.all().size();
  list.add_buffer(state.buffer, state.access);
  list.add(0);
}

}  // namespace wavecl::detail
