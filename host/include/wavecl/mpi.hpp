#pragma once

/// @file
/// Many nodes over MPI: the target wavecl::mpi. docs/devices.md is the manual.

#include <mpi.h>

#include <functional>
#include <memory>

#include <wavecl/algorithms.hpp>

namespace wavecl {

namespace detail {
class Network;
}

namespace mpi {

/// Initialises MPI with threads, unless the program has, and then also finalises it.
class WAVECL_API Environment {
 public:
  Environment();
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;
  ~Environment();

 private:
  bool owner_ = false;
};

/// Part of a range: `count` elements from `first`.
struct Block {
  std::size_t first;  ///< The position of its first element in the whole.
  std::size_t count;  ///< Its elements.
};

/// The ranks of an MPI communicator, each with a context. Every rank constructs it and destroys it, before MPI ends.
///
/// It calls MPI from a thread of its own, so it needs MPI_THREAD_SERIALIZED; or MPI_THREAD_MULTIPLE if the program
/// calls MPI while commands are pending. After a failure on any rank, the commands of all ranks fail with its cause.
class WAVECL_API Communicator {
 public:
  /// The ranks of a node take turns over its devices of the kind that `options` would select.
  explicit Communicator(MPI_Comm ranks = MPI_COMM_WORLD, const ContextOptions& options = {});
  /// With a context of the caller's own choosing.
  Communicator(MPI_Comm ranks, const Context& context);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  /// This rank's context. Buffers for the calls below are made in it.
  const Context& context() const;
  /// This process's number, from 0.
  int rank() const;
  /// The number of ranks.
  int size() const;
  /// This rank's share of `total` elements, divided as evenly as possible.
  Block block(std::size_t total) const { return block(total, rank()); }
  /// Another rank's. Throws `ArgumentError` if there is no such rank.
  Block block(std::size_t total, int of_rank) const;

  /// A command of the data flow. Between two ranks, the k-th send meets the k-th receive, of the same size and type.
  Event send(const AnyBuffer& buffer, int to, const After& order = {}) const;
  /// Fills `buffer` with the next message that the rank `from` sends here.
  Event receive(const AnyBuffer& buffer, int from, const After& order = {}) const;
  /// Folds each element over the ranks, in place. Every rank makes its collective calls in the same order.
  template <Number T>
  Event all_reduce(const Buffer<T>& buffer, Operation operation = sum, const After& order = {}) const {
    return reduce_over_ranks(buffer, operation, order);
  }

  /// Collective: waits for the commands of all ranks, and throws on each if any failed.
  void finish() const;
  /// Calls `body` and then `finish`. What `body` throws on one rank reaches the others as the cause of their errors.
  /// By the end of `body`, every send must have its receive, and every receive its send.
  void run(const std::function<void()>& body) const;

 private:
  friend class detail::Network;
  Event reduce_over_ranks(const AnyBuffer& buffer, Operation operation, const After& order) const;

  std::unique_ptr<detail::Network> network_;
};

}  // namespace mpi

namespace detail {
WAVECL_API void distributed_reduce(const mpi::Communicator& ranks, const Source& in, const Source& result,
                                   const Options& options);
WAVECL_API Event distributed_scan(const mpi::Communicator& ranks, const Source& in, const Source& out, bool exclusive,
                                  const Options& options);
WAVECL_API AnyBuffer distributed_sort(const mpi::Communicator& ranks, const Source& keys, const Options& options);
WAVECL_API Event distributed_stencil(const mpi::Communicator& ranks, const Source& in, const Source& out, Shape shape,
                                     const Weights& weights, Boundary boundary, const Options& options);
}  // namespace detail

// The algorithms on an array of which each rank holds one block, in the order of the ranks. Blocks may have any
// length, or none. Each call is collective and waits for the other ranks; its last device work may still be pending,
// in the data flow. Optional arguments are as for one device. In an expression, `i` counts within the rank's own block.
namespace mpi {

/// The same value on every rank.
template <Expressible T, detail::ReduceOption<T>... Rest>
T reduce(const Communicator& ranks, const Input<T>& in, const Rest&... rest) {
  const auto result = ranks.context().buffer<T>(1);
  detail::distributed_reduce(ranks, detail::input_of(in), detail::input_of(result), detail::options_of(rest...));
  return result.read()[0];
}

/// Each rank gets its block of the scan of the whole array.
template <Expressible T, detail::ScanOption... Rest>
Event inclusive_scan(const Communicator& ranks, const Input<T>& in, const Buffer<T>& out, const Rest&... rest) {
  return detail::distributed_scan(ranks, detail::input_of(in), detail::input_of(out), false,
                                  detail::options_of(rest...));
}
/// As `inclusive_scan`, with `init` in front and each element left out of its own result.
template <Expressible T, detail::ScanOption... Rest>
Event exclusive_scan(const Communicator& ranks, const Input<T>& in, const Buffer<T>& out, std::type_identity_t<T> init,
                     const Rest&... rest) {
  return detail::distributed_scan(ranks, detail::input_of(in), detail::input_of(out), true,
                                  detail::options_of(init, rest...));
}

/// Returns this rank's block of the sorted array. Blocks come out within an eighth of even, whatever the keys.
/// `keys` is left sorted within itself, and on one rank is the result.
template <Ordered K, detail::OptionOf<SortOrder>... Rest>
Buffer<K> sort(const Communicator& ranks, const Buffer<K>& keys, const Rest&... rest) {
  return Buffer<K>(detail::distributed_sort(ranks, detail::input_of(keys), detail::options_of(rest...)));
}

/// `shape` is the grid's width and this rank's rows. The result has the same bits on any number of ranks.
template <detail::Real T, detail::OptionOf<std::size_t>... Rest>
Event stencil(const Communicator& ranks, const Input<T>& in, const Buffer<T>& out, Shape shape, const Weights& weights,
              Boundary boundary, const Rest&... rest) {
  return detail::distributed_stencil(ranks, detail::input_of(in), detail::input_of(out), shape, weights, boundary,
                                     detail::options_of<detail::Meaning::steps>(rest...));
}

}  // namespace mpi
}  // namespace wavecl
