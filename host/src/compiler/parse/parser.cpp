#include "compiler/parse/parser.hpp"

#include <fmt/core.h>

#include "compiler/parse/parse.hpp"
#include "support/text.hpp"

namespace wavecl::detail {

bool opens_block(std::string_view directive) {
  return directive.starts_with("#pragma OPENCL") || directive.starts_with("#pragma STDC") ||
         directive.starts_with("#pragma clang fp") || directive.starts_with("#pragma float_control");
}

Parser::Nesting::Nesting(Parser& parser) : depth_(parser.depth_) {
  constexpr std::size_t deepest = 600;
  if (depth_ == deepest) throw Unread{"code that nests this deep"};
  ++depth_;
}

Parser::Scope::~Scope() {
  for (; parser_.declared_.size() > mark_; parser_.declared_.pop_back()) parser_.declared_.back()->pop_back();
  --parser_.scope_;
  parser_.make_.may_fuse = may_fuse_;
}

bool Parser::at_name(std::size_t ahead) const {
  return position_ + ahead < outline_.tokens().size() && outline_.tokens()[position_ + ahead].kind == Token::Kind::name;
}

bool Parser::accept(std::string_view text) {
  if (peek() != text) return false;
  ++position_;
  return true;
}

void Parser::expect(std::string_view text) {
  if (!accept(text)) give_up();
}

void Parser::skip_brackets() {
  if (!outline_.opens(position_)) give_up();
  position_ = outline_.partner(position_) + 1;
}

void Parser::give_up() const { throw Unread{fmt::format("`{} {} {}`", peek(SIZE_MAX), peek(), peek(1))}; }

std::span<const Preprocessed::Directive> Parser::take_directives(std::size_t most) {
  const auto& all = tree_.source.directives;
  const std::size_t first = next_directive_;
  for (; next_directive_ < all.size() && all[next_directive_].position <= position_ && most-- != 0; ++next_directive_) {
    const std::string_view line = trim(all[next_directive_].line.text());
    if (scope_ != 0 && all[next_directive_].position < position_) throw Unread{"a directive within a statement"};
    if (contains(line, "FP_CONTRACT") && all[next_directive_].position == position_)
      make_.may_fuse = !line.ends_with("OFF");
    is_packing_ = is_packing_ || line.starts_with("#pragma pack");
  }
  return std::span(all).subspan(first, next_directive_ - first);
}

const Parser::Symbol* Parser::find(const Symbols& symbols, std::string_view name) {
  const auto found = symbols.find(name);
  if (found == symbols.end() || found->second.empty()) return nullptr;
  return &found->second.back();
}

void Parser::declare(Symbols& symbols, std::size_t token, Symbol symbol) {
  symbol.scope = scope_;
  std::vector<Symbol>& meanings = symbols[outline_.text(token)];
  meanings.push_back(symbol);
  declared_.push_back(&meanings);
  if (scope_ == 0 && symbol.kind != Symbol::Kind::function && symbol.kind != Symbol::Kind::unread)
    tree_.own_names.push_back(token);
}

void Parser::read_declaration(Extent tokens) {
  Function scratch{};
  function_ = &scratch;
  position_ = tokens.begin;
  take_directives();
  const std::size_t first_own = tree_.own_names.size();
  try {
    declaration();
  } catch (const Unread& unread) {
    scratch.unknown = unread.what;
  }
  function_ = nullptr;
  if (scratch.unknown.empty() || dialect_.is_fragment) return;
  // Any name in it may be one that it declares, but for the types that it uses.
  tree_.has_unread_declaration = true;
  for (position_ = tokens.begin; position_ < tokens.end; ++position_) {
    if (at_name() && !starts_type()) declare(names_, position_, {Symbol::Kind::unread});
  }
  for (std::size_t i = first_own; i < tree_.own_names.size(); ++i) {
    declare(names_, tree_.own_names[i], {Symbol::Kind::unread});
    declare(tags_, tree_.own_names[i], {Symbol::Kind::unread});
  }
}

void Parser::read_function(Function& next) {
  function_ = &next;
  position_ = next.source->whole.begin;
  take_directives();
  is_overload_ = false;
  try {
    function(next);
  } catch (const Unread& unread) {
    next.unknown = unread.what;
    next.body = nullptr;
  }
  if (!is_overload_) tree_.own_names.push_back(next.source->name);
}

void Parser::run() {
  for (const Definition& definition : outline_.functions())
    tree_.functions.push_back({&definition, outline_.text(definition.name)});
  auto declared = outline_.declarations().begin();
  const auto read_declarations_before = [&](std::size_t end) {
    for (; declared != outline_.declarations().end() && declared->begin < end; ++declared) read_declaration(*declared);
  };
  for (Function& next : tree_.functions) {
    read_declarations_before(next.source->whole.begin);
    read_function(next);
  }
  read_declarations_before(SIZE_MAX);
}

std::unique_ptr<Tree> parse_tree(const Preprocessed& program, const Dialect& dialect) {
  auto tree = std::make_unique<Tree>(program);
  Parser(*tree, dialect).run();
  return tree;
}

}  // namespace wavecl::detail
