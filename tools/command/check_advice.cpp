#include "command/check_advice.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace wavecl::cli {

std::string advice_for(const nlohmann::json& entry) {
  if (entry.contains("divergent")) {
    return "Both sides run in turn. Make the condition the same for each 64 consecutive work-items, or keep the sides "
           "short.";
  }
  const nlohmann::json& pattern = entry.at("pattern");
  const auto size = pattern["size"].get<std::size_t>();
  const auto run = pattern["run"].get<std::size_t>();
  const auto lanes = pattern["lanes"].get<std::size_t>();
  const auto stride = static_cast<std::size_t>(std::abs(pattern["stride"].get<std::ptrdiff_t>()));
  const bool is_regular = run == lanes || run >= 4;
  if (entry.contains("ways")) {
    if (!is_regular) return "The lanes' addresses are scattered over few banks. Words 32 apart share a bank.";
    if (stride > size && stride % 8 == 0) {
      return fmt::format(
          "Neighbouring lanes are {} words apart, so they share banks. Make that an odd number of elements, as a row "
          "that is one element longer or shorter does.",
          stride / 4);
    }
    return fmt::format(
        "The lanes come in runs of {}, and the runs share banks. Choose a row length that starts each run {} words "
        "further along the 32 banks.",
        run, run * std::max(stride, size) / 4);
  }
  if (!is_regular)
    return "Neighbouring work-items touch scattered addresses. Sort or group the indices, or stage the data in local "
           "memory.";
  if (stride > size) {
    return fmt::format("Neighbouring work-items are {} bytes apart, and each uses {}. {}", stride, size,
                       stride <= 64
                           ? "Give each field an array of its own, or load the neighbouring fields as one vector."
                           : "Let dimension 0 index consecutive elements, or go through local memory.");
  }
  std::string advice = stride == 0 ? fmt::format("Runs of {} lanes share an element.", run)
                                   : "Neighbouring work-items already touch adjacent elements.";
  const std::size_t line = std::min<std::size_t>(128, std::max<std::size_t>(run * size, 32));
  const std::size_t offset = pattern["offset"].get<std::size_t>() % line;
  if (offset != 0 && stride != 0)
    advice += fmt::format(" They start {} bytes past a multiple of {}: align that start.", offset, line);
  if (run < lanes && (run * size < 128 || offset == 0)) {
    advice += fmt::format(" A wave jumps elsewhere after {} lanes: make the group's rows {} work-items long.", run,
                          entry["width"].get<int>());
  }
  return advice;
}

}  // namespace wavecl::cli
