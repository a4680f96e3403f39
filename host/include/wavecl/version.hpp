#pragma once

/// @file
/// WaveCL's version.

#include <string_view>

#include <wavecl/api.hpp>

/// The first part of the headers' version, for `#if`.
#define WAVECL_VERSION_MAJOR 1
/// The second part.
#define WAVECL_VERSION_MINOR 2
/// The third part.
#define WAVECL_VERSION_PATCH 0

namespace wavecl {

/// The version of the library that the program runs with, such as "1.2.0".
WAVECL_API std::string_view version();

}  // namespace wavecl
