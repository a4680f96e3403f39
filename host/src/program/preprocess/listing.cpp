#include "program/preprocess/listing.hpp"

#include "program/line_map.hpp"

namespace wavecl::detail {

void Listing::end_line() {
  if (text_.size() == line_start_) return;
  text_ += '\n';
  line_start_ = text_.size();
  ++line_;
}

void Listing::start_line(const Token& place) {
  constexpr std::uint32_t most_blank_lines = 8;
  end_line();
  if (place.file == file_ && place.line >= line_ && place.line - line_ <= most_blank_lines) {
    text_.append(place.line - line_, '\n');
  } else {
    text_ += line_mark(place.line, place.file == file_ ? std::string_view{} : files_[place.file]);
  }
  file_ = place.file;
  line_ = place.line;
  line_start_ = text_.size();
}

void Listing::append(const Token& token) {
  constexpr std::size_t widest_gap = 200;
  const std::size_t column = text_.size() - line_start_;
  // Tokens that did not touch in the source must not touch here, where they might read as one.
  if (column == 0 || token.start != last_end_) {
    text_.append(token.column > column ? std::min(token.column - column, widest_gap) : column != 0, ' ');
  }
  text_ += token.text();
  last_end_ = token.start + token.size;
}

void Listing::add(const Token& token) {
  if (token.kind == Token::Kind::directive) {
    start_line(token);
    return insert_line(token.text());
  }
  // The body of a macro is placed where its call begins, which may be above its arguments.
  if (token.file != file_ || token.line > line_ || (token.line < line_ && (token.first || text_.size() == line_start_)))
    start_line(token);
  append(token);
}

void Listing::insert(std::string_view text) {
  text_.append(" ").append(text);
  last_end_ = nullptr;
}

void Listing::insert_line(std::string_view text) {
  end_line();
  text_ += text;
  end_line();
}

std::string Listing::finish() {
  end_line();
  return std::move(text_);
}

}  // namespace wavecl::detail
