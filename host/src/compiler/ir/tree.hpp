#pragma once

// A program as a typed tree. What lies outside its functions, and any part that has only the source's own words to
// spell it, stays as tokens.

#include <deque>
#include <memory_resource>
#include <span>

#include "compiler/ir/builtins.hpp"
#include "compiler/ir/outline.hpp"
#include "compiler/ir/types.hpp"
#include "compiler/preprocess/preprocessor.hpp"

namespace wavecl::detail {

struct Expr;
struct Stmt;

/// The position of what a pass has made.
inline constexpr std::uint32_t no_token = UINT32_MAX;

struct Variable {
  std::string_view name;
  const CType* type;
  std::size_t number = 0;  ///< Among those of the program.
  bool lasts = false;      ///< It is declared outside functions, or `static`.
  Expr* initial = nullptr;
  bool from_list = false;  ///< It is initialised by a list in braces.
  bool is_literal = false;
  std::optional<std::int64_t> constant{};
  /// The places that set it or a part of it, its initialiser included.
  std::uint32_t writes = 0;
  /// A pointer to it is made somewhere, other than to index an array.
  bool is_exposed = false;
  /// The tokens of its declarator, or of a parameter's whole declaration. Empty if its type spells it.
  Extent tokens{};

  /// Whether it can carry a value from one launch to the next.
  bool is_state() const { return lasts && !type->is_read_only(); }
};

struct Expr {
  enum class Kind : std::uint8_t {
    literal,   ///< A number or a character, spelt in `text`.
    name,      ///< An enumerator, or a name that the program does not declare.
    verbatim,  ///< Tokens that run no code: strings, a `sizeof`, a table of numbers, a type, a designator.
    variable,
    call,         ///< Of `text`.
    convert,      ///< To `type`. An array becomes a pointer in this way too.
    vector,       ///< `(float4)(a, b, c)`.
    list,         ///< `{a, b}`.
    designated,   ///< `.x = b` in a list: a `verbatim` and the value.
    compound,     ///< `(Point){a, b}`: the list.
    dereference,  ///< `*a`.
    subscript,    ///< `a[b]`, of a pointer and an integer.
    member,       ///< `a.text`, of a record. `a->text` is that of an implicit dereference.
    lanes,        ///< `a.text` or `a[b]`, of a vector.
    address,      ///< `&a`.
    unary,
    binary,
    assign,
    update,      ///< `a += b` and its like, with the operator in `text`. Without `b`, `++` or `--`.
    choice,      ///< `a ? b : c`.
    sequence,    ///< `a, b, c`.
    statements,  ///< `({ ... })`.
  };
  /// Which operand of a sum or a difference is a product that the source lets the compiler fuse with it.
  enum class Fused : std::uint8_t { none, left, right };

  Kind kind;
  Fused fused = Fused::none;
  bool is_implicit : 1 = false;
  bool is_parenthesised : 1 = false;
  bool is_postfix : 1 = false;
  bool is_enclosed : 1 = false;  ///< A call has its name in parentheses, which keep a macro away.
  bool is_literal : 1 = false;   ///< The compiler works it out before it makes any code.
  std::uint16_t depth = 1;
  /// Where it is. A `verbatim` runs from here to `end`, and so does a type in parentheses that cannot be spelt.
  std::uint32_t token = no_token;
  std::uint32_t end = 0;
  const CType* type = nullptr;
  std::span<Expr*> operands{};
  std::string_view text{};
  std::optional<std::int64_t> constant{};  ///< Of an integer.
  union {
    Variable* variable = nullptr;
    const Builtin* builtin;    ///< Of a call. Null unless the name is a built-in's.
    const CType* computed_in;  ///< Of an update.
    Stmt* body;                ///< Of `statements`.
  };

  bool is(Kind other) const { return kind == other; }
  bool calls(std::string_view function) const { return is(Kind::call) && text == function; }
  Expr& operator[](std::size_t index) const { return *operands[index]; }
  /// Itself, without the conversions that the source does not spell.
  const Expr& as_written() const { return is(Kind::convert) && is_implicit ? (*this)[0].as_written() : *this; }
  /// The variable that it is, or is a member, a lane or an element of; or null.
  Variable* root() const;
  /// The dimension that a call such as `get_global_id(1)` names; or nothing.
  std::optional<std::size_t> dimension() const;
};

struct Stmt {
  enum class Kind : std::uint8_t {
    empty,  ///< `;`, or with no `text` just a place for directives.
    expression,
    declaration,  ///< Of `variables`. `words` has its specifiers, if their types do not spell them.
    verbatim,     ///< `words` that declare no variable, as a typedef does.
    block,
    branch,     ///< `if`, with one of the `children` for each of the `expressions`, and one more for an `else`.
    loop,       ///< `for`, `while` or `do`. It has the parts below, and all but the body may be null.
    selection,  ///< `switch`.
    label,      ///< `words`, such as `case 1:`. It stands in a block, before the statement that it names.
    jump,       ///< `break`, `continue`, or `goto` and its `target`.
    result,     ///< `return`.
    assembly,   ///< Its `expressions` are `verbatim` and operands by turns.
  };

