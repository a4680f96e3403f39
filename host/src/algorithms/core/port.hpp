#pragma once

#include <string>

#include "algorithms/core/formula.hpp"
#include "algorithms/core/key.hpp"
#include "launch/own_kernel.hpp"

namespace wavecl::detail {

/// One of the ways in which the caller's data and expressions reach a kernel: kernels/wavecl/algorithms/common.cl lists
/// them. A port is some parameters of the kernel, its fields, and the functions that the program gets for using them.
/// It borrows its buffers and bindings, and keeps a lazy input alive.
class Port {
 public:
  enum class Role : std::uint8_t { input, marked, output, operation, order, equality, moving, updating, splitting };

  struct Field {
    enum class Kind : std::uint8_t { elements, table, value, output, updated };
    Kind kind;
    ElementType element;
    ViewRef view{};
    std::uint64_t word = 0;   ///< A value, as `OwnLaunch::add_value` takes it.
    std::string_view name{};  ///< The caller's for a table, and WaveCL's for a value that kernels use themselves.
  };
  /// One value on the way to an element: a formula's, or else that of a field. Steps use only earlier ones.
  struct Step {
    const FormulaShape* shape;
    const Formula* formula;  ///< Null for an operation or a comparison.
    std::size_t first_use;
  };

  /// These throw `ArgumentError`, in the name of `call`, past the limits of one kernel.
  static Port input(std::string_view call, const Source& source);
  /// The first operand of `predicate`, with whether that holds for it.
  static Port marked(std::string_view call, const Source& predicate);
  static Port output(const ElementType& element, const AnyBuffer& buffer, Access access = Access::write);
  /// An output that stores `conversion`, a literal expression in `x`, which has the type `from`.
  static Port converting(const ElementType& from, std::string_view conversion, const ElementType& element,
                         const AnyBuffer& buffer);
  /// An output of positions, of the type `position`. To put `i` in a place is to copy element `i` of each of the arrays
  /// `in` to that place in `out`, if they have one. It borrows them.
  static Port moving(std::string_view call, const ElementType& position, Arrays in, Arrays out, Access access);
  /// An output of structs, whose member `mK` goes to array number K. The rest of those stays as it is.
  static Port splitting(const ElementType& row, Arrays out);
  /// For a lazy input that `is_statements`.
  static Port updating(std::string_view call, const Source& statements);
  /// These take a `pair_shape` and the bindings that it was made with. Unless it `folds_start`, kernels get the start
  /// value but do not fold it in.
  static Port operation(std::shared_ptr<const FormulaShape> shape, std::span<const Binding> bindings,
                        const std::optional<HostValue>& start, bool folds_start = true);
  /// A comparison of elements as they are stored.
  static Port order(std::shared_ptr<const FormulaShape> shape, std::span<const Binding> bindings);
  static Port equality(std::shared_ptr<const FormulaShape> shape, std::span<const Binding> bindings);

  /// The port under another type's name than its role's, a literal such as "OutKeys".
  Port&& named(std::string_view name) &&;
  /// The port, for one that kernels do not load or store by tiles. Its elements then have no say in a tile's shape.
  Port&& untiled() &&;
  /// The port, for an output that is written in full whatever the input's count.
  Port&& whole() &&;

  /// An order of structs with a member `key`, from one of those keys.
  Port&& by_key(const ElementType& placed) &&;

  /// A port of which one launch touches only these elements. With a `count` of 0 it gets null pointers.
  struct Part {
    const Port& port;
    std::size_t first;
    std::size_t count;
    void add_arguments(OwnLaunch& launch) const { port.add_arguments(launch, first, count); }
  };
  Part only(std::size_t first, std::size_t count) const { return {*this, first, count}; }
  void add_arguments(OwnLaunch& launch, std::size_t first = 0, std::size_t count = SIZE_MAX) const;
  void append_key(Key& key) const;

  Role role() const { return role_; }
  std::string_view name() const;
  /// What a kernel gets from it or gives it. A half is computed with as a float.
  const ElementType& element() const { return element_; }
  const ShortList<Field, 4>& fields() const { return fields_; }
  const ShortList<Step, 4>& steps() const { return steps_; }
  /// For each of a shape's names, the step that gives an operand, or the field of a value or table. A step without a
  /// shape uses one field.
  std::span<const std::uint16_t> uses(const Step& step) const {
    return {&uses_[step.first_use], step.shape ? step.shape->names.size() : 1};
  }
  /// For a `moving` port: the step that gives each output its value.
  std::span<const std::uint16_t> moved_steps() const { return {uses_.end() - moved_, moved_}; }
  bool is_by_key() const { return is_by_key_; }
  /// For an operation: whether kernels fold its start value in.
  bool has_start() const { return has_start_; }
  std::string_view conversion() const { return conversion_; }
  /// Whether it is a buffer that kernels can use as it is.
  bool is_pointer() const;

  /// The sizes of the elements that it has in memory, at one position: their sum, and the greatest.
  std::size_t bytes_moved() const;
  std::size_t widest_element() const;
  /// A buffer that stands for it in the data flow. It may be empty.
  AnyBuffer main_buffer() const;
  bool overlaps(const AnyBuffer& buffer) const;
  /// Whether any of its views starts inside its buffer.
  bool has_offsets() const;
  /// Whether it reads each element of `out`, if at all, at the position at which that is.
  bool can_write_over(const AnyBuffer& out) const;
  /// Throws `ArgumentError` if it reads what is written to `out`. With `in_place`, an element may be read at the
  /// position at which it is written.
  void check_overlap(std::string_view call, const AnyBuffer& out, bool in_place) const;

 private:
  Port(Role role, const ElementType& element) : role_(role), element_(element) {}
  /// These return the number of the step.
  std::size_t add_elements(const ElementType& element, const AnyBuffer& buffer);
  std::size_t add_formula(std::string_view call, const Formula& formula);
  /// Adds the field of a name that stands for a value or a table, and does nothing for others.
  void add_field(const FormulaShape::Name& name, const AnyBuffer& table, std::string_view bytes);
  void add_value(const ElementType& element, std::string_view bytes, std::string_view name = {});

  Role role_;
  ElementType element_;
  ShortList<Field, 4> fields_;
  ShortList<Step, 4> steps_;
  ShortList<std::uint16_t, 16> uses_;
  std::shared_ptr<const void> owner_;  ///< Of what the steps point to.
  std::shared_ptr<const std::string> long_start_;
  std::string_view conversion_;
  std::string_view name_;
  Access access_ = Access::write;  ///< Of its outputs.
  bool is_tiled_ = true;
  bool is_whole_ = false;
  bool has_start_ = false;
  bool is_by_key_ = false;
  std::uint8_t moved_ = 0;
};

using Ports = ShortList<const Port*, 8>;

}  // namespace wavecl::detail
