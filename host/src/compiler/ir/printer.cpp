#include "compiler/ir/printer.hpp"

#include <algorithm>

#include "compiler/preprocess/condition.hpp"
#include "compiler/preprocess/listing.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// How tightly an expression holds together. The binary operators lie between `choice` and `prefix`.
enum Precedence : std::uint8_t {
  sequence_binding,
  assignment_binding,
  choice_binding,
  prefix_binding = 13,
  postfix_binding
};

/// Whether a directive holds for the rest of the file even if it stands inside a function.
bool outlasts_function(std::string_view line) {
  return !line.starts_with("#pragma") || line.starts_with("#pragma OPENCL EXTENSION") ||
         line.starts_with("#pragma pack") || line.starts_with("#pragma clang diagnostic") ||
         line.starts_with("#pragma GCC diagnostic");
}

class Printer {
 public:
  Printer(const Tree& tree, PrintStyle style)
      : tree_(tree),
        tokens_(tree.source.tokens),
        is_revealing_(style == PrintStyle::revealing),
        out_(tree.source.texts->names) {}

  std::string run() {
    std::vector<std::pair<Extent, const Function*>> special;
    special.reserve(tree_.dropped.size() + tree_.functions.size());
    for (const Extent tokens : tree_.dropped) special.emplace_back(tokens, nullptr);
    for (const Function& each : tree_.functions) {
      if (each.is_dropped || each.body) special.emplace_back(each.source->whole, each.is_dropped ? nullptr : &each);
    }
    std::ranges::sort(special, {}, [](const auto& entry) { return entry.first.begin; });
    std::size_t done = 0;
    for (const auto& [tokens, function] : special) {
      if (tokens.begin < done) continue;
      copy({done, tokens.begin});
      put_directives(function ? function->source->body.begin - 1 : tokens.begin, false);
      if (function) print(*function);
      put_directives(tokens.end - 1, true, function != nullptr);
      done = tokens.end;
    }
    copy({done, tokens_.size()});
    put_directives(tokens_.size(), false);
    return out_.finish();
  }

 private:
  /// Those up to the one in front of this token.
  void put_directives(std::size_t token, bool only_lasting, bool are_printed = false) {
    const auto& all = tree_.source.directives;
    for (; next_directive_ < all.size() && all[next_directive_].position <= token; ++next_directive_) {
      const Token& line = all[next_directive_].line;
      if (!are_printed && (!only_lasting || outlasts_function(line.text()))) out_.add(line);
    }
  }

  void copy(Extent extent) {
    for (std::size_t i = extent.begin; i < extent.end; ++i) {
      put_directives(i, false);
      out_.add(tokens_[i]);
    }
  }

  void write(std::string_view text) {
    if (text.empty()) return;
    // As in `- -x`.
    if (text[0] == last_ && (last_ == '+' || last_ == '-' || last_ == '&')) out_.write(" ");
    out_.write(text);
    last_ = text.back();
  }

  /// Tokens that did not touch in the source must not touch here, where they might read as one.
  void write(Extent extent) {
    for (std::size_t i = extent.begin; i < extent.end; ++i) {
      if (i != extent.begin && tokens_[i - 1].start + tokens_[i - 1].size != tokens_[i].start) out_.write(" ");
      out_.write(tokens_[i].text());
    }
    last_ = ' ';
  }

  void move_to(std::size_t token) {
    out_.move_to(token < tokens_.size() ? &tokens_[token] : nullptr, 2 * depth_);
    last_ = ' ';
  }

  // Expressions.

  bool is_shown(const Expr& conversion) const {
    const auto is_known = [](const CType& type) { return type.scalar != Scalar::untyped; };
    return !conversion.is_implicit || (is_revealing_ && is_known(*conversion.type) && is_known(*conversion[0].type));
  }

  static int binding_of(const Expr& e) {
    switch (e.kind) {
      case Expr::Kind::sequence: return sequence_binding;
      case Expr::Kind::assign: return assignment_binding;
      case Expr::Kind::update:
        return e.operands.size() == 2 ? assignment_binding : e.is_postfix ? postfix_binding : prefix_binding;
      case Expr::Kind::choice: return choice_binding;
      case Expr::Kind::binary: return choice_binding + binding_power(e.text);
      case Expr::Kind::convert:
      case Expr::Kind::vector:
      case Expr::Kind::unary:
      case Expr::Kind::address:
      case Expr::Kind::dereference: return prefix_binding;
      default: return postfix_binding;
    }
  }

  void print(const Expr& e, int least_binding) {
    const bool is_hidden = e.is(Expr::Kind::convert) && !is_shown(e);
    if (is_hidden) return print(e[0], least_binding);
    const bool has_parentheses = e.is_parenthesised || binding_of(e) < least_binding;
    if (has_parentheses) write("(");
    print_bare(e);
    if (has_parentheses) write(")");
  }

