#pragma once

#include <mpi.h>

#include <span>

#include <wavecl/algorithms.hpp>

namespace wavecl::detail {

/// An operation as the local `reduce` does it. MPI's own would not do: Open MPI's narrow sums saturate where it uses
/// AVX, and its minimum and maximum may give NaN. Members need `lock_mpi`.
class Fold {
 public:
  Fold(const Type& type, Operation operation);

  /// Folds the identity into each element, which replaces NaN where the operation passes over it.
  void prepare(std::span<std::byte> elements) const;

  MPI_Datatype datatype;
  MPI_Op op;

 private:
  MPI_User_function* function_;
  std::size_t element_bytes_;
  Operation operation_;
};

}  // namespace wavecl::detail
