#include "compiler/preprocess/listing.hpp"

#include "compiler/preprocess/line_map.hpp"

namespace wavecl::detail {

void Listing::end_line() {
  if (text_.size() == line_start_) return;
  text_ += '\n';
  line_start_ = text_.size();
  ++line_;
  is_own_line_ = false;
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

void Listing::move_to(const Token* place, std::size_t indent) {
  constexpr std::size_t widest_indent = 80;
  const bool has_text = text_.size() != line_start_;
  if (place && place->file == file_ && place->line == line_ && has_text && !is_own_line_) return write(" ");
  if (place) start_line(*place);
  end_line();
  is_own_line_ = !place;
  write(std::string(std::min(indent, widest_indent), ' '));
}

void Listing::write(std::string_view text) {
  text_ += text;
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
