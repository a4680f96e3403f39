#pragma once

#include <set>
#include <string>
#include <vector>

#include "algorithms/core/formula.hpp"

namespace wavecl::detail {

/// Keeps one formula's `code` apart from that of the others in a program, and from WaveCL's. OpenCL C has no
/// namespaces, so what the code declares at file scope gets a prefix, wherever the code or the expression names it.
class Namespace {
 public:
  Namespace(const FormulaShape& formula, std::string prefix);

  /// The text with the prefixes.
  std::string rewrite(std::string_view text) const;

  bool declares(std::string_view name) const { return names_.contains(name) || macros_.contains(name); }
  bool has_includes() const { return has_includes_; }
  /// Whether the expression or the code has this word.
  bool mentions(std::string_view name) const { return words_.contains(name); }
  /// Whether every bracket and comment of the code is closed.
  bool is_closed() const { return is_closed_; }

 private:
  void read(std::string_view text, bool is_code);

  std::string prefix_;
  std::set<std::string, std::less<>> names_;
  std::set<std::string, std::less<>> macros_;
  std::set<std::string, std::less<>> words_;
  bool has_includes_ = false;
  bool is_closed_ = true;
};

}  // namespace wavecl::detail
