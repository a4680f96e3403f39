// A printed tree beside its source, as clang compiles both without optimising. In the revealing style each conversion
// is a cast, so a type that the tree has wrong changes the operations.

#include <set>

#include "compiler/clang.hpp"
#include "compiler/ir/printer.hpp"
#include "compiler/typed_generator.hpp"
#include "kernels/programs.hpp"
#include "program/compiler.hpp"

using namespace testing;

namespace {

std::string operations_of(const std::string& source) {
  const TempDir dir;
  const ClangRun run = run_clang({"-O0", "-S", "-emit-llvm", "-o", "-", dir.write("k.cl", source)});
  REQUIRE(run.errors == "");
  return run.output.substr(run.output.find("target datalayout"));
}

/// Empty if there is none.
std::string first_other_line(const std::string& expected, const std::string& found) {
  const auto at = static_cast<std::size_t>(std::ranges::mismatch(expected, found).in1 - expected.begin());
  if (expected == found) return "";
  const std::size_t line = expected.rfind('\n', at);
  return expected.substr(expected.rfind("\ndefine", at), 60) + "..." + expected.substr(line, 200) + "\nis not" +
         found.substr(line, 200);
}

std::size_t count_of(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// Returns the operations.
std::string check_round_trip(const detail::Preprocessed& program, const detail::Tree& tree) {
  for (const detail::Function& function : tree.functions) CHECK_MESSAGE(function.unknown == "", function.name);
  std::string expected = operations_of(program.listing());
  for (const auto style : {detail::PrintStyle::as_written, detail::PrintStyle::revealing})
    CHECK(first_other_line(expected, operations_of(detail::print_tree(tree, style))) == "");
  return expected;
}

}  // namespace

TEST_SUITE("oracle") {
  TEST_CASE("generated kernels are printed with clang's types and operations, and the sums that it fuses are marked") {
    const std::size_t seeds = detail::parse_number<std::size_t>(environment("WAVECL_TEST_SOURCES")).value_or(400) / 200;
    for (std::size_t seed = 0; seed < seeds; ++seed) {
      CAPTURE(seed);
      const Parsed parsed(TypedKernelMaker(seed).source(200));
      const std::string operations = check_round_trip(parsed.program, *parsed.tree);
      for (const detail::Function& function : parsed.tree->functions) {
        std::size_t marked = 0;
        REQUIRE(function.body);
        detail::each_expression(*function.body,
                                [&](const detail::Expr& e) { marked += e.fused != detail::Expr::Fused::none ? 1 : 0; });
        const std::size_t begin = operations.find(fmt::format(" @{}(", function.name));
        const std::string_view code = std::string_view(operations).substr(begin, operations.find("\n}", begin) - begin);
        CHECK_MESSAGE(marked >= count_of(code, "@llvm.fmuladd"), parsed.tree->outline.spell(function.source->whole));
      }
      CHECK(count_of(operations, "@llvm.fmuladd") > 50);
    }
    const Parsed pointers(KernelMaker(2).source(100));
    check_round_trip(pointers.program, *pointers.tree);
  }

  TEST_CASE("WaveCL's own kernels are printed with clang's types and operations") {
    const Profile card = cpu_context("amd-rdna,sub-groups=0").profile();
    const detail::DriverMacros driver{{"cl_khr_fp64", "1"}, {"cl_khr_int64_base_atomics", "1"}};
    std::set<std::string_view> algorithms;
    for (const auto& sample : sample_programs(card, 4)) {
      if (!algorithms.insert(sample.algorithm).second) continue;
      INFO(sample.algorithm);
      const detail::Preprocessed program = detail::preprocess({sample.spec, detail::device_defines(card), driver});
      check_round_trip(program, *detail::parse_tree(program));
    }
    CHECK(algorithms.size() > 5);
  }
}

TEST_SUITE("host") {
  TEST_CASE("deep nesting makes one kernel unproven, and long flat code is understood") {
    const auto repeated = [](std::string_view text, std::size_t count) {
      std::string all;
      while (count-- > 0) all += text;
      return all;
    };
    constexpr std::size_t many = 20'000;
    for (const std::string& body :
         {repeated("{", many) + repeated("}", many), "*a = " + repeated("(", many) + "1" + repeated(")", many) + ";",
          "*a = " + repeated("- ", many) + "1;", repeated("if (*a) ", many) + ";", repeated("*a = ", many) + "1;",
          "*a = " + repeated("*a ? 1 : ", many) + "1;", "*a = 1" + repeated(" + *a", many) + ";",
          "int " + repeated("*", many) + "p;"}) {
      INFO(body.substr(0, 30));
      const Parsed parsed("kernel void other(global int* a) { *a = 1; } kernel void k(global int* a) {" + body + "}");
      CHECK(parsed.facts().unproven != "");
      CHECK(detail::Analysis(*parsed.tree).facts(*parsed.tree->find("other")).unproven == "");
    }
    for (const char* statement : {"a[get_global_id(0)] += 3;", "if (*a == 1) *a = 2; else "})
      CHECK(Parsed("kernel void k(global int* a) {" + repeated(statement, many) + ";}").facts().unproven == "");
  }
}
