#pragma once

/// @file
/// All of WaveCL, but for the MPI calls.

#include <wavecl/algorithms.hpp>
#include <wavecl/arrays.hpp>
#include <wavecl/context.hpp>
#include <wavecl/keyed.hpp>
#include <wavecl/native.hpp>
#include <wavecl/occupancy.hpp>
#include <wavecl/sorted.hpp>
#include <wavecl/tune.hpp>
#include <wavecl/version.hpp>
