#pragma once

// What wavecl::mpi, a library of its own, needs of the main one. None of it is for programs to call.

#include <chrono>
#include <exception>
#include <functional>
#include <span>
#include <thread>

#include <wavecl/erased.hpp>

namespace wavecl::detail {

/// The ranks of a communicator, as the distributed algorithms see them.
class Ranks {
 public:
  using Words = std::vector<std::uint64_t>;

  virtual ~Ranks() = default;
  virtual const Context& context() const = 0;
  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual Event send(const AnyBuffer& buffer, int to, const After& order) = 0;
  virtual Event receive(const AnyBuffer& buffer, int from, const After& order) = 0;

  // These are collective, and block. They throw on every rank unless all describe their `call` with the same text.

  /// Every rank's values, in the order of the ranks. `counts` says how many each gives, unless all give as many.
  virtual Words all_gather(const std::string& call, std::span<const std::uint64_t> own, std::vector<int> counts) = 0;
  /// Gives an equal share of the values to each rank, and returns the shares from each.
  virtual Words all_to_all(const std::string& call, std::span<const std::uint64_t> own) = 0;
};

WAVECL_API void reduce_over(Ranks& ranks, const Source& in, const Source& result, const Options& options);
WAVECL_API Event scan_over(Ranks& ranks, const Source& in, const Source& out, bool exclusive, const Options& options);
WAVECL_API AnyBuffer sort_over(Ranks& ranks, const Source& keys, const Options& options);
WAVECL_API Event stencil_over(Ranks& ranks, const Source& in, const Source& out, Shape shape, const Weights& weights,
                              Boundary boundary, const Options& options);

/// A rank's way into the data flow and the settings.
struct WAVECL_API RankHost {
  /// The options with this rank's own device and trace file. `node_rank` counts among the ranks of its machine.
  static ContextOptions options_for(ContextOptions options, int rank, int node_rank);
  /// How long a message or a collective call waits before the ranks look for a deadlock.
  static std::chrono::duration<double> patience();

  /// A command that is over when `poll` returns true or throws.
  static Event submit(const Context& ctx, std::string_view name, std::function<bool()> poll, const After& order);
  /// A command that calls `call`, which must be short, with the failure of `event` or with null, once that has ended.
  static Event then(const Event& event, std::function<void(const std::exception_ptr&)> call);
  /// Whether `later` cannot start until `earlier`, of the same context, has ended.
  static bool holds_up(const Event& earlier, const Event& later);
  /// Whether the thread is in a wait that cannot return until the command has ended.
  static bool holds_up(const Event& earlier, std::thread::id thread);
  static bool ended_well(const Event& event);
  /// Keeps something alive until a command of the context has ended.
  static void keep_until(const Context& ctx, std::shared_ptr<void> owner, const Event& event);

  static std::string describe(const std::exception_ptr& error);
  static void warn(std::string_view message);
};

}  // namespace wavecl::detail
