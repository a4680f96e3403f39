#include <fmt/core.h>

#include <algorithm>

#include "compiler/flat/flattener.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// Of expressions and statements, with the helpers inlined. Jamming repeats them all, and the driver must compile that.
constexpr std::size_t largest_flat_kernel = 6000;
constexpr std::size_t deepest_flat_kernel = 64;

bool is_table(const Variable& variable) {
  const auto is_fixed = [](const auto& self, const Expr& e) -> bool {
    if (e.is(Expr::Kind::verbatim)) return true;
    if (!e.is(Expr::Kind::list)) return e.is_literal && mentioned_in(e).empty();
    return std::ranges::all_of(e.operands, [&](const Expr* operand) { return self(self, *operand); });
  };
  const bool never_changes = variable.type->is_read_only() || (variable.writes == 1 && !variable.is_exposed);
  return variable.from_list && variable.type->is(CType::Kind::array) && never_changes &&
         is_fixed(is_fixed, *variable.initial);
}

/// Whether one copy of it serves all ids.
bool is_shared(const Variable* variable) {
  return variable->lasts || variable->type->space() >= Space::global || variable->type->is(CType::Kind::opaque) ||
         is_table(*variable);
}

/// Throws at an access that is meant to see what other work-items do meanwhile.
void refuse_volatile(const Expr& e) {
  if (e.is(Expr::Kind::address)) return;
  if (e.type->qualifiers.is_volatile) throw Unread{"a volatile access"};
  for (const Expr* operand : e.operands) {
    if (!is_decay(*operand) || e.is(Expr::Kind::subscript)) refuse_volatile(*operand);
  }
}

}  // namespace

void Flattener::note_place(std::uint32_t token) {
  if (token != no_token) line_ = tree_.line_of(token);
  if (++size_ > largest_flat_kernel) throw Unread{"more code than can be repeated, with its helpers"};
}

void Flattener::leave(Target& target) {
  if (target.label.empty()) target.label = out_.name(target.wanted);
  out_.jump(target.label);
}

void Flattener::region(Target& target, const std::function<void()>& fill) {
  Stmt* block = out_.block([&] {
    fill();
    if (!target.label.empty()) out_.label(target.label);
  });
  target.label.empty() ? out_.add_all(*block) : out_.add(block);
}

void Flattener::initialise(Expr* place, const CType& type, const Expr* source) {
  note_place(no_token);
  const bool is_list = source && source->is(Expr::Kind::list);
  if (!is_list && (source || (!type.record && !type.is(CType::Kind::array)))) {
    if (source && (source->type->record != type.record || type.is(CType::Kind::array)))
      throw Unread{"a list with designators, or with braces left out"};
    return out_.assign(place, source ? value_as(type, *source) : out_.as(type, out_.number(0)));
  }
  const std::size_t count = type.record ? type.record->members.size() : type.length;
  const std::size_t given = is_list ? source->operands.size() : 0;
  if (given > count || (type.record && type.record->overlaps)) throw Unread{"a list for a vector or a union"};
  for (std::size_t i = 0; i < count; ++i) {
    Expr* whole = copy_of(make_, *place);
    Expr* part = type.record ? make_.member(whole, type.record->members[i].name)
                             : make_.subscript(whole, out_.number(static_cast<std::int64_t>(i)));
    const Expr* own = i < given ? &(*source)[i] : nullptr;
    if (own && own->type->width != part->type->width && given > 1) throw Unread{"a list with braces left out"};
    // `{0}` clears anything.
    initialise(part, *part->type, own && given == 1 && own->as_written().constant == 0 ? nullptr : own);
  }
}

void Flattener::share(const Stmt& s) {
  if (std::ranges::any_of(shared_, [&](const Stmt* known) { return known->variables == s.variables; })) return;
  for (Variable* variable : s.variables) {
    if (!is_shared(variable) || (s.words.end != 0 && !names_.is_free(variable->name)))
      throw Unread{"a declaration that cannot be moved"};
    const std::string_view name = out_.name(variable->name);
    if (s.words.end == 0) variable->name = name;
  }
  shared_.push_back(make_.statement({.kind = Stmt::Kind::declaration, .variables = s.variables, .words = s.words}));
}

