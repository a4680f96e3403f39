#pragma once

// WaveCL preprocesses a program itself, and gives the driver the result. So the analysis reads exactly what is
// compiled, a variant can be cut from it, and no driver's handling of paths or encodings matters.

#include "compiler/preprocess/includes.hpp"

namespace wavecl::detail {

/// What is believed of the driver's preprocessor. A key is the name of a macro, or `?` and an expression for `#if`
/// that only the driver can evaluate. The value is the macro's replacement; an undefined macro, or a false expression,
/// has none. What is not listed is taken to have none.
using DriverMacros = std::map<std::string, std::optional<std::string>, std::less<>>;

/// All that preprocessing depends on. It calls no OpenCL, and reads files only through `reader`.
struct PreprocessRequest {
  const SourceSpec& spec;
  std::vector<Define> own_defines{};  ///< WaveCL's, which come before the caller's.
  DriverMacros driver{};
  FileReader reader = read_included;
};

struct Preprocessed {
  /// A pragma or an `#undef` that the compiler must see before the token at `position`.
  struct Directive {
    std::size_t position;
    Token line;
  };
  /// Why there are no tokens.
  struct Problem {
    std::string cause;    ///< "file:line:column: text".
    std::string message;  ///< For a `BuildError` if the source is certainly wrong; otherwise empty.
  };

  Tokens tokens;
  std::vector<Directive> directives;
  std::optional<Problem> problem;
  DriverMacros assumed;          ///< The part of the request's beliefs that the result depends on.
  bool has_incidentals = false;  ///< `preprocess_for_identity` would give other tokens.
  std::shared_ptr<SourceTexts> texts = std::make_shared<SourceTexts>();
  std::deque<std::string> storage;

  /// The text for the compiler.
  std::string listing() const;
};

/// By the rules of C99, with `__has_include`, `#pragma once` and `__COUNTER__`. The driver's own macros are replaced
/// only where that cannot be left to the driver: in conditions and includes, and as operands of `#` and `##`.
/// Throws `BuildError` for malformed options and past the limits on size and depth.
Preprocessed preprocess(const PreprocessRequest& request);

/// As above, but `__LINE__`, `__FILE__`, `__COUNTER__` and `_Pragma` stay as they are, and `#` makes empty strings.
/// The tokens then do not depend on layout or paths. Stored tunings know a kernel by them, so they must never change.
Preprocessed preprocess_for_identity(const PreprocessRequest& request);

/// For a source that `preprocess` has a problem with: its text as written, after the defines, with the includes that
/// WaveCL can resolve put in place. The others are left to the driver, which needs `folders` for them.
struct WrittenSource {
  std::string text;
  std::vector<std::filesystem::path> folders;
  bool leaves_includes;  ///< Some are left in branches that seem to be live.
  std::shared_ptr<SourceTexts> texts;
};
WrittenSource source_as_written(const PreprocessRequest& request);

}  // namespace wavecl::detail
