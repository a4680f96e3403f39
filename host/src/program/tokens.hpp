#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace wavecl::detail {

struct Token {
  std::string_view text;
  std::uint32_t line = 0;  ///< In the flattened text; for a macro's expansion, where it was used.
  bool inert = false;      ///< A macro's name met inside its own expansion, which never expands.

  bool operator==(std::string_view other) const { return text == other; }
};

/// A program after preprocessing.
struct TokenStream {
  std::vector<Token> tokens;
  std::deque<std::string> storage;  ///< What the tokens point into.
  bool complete = true;             ///< False if expansion was given up, at a limit or on what it does not know.
};

/// Expands the macros of flattened text. `taken` tells for each conditional branch, in order, whether the device's
/// compiler took it; so no condition is evaluated here, and the driver's own macros need not be known.
TokenStream preprocess(std::string_view flat_text, const std::vector<bool>& taken);

}  // namespace wavecl::detail
