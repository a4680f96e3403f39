#pragma once

// A compiler reads and writes a whole vector where the source names one of its lanes. These find the lanes that count.

#include <llvm/IR/Instructions.h>

#include <cstdint>

namespace wavecl::check {

/// A vector that an instruction moves between memory and a work-item.
struct Lanes {
  std::size_t bytes = 0;    ///< Of each. Zero if it moves no vector, or its lanes cannot be told apart.
  std::uint64_t named = 0;  ///< A bit for each lane whose loaded value is used, or that is given a new value.
};

Lanes lanes_of(const llvm::Instruction& access);

}  // namespace wavecl::check
