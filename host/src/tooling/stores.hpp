#pragma once

// What is kept in the cache folder.

#include "adapt/usage.hpp"
#include "program/binary_cache.hpp"
#include "program/description.hpp"
#include "tune/results.hpp"
#include "tune/tunings.hpp"

namespace wavecl::tooling {

using detail::BinaryCache, detail::CacheEntry, detail::Description, detail::format_description,
    detail::parse_description, detail::format_tunings, detail::parse_tunings, detail::Tuning, detail::Tunings,
    detail::Usage, detail::Use;

}  // namespace wavecl::tooling
