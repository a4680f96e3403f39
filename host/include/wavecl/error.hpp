#pragma once

/// @file
/// What WaveCL throws, and where its warnings go.

#include <exception>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <wavecl/api.hpp>

namespace wavecl {

/// The base of everything WaveCL throws. The message names the cause and the remedy.
class WAVECL_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// No device exists or matches, or the device lacks a feature.
class WAVECL_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// A source cannot be read or does not compile. Locations are in the caller's own files.
class WAVECL_API BuildError : public Error {
 public:
  using Error::Error;
};

/// A call was refused before it changed anything.
class WAVECL_API ArgumentError : public Error {
 public:
  using Error::Error;
};

/// Host or device memory ran out, even after the pool was released.
class WAVECL_API OutOfMemoryError : public Error {
 public:
  using Error::Error;
};

/// An OpenCL call failed.
class WAVECL_API DriverError : public Error {
 public:
  /// `code` is what the call returned.
  DriverError(const std::string& message, int code) : Error(message), code_(code) {}
  /// The OpenCL error code.
  int code() const noexcept { return code_; }

 private:
  int code_;
};

/// A command failed after it was accepted. Commands that need its results fail with the same error.
class WAVECL_API CommandError : public Error {
 public:
  /// `cause` is what the first failing command threw.
  CommandError(const std::string& message, std::exception_ptr cause) : Error(message) { cause_ = std::move(cause); }
  /// What the first failing command threw.
  std::exception_ptr cause() const noexcept { return cause_; }

 private:
  std::exception_ptr cause_;
};

/// Receives the text of each warning.
using WarningSink = std::function<void(std::string_view)>;

/// Replaces the process-wide receiver of warnings and returns the previous one. An empty sink restores the default,
/// which writes to standard error. The sink may be called from any thread, one call at a time, and must not call
/// WaveCL.
WAVECL_API WarningSink set_warning_sink(WarningSink sink);

}  // namespace wavecl
