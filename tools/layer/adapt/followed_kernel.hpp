#pragma once

#include "layer/adapt/as_written.hpp"
#include "layer/adapt/kernel_study.hpp"
#include "layer/adapt/queue_state.hpp"
#include "tooling/adapting.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {

/// A call of `clEnqueueNDRangeKernel`.
struct Launch {
  cl_command_queue queue;
  cl_kernel kernel;
  Geometry geometry;
  cl_uint wait_count;
  const cl_event* waits;
  cl_event* event;
};

/// The launches of one kernel of a program, on one device. Until it has been studied, a few are timed, to see whether
/// it earns that. Then they go through the library's adapting. The caller holds `mutex`.
class FollowedKernel : public std::enable_shared_from_this<FollowedKernel> {
 public:
  FollowedKernel(const SeenBuild& build, const std::string& name, cl_device_id device);

  cl_device_id device() const { return device_; }
  /// Counts a launch, and returns whether `take` is to see it. Otherwise it passes through.
  bool wants(const Geometry& geometry);
  struct Taken {
    cl_int status;
    tooling::EventHandle milestone{};  ///< To be waited for, without the lock.
  };
  /// Nothing if it passes through after all.
  std::optional<Taken> take(const Launch& launch, SeenKernel& kernel, SeenQueue& queue);

  /// Reads the times and the verdicts that have come in, acts on them, and brings the ledger up to date.
  void settle();
  /// Lets go of the driver's objects, for good.
  void abandon(std::string why);

  std::mutex mutex;

 private:
  /// The dimensions, the power of two of each size, and the group.
  using KindKey = std::array<std::size_t, 7>;
  struct Planned {
    Geometry geometry{};
    std::shared_ptr<tooling::VariantSelector> selector{};
  };
  /// Launches of about one size.
  struct Kind {
    Geometry first;
    bool ranges_differ = false;
    Row* row = nullptr;
    std::size_t launches = 0;
    std::size_t launches_at_sample = 0;
    std::size_t unwatched = 0;  ///< They pass through before the next look.
    double seconds = 0;         ///< Of one launch as written.
    bool is_timed = false;      ///< Otherwise `seconds` is zero, or a guess from larger launches.
    bool is_ordered = false;
    /// The arguments of the first launch, and of the latest that was looked at.
    std::vector<std::vector<RawArgument>> arguments{};
    std::vector<Planned> planned{};  ///< The latest comes first.
    std::string refusal{};
    std::size_t refusals = 0;
    std::string reported{};

    /// Zero if its launches are too short to gain.
    double seconds_used() const {
      return seconds >= tooling::Guest::least_launch_seconds ? static_cast<double>(launches) * seconds : 0;
    }
  };

  Kind* kind_for(const Geometry& geometry);
  /// Null if the launch cannot be adapted.
  tooling::VariantSelector* selector_for(Kind& kind, const Geometry& geometry, SeenKernel& kernel,
                                         std::optional<BoundArguments>& arguments);
  bool wants_sample(Kind& kind);
  void read_sample();
  void note_arguments(Kind& kind, SeenKernel& kernel);
  /// Guesses the time of those that are smaller than the last timed, and orders what they have earned.
  void weigh_kinds();
  double seconds_used() const;
  /// Orders for the few that take much of the kernel's time, the most first.
  void order_for_main_kinds();
  void order_study(Kind& kind, bool waits);
  void report(Kind& kind);
  void await_device();

  // A launch that passes through needs only these three, beside the lock.
  cl_device_id device_;
  Kind* latest_ = nullptr;
  Geometry latest_geometry_;

  const std::string name_;
  const std::string device_name_;
  AsWritten as_written_;
  KernelStudy study_;
  std::map<KindKey, Kind> kinds_;
  std::shared_ptr<const tooling::DriverEvents> sample_;
  Kind* sampled_ = nullptr;
  const Kind* timed_ = nullptr;  ///< By the last sample that has been read.
  double last_sample_time_ = 0;
  double last_sample_seconds_ = 0;
  std::size_t most_sampled_items_ = 0;
  std::size_t orders_ = 0;
  bool has_launched_ = false;
  bool is_listed_ = false;  ///< Among those that `settle_kernels` looks at.

  friend void settle_kernels();
};

/// Settles the kernels that have been waiting for the device. It is quick if there are none, and takes no lock for
/// long.
void settle_kernels();

}  // namespace wavecl::layer
