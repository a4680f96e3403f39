#pragma once

#include <wavecl/algorithms.hpp>
#include <wavecl/context.hpp>
#include <wavecl/native.hpp>
#include <wavecl/occupancy.hpp>
#include <wavecl/tune.hpp>
