#pragma once

// Sources as the preprocessor and the analysis see them.

#include "compiler/analysis/analysis.hpp"
#include "compiler/parse/parse.hpp"
#include "compiler/preprocess/condition.hpp"
#include "compiler/preprocess/line_map.hpp"
#include "compiler/preprocess/preprocessor.hpp"
#include "program/compiler.hpp"

namespace wavecl::tooling {

using detail::Analysis, detail::evaluate_integers, detail::Function, detail::parse_tree, detail::IncludedFile,
    detail::JoinedText, detail::lex, detail::preprocess, detail::Preprocessed, detail::read_included, detail::Token,
    detail::device_defines, detail::normalise_options, detail::source_as_written, detail::SourceSpec,
    detail::WrittenSource, detail::LineMap, detail::Location, detail::silencing_comment, detail::translate_log;

}  // namespace wavecl::tooling