  Kind kind;
  std::uint32_t token = no_token;
  std::uint32_t end = no_token;  ///< A block's closing brace.
  std::string_view text{};       ///< The keyword; or the name of a label that a pass has made.
  std::string_view target{};
  std::vector<Expr*> expressions{};
  std::vector<Stmt*> children{};
  std::vector<Variable*> variables{};
  Extent words{};
  // These two stand in front of it.
  std::span<const Preprocessed::Directive> directives{};
  Extent attributes{};
  std::string_view pragma{};            ///< One that a pass has added.
  std::optional<std::int64_t> value{};  ///< Of a `case`, if it is one known integer.
  std::size_t outputs = 0;              ///< Of assembly: how many of its operands are written.

  bool is(Kind other) const { return kind == other; }
  Stmt* start() const { return children[0]; }
  Stmt& body() const { return *children.back(); }
  Expr* test() const { return expressions[0]; }
  Expr* step() const { return expressions[1]; }
};

/// A type of a kernel's parameter that has a name of the program's own, such as `real` or `struct cell`.
struct NamedType {
  std::string name;
  bool names_pointer = false;  ///< The name is a typedef of the pointer, not of what it points to.

  auto operator<=>(const NamedType&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct Function {
  const Definition* source;
  std::string_view name;
  const CType* returns = nullptr;
  std::vector<Variable*> parameters{};
  std::vector<NamedType> named_types{};
  Stmt* body = nullptr;   ///< Null if the parser could not read it.
  std::string unknown{};  ///< What is not understood in it, if anything.
  bool is_kernel = false;
  bool has_local_memory = false;
  bool has_volatile = false;
  bool has_goto = false;
  bool has_loops = false;
  /// `arithmetic` computes its outputs from its inputs, with integers or with reals.
  enum class Assembly : std::uint8_t { none, integer_arithmetic, real_arithmetic, any } assembly = Assembly::none;
  // Passes set these.
  bool is_dropped = false;
  std::string added_attributes{};
  bool drops_required_group = false;
  std::string prelude{};  ///< Source that goes in front of it.
};

/// What the driver makes of the source that its text does not say.
struct Dialect {
  bool has_single_constants = false;  ///< `1.0` is a `float`.
  bool is_fragment = false;           ///< It may name types that are declared elsewhere.
};

struct Tree {
  /// The source must outlive it.
  explicit Tree(const Preprocessed& program) : source(program), outline(program.tokens) {}

  const Preprocessed& source;
  const Outline outline;
  std::vector<Function> functions;  ///< As `Outline::functions`.
  std::deque<Variable> variables;
  /// The declarations of functions that have no body there, by name.
  std::unordered_multimap<std::string_view, Extent> prototypes;
  std::vector<Extent> dropped;  ///< Declarations that are not to be printed.
  bool has_unread_declaration = false;
  /// The positions of the names that are declared outside functions, other than overloads and prototypes; and of those
  /// that are declared as members.
  std::vector<std::size_t> own_names;
  std::vector<std::size_t> member_names;

  // What the nodes are kept in.
  std::pmr::monotonic_buffer_resource arena;
  std::deque<Stmt> statements;
  std::deque<Record> records;

  const Function& function(const Definition& definition) const {
    return functions[static_cast<std::size_t>(&definition - outline.functions().data())];
  }
  /// Null unless exactly one function has the name.
  const Function* find(std::string_view name) const;
  /// Those that a call may mean.
  std::vector<const Function*> callees(const Expr& call) const;
  /// `root`, and every function that it may call, directly or not.
  std::vector<const Function*> reachable(const Function& root) const;
  std::uint32_t line_of(std::size_t token) const { return std::max<std::uint32_t>(source.tokens[token].line, 1); }
};

template <class Node, class Plain>
concept MaybeConst = std::same_as<std::remove_const_t<Node>, Plain>;

/// Calls `on_statement` before each statement's parts, and `on_expression` after each expression's.
template <MaybeConst<Stmt> Node, class OnStatement, class OnExpression>
void walk(Node& statement, const OnStatement& on_statement, const OnExpression& on_expression);

template <MaybeConst<Expr> Node, class OnStatement, class OnExpression>
void walk(Node& expression, const OnStatement& on_statement, const OnExpression& on_expression) {
  for (Expr* operand : expression.operands) walk(*operand, on_statement, on_expression);
  if (expression.is(Expr::Kind::statements)) walk(*expression.body, on_statement, on_expression);
  on_expression(expression);
}

template <MaybeConst<Stmt> Node, class OnStatement, class OnExpression>
void walk(Node& statement, const OnStatement& on_statement, const OnExpression& on_expression) {
  on_statement(statement);
  for (const Variable* variable : statement.variables) {
    if (variable->initial) walk(*variable->initial, on_statement, on_expression);
  }
  for (Expr* expression : statement.expressions) {
    if (expression) walk(*expression, on_statement, on_expression);
  }
  for (Stmt* child : statement.children) {
    if (child) walk(*child, on_statement, on_expression);
  }
}

template <class Node, class Visit>
void each_expression(Node& node, const Visit& visit) {
  walk(
      node, [](const Stmt&) {}, visit);
}
template <class Node, class Visit>
void each_statement(Node& node, const Visit& visit) {
  walk(node, visit, [](const Expr&) {});
}

/// The expression that gives `({ ... })` its value; or null.
const Expr* value_of_block(const Stmt& block);

}  // namespace wavecl::detail
