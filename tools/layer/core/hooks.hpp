#pragma once

// The layer stands between a program and its OpenCL driver. Each of its parts hooks the calls that concern it.
// Within the layer, a call such as `clFinish` goes straight to the driver, and passes no hook.
//
// A driver may run the program's callbacks under its own locks, and those may call the layer. So no hook calls the
// driver while it holds a lock that another hook would wait for.

#include <cstring>
#include <functional>
#include <utility>

#include "layer/core/calls.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {

/// What the program calls.
extern cl_icd_dispatch hooked;

template <auto Call, class Hook>
struct Hooked {
  static inline std::remove_reference_t<decltype(hooked.*Call)> next = nullptr;

  template <class Result, class... Args>
  static void replace(Result (*&entry)(Args...)) {
    next = entry;
    entry = [](Args... args) noexcept -> Result { return tooling::forked ? next(args...) : Hook{}(next, args...); };
  }
};

/// Puts a lambda without captures in front of a call. Its first argument is what stood there before.
template <auto Call, class Hook>
void hook(Hook) {
  Hooked<Call, Hook>::replace(hooked.*Call);
}
#define WAVECL_CALL(name) &cl_icd_dispatch::name

/// No failure of WaveCL's own reaches the program.
template <class Work>
bool attempt(const Work& work) noexcept {
  try {
    work();
    return true;
  } catch (...) {
    return false;
  }
}

/// `see` gets each object that the call makes, and the call's arguments.
template <auto Call, class See>
void after_creation(See) {
  hook<Call>([](auto next, auto... args) {
    const auto object = next(args...);
    if (object) attempt([&] { See{}(object, args...); });
    return object;
  });
}

/// The one object of a type. It is never destroyed, since programs call OpenCL from their static destructors.
template <class T>
[[gnu::always_inline]] inline T& lasting() {
  static auto* const instance = new T;
  return *instance;
}

/// Answers a `clGet...Info` call.
inline cl_int answer(const void* data, std::size_t bytes, std::size_t room, void* value, std::size_t* size) {
  if (value && room < bytes) return CL_INVALID_VALUE;
  if (value && bytes != 0) std::memcpy(value, data, bytes);
  if (size) *size = bytes;
  return CL_SUCCESS;
}

}  // namespace wavecl::layer
