#pragma once

#include <map>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "program/tokens.hpp"

namespace wavecl::detail {

/// Token positions from `begin` up to `end`.
struct Extent {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Function {
  std::size_t name = 0;  ///< Token position.
  Extent whole;
  Extent body;
  std::vector<Extent> parameters;
};

/// The coarse structure of a preprocessed program: brackets, function definitions and what lies between them.
class Outline {
 public:
  explicit Outline(const TokenStream& stream);

  /// False if the tokens are incomplete or their brackets do not balance.
  bool reliable() const { return reliable_; }
  /// Empty past either end.
  std::string_view text(std::size_t position) const { return position < tokens_.size() ? tokens_[position].text : ""; }
  std::size_t line(std::size_t position) const { return tokens_[position].line; }
  /// The bracket that matches the one at `position`.
  std::size_t partner(std::size_t position) const { return partners_[position]; }
  bool opens(std::size_t position) const { return position < partners_.size() && partners_[position] > position; }
  bool closes(std::size_t position) const { return position < partners_.size() && partners_[position] < position; }

  /// Every definition of a name: overloads share one.
  std::span<const Function> functions(std::string_view name) const;
  /// `root` and the functions that it calls, directly or not.
  std::vector<const Function*> reachable(const Function& root) const;
  /// A digest of the types, constants and prototypes; empty if there are none.
  const std::string& declarations_digest() const { return declarations_digest_; }
  /// The position of the name in a parameter's declaration.
  std::size_t parameter_name(Extent parameter) const;
  /// The most subscripts that an array of this name takes, if declared outside functions or as a member; else zero.
  std::size_t array_rank(std::string_view name) const;
  /// The tokens, separated by spaces.
  std::string spell(Extent extent) const;

 private:
  void match_brackets();
  void add_function(Extent head, std::size_t end);
  void note_arrays();

  const std::vector<Token>& tokens_;
  std::vector<std::size_t> partners_;
  std::map<std::string_view, std::vector<Function>> functions_;
  std::map<std::string_view, std::size_t> ranks_;
  std::vector<Extent> declarations_;
  std::string declarations_digest_;
  bool reliable_;
};

inline bool is_attribute(std::string_view word) { return word == "__attribute__" || word == "__attribute"; }

}  // namespace wavecl::detail
