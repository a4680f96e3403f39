#pragma once

#include <set>

#include "compiler/preprocess/includes.hpp"
#include "compiler/preprocess/macros.hpp"

namespace wavecl::detail {

/// The stretches from `#pragma wavecl begin_scope` to `end_scope`, in which the algorithms put each expression's code.
/// What a scope does to macros ends with it, but its declarations stay. So when a header that a scope has read is
/// included again later, only its directives count.
class Scopes {
 public:
  void begin(const Macros& macros) { outer_macros_ = macros.table(); }
  /// Returns the pragmas that set the compiler back.
  std::vector<std::string> end(Macros& macros) {
    if (outer_macros_) macros.go_back_to(std::move(*outer_macros_));
    outer_macros_.reset();
    for (SourceFile* file : std::exchange(entered_, {})) {
      if (std::exchange(file->once, false) || !file->guard.empty()) guarded_.insert(file);
      declared_.insert(file);
    }
    return std::exchange(undoing_, {});
  }
  bool is_open() const { return outer_macros_.has_value(); }
  /// Has `end` give this pragma.
  void undo_with(std::string pragma) { undoing_.insert(undoing_.begin(), std::move(pragma)); }

  /// Notes that a file is entered, and returns whether its declarations are there already. One without a guard that a
  /// header includes may be meant to give other ones each time.
  bool enter(SourceFile& file, bool from_header) {
    if (is_open()) entered_.insert(&file);
    return (from_header ? guarded_ : declared_).contains(&file);
  }

 private:
  std::optional<Macros::Table> outer_macros_;
  std::set<SourceFile*> entered_;  ///< In the open scope.
  std::set<const SourceFile*> declared_;
  std::set<const SourceFile*> guarded_;
  std::vector<std::string> undoing_;
};

}  // namespace wavecl::detail
