// The analyses beside what generated kernels do when they run.

#include <algorithm>

#include "compiler/analysis/reach.hpp"
#include "compiler/analysis/uniformity.hpp"
#include "compiler/generators.hpp"
#include "compiler/sources.hpp"

using namespace testing;

namespace {

constexpr Size3 traced_origin{2, 1, 0};
constexpr Size3 traced_size{8, 6, 1};
constexpr Size3 traced_group{4, 2, 1};
constexpr std::size_t traced_items = traced_size[0] * traced_size[1];

/// Statements with no undefined behaviour, around one `SPOT(index, value)`. Every loop ends within a few turns.
class BodyMaker {
 public:
  explicit BodyMaker(std::uint64_t seed) : dice_(seed) {}
  std::string body() { return "int x = get_global_id(0), y = get_global_id(1), t = n, j = 1; " + make('B'); }

 private:
  std::string make(char kind) { return dice_.expand(kind, 3, choices); }

  static std::vector<std::string> choices(char kind, bool deep) {
    switch (kind) {
      case 'L':
        return {"x",
                "y",
                "n",
                "m",
                "t",
                "j",
                "j",
                "3",
                "1",
                "(int)get_local_id(0)",
                "(int)get_group_id(1)",
                "(int)get_global_size(0)"};
      case 'E':
        if (deep) return {"$L"};
        return {"$L",       "($E + $E)", "($E - $E)", "($L * $L + $E)", "min($E, $E)",    "clamp($E, 0, 5)", "($E / 3)",
                "($E % 4)", "(uchar)$E", "($L * 4)",  "twice($E)",      "($C ? $L : $L)", "data[$L & 7]"};
      case 'C':
        return {"$L < $E",
                "$E >= $L",
                "$L == $L",
                "$L != $L",
                "(uint)$L < (uint)$L",
                "$L > 0 && $L <= $L",
                "!($L < $L || $L > 6)"};
      case 'S':
        return {"t = $E;",
                "t += $L;",
                "if ($C) return;",
                "if ($C) t = $L;",
                "for (int k = 0; k < ($L & 3); ++k) t += k;",
                "for (int k = 0; k < 3; ++k) { if ($C) break; ++t; }",
                "set(&t, $L);",
                "switch ($L) { case 1: t = 0; }"};
      default:
        if (deep) return {"SPOT($L, $L);", "SPOT($L * $L + $L, $L + $L);"};
        return {"SPOT($E, $E);",
                "$S $B",
                "$S $B",
                "if ($C) { $B }",
                "if ($C) {} else { $B }",
                "{ int e = $L, s = $L; for (int j = s; j < e; j += 2) { $B } }",
                "for (int j = n; j >= 0; --j) { $B }",
                "for (int j = 0; j < 3; j++) { if ($C) continue; $B }"};
    }
  }

  Dice dice_;
};

constexpr const char* traced_helpers =
    "int twice(int v) { return v + v; } void set(int* p, int v) { *p = v; } constant int data[8] = {5, 0, 3, 9, 1, 1, "
    "7, 2};\n";

/// What one work-item did at the spot.
struct Visited {
  cl_int visits, lowest, highest, value;
};

std::vector<Visited> run_traced(const Context& ctx, const Kernel& kernel, int which, int n, int m) {
  std::vector<Visited> seen(traced_items, Visited{0, INT32_MAX, INT32_MIN, 0});
  Buffer<Visited> buffer = ctx.buffer(seen);
  ctx.launch(kernel,
             Range{traced_size[0], traced_size[1]}
                 .offset(traced_origin[0], traced_origin[1])
                 .local(traced_group[0], traced_group[1]),
             buffer, which, n, m);
  return buffer.read();
}

}  // namespace

