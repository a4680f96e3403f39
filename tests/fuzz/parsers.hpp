#pragma once

#include <string>
#include <string_view>

#include "command/expression.hpp"
#include "command/values.hpp"
#include "compiler/preprocess/line_map.hpp"
#include "fuzz/compiler.hpp"
#include "program/binary_cache.hpp"
#include "program/description.hpp"
#include "support/text.hpp"
#include "tune/family.hpp"
#include "tune/results.hpp"

namespace testing {

/// Gives the rest of `input` to the parser that its first byte picks. Returns whether that accepted it.
/// Anything but a result or a `wavecl::Error` is a fault.
inline bool exercise_parser(std::string_view input) {
  using namespace wavecl;
  if (input.empty()) return false;
  const std::string text(input.substr(1));
  try {
    switch (input[0]) {
      case 'i': {
        // Each '@' starts the next file; they are named a, b, c...
        const auto files = detail::split(text, '@');
        const detail::SourceSpec spec{"a", {}, std::string(files[0]), {}};
        const detail::PreprocessRequest request{
            spec, {}, {{"D", "1 +"}}, [&](const std::string& path) {
              const auto index = static_cast<std::size_t>(path[0] - 'a');
              return index < std::min<std::size_t>(files.size(), 4) && path.size() == 1
                         ? std::make_shared<const detail::IncludedFile>(
                               detail::IncludedFile{std::string(files[index]), path})
                         : nullptr;
            }};
        const detail::Preprocessed program = detail::preprocess(request);
        detail::translate_log(text, detail::LineMap(program.listing()), program.texts->decoded);
        detail::preprocess_for_identity(request);
        detail::source_as_written(request);
        detail::family_of(request, {{"A", 1}});
        return !program.problem;
      }
      case 'k': return compiles(text);
      case 'n': return !detail::format_npy(detail::parse_npy(text)).empty();
      case 'v':
        if (text.starts_with('@')) return false;
        if (text.starts_with("local")) return cli::parse_local(text, {}, {{"N", 3}}).bytes({8, 8, 1}) != 0;
        for (const Type& type : {Type{Scalar::f16, 3, 1, 8}, type_of<std::int64_t>()})
          cli::format_elements(cli::parse_data(text, type, {{"N", 3}}, 4096, 0).data, type);
        return true;
      case 'e': return cli::evaluate(text, {{"N", 3}}) != 0;
      case 'o': return !detail::normalise_options({.options = text}).defines.empty();
      case 'c':
        // With a right checksum too, so that what lies behind it is reached.
        detail::decode_entry("key", text);
        return detail::decode_entry("key", "wavecl binary 1\n" + detail::digest(detail::digest(text) + "key") + text)
            .has_value();
      case 'd': return detail::parse_description(text).has_value();
      case 't': return !detail::parse_tunings(text).empty();
      case '4': return !from_t4(text).empty();
      default: return false;
    }
  } catch (const Error&) {
    return false;
  }
}

}  // namespace testing