void Flattener::declaration(const Stmt& s) {
  if (std::ranges::any_of(s.variables, is_shared)) return share(s);
  for (const Variable* variable : s.variables) {
    const CType& type = *variable->type;
    if (type.qualifiers.is_volatile) throw Unread{"a volatile variable"};
    // The compiler works out what is computed from these, and so fuses nothing with it.
    if (variable->is_literal && !variable->is_exposed) {
      Expr* literal = value(*variable->initial);
      meanings_[variable] = type.is_bool ? truth(literal) : out_.as(type, literal);
      continue;
    }
    if (type.is_bool && variable->is_exposed) throw Unread{"a pointer to a bool"};
    const bool is_whole = variable->initial && !variable->from_list;
    if (is_whole && mentioned_in(*variable->initial).contains(variable))
      throw Unread{"a variable that is initialised with itself"};
    Expr* made = meanings_[variable] =
        make_.mention(out_.declare(variable->name, type, is_whole ? value_as(type, *variable->initial) : nullptr));
    if (variable->from_list) initialise(made, type, variable->initial);
  }
}

Stmt* Flattener::arm(const Stmt& s) {
  return out_.block([&] { statement(s); });
}

/// `if (a && b)` needs no variable for what it has found so far.
void Flattener::when(const Expr& test, const std::function<void()>& yes) {
  const Expr& e = test.as_written();
  if (e.is(Expr::Kind::binary) && e.text == "&&") return when(e[0], [&] { when(e[1], yes); });
  Expr* holds = value(e);
  out_.branch(holds, out_.block(yes));
}

void Flattener::branch(const Stmt& s, std::size_t first) {
  if (first == s.expressions.size()) return statement(*s.children[first]);
  if (first > deepest_flat_kernel) throw Unread{"a chain of this many branches"};
  if (first + 1 == s.children.size()) return when(*s.expressions[first], [&] { statement(*s.children[first]); });
  Expr* test = value(*s.expressions[first]);
  Stmt* yes = arm(*s.children[first]);
  out_.branch(test, yes, out_.block([&] { branch(s, first + 1); }));
}

void Flattener::loop(const Stmt& s) {
  if (s.start()) statement(*s.start());
  Target after{"after_loop"};
  Target next{"next_turn"};
  const auto leave_unless = [&](Expr* test) { out_.branch(make_.unary("!", test), out_.block([&] { leave(after); })); };
  region(after, [&] {
    Expr* test = nullptr;
    Stmt* body = out_.block([&] {
      if (s.test() && s.text != "do") {
        const Stmt* effects = out_.block([&] { test = value(*s.test()); });
        out_.add_all(*effects);
        if (!effects->children.empty()) leave_unless(std::exchange(test, nullptr));
      }
      const std::pair outer(std::exchange(break_, &after), std::exchange(continue_, &next));
      region(next, [&] { statement(s.body()); });
      std::tie(break_, continue_) = outer;
      if (s.step()) discard(*s.step());
      if (s.text == "do") leave_unless(value(*s.test()));
    });
    Stmt* made = out_.loop(test, body);
    const auto unrolls = [](const Preprocessed::Directive& each) { return contains(each.line.text(), "unroll"); };
    if (std::ranges::all_of(s.directives, unrolls)) made->directives = s.directives;
  });
}

