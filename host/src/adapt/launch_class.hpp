#pragma once

#include <deque>

#include "adapt/search.hpp"

namespace wavecl::detail {

/// A kernel's launches of one kind: of about one size, and with the same say in their group. It hands each to the
/// search whose assumptions it meets, times a few of them, and has variants compared on others.
class LaunchClass : public std::enable_shared_from_this<LaunchClass> {
 public:
  static constexpr std::size_t most_searches = 4;

  /// Called with the builder's lock, like the next four.
  LaunchClass(std::shared_ptr<VariantBuilder> builder, LaunchKind kind);
  std::shared_ptr<VariantSelector> selector(const Ids& ids, const Route& plain);
  Standing explain(const Ids& ids, Plan& plan);
  bool is_searching();
  /// Tells the searches of the timed launches and the comparisons that have ended.
  void read_samples();

 private:
  class PlanSelector;
  /// A launch whose time is still to come.
  struct Sample {
    std::shared_ptr<const DriverEvents> events;
    VariantSearch* search;
    VariantSearch::Assignment turn;
    std::size_t launches;
  };
  /// A comparison whose verdict is still to come.
  struct Check {
    std::shared_ptr<const Comparison> comparison;
    VariantSearch* search;
  };

  /// Null if there are too many searches.
  VariantSearch* search_for(const Ids& ids, const Passed& passed);
  /// Lets go of the lock while it waits, for a few seconds at most.
  void await_verdicts(std::unique_lock<std::mutex>& lock);
  std::string describe(const VariantSearch* search, const VariantSearch::Choice* choice) const;
  bool wants_sample(const VariantSearch& search) const;
  /// Sets how many launches go by before the next look, and their pace.
  void schedule_look(const VariantSearch* search);

  const std::shared_ptr<VariantBuilder> builder_;
  const LaunchKind kind_;
  std::deque<VariantSearch> searches_;
  const VariantSearch* latest_ = nullptr;
  std::deque<Sample> samples_;
  std::vector<Check> checks_;
  std::size_t gap_ = 0;      ///< The launches between the last look and the next.
  std::size_t untimed_ = 0;  ///< Launches since the last sample, the coming unwatched ones included.
  std::size_t looks_ = 0;
  std::size_t last_trial_look_ = 0;
  double seconds_ = 0;
  bool has_waited_in_vain_ = false;

  // Launches read these without the lock, and one thread may ask for the pace while another counts.
  alignas(64) std::atomic<std::size_t> unwatched_{0};
  alignas(64) std::atomic<std::size_t> version_{0};  ///< Changes with the best choice of any search.
  std::atomic<float> load_{0};
  std::atomic<bool> awaits_device_{false};
  std::atomic<bool> restores_{false};  ///< The next launch waits for the variant of a tuned group.
};

}  // namespace wavecl::detail
