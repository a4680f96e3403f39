#pragma once

#include <map>

#include "compiler/analysis/analysis.hpp"
#include "compiler/parse/parse.hpp"
#include "compiler/preprocess/preprocessor.hpp"
#include "testing.hpp"

namespace testing {

using Files = std::map<std::string, std::string>;

inline detail::FileReader reader_of(const Files& files) {
  return [&files](const std::string& path) {
    const auto found = files.find(path);
    return found == files.end()
               ? nullptr
               : std::make_shared<const detail::IncludedFile>(detail::IncludedFile{found->second, path});
  };
}

/// Preprocesses "main.cl" with no device.
inline detail::Preprocessed preprocess_files(const Files& files, const BuildOptions& options = {},
                                             const detail::DriverMacros& driver = {}) {
  return detail::preprocess({{"main.cl", {}, files.at("main.cl"), options}, {}, driver, reader_of(files)});
}

/// A source with a kernel `k`, as the compiler sees it.
struct Parsed {
  explicit Parsed(const std::string& source)
      : program(preprocess_files({{"main.cl", source}})), tree(detail::parse_tree(program)) {}

  const detail::Function& kernel() const { return *tree->find("k"); }
  detail::KernelFacts facts() const {
    return tree->find("k") ? detail::Analysis(*tree).facts(kernel()) : detail::KernelFacts{};
  }

  detail::Preprocessed program;
  std::unique_ptr<detail::Tree> tree;
};

/// The tokens of a text, separated by spaces.
inline std::string spaced_tokens(std::string_view text) {
  std::string result;
  for (const detail::Token& token : detail::lex(text)) result.append(result.empty() ? "" : " ").append(token.text());
  return result;
}

}  // namespace testing
