#pragma once

// What the benchmarks and the self-test look at or steer.

#include "adapt/adapter.hpp"
#include "algorithms/samples/samples.hpp"
#include "launch/launcher.hpp"
#include "transfer/host_memory.hpp"
#include "tune/search.hpp"
#include "tune/space.hpp"

namespace wavecl::tooling {

using detail::allocate_host, detail::in_parallel, detail::combinations, detail::Experiment, detail::first_combination,
    detail::search, detail::SampledAlgorithm, detail::all_algorithms, detail::Numbers, detail::Sample,
    detail::Workspace;

/// A launch whose group size is left to the driver.
inline Event launch_unsized(const Context& ctx, const Kernel& kernel, const Launch& launch) {
  return detail::launcher_of(ctx).launch(kernel, detail::Internals::device(ctx), launch.range, launch.arguments, {},
                                         {.driver_sizes = true});
}
/// Whether a kernel that has been launched has variants left to try.
inline bool is_adapting(const Context& ctx, const Kernel& kernel) {
  return detail::adapter_of(ctx).is_searching(detail::built_kernel(kernel, detail::Internals::device(ctx)));
}
/// The seconds that a context has spent on comparing variants.
inline double seconds_compared(const Context& ctx) { return detail::adapter_of(ctx).policy().budget.compared(); }
/// Lets a context spend on adapting as if its kernels had already run for this long.
inline void credit_adapting(const Context& ctx, double seconds) {
  detail::adapter_of(ctx).policy().budget.note_used(seconds);
}

}  // namespace wavecl::tooling
