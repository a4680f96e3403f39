#include "support/warning.hpp"

#include <cstdio>
#include <mutex>

#include <wavecl/error.hpp>

namespace wavecl {
namespace {

struct SinkSlot {
  std::mutex mutex;
  WarningSink sink;
};

// Never destroyed: objects in static variables may warn during exit.
SinkSlot& sink_slot() {
  static auto* const slot = new SinkSlot;
  return *slot;
}

}  // namespace

WarningSink set_warning_sink(WarningSink sink) {
  const std::lock_guard lock(sink_slot().mutex);
  return std::exchange(sink_slot().sink, std::move(sink));
}

void detail::warn(std::string_view message) noexcept {
  SinkSlot& slot = sink_slot();
  const std::lock_guard lock(slot.mutex);
  try {
    if (slot.sink) return slot.sink(message);
  } catch (...) {
    // Warnings come from destructors too, so a sink that throws falls back on the default.
  }
  std::fprintf(stderr, "wavecl: warning: %.*s\n", static_cast<int>(message.size()), message.data());
}

std::string detail::describe(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

}  // namespace wavecl
