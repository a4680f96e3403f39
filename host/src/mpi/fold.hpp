#pragma once

#include <mpi.h>

#include <wavecl/algorithms.hpp>

namespace wavecl::detail {

/// An operation as the local `reduce` does it. MPI's own would not do: Open MPI's narrow sums saturate where it uses
/// AVX, and its minimum and maximum may let NaN win. Making one needs `lock_mpi`.
struct Fold {
  Fold(const Type& type, Operation operation);

  MPI_Datatype datatype;
  MPI_Op op;
};

}  // namespace wavecl::detail
