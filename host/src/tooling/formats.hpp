#pragma once

// The files that the command reads and writes: arrays, captures and reports.

#include "formats/capture.hpp"
#include "formats/capture_seal.hpp"
#include "formats/npy.hpp"
#include "formats/report.hpp"
#include "tune/expected.hpp"
#include "tune/fields.hpp"

namespace wavecl::tooling {

using detail::Array, detail::format_npy, detail::numpy_name, detail::parse_npy, detail::Capture, detail::capture_index,
    detail::capture_source, detail::is_untouched_capture, detail::read_capture, detail::seal_capture,
    detail::write_capture, detail::format_report, detail::make_report, detail::Expected, detail::reals_of;

}  // namespace wavecl::tooling
