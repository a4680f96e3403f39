#pragma once

#include <filesystem>
#include <memory>

#include <wavecl/context.hpp>

#include "adapt/adapter.hpp"
#include "algorithms/core/strategy.hpp"
#include "launch/launcher.hpp"
#include "tune/tunings.hpp"

namespace wavecl::detail {

/// The parts of a context, put together. The copies of a `Context` share it.
struct Runtime {
  /// `mode` overrides the options.
  Runtime(DeviceList opened, const ContextOptions& options, std::optional<AdaptMode> mode = {});
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  /// Writes the trace file, if one was asked for.
  void save_trace() const;

  DeviceList devices;
  std::filesystem::path cache_dir;
  std::filesystem::path trace_file;
  std::shared_ptr<Engine> engine;
  std::shared_ptr<Programs> programs;
  std::shared_ptr<Memory> memory;
  Tunings tunings;
  Adapter adapter;
  Launcher launcher;
  Strategies strategies;
};

}  // namespace wavecl::detail
