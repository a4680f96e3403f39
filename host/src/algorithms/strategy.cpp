// Besides the public interface, the algorithms use the context's tunings and its memory of built-in programs.

#include "algorithms/strategy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "support/internals.hpp"
#include "support/math.hpp"
#include "support/text.hpp"
#include "support/types.hpp"
#include "tune/tunings.hpp"

namespace wavecl::detail {
namespace {

[[noreturn]] void refuse_expression(const Recipe& recipe, std::string_view log) {
  const std::size_t start = log.find("error: ");
  const std::string_view first = start == std::string_view::npos ? log : split(log.substr(start + 7), '\n')[0];
  throw BuildError(
      fmt::format("{}: the expression `{}` does not compile for {}: {}. Write OpenCL C, in `x` for one "
                  "operand or in `a` and `b` for two.",
                  recipe.call, recipe.expression, recipe.type.name(), first));
}

}  // namespace

Strategy::Strategy(const Context& ctx, const Recipe& recipe) : ctx_(ctx) {
  if (recipe.type.scalar == Scalar::f64 && !ctx.profile().doubles) {
    throw DeviceError(
        fmt::format("{}: {} has no double precision. Use float, or another device.", recipe.call, ctx.profile().name));
  }
  const Quirks& quirks = (*programs_of(ctx).devices())[Internals::device(ctx)].quirks;
  if (quirks.ends_loops) refuse_loop(recipe.call, ctx.profile());
  Tunings& tunings = tunings_of(ctx);
  parameters_ = tunings.find_algorithm(ctx.profile(), recipe.tuning);
  if (ctx.profile().kind != DeviceKind::cpu && !quirks.avoids.groups && try_gpu(recipe)) return;
  // A whole number of vectors, and short enough that serial sums stay accurate.
  group = 1;
  items = round_up(std::clamp<std::size_t>(parameter("CHUNK"), 256, 1 << 20), 256);
  build(recipe);
}

bool Strategy::try_gpu(const Recipe& recipe) {
  const Profile& profile = ctx_.profile();
  const std::size_t smallest = std::max<std::size_t>(profile.wave_width, 32);
  // The parameters are for 4-byte elements. Wider ones take fewer, to keep the same registers.
  const std::size_t wanted =
      std::clamp<std::size_t>(parameter("ITEMS"), 1, 128) * 4 / std::max<std::size_t>(recipe.type.size, 4);
  group = std::clamp<std::size_t>(parameter("GROUP"), smallest, 1024);
  group = group > 256 ? group / smallest * smallest : std::bit_floor(group);
  if (!recipe.any_group) group = std::bit_floor(group);
  for (; group >= smallest; group = std::bit_floor(group - 1)) {
    if (group > profile.max_group_size) continue;
    items = std::min(std::max(wanted / recipe.item_step, std::size_t{1}), 65535 / group / recipe.item_step) *
            recipe.item_step;
    // The wave layer's scratch, and a few words for each wave.
    const std::size_t spare = (profile.wave_backend == WaveBackend::local_memory ? 9 : 1) * group + 64;
    const auto fits = [&] {
      return !recipe.local_bytes || recipe.local_bytes(group, items) + spare <= profile.local_bytes;
    };
    while (items > recipe.item_step && !fits()) items -= recipe.item_step;
    if (!fits()) continue;
    build(recipe);
    const auto runs = [&](const Kernel& kernel) {
      return kernel.signature().max_group_size >= group && kernel.signature().local_bytes <= profile.local_bytes;
    };
    if (std::ranges::all_of(program_.kernels(), runs)) return true;
  }
  return false;
}

void Strategy::build(const Recipe& recipe) {
  std::vector<Define> defines = recipe.defines;
  if (recipe.type.scalar != Scalar::record) defines.emplace_back("T", recipe.type.name());
  defines.emplace_back("GROUP", group);
  defines.emplace_back("ITEMS", items);
  for (const auto& [name, value] : parameters_) {
    if (name != "GROUP" && name != "ITEMS" && name != "CHUNK" && name != "ROUNDS") defines.emplace_back(name, value);
  }
  const std::string file = fmt::format("wavecl/algorithms/{}.cl", on_cpu() ? recipe.cpu_file : recipe.gpu_file);
  try {
    program_ = programs_of(ctx_).builtin(file, defines, Internals::device(ctx_));
  } catch (const BuildError& error) {
    if (recipe.expression.data() == nullptr) throw;
    refuse_expression(recipe, error.what());
  }
}

std::size_t Strategy::tiles(std::size_t n) const { return divide_up(n, tile()); }

std::size_t Strategy::parameter(const std::string& name) const {
  const auto found = parameters_.find(name);
  return found == parameters_.end() ? 1 : static_cast<std::size_t>(std::max<std::int64_t>(found->second, 1));
}

Type unsigned_type(std::size_t bytes) {
  return vector_type(std::array{Scalar::u8, Scalar::u16, Scalar::u32, Scalar::u64}.at(
      static_cast<std::size_t>(std::countr_zero(bytes))));
}

After in_chain(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, const After& order) {
  After chain = order;
  std::ranges::move(issued_before(memory_of(ctx), Internals::device(ctx), in, out), std::back_inserter(chain.events));
  return chain;
}

Buffer<std::uint64_t> look_back_state(const Context& ctx, std::size_t words, const After& order) {
  auto state = ctx.buffer<std::uint64_t>(round_up(words + 1, 2));
  state.set_name("look-back state");
  ctx.fill(state, 0, order);
  return state;
}

std::vector<Define> operation_defines(const Options& options, const Type& type) {
  if (options.text) return {{"OPERATION", *options.text}, {"VECTOR_OPERATION", 0}};
  const std::array<std::string, 3> integers{"a + b", "min(a, b)", "max(a, b)"};
  const auto index = static_cast<std::size_t>(options.operation);
  return {{"OPERATION", (type.is_float() && index != 0 ? "f" : "") + integers.at(index)}, {"VECTOR_OPERATION", 1}};
}

AnyBuffer output_view(std::string_view call, const AnyBuffer& out, std::size_t count) {
  if (out.size() >= count) return out.view(0, count);
  throw ArgumentError(fmt::format("{}: the output has {} elements, and {} are needed. Pass a longer buffer.", call,
                                  grouped(out.size()), grouped(count)));
}

void check_overlap(std::string_view call, const AnyBuffer& in, const AnyBuffer& out, bool in_place) {
  if (!in.overlaps(out) || (in_place && in.same_start(out) && in.type().size == out.type().size)) return;
  throw ArgumentError(
      fmt::format("{}: its buffers overlap. Pass {}separate ones.", call, in_place ? "the very same buffer, or " : ""));
}

bool is_aligned(const Context& ctx, const AnyBuffer& buffer) {
  return Internals::offset(buffer) % ctx.profile().view_alignment == 0;
}

void check_usable(const Context& ctx, std::string_view call, std::initializer_list<const AnyBuffer*> buffers) {
  for (const AnyBuffer* buffer : buffers) {
    if (!buffer || buffer->empty()) continue;
    if (&Internals::storage(*buffer)->memory() != &memory_of(ctx)) {
      throw ArgumentError(
          fmt::format("{}: a buffer belongs to another wavecl::Context. Pass that context, or copy the data.", call));
    }
  }
}

}  // namespace wavecl::detail
