// The standard library has no zips. Its algorithms take each array in turn or their positions, or a plain loop does.

#include <algorithm>
#include <execution>
#include <numeric>

#include "bench/cell.hpp"

namespace wavecl::bench {
namespace {

template <class T>
class HostArrays {
 public:
  explicit HostArrays(const Cell& cell)
      : x_(static_cast<const T*>(cell.input), static_cast<const T*>(cell.input) + cell.n),
        y_(x_.rbegin(), x_.rend()),
        id_(*cell.indices),
        order_(cell.n),
        total_(cell.n) {
    copy_inputs();
  }

  void copy_inputs() { new_x_ = x_, new_y_ = y_, new_id_ = id_; }
  Words result(std::string_view algorithm) const {
    if (algorithm == "find_if") return {static_cast<std::uint32_t>(total_)};
    const auto front = [](const auto& array, std::size_t count) {
      return words_of(array.data(), count * sizeof array[0]);
    };
    return joined(front, total_, new_x_, new_y_, new_id_);
  }

  template <class Policy>
  void run(std::string_view algorithm, const Policy& policy) {
    if (algorithm == "copy_if_zip") return keep(x_, y_, id_, 0);
    if (algorithm == "remove_if") return keep(new_x_, new_y_, new_id_, 1);
    if (algorithm == "gather") return gather(id_, policy);
    if (algorithm == "argsort") return argsort(x_, new_id_, policy);
    if (algorithm == "stable_sort") return std::stable_sort(policy, new_x_.begin(), new_x_.end());
    if (algorithm == "sort_zip") {
      argsort(id_, order_, policy);
      gather(order_, policy);
      std::transform(policy, order_.begin(), order_.end(), new_id_.begin(), [&](auto i) { return id_[i]; });
    } else if (algorithm == "for_each") {
      std::for_each(policy, new_x_.begin(), new_x_.end(),
                    [x = new_x_.data(), y = new_y_.data()](T& p) { p += y[&p - x]++; });
    } else {
      total_ = std::find(policy, id_.begin(), id_.end(), id_[id_.size() / 2]) - id_.begin();
    }
  }

 private:
  /// It has no branch, which would be mispredicted half the time.
  void keep(const std::vector<T>& x, const std::vector<T>& y, const Words& id, std::uint32_t parity) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const std::uint32_t own = id[i];
      new_x_[kept] = x[i], new_y_[kept] = y[i], new_id_[kept] = own;
      kept += own % 2 == parity;
    }
    total_ = kept;
  }

  template <class Policy>
  void gather(const Words& positions, const Policy& policy) {
    std::transform(policy, positions.begin(), positions.end(), new_x_.begin(), [&](auto i) { return x_[i]; });
    std::transform(policy, positions.begin(), positions.end(), new_y_.begin(), [&](auto i) { return y_[i]; });
  }

  template <class Key, class Policy>
  static void argsort(const std::vector<Key>& keys, Words& order, const Policy& policy) {
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(policy, order.begin(), order.end(), [&](auto i, auto j) { return keys[i] < keys[j]; });
  }

  std::vector<T> x_, y_, new_x_, new_y_;
  Words id_, new_id_, order_;
  std::size_t total_;
};

template <class T>
void add_standard_arrays(const Cell& cell, std::vector<Contender>& peers) {
  const std::string_view name = cell.algorithm;
  const auto add = [&](const auto& policy) {
    const auto arrays = std::make_shared<HostArrays<T>>(cell);
    peers.push_back({.name = "the standard library",
                     .run = [=] { arrays->run(name, policy); },
                     .result = [=] { return arrays->result(name); }});
    if (name == "remove_if" || name == "sort_zip" || name == "stable_sort" || name == "for_each")
      peers.back().reset = [=] { arrays->copy_inputs(); };
  };
  add(std::execution::par);
  if (name == "gather" || name == "for_each" || name == "find_if") add(std::execution::seq);
}

}  // namespace
}  // namespace wavecl::bench

void wavecl_array_peers(const wavecl::bench::Cell* cell, std::vector<wavecl::bench::Contender>* peers) {
  using namespace wavecl::bench;
  cell->type == "double" ? add_standard_arrays<double>(*cell, *peers)
                         : add_standard_arrays<std::uint32_t>(*cell, *peers);
}