TEST_SUITE("oracle") {
  TEST_CASE("an address lies in its stated range, a certain one is reached, and a uniform value is so") {
    const int count = detail::parse_number<int>(environment("WAVECL_TEST_SOURCES")).value_or(400);
    std::vector<std::string> bodies;
    std::string recorder =
        std::string(traced_helpers) +
        "typedef struct { int visits, lowest, highest, value; } Visited;\n"
        "#define SPOT(i, v) seen->visits++, seen->lowest = min(seen->lowest, (int)(i)), seen->highest = "
        "max(seen->highest, (int)(i)), seen->value = v\n"
        "kernel void k(global Visited* seen, int which, int n, int m) {\n"
        "seen += (get_global_id(1) - 1) * 8 + get_global_id(0) - 2;\nswitch (which) {\n";
    for (int seed = 0; seed < count; ++seed)
      recorder += fmt::format("case {}: {{ {} }} break;\n", seed, bodies.emplace_back(BodyMaker(seed).body()));
    const Context ctx = cpu_context();
    const Kernel kernel = ctx.compile(recorder + "} }", {.options = "-cl-opt-disable -w"}).kernel("k");

    int bounded = 0;
    int witnessed = 0;
    int uniform = 0;
    for (int seed = 0; seed < count; ++seed) {
      const std::string& body = bodies[static_cast<std::size_t>(seed)];
      INFO(body);
      const Parsed parsed(std::string(traced_helpers) +
                          "#define SPOT(i, v) a[i] = v\nkernel void k(global int* a, int n, int m) {" + body + "}");
      const detail::KernelFacts facts = parsed.facts();
      REQUIRE(facts.unproven == "");
      const detail::Addresses addresses = detail::decode_addresses(facts.addresses);
      const detail::Uniformity uniformity(*parsed.tree, parsed.kernel(), false);
      detail::Dimensions varying = detail::all_dimensions;
      detail::each_expression(*parsed.kernel().body, [&](const detail::Expr& e) {
        if (e.is(detail::Expr::Kind::assign) && e[0].is(detail::Expr::Kind::subscript))
          varying = uniformity.varying(e[1]);
      });
      for (const std::array<int, 2>& given : {std::array{5, 3}, std::array{0, -2}, std::array{2, 40}}) {
        CAPTURE(given[0]);
        const std::vector<Visited> seen = run_traced(ctx, kernel, seed, given[0], given[1]);
        const std::array<std::uint64_t, 3> arguments{0, static_cast<std::uint64_t>(given[0]),
                                                     static_cast<std::uint64_t>(given[1])};
        const detail::LaunchValues launch{traced_origin, traced_size, traced_group, arguments};
        for (const detail::Address& access : addresses.accesses) {
          const auto range = detail::range_of(addresses, access, launch);
          CHECK(std::ranges::all_of(seen, [&](const Visited& item) {
            return item.visits == 0 ||
                   (range && range->begin <= 4.0 * item.lowest && 4.0 * item.highest + 4 <= range->end);
          }));
          bounded += range && range->end - range->begin < 1e5 ? 1 : 0;
          for (const bool is_highest : {false, true}) {
            const auto witness = detail::find_witness(addresses, access, launch, is_highest);
            if (!witness) continue;
            const Visited& item =
                seen.at((witness->id[1] - traced_origin[1]) * traced_size[0] + witness->id[0] - traced_origin[0]);
            CHECK((item.visits > 0 && 4.0 * item.lowest <= witness->bytes.begin &&
                   witness->bytes.begin <= 4.0 * item.highest));
            ++witnessed;
          }
        }
        // The last value is of the same turn only where no loop is around the spot.
        if (detail::contains(body, "j += 2") || detail::contains(body, "j++") || detail::contains(body, "--j"))
          continue;
        for (std::size_t i = 0; i < traced_items; ++i) {
          for (std::size_t other = 0; other < i && seen[i].visits != 0; ++other) {
            const int differ = (i % traced_size[0] != other % traced_size[0] ? 1 : 0) |
                               (i / traced_size[0] != other / traced_size[0] ? 2 : 0);
            if (seen[other].visits != 0 && (differ & varying) == 0 && seen[i].value != seen[other].value)
              FAIL("work-items ", i, " and ", other, " differ");
          }
        }
        uniform += (varying & 3) != 3 ? 1 : 0;
      }
    }
    CHECK(bounded > count);
    CHECK(witnessed > count);
    CHECK(uniform > count / 2);
  }
}
