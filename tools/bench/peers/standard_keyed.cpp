// The parallel standard algorithm where there is one, and otherwise a plain loop.

#include <algorithm>
#include <execution>
#include <numeric>
#include <span>

#include "bench/cell.hpp"

namespace wavecl::bench {
namespace {

/// Each job writes to `out` or to `words`, and returns the length of its result.
template <class T>
class StandardJobs {
 public:
  explicit StandardJobs(const Cell& cell)
      : in_(static_cast<const T*>(cell.input)),
        at_(cell.indices->data()),
        n_(cell.n),
        count_(cell.count),
        out_(std::max(n_, count_), 0xDB),
        words_(out_.size(), 0xDB) {}

  void copy_input() { std::copy_n(in_, n_, out_.data()); }
  Words result(bool is_words, std::size_t length) const {
    return is_words ? words_of(words_.data(), 4 * length) : words_of(out_.data(), sizeof(T) * length);
  }

  std::size_t over_segments(std::string_view algorithm) {
    T* const out = out_.data();
    if (algorithm == "reduce_segments") {
      for (std::size_t s = 0; s < count_; ++s) out[s] = std::reduce(in_ + at_[s], in_ + at_[s + 1], T{});
      return count_;
    }
    if (algorithm == "scan_segments") {
      for (std::size_t s = 0; s < count_; ++s) std::partial_sum(in_ + at_[s], in_ + at_[s + 1], out + at_[s]);
    } else if (count_ == 1) {
      std::sort(std::execution::par, out, out + n_);
    } else {
      for (std::size_t s = 0; s < count_; ++s) std::sort(out + at_[s], out + at_[s + 1]);
    }
    return n_;
  }

  std::size_t over_keys(std::string_view algorithm) {
    T* const out = out_.data();
    std::uint32_t* const words = words_.data();
    if (algorithm == "unique") return std::unique_copy(std::execution::par, at_, at_ + n_, words) - words;
    T total = in_[0];
    if (algorithm == "scan_by_key") {
      out[0] = total;
      for (std::size_t i = 1; i < n_; ++i) out[i] = total = at_[i] == at_[i - 1] ? total + in_[i] : in_[i];
      return n_;
    }
    std::size_t runs = 0;
    if (algorithm == "unique_by_key") {
      for (std::size_t i = 0; i < n_; ++i)
        if (i == 0 || at_[i] != at_[i - 1]) words[runs] = at_[i], out[runs++] = in_[i];
      return runs;
    }
    for (std::size_t i = 1; i <= n_; ++i) {
      if (i == n_ || at_[i] != at_[i - 1]) words[runs] = at_[i - 1], out[runs++] = std::exchange(total, 0);
      if (i != n_) total += in_[i];
    }
    return runs;
  }

  std::size_t over_bins(std::string_view algorithm) {
    T* const out = out_.data();
    std::uint32_t* const words = words_.data();
    if (algorithm == "histogram") {
      std::fill_n(words, count_, 0);
      for (std::size_t i = 0; i < n_; ++i) ++words[at_[i]];
    } else if (algorithm == "reduce_by_index") {
      std::fill_n(out, count_, 0);
      for (std::size_t i = 0; i < n_; ++i) out[at_[i]] += in_[i];
    } else {
      for (std::size_t i = 0; i < n_; ++i) out[at_[i]] = in_[i];
    }
    return count_;
  }

  template <class Policy>
  std::size_t over_sorted(std::string_view algorithm, const Policy& policy) {
    T* const out = out_.data();
    const T* const middle = in_ + n_ / 2;
    const T* const end = in_ + n_;
    if (algorithm == "merge") return std::merge(policy, in_, middle, middle, end, out) - out;
    if (algorithm == "set_union") return std::set_union(policy, in_, middle, middle, end, out) - out;
    if (algorithm == "set_intersection") return std::set_intersection(policy, in_, middle, middle, end, out) - out;
    if (algorithm == "top_k") return std::partial_sort_copy(policy, in_, end, out, out + count_, std::greater()) - out;
    std::transform(policy, middle, end, words_.data(), [&](T x) { return std::lower_bound(in_, middle, x) - in_; });
    return end - middle;
  }

 private:
  const T* in_;
  const std::uint32_t* at_;
  std::size_t n_;
  std::size_t count_;
  std::vector<T> out_;
  Words words_;
};

template <class T>
void add_standard_keyed(const Cell& cell, std::vector<Contender>& peers) {
  using Jobs = StandardJobs<T>;
  const std::string_view name = cell.algorithm;
  const auto add = [&](const auto& job) {
    const auto jobs = std::make_shared<Jobs>(cell);
    const auto length = std::make_shared<std::size_t>();
    const bool is_words = name == "unique" || name == "histogram" || name == "lower_bound";
    peers.push_back({.name = "the standard library",
                     .run = [=] { *length = job(*jobs); },
                     .result = [=] { return jobs->result(is_words, *length); }});
    if (name == "sort_segments") peers.back().reset = [=] { jobs->copy_input(); };
  };
  if (name.ends_with("segments")) {
    add([=](Jobs& jobs) { return jobs.over_segments(name); });
  } else if (name.ends_with("by_key") || name == "unique") {
    add([=](Jobs& jobs) { return jobs.over_keys(name); });
  } else if (name == "histogram" || name == "reduce_by_index" || name == "scatter") {
    add([=](Jobs& jobs) { return jobs.over_bins(name); });
  } else {
    add([=](Jobs& jobs) { return jobs.over_sorted(name, std::execution::par); });
    if (name != "lower_bound") add([=](Jobs& jobs) { return jobs.over_sorted(name, std::execution::seq); });
  }
}

}  // namespace
}  // namespace wavecl::bench

void wavecl_keyed_peers(const wavecl::bench::Cell* cell, std::vector<wavecl::bench::Contender>* peers) {
  using namespace wavecl::bench;
  cell->type == "double" ? add_standard_keyed<double>(*cell, *peers) : add_standard_keyed<std::uint32_t>(*cell, *peers);
}
