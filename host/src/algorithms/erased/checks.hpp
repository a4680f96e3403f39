#pragma once

// What the templates' concepts and signatures demand at compile time, for types that are known only at run time.
// Lengths, overlaps and expressions are checked by the algorithms themselves.

#include <wavecl/erased.hpp>

#include "support/short_list.hpp"

namespace wavecl::detail {

/// The classes of element that the concepts of the same names describe.
enum class Elements : std::uint8_t { any, expressible, comparable, ordered, real, index };

/// The members of `Options` that a call takes. Every call takes `order`.
namespace takes {
enum : unsigned {
  operation = 1,
  expression = 2,
  declaration = 4,
  bindings = 8,
  start = 16,
  steps = 32,
  rows = 64,
  segments = 128,
  sort_order = 256,
  reproducible = 512,
  unordered = 1024,
  updates = 2048,  ///< Among the bindings.
  fold = operation | expression | bindings | start,
  comparison = sort_order | expression | bindings,
};
}  // namespace takes

/// One argument of a call, with its name for messages.
struct Named {
  std::string_view name;
  const Source& source;
};

/// Each check throws `ArgumentError`, in the name of the call. It borrows the arguments, since none that the call
/// writes may hold the count of another.
class Checks {
 public:
  explicit Checks(std::string_view call) : call_(call) {}

  void element(std::string_view name, const ElementType& element, Elements allowed) const;
  /// A buffer or a lazy input.
  void input(const Named& argument, Elements allowed) const;
  /// With the same elements as another argument, which has been checked.
  void input(const Named& argument, const Named& like) const;
  /// As `input`, for a buffer that is written element for element, and so may have a count.
  void output(const Named& argument, Elements allowed) const;
  void output(const Named& argument, const Named& like) const;
  /// As `output`, for one that may not.
  void buffer(const Named& argument, Elements allowed) const;
  void buffer(const Named& argument, const Named& like) const;
  /// For the one value that a call gives, which may replace a count.
  void result(const Named& argument, const Named& like) const;
  /// For an input whose shape gives its length.
  void not_counted(const Named& argument) const;
  /// A buffer of 64-bit counts or positions.
  void counter(std::string_view name, const AnyBuffer& buffer) const;
  void count(Count count) const;
  void operands(std::span<const Source> operands) const;
  void bindings(std::span<const Binding> bindings, bool may_update = false) const;
  /// As `input`, `output` and `buffer`, for the members of a zip, which must be equally long.
  void inputs(std::string_view name, Arrays arrays) const;
  void outputs(std::string_view name, Arrays arrays) const;
  void outputs(std::string_view name, Arrays arrays, std::string_view other_name, Arrays like) const;
  void buffers(std::string_view name, Arrays arrays, std::string_view other_name, Arrays like) const;
  void segments(const Segments& segments) const;
  void options(const Options& options, unsigned taken) const;

 private:
  void value(std::string_view name, const ElementType& element, std::string_view bytes) const;
  /// Whether it holds what it says.
  void contents(const Named& argument) const;
  void not_lazy(const Named& argument) const;

  void note_written(const Named& argument) const;
  void keep_apart(const AnyBuffer& count, const AnyBuffer& written) const;

  std::string_view call_;
  mutable ShortList<const AnyBuffer*, 4> counts_;
  mutable ShortList<const AnyBuffer*, 4> written_;
};

/// For the calls that a communicator makes too. One device takes `more` options.
void check_reduce(const Source& in, const Source& result, const Options& options);
void check_scan(const Source& in, const Source& out, bool exclusive, const Options& options, unsigned more);
void check_sort(const Source& keys, const Options& options, unsigned more);
void check_stencil(const Source& in, const Source& out, const Options& options, unsigned more);

}  // namespace wavecl::detail
