#pragma once

#include "layer/adapt/site.hpp"
#include "tooling/adapting.hpp"
#include "tooling/stores.hpp"

namespace wavecl::layer {

class FollowedKernel;

struct ContextState {
  static constexpr Feature feature = Feature::adapt;

  std::mutex mutex;
  std::map<cl_device_id, std::weak_ptr<Site>> sites;
  std::vector<std::weak_ptr<FollowedKernel>> kernels;
  /// The program has asked for a count of references, so WaveCL holds none in this context from then on.
  std::atomic<bool> is_left_alone{false};
};

/// What the builder has learnt of one kernel on one device, or how near the kernel is to earning that.
class KernelStudy {
 public:
  /// Takes it from the cache, if it is there.
  KernelStudy(const SeenBuild& build, const std::string& name, cl_device_id device);

  /// Null until there is one.
  const tooling::ProgramState* program() const { return program_.get(); }
  Site& site() const { return *site_; }
  /// Why there will be none; this completes "passed through: ".
  const std::string& refusal() const { return refusal_; }
  /// Whether there may yet be one.
  bool is_wanted() const { return !program_ && refusal_.empty(); }
  bool is_ordered() const { return is_wanted() && is_done_; }
  /// Whether the first launch is to wait for it, since the user has asked for that or has tuned the kernel.
  bool is_awaited() const;

  /// Names the kernel's record of use.
  const std::string& key() const { return key_; }
  const tooling::Use& earlier();
  /// The further seconds on the device that earn it, after so many in this process.
  double needs(double seconds);

  /// `launches` has the fields of the order that tell how the kernel is launched. It is called for each kind of
  /// launch that is to get a variant, and the first order brings the study.
  void order(const nlohmann::json& launches, Urgency urgency);
  /// Looks whether an order is done.
  void refresh();
  /// Lets go of the driver's objects, for good.
  void abandon(std::string why);

 private:
  void load();

  const std::shared_ptr<SeenContext> context_;
  const std::shared_ptr<const Sources> sources_;
  const std::string name_;
  cl_device_id device_;
  std::string key_;
  std::string refusal_;
  std::optional<tooling::Use> earlier_;
  tooling::Guest::IsDone is_done_;
  std::shared_ptr<Site> site_;
  std::shared_ptr<const tooling::ProgramState> program_;
};

}  // namespace wavecl::layer
