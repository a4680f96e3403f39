#pragma once

// Arguments from the command line, checked and named as a launch would.

#include "launch/launcher.hpp"
#include "support/types.hpp"
#include "tune/fields.hpp"

namespace wavecl::tooling {

using detail::convert_number, detail::integer_defines, detail::is_memory, detail::locals_among, detail::shape_text,
    detail::subject, detail::vector_type;
using Value = detail::Internals::Value;

}  // namespace wavecl::tooling
