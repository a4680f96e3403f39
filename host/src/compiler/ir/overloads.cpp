// Which overload of a built-in function a call means: the conversions of its arguments, and the type of its result.

#include <algorithm>

#include "compiler/ir/maker.hpp"
#include "support/text.hpp"
#include "support/types.hpp"

namespace wavecl::detail {
namespace {

/// The type of the overload that fits best. A vector decides it, or else a real. A call whose integers differ in their
/// types compiles only where promoting them settles it.
const CType* overload_type(Maker::Operands arguments) {
  const CType* best = nullptr;
  for (const Expr* argument : arguments) {
    const CType* type = argument->type;
    if (type->is_pointer()) continue;
    if (type->scalar == Scalar::untyped) return number_type(Scalar::untyped);
    if (best && !best->is_vector() && !type->is_vector() && best->is_real() == type->is_real() &&
        best->scalar != type->scalar)
      return number_type(std::max(best->scalar, type->scalar) <= Scalar::i32 ? Scalar::i32 : Scalar::untyped);
    if (!best || type->width > best->width || (!best->is_vector() && type->is_real())) best = type;
  }
  return best ? number_type(best->is_bool ? Scalar::i32 : best->scalar, best->width) : number_type(Scalar::untyped);
}

const CType* pointee_of(const Expr& argument) {
  const CType* inner = argument.type->is_pointer() ? argument.type->inner : void_type();
  return number_type(inner->scalar, inner->width);
}

const CType* result_type(Gives gives, std::string_view name, const CType& common, Maker::Operands arguments) {
  if (arguments.empty() && gives > Gives::one_uint) gives = Gives::unknown;
  switch (gives) {
    case Gives::nothing: return void_type();
    case Gives::size: return number_type(Scalar::u64);
    case Gives::one_int: return number_type(Scalar::i32);
    case Gives::one_uint: return number_type(Scalar::u32);
    case Gives::same: return &common;
    case Gives::lane: return number_type(common.scalar);
    case Gives::truth: return truth_type(common);
    case Gives::unsigned_like: return number_type(integer_like(common.scalar, false), common.width);
    case Gives::ints: return common.is_real() ? number_type(Scalar::i32, common.width) : number_type(Scalar::untyped);
    case Gives::shuffled:
      return number_type(arguments[0]->type->scalar,
                         arguments.back()->type->is_vector() ? arguments.back()->type->width : 0);
    case Gives::named: {
      const Type type = builtin_type(split(name, '_')[1]).value_or(Type{});
      return number_type(type.scalar, type.width);
    }
    case Gives::loaded:
      return number_type(contains(name, "_half") ? Scalar::f32 : pointee_of(*arguments.back())->scalar,
                         parse_number<std::size_t>(name.substr(name.find_last_not_of("0123456789") + 1)).value_or(1));
    case Gives::pixel: {
      const Scalar scalar = name.ends_with("ui")  ? Scalar::u32
                            : name.ends_with('i') ? Scalar::i32
                            : name.ends_with('h') ? Scalar::f16
                                                  : Scalar::f32;
      return number_type(scalar, contains(arguments[0]->type->name, "depth") ? 1 : 4);
    }
    case Gives::pointee: return pointee_of(*arguments[0]);
    default: return number_type(Scalar::untyped);
  }
}

}  // namespace

const CType* Maker::convert_arguments(Takes takes, std::vector<Expr*>& arguments) {
  const auto convert = [&](std::size_t position, const CType* to) {
    if (position < arguments.size() && arguments[position]->type->scalar != Scalar::untyped &&
        to->scalar != Scalar::untyped)
      arguments[position] = converted(arguments[position], to);
  };
  if (takes == Takes::dimension) convert(0, number_type(Scalar::u32));
  if (takes == Takes::offset || takes == Takes::value_and_offset)
    convert(takes == Takes::offset ? 0 : 1, number_type(Scalar::u64));
  for (std::size_t i = 1; takes == Takes::pointee && i < arguments.size(); ++i) convert(i, pointee_of(*arguments[0]));
  if (takes < Takes::same || takes > Takes::two_and_mask) return number_type(Scalar::untyped);

  const std::size_t count = std::min(takes == Takes::first_and_int  ? 1
                                     : takes == Takes::two_and_mask ? 2
                                                                    : SIZE_MAX,
                                     arguments.size());
  const CType* common = overload_type(std::span(arguments).first(count));
  // With a mask of lanes, scalars become vectors whose type only the mask tells.
  if (count < arguments.size() && arguments[count]->type->width > common->width) return number_type(Scalar::untyped);
  for (std::size_t i = 0; i < count; ++i)
    convert(i, takes == Takes::same_or_lane && !arguments[i]->type->is_vector() ? number_type(common->scalar) : common);
  if (takes == Takes::first_and_int && arguments.size() == 2 && !arguments[1]->type->is_vector())
    convert(1, number_type(Scalar::i32));
  return common;
}

Expr* Maker::call(std::string_view name, std::vector<Expr*> arguments) {
  const Builtin* builtin = builtin_function(name);
  const Builtin rules = builtin ? *builtin : Builtin{};
  for (Expr*& argument : arguments) argument = value(argument);
  const CType* common = convert_arguments(rules.takes, arguments);
  // A function of reals that is given only integers takes them as the driver's headers happen to allow.
  const bool needs_reals = rules.numerics >= Numerics::multiply_add && common->is_integer();
  Expr* made = node(Expr::Kind::call, result_type(needs_reals ? Gives::unknown : rules.gives, name, *common, arguments),
                    arguments, name);
  made->builtin = builtin;
  return made;
}

}  // namespace wavecl::detail
