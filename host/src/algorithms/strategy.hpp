#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <wavecl/algorithms.hpp>
#include <wavecl/tune.hpp>

#include "schedule/event.hpp"

namespace wavecl::detail {

/// What an algorithm asks to be built.
struct Recipe {
  std::string_view call;    ///< The public function, for messages.
  std::string_view tuning;  ///< The name of its parameters.
  std::string_view gpu_file;
  std::string_view cpu_file;
  Type type;  ///< Becomes `T`.
  std::vector<Define> defines{};
  std::string_view expression{};  ///< The caller's, to be named if the build fails.
  std::size_t item_step = 4;      ///< `ITEMS` is a multiple of this.
  /// The local memory of a group of this size with this many items each.
  std::function<std::size_t(std::size_t, std::size_t)> local_bytes{};
  bool any_group = false;  ///< Above 256, the group need not be a power of two.
};

/// An algorithm's kernels, fitted to the device. With groups of one work-item it is the CPU strategy, which also
/// serves any device whose limits the GPU strategy cannot meet.
class Strategy {
 public:
  Strategy(const Context& ctx, const Recipe& recipe);

  bool on_cpu() const { return group == 1; }
  std::size_t tile() const { return group * items; }
  std::size_t tiles(std::size_t n) const;
  std::size_t parameter(const std::string& name) const;
  Kernel kernel(std::string_view name) const { return program_.kernel(name); }

  template <class... Args>
  Event launch(std::string_view name, std::size_t groups, const Args&... args) const {
    return ctx_.launch(kernel(name), Range::groups(groups), args...);
  }

  std::size_t group = 1;
  std::size_t items = 1;

 private:
  bool try_gpu(const Recipe& recipe);
  void build(const Recipe& recipe);

  const Context& ctx_;
  Configuration parameters_;
  Program program_;
};

/// The unsigned integer of this size.
Type unsigned_type(std::size_t bytes);

/// `order`, and the device work that an algorithm from `in` to `out` must follow anyway. A first step that touches
/// only scratch memory would otherwise start on another queue, and the hop back costs more than the step.
After in_chain(const Context& ctx, const AnyBuffer& in, const AnyBuffer& out, const After& order);

/// Zeroed state for lookback.cl.
Buffer<std::uint64_t> look_back_state(const Context& ctx, std::size_t words, const After& order);

/// `OPERATION` and `VECTOR_OPERATION`.
std::vector<Define> operation_defines(const Options& options, const Type& type);

/// The first `count` elements of an output. Throws `ArgumentError` if it has fewer.
AnyBuffer output_view(std::string_view call, const AnyBuffer& out, std::size_t count);

/// Throws `ArgumentError` if the two overlap, or with `in_place` if they overlap other than element for element.
void check_overlap(std::string_view call, const AnyBuffer& in, const AnyBuffer& out, bool in_place);

/// Whether every kernel can take the view without a copy.
bool is_aligned(const Context& ctx, const AnyBuffer& buffer);

/// Throws `ArgumentError` for a buffer that no launch would take, so that a later step cannot fail after an earlier
/// one has changed the data.
void check_usable(const Context& ctx, std::string_view call, std::initializer_list<const AnyBuffer*> buffers);

}  // namespace wavecl::detail
