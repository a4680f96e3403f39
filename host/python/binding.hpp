#pragma once

// The module wavecl._core: WaveCL's classes and its erased calls, as they are. The package beside it knows NumPy.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <wavecl/wavecl.hpp>

#include "interpreter.hpp"

namespace wavecl::python {

namespace nb = nanobind;
using nb::literals::operator""_a;

/// A context whose end, which waits for its commands, lets other threads run.
class HeldContext {
 public:
  explicit HeldContext(Context context) : context_(std::move(context)) {}
  HeldContext(const HeldContext&) = delete;
  HeldContext(HeldContext&&) = default;
  HeldContext& operator=(const HeldContext&) = delete;
  ~HeldContext() {
    const WithoutGil others_run;
    context_.reset();
  }

  const Context& operator*() const { return *context_; }
  const Context* operator->() const { return &*context_; }

 private:
  std::optional<Context> context_;
};

using Events = std::vector<Event>;
using HostBytes = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Defines = nb::typed<nb::dict, nb::str, nb::any>;

detail::Source source_of(const AnyBuffer& buffer, const detail::ElementType& element);
std::vector<Define> to_defines(const Defines& defines);
/// Nothing if it is none of the module's own arguments, nor a plain number, nor a buffer that needs no more than that.
std::optional<Argument> to_argument(nb::handle given);

void bind_devices(nb::module_& module);
void bind_programs(nb::module_& module);
void bind_data(nb::module_& module);
void bind_context(nb::module_& module);
void bind_algorithms(nb::module_& module);
void bind_tuner(nb::module_& module);

}  // namespace wavecl::python
