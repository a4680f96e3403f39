#pragma once

#include "program/builder.hpp"

namespace wavecl::detail {

/// Drivers differ on what quotes and backslashes in options mean, and their headers may define a name again. So this
/// asks one what it makes of the defines.
void correct_defines(SourceSpec& spec, const OpenDevice& device);

/// The source and the options of a program that the caller made. The text is empty if it came from a binary or a link.
SourceSpec source_of(cl_program program, const OpenDevice& device);

/// The caller's program as it can run on `device`: itself, or a copy of its binary. Empty if it was not built for it.
ProgramHandle runnable_on(cl_program program, const OpenDevice& device);

/// Describes a program by what the driver says alone. Throws `ArgumentError` if it cannot run on `device`.
Built built_without_source(cl_program program, const OpenDevice& device);

}  // namespace wavecl::detail
