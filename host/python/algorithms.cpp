// The calls of wavecl/erased.hpp, each with its `Options` last.

#include "binding.hpp"

namespace wavecl::python {
namespace {

using detail::HostValue;
using detail::Options;
using detail::Source;
using Sources = std::vector<Source>;
namespace erased = detail::erased;

/// What `Options` borrows.
struct HeldOptions {
  std::optional<Operation> operation;
  std::optional<std::string> expression;
  std::vector<Binding> bindings;
  std::optional<HostValue> start;
  std::optional<std::int64_t> steps;
  std::optional<Segments> segments;
  std::optional<bool> is_descending;
  bool is_reproducible = false;
  bool is_unordered = false;
  Events events;

  Options borrowed() const {
    Options options{operation, expression, {}, bindings, start};
    if (steps) options.steps = detail::host_value(*steps);
    if (segments) options.segments = &*segments;
    if (is_descending) options.sort_order = *is_descending ? descending : ascending;
    options.reproducible = is_reproducible;
    options.unordered = is_unordered;
    options.order.events = events;
    return options;
  }
};

/// Where a number of results goes: to a buffer, or else to `waited`.
struct Counter {
  std::optional<Source> buffer;
  std::size_t waited = 0;

  operator detail::Count() { return buffer ? detail::Count{&buffer->buffer} : detail::Count{nullptr, &waited}; }
};

/// `call` takes a context, the `Parameters` and the options.
template <class... Parameters, class Call>
void bind_call(nb::module_& module, const char* name, Call call) {
  module.def(name, [call](const HeldContext& ctx, const HeldOptions& held, Parameters... arguments) {
    return released([&] {
      const Options options = held.borrowed();
      if constexpr (std::is_invocable_v<Call, const Context&, Parameters..., const Options&>) {
        return call(*ctx, arguments..., options);
      } else {
        return call(*ctx, arguments..., options.order);
      }
    });
  });
}

void bind_options(nb::module_& module) {
  nb::enum_<Operation>(module, "Operation").value("sum", sum).value("minimum", minimum).value("maximum", maximum);
  nb::enum_<detail::SetOperation>(module, "SetOperation")
      .value("set_union", detail::SetOperation::set_union)
      .value("set_intersection", detail::SetOperation::set_intersection)
      .value("set_difference", detail::SetOperation::set_difference);
  nb::enum_<Boundary::Kind>(module, "Boundary")
      .value("clamp", Boundary::Kind::clamp)
      .value("wrap", Boundary::Kind::wrap)
      .value("constant", Boundary::Kind::constant)
      .value("keep", Boundary::Kind::keep);
  nb::class_<Segments>(module, "Segments")
      .def_static("by_key",
                  [](const Source& keys) {
                    return Segments{Segments::Kind::keys, keys};
                  })
      .def_static("by_offsets",
                  [](const Source& starts) {
                    return Segments{Segments::Kind::offsets, starts};
                  })
      .def_static("by_length", by_length<std::int64_t>);
  nb::class_<HeldOptions>(module, "Options")
      .def(nb::init<>())
      .def_rw("operation", &HeldOptions::operation)
      .def_rw("expression", &HeldOptions::expression)
      .def_rw("bindings", &HeldOptions::bindings)
      .def_rw("start", &HeldOptions::start)
      .def_rw("steps", &HeldOptions::steps)
      .def_rw("segments", &HeldOptions::segments)
      .def_rw("descending", &HeldOptions::is_descending)
      .def_rw("reproducible", &HeldOptions::is_reproducible)
      .def_rw("unordered", &HeldOptions::is_unordered)
      .def_rw("after", &HeldOptions::events);
  nb::class_<Counter>(module, "Counter")
      .def(nb::init<std::optional<Source>>(), "buffer"_a.none())
      .def_ro("waited", &Counter::waited);
}

Event reduce_by_segments(const Context& ctx, const Source& in, const Source& out, Options options) {
  const Segments* segments = std::exchange(options.segments, nullptr);
  if (!segments) throw ArgumentError("reduce_segments: it needs segments. Pass by_offsets or by_length.");
  return erased::reduce_segments(ctx, in, *segments, out, options);
}

/// `values` are none, or those of the first keys, of the second, and of the output.
Event merge_arrays(const Context& ctx, const Source& first, const Source& second, const Source& out,
                   const Sources& values, const Options& options) {
  if (values.empty()) return erased::merge(ctx, first, second, out, nullptr, options);
  const detail::MergedValues pairs{values.at(0), values.at(1), values.at(2)};
  return erased::merge(ctx, first, second, out, &pairs, options);
}

Event apply_stencil(const Context& ctx, const Source& in, const Source& out, std::size_t width, std::size_t height,
                    const std::vector<double>& mask, std::size_t mask_width, Boundary::Kind kind, double outside,
                    const Options& options) {
  Weights weights(mask);
  weights.width = mask_width;
  return erased::stencil(ctx, in, out, {width, height}, weights, {kind, outside}, options);
}

}  // namespace

void bind_algorithms(nb::module_& module) {
  bind_options(module);
  using In = const Source&;
  using Many = const Sources&;
  using Text = std::string_view;
  using Count = Counter&;
  bind_call<In, In>(module, "reduce", erased::reduce);
  bind_call<In, In, const std::vector<std::size_t>&, std::size_t>(module, "reduce_axis", erased::reduce_axis);
  bind_call<In, In, bool>(module, "extremum", erased::extremum);
  bind_call<In, In>(module, "store", erased::store);
  bind_call<In, In>(module, "reverse", erased::reverse);
  bind_call<In, In, bool>(module, "scan", erased::scan);
  bind_call<In, In, Count, Text, bool>(module, "select", erased::select);
  bind_call<In>(module, "sort", erased::sort);
  bind_call<In, In>(module, "sort_by_key", erased::sort_by_key);
  bind_call<In, Text>(module, "quicksort", erased::quicksort);
  bind_call<In, In, std::size_t, bool>(module, "sliding", erased::sliding);
  bind_call<In, In, std::size_t, std::size_t, const std::vector<double>&, std::size_t, Boundary::Kind, double>(
      module, "stencil", apply_stencil);
  bind_call<In, In>(module, "reduce_segments", reduce_by_segments);
  bind_call<In, In, In, In, Count>(module, "reduce_by_key", erased::reduce_by_key);
  bind_call<In, In, Count>(module, "unique", erased::unique);
  bind_call<In, In>(module, "histogram", erased::histogram);
  bind_call<In, In, In>(module, "reduce_by_index", erased::reduce_by_index);
  bind_call<In, In, In>(module, "scatter", erased::scatter);
  bind_call<In, In, In, bool>(module, "search", erased::search);
  bind_call<In, In, In, Many>(module, "merge", merge_arrays);
  bind_call<detail::SetOperation, In, In, In, Count>(module, "combine_sets", erased::combine_sets);
  bind_call<In, std::size_t, In, In>(module, "top_k", erased::top_k);
  bind_call<Many, Many, Count, Text, bool>(module, "select_arrays", erased::select_arrays);
  bind_call<Many, In, Many>(module, "scatter_arrays", erased::scatter_arrays);
  bind_call<In, Many>(module, "sort_arrays", erased::sort_arrays);
  bind_call<Many, bool, Count, Text>(module, "remove_if", erased::remove_if);
  bind_call<Many, In, Many>(module, "gather", erased::gather);
  bind_call<In, In>(module, "argsort", erased::argsort);
  bind_call<In, Many, Text>(module, "stable_sort", erased::stable_sort);
  bind_call<In, Many, In, Many, Count>(module, "unique_by_key", erased::unique_by_key);
  bind_call<std::int64_t, Text>(module, "for_each", erased::for_each);
  bind_call<In, Count, Text>(module, "find_if", erased::find_if);
}

}  // namespace wavecl::python
