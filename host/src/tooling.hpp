#pragma once

// All that the `wavecl` command, its benchmarks, its plug-in and its layer may use of the library's insides. They
// include no other header of this folder and never name `detail`, which `tools/layers` checks.

#include "adapt/adapter.hpp"
#include "algorithms/core/descriptor.hpp"
#include "launch/launcher.hpp"
#include "memory/host_memory.hpp"
#include "program/adoption.hpp"
#include "program/analysis/analysis.hpp"
#include "program/binary_cache.hpp"
#include "program/compiler.hpp"
#include "program/line_map.hpp"
#include "program/preprocess/preprocessor.hpp"
#include "support/background.hpp"
#include "support/files.hpp"
#include "support/math.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"
#include "support/types.hpp"
#include "tune/fields.hpp"
#include "tune/results.hpp"
#include "tune/search.hpp"
#include "tune/space.hpp"
#include "tune/tunings.hpp"

namespace wavecl::tooling {

// Text, numbers, files and settings.
using detail::adapt_setting, detail::avoid_setting, detail::default_cache_dir, detail::device_setting,
    detail::emulate_setting, detail::Setting, detail::tune_setting, detail::tunings_setting;
using detail::contains, detail::first_word, detail::grouped, detail::is_identifier, detail::lower, detail::parse_number,
    detail::split, detail::trim;
using detail::divide_up, detail::round_up, detail::saturating_product, detail::saturating_sum, detail::volume;
using detail::max_source_bytes, detail::read_file, detail::replace_file;

// Arguments from the command line, checked and named as a launch would.
using detail::convert_number, detail::integer_defines, detail::locals_among, detail::shape_text, detail::subject,
    detail::vector_type;
using Value = detail::Internals::Value;

// Sources, for the offline compiler and the checker's line numbers.
using detail::Analysis, detail::Function, detail::IncludedFile, detail::preprocess, detail::Preprocessed;
using detail::device_defines, detail::normalise_options, detail::source_as_written, detail::SourceSpec,
    detail::WrittenSource;
using detail::LineMap, detail::Location, detail::silencing_comment, detail::translate_log;

// What `wavecl cache` lists.
using detail::BinaryCache, detail::format_tunings, detail::parse_tunings, detail::Tuning, detail::Tunings;

// Comparing a replay with its capture.
using detail::Expected, detail::reals_of;

// For the layer, which adapts and captures the kernels of programs that make their own OpenCL calls.
using detail::Adapter, detail::AdaptMode, detail::Passed, detail::VariantSelector, detail::PlainLaunch, detail::Region;
using detail::binary_of, detail::Compiler, detail::correct_defines, detail::Description, detail::format_description,
    detail::fresh_name, detail::parse_description;
using detail::Bound, detail::bound_word, detail::BoundList, detail::Code, detail::KernelObject, detail::Piece,
    detail::Route, detail::ShortList, detail::Variant;
using detail::BuiltKernel, detail::is_memory, detail::KernelFacts, detail::KernelInfo, detail::Programs,
    detail::ProgramState;
using detail::ContextHandle, detail::EventHandle, detail::KernelHandle, detail::MemoryHandle, detail::ProgramHandle,
    detail::query, detail::query_list, detail::query_text, detail::QueueHandle;
using detail::decode_text, detail::digest, detail::JoinedText, detail::lex, detail::read_included, detail::Token;
using detail::describe_device, detail::DeviceList, detail::FoundDevice, detail::OpenDevice,
    detail::options_from_environment;
using detail::drain_before_exit, detail::end_background, detail::forked, detail::run_in_background,
    detail::watch_for_fork;
using detail::DriverEvents, detail::enqueue_timed, detail::event_status, detail::Slot;
using detail::make_plan, detail::pieces_of, detail::PlanRequest;

// For the benchmarks and the self-test.
using detail::allocate_host, detail::check, detail::in_parallel;
using detail::combinations, detail::Experiment, detail::first_combination, detail::search;
using detail::Descriptor, detail::descriptors, detail::Numbers, detail::Sample, detail::Workspace;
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
