#pragma once

#include "adapt/adapter.hpp"
#include "support/text.hpp"
#include "testing.hpp"

namespace testing {

using detail::contains;

/// WAVECL_TEST_SEED gives other kernels, and WAVECL_TEST_SCALE more of them.
inline std::size_t test_number(const char* name) {
  return detail::parse_number<std::size_t>(environment(name)).value_or(1);
}

inline Context adapting_context(const std::string& mode, const std::filesystem::path& cache = "") {
  return Context(shared_context().native(), {.cache_dir = cache, .record_graph = true, .adapt = mode});
}

inline detail::AdaptPolicy& policy_of(const Context& ctx) { return detail::adapter_of(ctx).policy(); }
inline std::size_t builds_of(const Kernel& kernel) { return detail::Adapter::builds(detail::built_kernel(kernel, 0)); }

/// How the last launch ran.
inline std::string last_adaptation(const Context& ctx) {
  ctx.finish();
  const Graph graph = ctx.graph();
  return std::ranges::find(graph.nodes.rbegin(), graph.nodes.rend(), CommandKind::kernel, &Graph::Node::kind)
      ->adaptation;
}

/// Plants a rule that is not safe: every variant of the context gets the second text for the first.
inline void plant(const Context& ctx, const std::string& right, const std::string& wrong) {
  policy_of(ctx).tamper = [=](std::string& source) {
    for (std::size_t at = source.find(right); at != std::string::npos; at = source.find(right, at + wrong.size()))
      source.replace(at, right.size(), wrong);
  };
}

}  // namespace testing
