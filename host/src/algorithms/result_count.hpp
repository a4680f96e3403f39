#pragma once

#include <functional>

#include "algorithms/catalogue.hpp"

namespace wavecl::detail {

/// The host's side of kernels/wavecl/algorithms/result_count.cl, for a call whose number of results depends on the
/// data.
class ResultCount {
 public:
  /// There are at most `most` results. Throws `ArgumentError` for an overlap, and for outputs that are too short for
  /// those unless the host waits anyway.
  ResultCount(const Context& ctx, std::string_view call, Count count, const Ports& inputs, const BufferList& outputs,
              std::size_t most);
  /// An input that is known to read the outputs safely.
  struct InPlace {
    const Port& port;
  };
  ResultCount(const Context& ctx, std::string_view call, Count count, InPlace input, const BufferList& outputs,
              std::size_t most);

  std::string_view call() const { return call_; }
  /// As far as it may be written.
  const AnyBuffer& output(std::size_t index) const { return outputs_[index]; }
  /// How many results may be written. `start` may lower it.
  std::size_t room() const { return room_; }
  bool may_look_back() const { return target_of(ctx_).forward_progress && !counts_first_; }

  /// The length of an input, which stays as it is when the count is written.
  ArrayLength kept_apart(const ArrayLength& n, const After& order) const { return n.apart_from(ctx_, &result_, order); }
  /// Ends a call that has no results.
  Event none(const After& order) const;
  /// Gives the kernel's `state`. Unless the tiles look back, `count_tiles` launches what counts each one's results.
  /// Throws `ArgumentError` if those do not fit. Tiles that look back get `more_words` each, after those of the counts.
  TileState start(bool look_back, std::size_t tiles, const After& order,
                  const std::function<void(const AnyBuffer& counts, const After& order)>& count_tiles,
                  std::size_t more_words = 0);
  /// Where the kernel leaves the number of results.
  const Buffer<std::uint64_t>& total() const { return total_; }
  Event finish(const Event& last) const;

 private:
  ResultCount(const Context& ctx, std::string_view call, Count count, const Ports& inputs, const Ports& apart,
              const BufferList& outputs, std::size_t most);

  const Context& ctx_;
  std::string_view call_;
  std::size_t* waited_;
  AnyBuffer result_;
  AnyBuffer input_;
  BufferList outputs_;
  std::size_t room_;
  Buffer<std::uint64_t> total_;
  bool counts_first_ = false;
};

}  // namespace wavecl::detail
