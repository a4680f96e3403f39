#pragma once

/// @file
/// The record of what a context has run.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <wavecl/api.hpp>

namespace wavecl {

/// What a command does. `host` is a host task, and `external` another library's work.
enum class CommandKind : std::uint8_t { kernel, upload, download, copy, fill, host, external };

/// The commands that a context has recorded, and the order that it inferred or was given.
struct WAVECL_API Graph {
  /// One command.
  struct Node {
    std::string name;                        ///< A kernel's, or what a transfer moves.
    CommandKind kind = CommandKind::kernel;  ///< What it does.
    std::string lane;                ///< Where it ran, such as "0:compute 1" or "host"; empty if it has not started.
    std::size_t bytes = 0;           ///< Of a transfer, a copy or a fill.
    std::vector<std::size_t> after;  ///< The nodes that it directly depends on.
    double start = 0;                ///< Seconds since the context was made. Both times need profiling.
    double end = 0;                  ///< Likewise.
    std::string adaptation{};        ///< For a kernel of the caller's: as `Plan::adaptation`, of this very launch.
  };

  std::vector<Node> nodes;  ///< In the order of submission.

  /// Graphviz source.
  std::string dot() const;
  /// Chrome's trace format, which Perfetto opens.
  std::string chrome_trace() const;
};

/// The kind's name, such as "upload".
WAVECL_API std::string_view to_string(CommandKind kind);

}  // namespace wavecl
