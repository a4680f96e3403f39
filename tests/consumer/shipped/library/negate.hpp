#pragma once

#include <wavecl/wavecl.hpp>

void negate(const wavecl::Context& ctx, const wavecl::Buffer<int>& data);
