#pragma once

#include <map>

#include "layer/core/cache_folder.hpp"
#include "tooling/adapting.hpp"
#include "tooling/stores.hpp"

namespace wavecl::layer {

/// The library's adapting in one of the program's contexts, on one device. Only a kernel that has been studied has one.
class Site {
 public:
  Site(cl_context context, cl_device_id id);
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;
  ~Site();

  /// A program of one kernel, as the builder has described it. Null if the cache no longer has the rest of its study.
  std::shared_ptr<const tooling::ProgramState> program(tooling::Description described,
                                                       const std::shared_ptr<const Sources>& sources);
  tooling::Adapter& adapter() { return adapter_; }

 private:
  /// A program that keeps what its variants are built from.
  struct Program;

  tooling::Guest::IsDone order(const tooling::ProgramState& program, const tooling::KernelInfo& kernel,
                               const tooling::Variant& variant, bool is_awaited) const;

  const std::shared_ptr<tooling::Programs> programs_;
  tooling::Adapter adapter_;
};

tooling::Tunings& tunings();

/// The builder's context takes memory on the device too, so it is put off if the program has little to spare.
Urgency urgency_on(const Profile& profile, Urgency wanted);

/// Gives true once an order is done, or has been waited for in vain.
tooling::Guest::IsDone watch_order(std::filesystem::path file, bool is_awaited);

}  // namespace wavecl::layer
