// Preloaded into a program, this makes its OpenCL driver faulty in the way that WAVECL_TEST_FAULT names.

#include <unistd.h>

#include <bit>
#include <cstdlib>
#include <string>

#include "faults/shim.hpp"

namespace {

/// Edits a source on its way to the compiler.
void miscompile(const shim::Words& words, std::string_view from, std::string_view to) {
  static std::string edited;
  const char*& source = *std::bit_cast<const char**>(words[2]);
  edited = source;
  for (std::size_t at = 0; (at = edited.find(from, at)) != std::string::npos; at += to.size())
    edited.replace(at, from.size(), to);
  source = edited.c_str();
}

std::optional<int> misbehave(std::string_view fault, std::string_view function, const shim::Words& words) {
  if (function == "clCreateProgramWithSource") {
    const std::string_view source = *std::bit_cast<const char**>(words[2]);
    // An exchange of 64 bits loses the lowest.
    if (fault == "wide-atomics") miscompile(words, "atom_xchg ( word , value", "atom_xchg(word, value & ~1UL");
    if (fault == "restrict" && source.find("sum_rows") != std::string::npos &&
        source.find("restrict") != std::string::npos)
      std::abort();
    if (fault == "atomic-add") miscompile(words, "atomic_add", "atomic_max");
  }
  if (fault == "binaries" && function == "clCreateProgramWithBinary") pause();
  if (fault == "svm" && function == "clSetKernelArgSVMPointer") return -49;
  return std::nullopt;
}

[[maybe_unused]] const bool installed = [] {
  const char* fault = std::getenv("WAVECL_TEST_FAULT");
  shim::set_hook([fault = std::string(fault ? fault : "")](std::string_view function, const shim::Words& words) {
    return misbehave(fault, function, words);
  });
  return true;
}();

}  // namespace
