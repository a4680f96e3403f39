#pragma once

#include <map>
#include <string>
#include <vector>

#include <wavecl/program.hpp>

#include "device/discovery.hpp"

namespace wavecl::detail {

/// The macros through which source learns the profile.
std::vector<Define> device_defines(const Profile& profile);

/// A name that makes a build unlike any other, so that the driver's own cache has no part in it.
std::string fresh_name();

/// The driver's compiler, for the texts that are made of one source.
struct Compiler {
  struct Compiled {
    ProgramHandle program;
    std::string log;  ///< As the driver wrote it.
  };

  /// Throws `BuildError`, in terms of the caller's `files`.
  Compiled compile(const std::string& text, std::string_view more_options,
                   const std::map<std::string, std::string>& files) const;
  /// Empty if the driver does not take it.
  ProgramHandle from_binary(const std::string& binary) const;

  const OpenDevice& device;
  std::string name;  ///< Of the source, for messages.
  std::string options;
};

/// A built program's binary for one of its devices; empty if the driver gives none.
std::string binary_of(cl_program program, cl_device_id device);

}  // namespace wavecl::detail
