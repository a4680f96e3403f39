#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/preprocess/lexer.hpp"

namespace wavecl::detail {

/// Token positions from `begin` up to `end`.
struct Extent {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Definition {
  std::size_t name = 0;  ///< Token position.
  Extent whole;
  Extent body;                           ///< Inside its braces.
  Extent parameters;                     ///< Inside its parentheses.
  std::vector<const Definition*> named;  ///< The functions whose names occur in the body, in that order.
};

/// The coarse structure of a preprocessed program: brackets, function definitions and what lies between them.
class Outline {
 public:
  explicit Outline(const Tokens& tokens);
  Outline(const Outline&) = delete;
  Outline& operator=(const Outline&) = delete;

  /// False if the brackets do not balance. It then has no functions.
  bool reliable() const { return reliable_; }
  const Tokens& tokens() const { return tokens_; }
  /// Empty past either end.
  std::string_view text(std::size_t position) const {
    return position < tokens_.size() ? tokens_[position].text() : "";
  }
  /// The bracket that matches the one at `position`.
  std::size_t partner(std::size_t position) const { return partners_[position]; }
  bool opens(std::size_t position) const { return position < partners_.size() && partners_[position] > position; }

  /// In source order.
  const std::vector<Definition>& functions() const { return functions_; }
  /// Every definition of a name: overloads share one.
  std::span<const Definition* const> functions(std::string_view name) const;
  /// The types, variables and prototypes, each with its semicolon, in source order.
  const std::vector<Extent>& declarations() const { return declarations_; }
  /// `root` and every function that it may call, directly or not.
  std::vector<const Definition*> reachable(const Definition& root) const;
  /// Identifies the code that a kernel runs. Stored tunings hold these digests, so the recipe must never change.
  std::string digest_of(const Definition& kernel) const;
  /// The tokens, each followed by a space.
  std::string spell(Extent extent) const;

 private:
  void match_brackets();
  void link_functions();

  const Tokens& tokens_;
  std::vector<std::uint32_t> partners_;
  std::vector<Definition> functions_;
  std::unordered_map<std::string_view, std::vector<const Definition*>> by_name_;
  std::vector<Extent> declarations_;
  std::string declarations_digest_;
  bool reliable_ = true;
};

inline bool is_attribute(std::string_view word) { return word == "__attribute__" || word == "__attribute"; }

}  // namespace wavecl::detail
