// The preprocessor and the analysis beside clang. WaveCL may be stricter than clang, and never laxer.

#include <set>

#include "compiler/clang.hpp"
#include "compiler/generators.hpp"
#include "compiler/sources.hpp"
#include "kernels/programs.hpp"
#include "program/compiler.hpp"
#include "support/text.hpp"

using namespace testing;

namespace {

/// A function in LLVM's text.
struct IrFunction {
  std::string_view parameters;
  std::set<std::string_view> callees;
};

std::map<std::string_view, IrFunction> functions_in(std::string_view ir) {
  std::map<std::string_view, IrFunction> functions;
  IrFunction* current = nullptr;
  for (const std::string_view line : detail::split(ir, '\n')) {
    const std::size_t at = line.find('@');
    if (at == std::string_view::npos) continue;
    const std::string_view name = detail::first_word(line.substr(at + 1));
    if (line.starts_with("define")) (current = &functions[name])->parameters = line.substr(at + name.size() + 2);
    if (current && line.starts_with(" ") && detail::contains(line, "call ")) current->callees.insert(name);
  }
  return functions;
}

/// The least class that the built-ins which a kernel reaches allow.
KernelClass class_by_clang(const std::map<std::string_view, IrFunction>& functions, std::string_view kernel) {
  std::vector<std::string_view> reached{kernel};
  KernelClass least = KernelClass::free;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    if (const auto found = functions.find(reached[i]); found != functions.end()) {
      std::ranges::copy_if(std::set(found->second.callees), std::back_inserter(reached),
                           [&](std::string_view name) { return std::ranges::count(reached, name) == 0; });
      continue;
    }
    if (detail::contains(reached[i], "barrier") || detail::contains(reached[i], "_group_copy"))
      return KernelClass::cooperative;
    for (const char* query : {"get_local_", "get_group_id", "get_num_groups", "get_global_size"}) {
      if (detail::contains(reached[i], query)) least = KernelClass::indexed;
    }
  }
  return least;
}

struct Counts {
  std::size_t kernels = 0;
  std::size_t same_class = 0;
  std::size_t free = 0;
  std::size_t unwritten = 0;  ///< Pointers that WaveCL says are never written through.
  std::size_t written = 0;    ///< Pointers that clang says may be.
};

void compare_analysis(const detail::PreprocessRequest& request, Counts& counts) {
  const TempDir dir;
  const auto options = clang_options(request, dir.write("k.cl", request.spec.bytes)) +
                       std::vector<std::string>{"-S", "-emit-llvm", "-o", "-"};
  const ClangRun plain = run_clang(options + std::vector<std::string>{"-O0"});
  const ClangRun optimised = run_clang(options + std::vector<std::string>{"-O1"});
  REQUIRE(plain.errors + optimised.errors == "");
  const auto calls = functions_in(plain.output);
  const auto inferred = functions_in(optimised.output);
  const detail::Preprocessed program = detail::preprocess(request);
  const auto tree = detail::parse_tree(program);
  const detail::Analysis analysis(*tree);
  for (const detail::Function& function : tree->functions) {
    const std::string_view name = function.name;
    INFO(request.spec.name, ": ", tree->outline.spell(function.source->whole));
    CHECK(function.unknown == "");
    if (!function.is_kernel) continue;
    const detail::KernelFacts facts = analysis.facts(function);
    CHECK(facts.unproven == "");
    CHECK(facts.kernel_class() >= class_by_clang(calls, name));
    ++counts.kernels;
    counts.same_class += facts.kernel_class() == class_by_clang(calls, name) ? 1 : 0;
    counts.free += facts.kernel_class() == KernelClass::free ? 1 : 0;
    const auto parameters = detail::split(inferred.at(name).parameters, ',');
    for (std::size_t p = 0; p < facts.parameters.size(); ++p) {
      if (!detail::contains(parameters.at(p), "addrspace(1)")) continue;
      const bool may_write =
          !detail::contains(parameters[p], "readonly") && !detail::contains(parameters[p], "readnone");
      const bool unwritten = !facts.parameters[p].use.written && !facts.parameters[p].use.escapes;
      CHECK_MESSAGE(!(unwritten && may_write), facts.parameters[p].name);
      counts.unwritten += unwritten ? 1 : 0;
      counts.written += may_write ? 1 : 0;
    }
  }
}

}  // namespace

