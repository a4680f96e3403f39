#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "algorithms/core/port_text.hpp"

namespace wavecl::detail {

/// A name by which an algorithm's kernels know a type, such as `T`. It stands for the element as it is stored.
struct TypeName {
  std::string_view name;
  ElementType element;
};

/// The source of one call's program. The caller's structs, code and expressions come first, where no name of the
/// algorithms is in sight. Then come the ports, and the algorithm's own file.
class ProgramText {
 public:
  /// Throws `ArgumentError` for names that clash, and `DeviceError` for a type that the device lacks.
  ProgramText(std::string_view call, const Profile& profile, std::span<const Port* const> ports,
              std::span<const TypeName> types, bool takes_offsets);

  std::string source(std::string_view file, std::span<const Define> defines) const;

  /// Throws a `BuildError` that speaks of what the caller wrote, unless the caller wrote nothing.
  void explain(std::string_view log) const;

 private:
  /// Lines that come from the caller, with what to say if they do not compile.
  struct Origin {
    std::size_t first_line;
    std::size_t end_line;
    std::string complaint;
    std::string remedy;
    bool quotes_compiler = true;
  };

  void add(const std::string& text, std::string complaint = {}, std::string remedy = {}, bool quotes_compiler = true);
  void add_type(const ElementType& element);
  void add_struct(const StructLayout& layout);
  /// Returns what goes before and after the formula's expression to give its value the result's type.
  std::pair<std::string, std::string> add_conversion(const FormulaShape& formula);
  void add_formula(const FormulaShape& formula);

  std::string_view call_;
  const Profile& profile_;
  std::string front_;
  std::string back_;
  std::size_t lines_ = 0;
  std::vector<Origin> origins_;
  std::map<std::string, const StructLayout*, std::less<>> structs_;
  std::set<std::string> types_;  ///< And the conversions to them.
  FormulaNames functions_;
  std::vector<std::string> expressions_;  ///< The caller's.
  std::string unclosed_;                  ///< One whose code leaves something open.
};

}  // namespace wavecl::detail
