#include "algorithms/core/steps.hpp"
#include "binding.hpp"
#include "launch/launcher.hpp"
#include "runtime.hpp"
#include "support/internals.hpp"

namespace wavecl::python {
namespace {

using detail::ElementType;
using detail::Source;
using Paths = std::vector<std::filesystem::path>;

/// A CLHPP object that shares the handle of PyOpenCL's `int_ptr`.
template <class Object>
Object shared_handle(std::uintptr_t address) {
  return Object(std::bit_cast<typename Object::cl_type>(address), true);
}

HeldContext open_context(std::uintptr_t existing, std::string device, std::optional<std::string> emulate,
                         std::optional<std::filesystem::path> cache_dir, std::optional<std::filesystem::path> trace,
                         std::optional<std::string> tune, bool profiling, bool record_graph,
                         std::optional<std::string> adapt) {
  const ContextOptions options{std::move(device), std::move(emulate), std::move(cache_dir), std::move(trace),
                               std::move(tune),   profiling,          record_graph,         std::move(adapt)};
  return HeldContext(
      released([&] { return existing ? Context(shared_handle<cl::Context>(existing), options) : Context(options); }));
}

/// Nothing if an argument needs the package's help.
std::optional<Event> launch(const HeldContext& ctx, const Kernel& kernel, const Range& range, const nb::tuple& given,
                            const After& order) {
  std::vector<Argument> arguments;
  arguments.reserve(given.size());
  for (const nb::handle each : given) {
    std::optional<Argument> argument = to_argument(each);
    if (!argument) return std::nullopt;
    arguments.push_back(std::move(*argument));
  }
  return released([&] { return ctx->launch_list(kernel, range, arguments, order); });
}

}  // namespace

void bind_context(nb::module_& module) {
  using Self = const HeldContext&;
  using Given = nb::typed<nb::tuple, nb::any, nb::ellipsis>;
  nb::class_<HeldContext>(module, "Context", "Devices, and the programs, data and commands on them.")
      .def_static("open", open_context, "existing"_a, "device"_a, "emulate"_a.none(), "cache_dir"_a.none(),
                  "trace"_a.none(), "tune"_a.none(), "profiling"_a, "record_graph"_a, "adapt"_a.none())
      .def_prop_ro("device", [](Self self) { return self->device(); })
      .def_prop_ro("device_count", [](Self self) { return self->device_count(); })
      .def_prop_ro("handle", [](Self self) { return std::bit_cast<std::uintptr_t>(self->native()()); })
      .def("on", [](Self self, std::size_t index) { return HeldContext(self->on(index)); })
      .def("load",
           [](Self self, const std::filesystem::path& file, const Defines& defines, const Paths& folders,
              const std::string& flags) {
             const BuildOptions options{to_defines(defines), folders, flags};
             return released([&] { return self->load(file, options); });
           })
      .def("compile",
           [](Self self, std::string_view source, const Defines& defines, const Paths& folders,
              const std::string& flags) {
             const BuildOptions options{to_defines(defines), folders, flags};
             return released([&] { return self->compile(source, options); });
           })
      .def("zeros", [](Self self, const ElementType& element,
                       std::size_t count) { return source_of(self->buffer(element.type, count), element); })
      .def("scratch",
           [](Self self, const ElementType& element, std::size_t count) {
             return source_of(detail::scratch_buffer(*self, element.type, count), element);
           })
      .def("result",
           [](Self self, const ElementType& element) {
             return source_of(detail::result_buffer(*self, element.type), element);
           })
      .def(
          "buffer",
          [](Self self, const ElementType& element, const HostBytes& bytes) {
            return source_of(released([&] { return self->buffer(std::span(bytes.data(), bytes.size())); }), element);
          },
          "element"_a, "bytes"_a.noconvert())
      .def("adopt_buffer",
           [](Self self, const ElementType& element, std::uintptr_t memory, std::size_t offset, std::size_t bytes) {
             return source_of(self->adopt<std::byte>(shared_handle<cl::Buffer>(memory)).view(offset, bytes), element);
           })
      .def("adopt_event",
           [](Self self, std::uintptr_t event) {
             return released([&] { return self->adopt(shared_handle<cl::Event>(event)); });
           })
      .def("fill",
           [](Self self, const Source& target, const detail::HostValue& value, const Events& events) {
             if (value.element != target.element)
               throw nb::type_error("The value is not one of the buffer's elements.");
             return released([&] {
               return detail::launcher_of(*self).fill(detail::Internals::device(*self), target.buffer,
                                                      value.bytes.data(), {events});
             });
           })
      .def("copy",
           [](Self self, const Source& target, const Source& source, const Events& events) {
             return released([&] { return self->copy(target.buffer, source.buffer, {events}); });
           })
      .def("launch_items", [](Self self, const Kernel& kernel, std::int64_t items,
                              const Given& arguments) { return launch(self, kernel, items, arguments, {}); })
      .def("launch", [](Self self, const Kernel& kernel, const Range& range, const Given& arguments,
                        const Events& events) { return launch(self, kernel, range, arguments, {events}); })
      .def("plan",
           [](Self self, const Kernel& kernel, const Range& range, const std::vector<Local>& locals) {
             return released([&] { return self->plan(kernel, range, locals); });
           })
      .def("finish", [](Self self) { wait_for_all(*self); })
      .def("save_trace", [](Self self) { released([&] { return detail::Internals::runtime(*self).save_trace(), 0; }); })
      .def("graph", [](Self self) { return released([&] { return self->graph(); }); })
      .def("release_pool", [](Self self) { released([&] { return self->release_pool(), 0; }); })
      .def("allocated_bytes", [](Self self) { return self->allocated_bytes(); });
}

}  // namespace wavecl::python
