#pragma once

#include <functional>

#include "adapt/comparison.hpp"
#include "adapt/policy.hpp"

namespace wavecl::detail {

/// Studies one kernel on one device and builds its variants, and knows what that costs. The caller holds `mutex`,
/// except for the jobs that it gets, which take it themselves.
class VariantBuilder : public std::enable_shared_from_this<VariantBuilder> {
 public:
  using Job = std::function<void()>;
  static constexpr std::size_t most_builds = 24;

  VariantBuilder(std::shared_ptr<AdaptPolicy> shared, const PlainLaunch& launch);

  const OpenDevice& device() const { return (*devices_)[device_]; }
  /// Null until the kernel has been studied.
  const Legality* legality() const { return legality_ ? &*legality_ : nullptr; }
  bool is_busy();
  /// Whether it builds no more, having reached its limit or lost the program.
  bool is_spent() const { return builds_ >= most_builds || program_.expired(); }
  std::size_t builds() const { return builds_; }

  /// Nothing if the variant has yet to be built, and null if it failed to.
  std::optional<std::shared_ptr<const Code>> code(const Variant& variant) const;
  /// Takes the code of a plain route, which is not its to store.
  void keep(const Variant& variant, const std::shared_ptr<const Code>& code) {
    codes_.try_emplace(variant, code);
    stored_.insert(variant);
  }
  /// Null until it has been built.
  const Comparer* comparer() const { return comparer_.get(); }
  /// As `Decision::compared`, for launches of this kind.
  std::int64_t identity_of(const Variant& variant, const Size3& group, bool is_regrouped) const;
  /// The bytes of which there is room for two copies, beside arguments of so many.
  std::size_t room_for_copies(std::size_t passed) const;
  /// Whether the device is the host's processor.
  bool shares_cores() const { return device().profile.kind == DeviceKind::cpu || !device().profile.emulated.empty(); }
  /// Frees a variant that nobody uses.
  void release(const Variant& variant);
  /// From the cache on disk alone. Null if it is not there.
  std::shared_ptr<const Code> load(const Variant& variant);

  /// Takes the legality and the comparer from there too, and returns whether it has both.
  bool load_study();

  /// The kernel's seconds as written, at any size, in this process.
  double used() const { return used_; }
  void note_used(double seconds) { used_ += seconds; }
  /// The further use that pays for a step of this cost, after the builds so far. Earlier processes count.
  double shortfall(double cost) const { return std::max(0.0, built_ + 2 * cost - earlier_.total - used_); }
  void note_built(double seconds) { built_ += seconds; }
  const Savings& savings() const { return savings_; }
  /// Has `write_pending` tell later processes.
  void spend_savings(double cost);
  /// Whether earlier processes have paid for `propose`.
  bool has_earned_proposal() const;

  /// It is busy until the job has run.
  Job study();
  Job build(const Variant& variant);
  Job build_comparer();
  /// Builds and stores all that a later process needs to compare a first adaptation on its first launch.
  Job propose(const LaunchKind& kind, Decision decision);
  /// Runs a job in the background. Without a thread for it, the builder is spent. A guest's jobs only wait, and are
  /// dropped.
  void start(Job job);
  /// Has `write_pending` store a decision and its variant.
  void note_decision(const std::string& launches, Decision decision, const Variant& variant);
  void write_soon();
  bool has_unwritten() const { return has_unwritten_.load(std::memory_order_relaxed); }
  /// Bars every variant of the kernel, for good.
  void note_mismatch(const Verdict& verdict);
  /// It needs no lock.
  bool is_barred() const { return is_barred_.load(std::memory_order_relaxed); }
  /// Why it is; this completes "as written: ".
  std::string why_barred() const;

  // These are called without `mutex`.
  void write_pending();
  /// Adds this process's use to that of the others.
  void store_use();
  /// Warns of a new mismatch, once. The warning sink is a caller's code, so no other lock may be held either.
  void report_mismatch();

  /// The expected seconds, by the clock.
  double study_seconds() const;
  double build_seconds() const;
  /// The seconds that the program loses to a build of this length, and to the first launch in a new shape of group.
  double build_cost(double seconds) const;
  double shape_cost() const;
  /// What is still to be built before the first comparison, by the clock.
  double comparer_seconds() const;

  const std::shared_ptr<AdaptPolicy> policy;
  const KernelInfo kernel;
  std::mutex mutex;

 private:
  struct Pending {
    Decision decision;
    Variant variant;
    std::shared_ptr<const Code> code;
  };
  /// `work` runs without the lock, and gives what to do under it.
  Job order(const Variant& variant);
  std::string use_key() const;
  std::string spent_key() const;
  Job job(std::function<Job(const Builder&, const Description&)> work);

  DeviceList devices_;
  std::size_t device_;
  std::weak_ptr<const ProgramState> program_;
  std::size_t program_tokens_;
  std::optional<Verdict> mismatch_;
  std::optional<Legality> legality_;
  std::map<Variant, std::shared_ptr<const Code>> codes_;
  std::map<std::string, Pending> pending_;
  std::set<Variant> stored_;
  std::shared_ptr<const Comparer> comparer_;
  bool is_mismatch_stored_ = true;
  std::atomic<bool> is_barred_{false};
  std::atomic<bool> has_news_{false};
  std::atomic<bool> has_unwritten_{false};
  Use earlier_;
  Savings savings_;
  double unwritten_spent_use_ = 0;
  double used_ = 0;
  double built_ = 0;
  /// The variant that a guest has ordered.
  std::optional<std::pair<Variant, Guest::IsDone>> ordered_;
  bool busy_ = false;
  std::size_t builds_ = 0;
  double last_build_seconds_ = 0;
};

}  // namespace wavecl::detail
