#pragma once

// How the command and the layer in the program's processes talk: settings go one way, and ledgers and orders the other.

#include <cstdint>

#include "tooling/text.hpp"

namespace wavecl::layer {

inline constexpr tooling::Setting mode_setting{"WAVECL_LAYER_MODE"};  ///< profile, capture or adapt.
inline constexpr tooling::Setting ledgers_setting{"WAVECL_LAYER_FOLDER"};
inline constexpr tooling::Setting library_setting{"WAVECL_LAYER_LIBRARY"};  ///< For the preloaded library.
inline constexpr tooling::Setting cache_setting{"WAVECL_LAYER_CACHE"};      ///< Empty if it cannot be used.
inline constexpr tooling::Setting spans_setting{"WAVECL_LAYER_SPANS"};      ///< Set if a trace is wanted.
inline constexpr tooling::Setting out_setting{"WAVECL_LAYER_OUT"};
inline constexpr tooling::Setting kernels_setting{"WAVECL_LAYER_KERNELS"};  ///< Separated by commas.

/// A ledger is a file of chunks. A chunk holds rows up to the first whose `label_bytes` is zero. Each row is followed
/// by its label, a JSON object with a `kind`, padded with spaces to a multiple of 8 bytes.
inline constexpr std::size_t ledger_chunk = 1 << 18;
struct Row {
  std::uint64_t label_bytes;
  double number;  ///< Among the rows of its ledger.

  // Which of these count depends on the kind. Times are in seconds.
  double calls;
  double timed;  ///< The calls that `seconds` covers.
  double seconds;
  double bytes;
  double waited;  ///< The launches after which the host waited at once.
  double begin;
  double end;
  double gap;     ///< A device's longest time with nothing to do.
  double refers;  ///< The `number` of another row.
  double gain;    ///< Zero until it is known.
  double needs;   ///< As `Standing::needs`.
};

inline constexpr std::size_t most_spans = 1'000'000;

}  // namespace wavecl::layer