TEST_SUITE("oracle") {
  TEST_CASE("generated macros give clang's tokens") {
    const TempDir dir;
    dir.write("header.h", "#ifndef HEADER\n#define HEADER\nfirst A F(B)\n#endif\n");
    const std::size_t count = detail::parse_number<std::size_t>(environment("WAVECL_TEST_SOURCES")).value_or(400);
    std::vector<std::string> files;
    files.reserve(count);
    for (std::size_t seed = 0; seed < count; ++seed)
      files.push_back(dir.write(fmt::format("{}.cl", seed), "@\n" + MacroSoup(seed).source()));
    const ClangRun clang = run_clang(std::vector<std::string>{"-E", "-P", "-cl-no-stdinc"} + files);
    const auto outputs = detail::split(clang.output, '@');
    REQUIRE(outputs.size() == count + 1);
    std::size_t compared = 0;
    for (std::size_t seed = 0; seed < count; ++seed) {
      const detail::SourceSpec spec{files[seed], dir.path, slurp(files[seed]).substr(1), {}};
      detail::Preprocessed ours = detail::preprocess({spec});
      INFO(spec.bytes);
      const bool clang_fails = detail::contains(clang.errors, files[seed] + ":");
      // Only a driver can answer these.
      if (std::ranges::any_of(ours.assumed, [](const auto& entry) { return entry.first.starts_with('?'); })) continue;
      CHECK(ours.problem.has_value() == clang_fails);
      if (ours.problem || clang_fails) continue;
      std::erase_if(ours.directives, [](const auto& directive) { return directive.line.text().starts_with("#undef"); });
      CHECK(from_first_difference(ours.listing(), outputs[seed + 1]) == "");
      ++compared;
    }
    CHECK(compared > count / 3);
  }

  TEST_CASE("generated kernels are never classed or read more laxly than clang's IR allows") {
    Counts counts;
    compare_analysis({{"generated", {}, KernelMaker(1).source(400), {}}}, counts);
    CHECK(counts.kernels == 400);
    CHECK(counts.same_class == counts.kernels);
    CHECK((counts.free > 100 && counts.free < 350 && counts.unwritten > 800 && counts.written > 600));
  }

  TEST_CASE("WaveCL's own kernels give clang's tokens, and are understood") {
    const Profile card = cpu_context("amd-rdna,sub-groups=0").profile();
    const detail::DriverMacros driver{{"cl_khr_fp64", "1"}, {"cl_khr_int64_base_atomics", "1"}};
    Counts counts;
    std::vector<detail::SourceSpec> specs = fill_programs();
    std::set<std::string_view> algorithms;
    for (const auto& program : sample_programs(card, 4)) {
      if (algorithms.insert(program.algorithm).second || detail::contains(program.spec.bytes, "Bounds"))
        specs.push_back(program.spec);
    }
    for (const detail::SourceSpec& spec : specs) {
      INFO(spec.bytes);
      const TempDir dir;
      const detail::PreprocessRequest request{spec, detail::device_defines(card), driver};
      // Clang's own macros are replaced on both sides.
      const std::vector<std::string> tokens{"-E", "-P"};
      const ClangRun direct = run_clang(tokens + clang_options(request, dir.write("k.cl", spec.bytes)));
      const ClangRun listed =
          run_clang(tokens + std::vector<std::string>{dir.write("listed.cl", detail::preprocess(request).listing())});
      CHECK(direct.errors + listed.errors == "");
      CHECK(from_first_difference(direct.output, listed.output) == "");
      compare_analysis(request, counts);
    }
    CHECK((counts.kernels > 15 && counts.unwritten > 10));
  }
}
