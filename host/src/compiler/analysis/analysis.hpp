#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <wavecl/program.hpp>

#include "compiler/analysis/group_use.hpp"
#include "compiler/analysis/pointer_flow.hpp"

namespace wavecl::detail {

/// What the source says of one kernel. The defaults are the strictest answers, for when it cannot be read.
struct KernelFacts {
  struct Parameter {
    std::string name;
    PointerUse use;
    std::string members{};  ///< As `describe_members`, of the struct that it is or points to.
  };

  /// What WaveCL does not understand of it; empty if nothing. It is then cooperative, and is never rewritten.
  std::string unproven = "its source";
  bool synchronises = true;  ///< A barrier, local memory or the like was seen, and is not merely possible.
  bool exchanges = true;     ///< Its work-items may talk through global memory: atomics, fences or `volatile`.
  bool sees_range = true;    ///< It asks about its group, or about the size of the range.
  bool sees_size = true;     ///< It asks about the size of the range, other than in groups.
  bool reads_offset = true;  ///< It can tell the offset of its range, which must therefore not be split.
  bool has_state = true;     ///< It may use a variable that lasts from one launch to the next.
  bool has_loops = true;
  bool prints = true;
  std::array<GroupUse, 3> group{};
  std::vector<Parameter> parameters{};  ///< Empty if they are not known.
  bool strided_reads = false;           ///< Neighbours in dimension 0 seem to read rows apart, as in a transpose.
  bool strided_writes = false;
  std::string addresses{};  ///< As `encode_addresses`.
  /// Its body could be that of a loop over its ids: only that asks for them, and it needs nothing of the outermost
  /// scope.
  bool can_loop = false;

  KernelClass kernel_class() const {
    if (synchronises || !unproven.empty()) return KernelClass::cooperative;
    return sees_range ? KernelClass::indexed : KernelClass::free;
  }
};

/// What can be proved of the kernels of a tree. Each step is a list of what is known to be safe, so whatever it has not
/// met makes a kernel stricter.
class Analysis {
 public:
  /// The tree must outlive it.
  explicit Analysis(const Tree& tree);

  KernelFacts facts(const Function& kernel) const;
  /// The types of the kernels' parameters that only the driver's compiler can size.
  std::vector<NamedType> named_types() const;

 private:
  /// One function, without those that it calls.
  struct Summary {
    KernelFacts facts;
    std::vector<const Function*> callees;
  };
  Summary summarise(const Function& function) const;

  const Tree& tree_;
  std::vector<PointerUse> pointers_;
  bool has_state_;
  std::vector<Summary> summaries_;
};

/// For code that cannot be analysed: what the words in it suggest. `unproven` is left for the caller to word.
KernelFacts facts_from_words(std::span<const Token> tokens);

}  // namespace wavecl::detail