  void print_row(std::span<Expr* const> operands, std::string_view open, std::string_view close) {
    write(open);
    for (Expr* const& operand : operands) {
      if (&operand != operands.data()) write(", ");
      print(*operand, assignment_binding);
    }
    write(close);
  }

  void print_type(const Expr& e) {
    if (e.end != 0) return write({e.token, e.end});
    const CType& type = !e.is_implicit ? *e.type : *number_type(e.type->scalar, e.type->width);
    write("(" + (e.is_implicit && e.type->is_bool ? "bool" : spell_type(type).text()) + ")");
  }

  void print_operator(const Expr& e, std::string_view after, int left, int right) {
    print(e[0], left);
    write(" ");
    write(e.text);
    write(after);
    if (is_revealing_ && e.fused != Expr::Fused::none)
      write(e.fused == Expr::Fused::left ? "/* fuses left */ " : "/* fuses right */ ");
    print(e[1], right);
  }

  void print_selection(const Expr& e) {
    const bool has_arrow = e[0].is(Expr::Kind::dereference) && e[0].is_implicit;
    print(has_arrow ? e[0][0] : e[0], postfix_binding);
    if (e.operands.size() == 1) {
      write(has_arrow ? "->" : ".");
      return write(e.text);
    }
    write("[");
    print(e[1], sequence_binding);
    write("]");
  }

  void print_bare(const Expr& e) {
    switch (e.kind) {
      case Expr::Kind::literal:
      case Expr::Kind::name: return write(e.text);
      case Expr::Kind::verbatim: return write({e.token, e.end});
      case Expr::Kind::variable: return write(e.variable->name);
      case Expr::Kind::call:
        write(e.is_enclosed ? "(" + std::string(e.text) + ")" : std::string(e.text));
        return print_row(e.operands, "(", ")");
      case Expr::Kind::convert:
        print_type(e);
        // After a vector's type, parentheses must enclose the whole operand.
        return e.type->is_vector() && e.is_implicit ? print_row(e.operands, "(", ")") : print(e[0], prefix_binding);
      case Expr::Kind::vector: print_type(e); return print_row(e.operands, "(", ")");
      case Expr::Kind::compound: print_type(e); return print(e[0], sequence_binding);
      case Expr::Kind::list: return print_row(e.operands, "{", "}");
      case Expr::Kind::designated: return print_operator(e, "= ", sequence_binding, assignment_binding);
      case Expr::Kind::subscript:
      case Expr::Kind::member:
      case Expr::Kind::lanes: return print_selection(e);
      case Expr::Kind::dereference:
      case Expr::Kind::address:
      case Expr::Kind::unary: write(e.text); return print(e[0], prefix_binding);
      case Expr::Kind::binary: return print_operator(e, " ", binding_of(e), binding_of(e) + 1);
      case Expr::Kind::assign: return print_operator(e, " ", prefix_binding, assignment_binding);
      case Expr::Kind::update:
        if (e.operands.size() == 2) return print_operator(e, "= ", prefix_binding, assignment_binding);
        if (!e.is_postfix) write(e.text);
        print(e[0], binding_of(e));
        return write(e.is_postfix ? e.text : "");
      case Expr::Kind::choice:
        print(e[0], choice_binding + 1);
        write(" ? ");
        print(e[1], sequence_binding);
        write(" : ");
        return print(e[2], choice_binding);
      case Expr::Kind::sequence: return print_row(e.operands, "", "");
      case Expr::Kind::statements:
        write("(");
        print_block(*e.body);
        return write(")");
    }
  }

  // Statements.

  void print_declaration(const Stmt& s) {
    for (const Variable* variable : s.variables) {
      const bool is_first = variable == s.variables[0];
      if (!is_first) write(", ");
      if (s.words.end != 0) {
        if (is_first) write(s.words);
        if (is_first) write(" ");
        write(variable->tokens);
      } else {
        const Spelling spelling = spell_type(*variable->type, variable->name);
        write(!is_first                 ? spelling.declarator
              : s.variables.size() == 1 ? spelling.text()
                                        : spelling.specifiers + " " + spelling.declarator);
      }
      if (!variable->initial) continue;
      write(" = ");
      print(*variable->initial, assignment_binding);
    }
    write(";");
  }

  void print_block(const Stmt& s) {
    write("{");
    ++depth_;
    for (const Stmt* child : s.children) print(*child);
    --depth_;
    move_to(s.end);
    write("}");
  }

