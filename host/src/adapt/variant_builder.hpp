#pragma once

#include <functional>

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
  bool is_busy() const { return busy_; }
  /// Whether it builds no more, having reached its limit or lost the program.
  bool is_spent() const { return builds_ >= most_builds || program_.expired(); }
  std::size_t builds() const { return builds_; }

  /// Nothing if the variant has yet to be built, and null if it failed to.
  std::optional<std::shared_ptr<const Code>> code(const Variant& variant) const;
  void keep(const Variant& variant, const std::shared_ptr<const Code>& code) { codes_.try_emplace(variant, code); }
  /// Frees a variant that nobody uses.
  void release(const Variant& variant);
  /// From the cache on disk alone. Null if it is not there.
  std::shared_ptr<const Code> load(const Variant& variant);

  /// It is busy until the job has run.
  Job study();
  Job build(const Variant& variant);
  /// Runs a job in the background. Without a thread for it, the builder is spent.
  void start(Job job);
  /// Has `write_pending` store a decision and its variant.
  void note_decision(const std::string& launches, Decision decision, const Variant& variant);
  /// Called without `mutex`.
  void write_pending();

  /// The expected seconds, by the clock.
  double study_seconds() const;
  double build_seconds() const;
  /// The seconds that the program loses to a build, and to the first launch in a new shape of group.
  double build_cost() const;
  double shape_cost() const;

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
  Job job(std::function<Job(const Builder&, const Description&)> work);

  DeviceList devices_;
  std::size_t device_;
  std::weak_ptr<const ProgramState> program_;
  std::size_t program_tokens_;
  std::optional<Legality> legality_;
  std::map<Variant, std::shared_ptr<const Code>> codes_;
  std::map<std::string, Pending> pending_;
  std::set<Variant> stored_;
  bool busy_ = false;
  std::size_t builds_ = 0;
  double last_build_seconds_ = 0;
};

}  // namespace wavecl::detail