/// The ids that have not left it run each part for which they have matched this or an earlier label.
void Flattener::selection(const Stmt& s) {
  Expr* given = value(*s.expressions[0]);
  Expr* selector = out_.hold(make_.converted(given, common_type(*given->type, *given->type)), "selector");
  const std::vector<Stmt*>& parts = s.body().children;
  const auto either = [&](Expr* a, Expr* b) { return a ? make_.binary("||", a, b) : b; };
  const auto matches = [&](const Stmt& label) {
    if (!label.value) throw Unread{"a label that is no plain constant"};
    return make_.binary("==", copy_of(make_, *selector), out_.number(*label.value, selector->type->scalar));
  };
  const auto is_default = [&](const Stmt& label) { return tree_.outline.text(label.words.begin) == "default"; };
  const auto matches_none = [&] {
    Expr* any = nullptr;
    for (const Stmt* part : parts)
      any = part->is(Stmt::Kind::label) && !is_default(*part) ? either(any, matches(*part)) : any;
    return any ? make_.unary("!", any) : out_.number(1);
  };
  if (!s.body().is(Stmt::Kind::block)) throw Unread{"a switch without a block"};
  Target after{"after_switch"};
  Target* outer = std::exchange(break_, &after);
  region(after, [&] {
    Expr* entered = nullptr;
    for (auto part = parts.begin(); part != parts.end();) {
      for (; part != parts.end() && (*part)->is(Stmt::Kind::label); ++part)
        entered = either(entered, is_default(**part) ? matches_none() : matches(**part));
      bool falls_through = true;
      Stmt* body = out_.block([&] {
        for (; part != parts.end() && !(*part)->is(Stmt::Kind::label); ++part) {
          if ((*part)->is(Stmt::Kind::declaration)) throw Unread{"a declaration that the cases of a switch share"};
          statement(**part);
          falls_through = falls_through && !(*part)->is(Stmt::Kind::jump) && !(*part)->is(Stmt::Kind::result);
        }
      });
      if (entered) out_.branch(copy_of(make_, *entered), body);
      if (!falls_through) entered = nullptr;
    }
  });
  break_ = outer;
}

void Flattener::statements(const Stmt& s) {
  for (const Stmt* child : s.children) statement(*child);
}

void Flattener::statement(const Stmt& s) {
  note_place(s.token);
  if (++depth_ > deepest_flat_kernel) throw Unread{"code that nests this deep"};
  for (const Expr* e : s.expressions) {
    if (e) refuse_volatile(*e);
  }
  for (const Variable* variable : s.variables) {
    if (variable->initial) refuse_volatile(*variable->initial);
  }
  switch (s.kind) {
    case Stmt::Kind::empty: break;
    case Stmt::Kind::expression: discard(*s.expressions[0]); break;
    case Stmt::Kind::declaration: declaration(s); break;
    case Stmt::Kind::block: statements(s); break;
    case Stmt::Kind::branch: branch(s, 0); break;
    case Stmt::Kind::loop: loop(s); break;
    case Stmt::Kind::selection: selection(s); break;
    case Stmt::Kind::jump: {
      Target* target = s.text == "break" ? break_ : s.text == "continue" ? continue_ : nullptr;
      if (!target) throw Unread{"a goto"};
      leave(*target);
      break;
    }
    case Stmt::Kind::result:
      if (!s.expressions.empty() && return_->result) {
        Expr* result = value_as(*s.expressions[0]->type, *s.expressions[0]);
        out_.assign(make_.mention(return_->result), result);
      } else if (!s.expressions.empty()) {
        discard(*s.expressions[0]);
      }
      if (&s != return_->last) leave(*return_);
      break;
    case Stmt::Kind::verbatim: throw Unread{"a type of its own"};
    case Stmt::Kind::label: throw Unread{"a label"};
    case Stmt::Kind::assembly: throw Unread{"assembly"};
  }
  --depth_;
}

void Flattener::run(Function& kernel) try {
  note_place(static_cast<std::uint32_t>(kernel.source->name));
  Target end{"done"};
  return_ = &end;
  Stmt* work = out_.block([&] {
    for (Variable* parameter : kernel.parameters) {
      const std::string_view name = out_.name(parameter->name.empty() ? "unused" : parameter->name);
      if (parameter->tokens.end == 0) parameter->name = name;
      if (parameter->name != name) throw Unread{"a parameter that cannot be given another name"};
    }
    for (Variable* parameter : kernel.parameters) {
      if (parameter->writes == 0 && !parameter->is_exposed) continue;
      meanings_[parameter] = make_.mention(out_.declare(parameter->name, *parameter->type, make_.mention(parameter)));
    }
    statements(*kernel.body);
    if (!end.label.empty()) out_.label(end.label);
  });
  shared_.push_back(work);
  kernel.body = make_.block(shared_);
  for (Function& function : tree_.functions) function.is_dropped = &function != &kernel;
} catch (const Unread& unread) {
  throw Unread{fmt::format("{} near line {}", unread.what, line_)};
}

}  // namespace wavecl::detail
