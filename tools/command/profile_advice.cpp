#include "command/profile_advice.hpp"

#include <fmt/core.h>

#include "command/interpose.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {

nlohmann::json advise_on_profile(const nlohmann::json& report) {
  nlohmann::json advice = nlohmann::json::array();
  const auto add = [&](const char* kind, const std::string& text) {
    advice.push_back({{"kind", kind}, {"text", text}});
  };
  const auto saves = [&](const char* phase) { return report["adapt_saves"][phase].get<double>(); };
  const double worth_saying = 0.01 * report["seconds"].get<double>();
  for (const nlohmann::json& kernel : report["kernels"]) {
    const std::string name = kernel["name"];
    const std::size_t launches = kernel["launches"];
    if (const double lanes = kernel["active_lanes"]; lanes <= 0.75) {
      const std::string group = kernel["group"];
      add("idle_lanes",
          fmt::format(
              "{} leaves {:.0f}% of the lanes of its {}-wide waves idle, because {}. Use groups of a multiple of {} "
              "work-items, and round the range up to them.",
              name, 100 * (1 - lanes), kernel["wave_width"].get<int>(),
              group.empty() ? fmt::format("no good group divides its range of {}", kernel["range"].get<std::string>())
                            : fmt::format("its groups are of {}", group),
              kernel["wave_width"].get<int>()));
    }
    // A wait costs some microseconds, which matters only beside a short kernel.
    const double each = kernel["seconds"].get<double>() / static_cast<double>(launches);
    if (const std::size_t waited = kernel["waited"]; launches >= 20 && 5 * waited >= 4 * launches && each < 1e-3) {
      add("wait_after_launch",
          fmt::format(
              "The host waits after {} of the {} launches of {}, which take {} each, and the device idles meanwhile. "
              "A queue keeps its order, so wait only where the host needs a result.",
              tooling::grouped(waited), tooling::grouped(launches), name, time_text(each)));
    }
  }
  for (const nlohmann::json& transfer : report["transfers"]) {
    const std::size_t bytes = transfer["bytes"];
    if (transfer["pageable"] == false || bytes < 1 << 20) continue;
    add("pageable_transfer",
        fmt::format(
            "Each {} uses pageable host memory, which the driver copies once more: {} bytes in {}. Keep that data in "
            "a mapped buffer made with CL_MEM_ALLOC_HOST_PTR{}.",
            transfer["name"].get<std::string>(), tooling::grouped(bytes), time_text(transfer["seconds"]),
            saves("transfer") > 0 ? ", or run the program under `wavecl adapt`, which saves up to " +
                                        time_text(saves("transfer")) + " of all transfers"
                                  : ""));
  }
  for (const nlohmann::json& build : report["builds"]) {
    if (build["from_source"] == false || build["count"] < 2) continue;
    add("repeated_build",
        fmt::format("The same source, with {}, is built {} times, for {} in all. Keep the program, or its binary.",
                    build["name"].get<std::string>(), build["count"].get<std::size_t>(), time_text(build["seconds"])));
  }
  if (saves("allocate") > worth_saying) {
    add("allocation",
        fmt::format("Creating and releasing buffers takes {}. `wavecl adapt` reuses them and fills them faster, and so "
                    "saves up to {}.",
                    time_text(report["phases"]["allocate"]), time_text(saves("allocate"))));
  }
  if (const double seconds = saves("start") + saves("exit"); seconds > worth_saying) {
    add("slow_start",
        fmt::format("The driver prepares for eight queues, and the program uses one. From its second run on, `wavecl "
                    "adapt` saves up to {} of starting and ending.",
                    time_text(seconds)));
  }
  return advice;
}

}  // namespace wavecl::cli
