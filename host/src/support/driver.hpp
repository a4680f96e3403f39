#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <wavecl/error.hpp>
#include <wavecl/opencl.hpp>

#include "support/process.hpp"

namespace wavecl::detail {

/// Throws the error for a failed OpenCL call. `action` completes "Could not ...".
[[noreturn]] void throw_driver_error(cl_int status, std::string_view action);

inline void check(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS) throw_driver_error(status, action);
}

/// A counted reference to an OpenCL object. The library keeps clear of CLHPP's, whose inline code changes with the
/// macros of whichever program links it.
template <class T, cl_int (*Retain)(T), cl_int (*Release)(T)>
class Handle {
 public:
  Handle() = default;
  /// Takes over a reference.
  explicit Handle(T object) : object_(object) {}
  Handle(const Handle& other) : object_(other.object_) {
    if (object_) Retain(object_);
  }
  Handle(Handle&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Handle() {
    if (object_ && !forked) Release(object_);
  }

  /// Adds a reference.
  static Handle share(T object) {
    if (object) Retain(object);
    return Handle(object);
  }
  /// Calls a `clCreate...` function, which takes a status pointer after `args`.
  template <class Function, class... Args>
  static Handle create(std::string_view action, Function function, Args... args) {
    cl_int status = CL_SUCCESS;
    Handle result(function(args..., &status));
    check(status, action);
    return result;
  }

  T get() const { return object_; }
  /// For a call that returns a new object into an empty handle.
  T* out() { return &object_; }
  T release() { return std::exchange(object_, nullptr); }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T object_ = nullptr;
};

using ContextHandle = Handle<cl_context, clRetainContext, clReleaseContext>;
using QueueHandle = Handle<cl_command_queue, clRetainCommandQueue, clReleaseCommandQueue>;
using MemoryHandle = Handle<cl_mem, clRetainMemObject, clReleaseMemObject>;
using ProgramHandle = Handle<cl_program, clRetainProgram, clReleaseProgram>;
using KernelHandle = Handle<cl_kernel, clRetainKernel, clReleaseKernel>;
using EventHandle = Handle<cl_event, clRetainEvent, clReleaseEvent>;
using SamplerHandle = Handle<cl_sampler, clRetainSampler, clReleaseSampler>;

/// Calls a `clGet...Info` function for a value of fixed size.
template <class T, class Function, class... Args>
T query(Function function, Args... args) {
  T value{};
  check(function(args..., sizeof(T), &value, nullptr), "query the driver");
  return value;
}

template <class T, class Function, class... Args>
std::vector<T> query_list(Function function, Args... args) {
  std::size_t bytes = 0;
  check(function(args..., 0, nullptr, &bytes), "query the driver");
  std::vector<T> values(bytes / sizeof(T));
  if (bytes != 0) check(function(args..., bytes, values.data(), nullptr), "query the driver");
  return values;
}

template <class Function, class... Args>
std::string query_text(Function function, Args... args) {
  std::vector<char> text = query_list<char>(function, args...);
  text.push_back('\0');
  return text.data();
}

}  // namespace wavecl::detail
