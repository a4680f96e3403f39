#include "mpi/fold.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "mpi/channel.hpp"

namespace wavecl::detail {
namespace {

template <class T, Operation Op>
T fold_pair(T a, T b) {
  if constexpr (std::is_integral_v<T> && Op == sum) {
    return static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  } else if constexpr (std::is_integral_v<T>) {
    return Op == minimum ? std::min(a, b) : std::max(a, b);
  } else if constexpr (Op == sum) {
    return a + b;
  } else {
    // Of two zeros it must not matter which comes first, or the ranks could get different bits.
    if (a == b) return std::signbit(a) == (Op == minimum) ? a : b;
    if (std::isnan(a) && std::isnan(b)) return std::numeric_limits<T>::quiet_NaN();
    return Op == minimum ? std::fmin(a, b) : std::fmax(a, b);
  }
}

template <class T, Operation Op>
void fold_elements(void* in, void* in_out, int* count, MPI_Datatype*) {
  const T* first = static_cast<const T*>(in);
  std::transform(first, first + *count, static_cast<T*>(in_out), static_cast<T*>(in_out), fold_pair<T, Op>);
}

template <class T>
std::pair<MPI_Datatype, MPI_User_function*> fold_for(MPI_Datatype datatype, Operation operation) {
  return {datatype, operation == sum       ? fold_elements<T, sum>
                    : operation == minimum ? fold_elements<T, minimum>
                                           : fold_elements<T, maximum>};
}

std::pair<MPI_Datatype, MPI_User_function*> fold_for(const Type& type, Operation operation) {
  switch (type.scalar) {
    case Scalar::i8: return fold_for<std::int8_t>(MPI_INT8_T, operation);
    case Scalar::u8: return fold_for<std::uint8_t>(MPI_UINT8_T, operation);
    case Scalar::i16: return fold_for<std::int16_t>(MPI_INT16_T, operation);
    case Scalar::u16: return fold_for<std::uint16_t>(MPI_UINT16_T, operation);
    case Scalar::i32: return fold_for<std::int32_t>(MPI_INT32_T, operation);
    case Scalar::u32: return fold_for<std::uint32_t>(MPI_UINT32_T, operation);
    case Scalar::i64: return fold_for<std::int64_t>(MPI_INT64_T, operation);
    case Scalar::u64: return fold_for<std::uint64_t>(MPI_UINT64_T, operation);
    case Scalar::f32: return fold_for<float>(MPI_FLOAT, operation);
    case Scalar::f64: return fold_for<double>(MPI_DOUBLE, operation);
    default: throw ArgumentError("all_reduce cannot fold " + type.name() + ". Use integers, float or double.");
  }
}

}  // namespace

Fold::Fold(const Type& type, Operation operation) {
  MPI_User_function* function = nullptr;
  std::tie(datatype, function) = fold_for(type, operation);
  // They last until MPI ends, which frees them.
  static auto* const made = new std::map<MPI_User_function*, MPI_Op>;
  if (!made->contains(function)) {
    check_mpi(MPI_Op_create(function, 1, &op));
    made->emplace(function, op);
  }
  op = made->at(function);
}

}  // namespace wavecl::detail
