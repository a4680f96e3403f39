#pragma once

#include "command/builder/builder.hpp"
#include "tooling/adapting.hpp"
#include "tooling/driver.hpp"

namespace wavecl::cli {

/// A device as a program had it, in the worker's process.
struct Workbench {
  const BuilderTask& task;
  std::filesystem::path scratch;
  std::shared_ptr<tooling::Programs> programs;

  const tooling::OpenDevice& device() const { return programs->devices()->front(); }
};

/// Fulfils the orders whose names begin with `batch`, and returns the process's status.
int work_on_batch(const BuilderTask& task, const std::string& batch, const std::filesystem::path& scratch);

/// Leaves the reason in place of the order's result.
void store_failure(const nlohmann::json& order, const BuilderTask& task, const std::string& why);

// One for each kind of order. They throw `Error`, with the reason.
void make_study(const Workbench& bench, const nlohmann::json& order);
void make_variant(const Workbench& bench, const nlohmann::json& order);
void make_binary(const Workbench& bench, const nlohmann::json& order);
void make_capture(const Workbench& bench, const nlohmann::json& order);

/// Where a capture's order leaves the name of its `folder`, or `why` there is none, as JSON.
std::filesystem::path capture_outcome(const std::filesystem::path& parent, const std::string& result);

/// Builds a source that has been laid out in a folder, which becomes the working one.
std::shared_ptr<tooling::ProgramState> build_in(const Workbench& bench, const std::filesystem::path& folder,
                                                const BuildOptions& options);

}  // namespace wavecl::cli
