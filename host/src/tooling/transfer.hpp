#pragma once

// Staging and the cache of blocks, which the layer shares with the library.

#include "memory/images.hpp"
#include "transfer/block_cache.hpp"
#include "transfer/crew.hpp"
#include "transfer/pipeline.hpp"
#include "transfer/staging.hpp"
#include "transfer/zeros.hpp"

namespace wavecl::tooling {

using detail::BlockCache, detail::BoxPiece, detail::BoxTransfer, detail::enqueue_zeros, detail::image_region,
    detail::Pipeline, detail::Pitches, detail::Staging, detail::start_quiet_thread, detail::Transfer;

}  // namespace wavecl::tooling
