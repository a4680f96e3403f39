#pragma once

#include <string>

#include "checker/findings.hpp"

namespace wavecl::check {

/// Appends a launch's findings to this process's report, located in the caller's files where `source` has line marks.
void write_report(const std::string& kernel, const std::string& source, std::size_t groups, std::size_t groups_run,
                  const Findings& findings);

/// For `Findings::is_silenced`, by the comments in the compiled text.
std::function<bool(const std::string&, unsigned)> silencer_for(const std::string& source);

}  // namespace wavecl::check
