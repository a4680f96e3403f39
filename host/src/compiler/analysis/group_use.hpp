#pragma once

#include <array>

#include "compiler/ir/tree.hpp"

namespace wavecl::detail {

/// How a function uses one dimension of its group.
struct GroupUse {
  /// Its result may depend on the group's size. That is so of every group query that is not part of
  /// `get_group_id(d) * get_local_size(d) + get_local_id(d)` or of `get_num_groups(d) * get_local_size(d)`.
  bool depends = false;
  /// The size that it evidently assumes, by `get_group_id(d) * SIZE + get_local_id(d)`; or zero.
  std::size_t assumed = 0;
  /// The evidence points to more than one size.
  bool ambiguous = false;
  /// It has `get_num_groups(d) * get_local_size(d)`, which is the size of the range.
  bool counts = false;

  void merge(const GroupUse& other);
};

std::array<GroupUse, 3> find_group_use(const Function& function);

}  // namespace wavecl::detail
