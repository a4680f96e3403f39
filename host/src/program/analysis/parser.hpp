#pragma once

// A recursive descent over OpenCL C. declarations.cpp, statements.cpp and expressions.cpp each hold their part.

#include "program/analysis/syntax.hpp"

namespace wavecl::detail {

class Parser {
 public:
  explicit Parser(const Outline& outline) : outline_(outline) {}
  Syntax run();

 private:
  using Id = std::uint32_t;  ///< Of a node.

  /// Thrown at what the parser does not know.
  struct Unread {
    std::string what;
  };
  /// Bounds the recursion.
  class Nesting {
   public:
    explicit Nesting(Parser& parser);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --depth_; }

   private:
    std::size_t& depth_;
  };

  struct Symbol {
    enum class Kind : std::uint8_t { variable, type, function, enumerator, tag };
    Kind kind;
    const CType* type = nullptr;
    Id variable = 0;
    std::optional<std::int64_t> constant{};
    Record* record = nullptr;
    std::size_t scope = 0;
  };
  using Symbols = std::unordered_map<std::string_view, std::vector<Symbol>>;

  /// Forgets the names that were declared while it lived.
  class Scope {
   public:
    explicit Scope(Parser& parser) : parser_(parser), mark_(parser.declared_.size()) { ++parser.scope_; }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Parser& parser_;
    std::size_t mark_;
  };

  struct Specifiers {
    const CType* type = nullptr;
    std::string name;  ///< If the program gave the type one.
    bool is_typedef = false;
    bool lasts = false;
    bool is_kernel = false;
  };
  struct Declarator {
    const CType* type;
    std::size_t name = SIZE_MAX;  ///< Token position.
  };

  // Tokens.
  std::string_view peek(std::size_t ahead = 0) const { return outline_.text(position_ + ahead); }
  bool at_name() const;
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// Moves past the bracket that is next and all that it encloses.
  void skip_brackets();
  [[noreturn]] void give_up() const;

  // Names and types.
  static const Symbol* find(const Symbols& symbols, std::string_view name);
  void declare(Symbols& symbols, std::string_view name, Symbol symbol);
  Id declare_variable(std::string_view name, const CType* type, bool lasts);
  const CType* make(const CType& type) { return &syntax_.types.emplace_back(type); }
  const CType* pointer_to(const CType* inner) { return make({CType::Kind::pointer, inner, nullptr, {}, 8}); }
  const CType* qualified(const CType* type, const CType& qualifiers);

  // Declarations.
  bool starts_type(std::size_t ahead = 0) const;
  bool qualifier(CType& qualifiers);
  bool attributes(CType& qualifiers);
  Specifiers specifiers();
  bool type_specifier(Specifiers& result);
  const CType* record(Specifiers& result);
  void members(Record& record);
  void enumeration(Specifiers& result);
  Declarator declarator(const CType* type);
  const CType* suffixes(const CType* type);
  const CType* type_name();
  void declaration();
  void initialiser_list();
  void parameters(const Function& function);
  void function(const Function& function);

  // Statements.
  void statement();
  void unlabelled_statement();
  /// Returns the last statement, if that is an expression.
  Id block();
  void condition();
  void loop();
  void junction() { add({Node::Kind::junction, value_}); }
  void assembly();

  // Expressions.
  Id add(const Node& node);
  const CType* type_of_node(Id id) const { return body_->nodes[id].type; }
  /// The type of an operand, in which an array is a pointer.
  const CType* value_type(Id id);
  void inspect(Id id) { add({Node::Kind::inspect, value_, id}); }
  Id expression();
  Id assignment();
  Id conditional();
  Id binary(int least_power);
  Id arithmetic(std::string_view mark, Id left, Id right);
  Id unary();
  Id after_type(const CType* type);
  Id postfix(Id operand);
  Id object_of(Id pointer);
  Id member(Id whole);
  Id primary();
  Id call(std::uint32_t token, const Symbol* symbol);

  const Outline& outline_;
  Syntax syntax_;
  std::size_t position_ = 0;
  std::size_t depth_ = 0;
  std::size_t scope_ = 0;
  Symbols names_;
  Symbols tags_;
  std::vector<std::vector<Symbol>*> declared_;
  Body* body_ = nullptr;
  const CType* unknown_ = make({});
  const CType* value_ = make({CType::Kind::value});
  const CType* index_ = make({.kind = CType::Kind::value, .is_index = true});
};

}  // namespace wavecl::detail