  /// One that a pass has made stays on the line of what it belongs to.
  void print_inner(const Stmt& s) {
    const std::size_t step = s.is(Stmt::Kind::block) ? 0 : 1;
    depth_ += step;
    print(s, s.token == no_token);
    depth_ -= step;
  }

  void print_head(std::string_view keyword, const Expr& test) {
    write(keyword);
    write(" (");
    print(test, sequence_binding);
    write(")");
  }

  void print_else(const Stmt& before, std::size_t token) {
    if (before.is(Stmt::Kind::block) || token == no_token) return write(" else");
    move_to(token);
    write("else");
  }

  void print_branch(const Stmt& s) {
    for (std::size_t i = 0; i < s.children.size(); ++i) {
      const bool has_test = i < s.expressions.size();
      if (i != 0) print_else(*s.children[i - 1], has_test ? s.expressions[i]->token : s.children[i]->token);
      if (has_test) print_head(i == 0 ? "if" : " if", *s.expressions[i]);
      print_inner(*s.children[i]);
    }
  }

  void print_loop(const Stmt& s) {
    if (s.text == "while") print_head("while", *s.test());
    if (s.text == "do") write("do");
    if (s.text == "for") {
      write("for (");
      if (s.start()) print_bare(*s.start());
      write(s.start() ? " " : "; ");
      if (s.test()) print(*s.test(), sequence_binding);
      write(s.step() ? "; " : ";");
      if (s.step()) print(*s.step(), sequence_binding);
      write(")");
    }
    print_inner(s.body());
    if (s.text != "do") return;
    print_head(" while", *s.test());
    write(";");
  }

  void print_bare(const Stmt& s) {
    switch (s.kind) {
      case Stmt::Kind::empty: return write(s.text);
      case Stmt::Kind::expression: print(*s.expressions[0], sequence_binding); return write(";");
      case Stmt::Kind::declaration: return print_declaration(s);
      case Stmt::Kind::verbatim: return write(s.words);
      case Stmt::Kind::block: return print_block(s);
      case Stmt::Kind::branch: return print_branch(s);
      case Stmt::Kind::loop: return print_loop(s);
      case Stmt::Kind::selection: print_head("switch", *s.expressions[0]); return print_inner(s.body());
      case Stmt::Kind::label: return s.text.empty() ? write(s.words) : write(std::string(s.text) + ":;");
      case Stmt::Kind::jump:
        return write(std::string(s.text) + (s.target.empty() ? "" : " ") + std::string(s.target) + ";");
      case Stmt::Kind::result:
        write(s.expressions.empty() ? "return" : "return ");
        if (!s.expressions.empty()) print(*s.expressions[0], sequence_binding);
        return write(";");
      case Stmt::Kind::assembly:
        for (const Expr* part : s.expressions) print(*part, sequence_binding);
    }
  }

  void print(const Stmt& s, bool stays_on_line = false) {
    for (const Preprocessed::Directive& directive : s.directives) out_.add(directive.line);
    if (!s.pragma.empty()) out_.insert_line(s.pragma);
    if (s.is(Stmt::Kind::empty) && s.text.empty()) return;
    if (stays_on_line) {
      write(" ");
    } else {
      move_to(s.token);
    }
    write(s.attributes);
    if (s.attributes.end != s.attributes.begin) write(" ");
    print_bare(s);
  }

  void write_header(const Function& function, Extent extent) {
    for (std::size_t i = extent.begin; i < extent.end && function.drops_required_group; ++i) {
      if (attribute_name(tokens_[i].text()) != "reqd_work_group_size") continue;
      write({extent.begin, i});
      extent.begin = tree_.outline.partner(i + 1) + 1;
    }
    write(extent);
  }

  void print(const Function& function) {
    const Definition& source = *function.source;
    for (const std::string_view line : split(function.prelude, '\n')) out_.insert_line(line);
    move_to(source.whole.begin);
    write(function.added_attributes);
    write_header(function, {source.whole.begin, source.parameters.begin});
    if (function.parameters.empty()) write(source.parameters);
    for (const Variable* parameter : function.parameters) {
      if (parameter != function.parameters[0]) write(", ");
      write(parameter->tokens);
      if (parameter->tokens.end == 0) write(spell_type(*parameter->type, parameter->name).text());
    }
    write_header(function, {source.parameters.end, source.body.begin - 1});
    write(" ");
    print_block(*function.body);
  }

  const Tree& tree_;
  const Tokens& tokens_;
  const bool is_revealing_;
  Listing out_;
  std::size_t next_directive_ = 0;
  std::size_t depth_ = 0;
  char last_ = ' ';
};

}  // namespace

std::string print_tree(const Tree& tree, PrintStyle style) { return Printer(tree, style).run(); }

}  // namespace wavecl::detail
