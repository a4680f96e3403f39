#pragma once

#include <functional>

#include "layer/objects.hpp"

namespace wavecl::layer {

/// The parts of WaveCL that work in one of the program's contexts, on one device.
class Site {
 public:
  Site(cl_context context, cl_device_id id);
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  ~Site();

  const tooling::OpenDevice& device() const { return devices_->front(); }

 private:
  const tooling::DeviceList devices_;

 public:
  const std::shared_ptr<tooling::Programs> programs;
  tooling::Tunings tunings;
  tooling::Adapter adapter;
};

/// WaveCL's own build of a program's source, from which it learns the kernels. Any thread may use it.
class Study : public std::enable_shared_from_this<Study> {
 public:
  Study(std::shared_ptr<Site> place, const std::shared_ptr<SeenBuild>& of);
  Study(const Study&) = delete;
  Study& operator=(const Study&) = delete;
  ~Study();

  /// Builds it, unless that has been done.
  void complete();
  /// Counts a launch. The first one completes the study, if it is better off waiting for that. Returns whether
  /// `in_background` is now to be called, which it does once the process's `Allowance` covers that.
  bool note_launch(const std::string& kernel);
  /// Completes it, and then runs the job, which must not throw. If the allowance has gone by then, a later launch
  /// asks again.
  void in_background(std::function<void()> job);
  bool is_complete() const { return is_complete_; }

  // Once it is complete.
  bool has_program() const { return program_ != nullptr; }
  const tooling::ProgramState& program() const { return *program_; }
  /// Throws `Error`, with the reason, if there is nothing to be learnt.
  const tooling::BuiltKernel& kernel(const std::string& name) const;
  /// Reports on its kernels, and stores what has been decided for them.
  void conclude();

  const std::shared_ptr<Site> site;
  const std::weak_ptr<SeenBuild> build;
  const Sources sources;

  /// Belong to adapting.
  std::mutex mutex;
  std::map<std::string, std::unique_ptr<AdaptedKernel>> adapted;

 private:
  tooling::SourceSpec spec() const;
  bool is_covered() const;

  std::once_flag once_;
  std::atomic<std::size_t> launches_{0};
  std::atomic<bool> has_begun_{false};
  std::atomic<bool> is_complete_{false};
  std::shared_ptr<tooling::ProgramState> program_;
  std::string failure_;
};

/// Throws `Error` if the build was not for this device.
std::shared_ptr<Study> study_of(const std::shared_ptr<SeenBuild>& build, cl_device_id device);
std::vector<std::shared_ptr<Study>> all_studies();

/// The arguments of a launch, as the library passes them.
struct BoundArguments {
  /// Throws `Error`, with the reason, if one is of a kind that WaveCL cannot follow.
  BoundArguments(const tooling::KernelInfo& info, const SeenKernel& kernel);
  tooling::Passed passed() const { return {{values.begin(), values.size()}, {regions.begin(), regions.size()}}; }

  tooling::BoundList values;
  tooling::ShortList<tooling::Region, 8> regions;
};

}  // namespace wavecl::layer
