#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "tooling/text.hpp"

namespace wavecl::layer {

inline std::filesystem::path claim_file(const std::filesystem::path& folder, const std::string& what) {
  return folder / (tooling::digest(what) + ".claim");
}

/// Whether this is the first to ask for it, of all the processes that share the folder.
inline bool claim(const std::filesystem::path& folder, const std::string& what) {
  const int descriptor = open(claim_file(folder, what).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  return descriptor >= 0 && close(descriptor) == 0;
}

}  // namespace wavecl::layer
