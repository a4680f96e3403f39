#pragma once

// Sources as the preprocessor and the analysis see them.

#include "program/analysis/analysis.hpp"
#include "program/compiler.hpp"
#include "program/line_map.hpp"
#include "program/preprocess/preprocessor.hpp"

namespace wavecl::tooling {

using detail::Analysis, detail::Function, detail::IncludedFile, detail::JoinedText, detail::lex, detail::preprocess,
    detail::Preprocessed, detail::read_included, detail::Token, detail::device_defines, detail::normalise_options,
    detail::source_as_written, detail::SourceSpec, detail::WrittenSource, detail::LineMap, detail::Location,
    detail::silencing_comment, detail::translate_log;

}  // namespace wavecl::tooling
