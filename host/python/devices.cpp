// Devices, events and the record of commands.

#include <fmt/core.h>

#include "binding.hpp"

namespace wavecl::python {
namespace {

void bind_device(nb::module_& module) {
  nb::class_<Device> device(module, "Device", "One OpenCL device, and what WaveCL knows of it.");
  const auto tell = [&]<class T>(const char* name, T Profile::*member, const char* text) {
    device.def_prop_ro(
        name, [member](const Device& self) { return self.profile.*member; }, text);
  };
  device.def_ro("index", &Device::index, "'platform:device', which selects it.");
  tell("name", &Profile::name, "The device's own.");
  tell("platform", &Profile::platform, "The name of its platform.");
  tell("driver", &Profile::driver, "The driver's version.");
  tell("vendor", &Profile::vendor, "Such as 'nvidia', 'amd' or 'pocl'.");
  tell("architecture", &Profile::architecture, "Such as 'sm_90', 'gfx90a' or 'cpu'.");
  tell("wave_width", &Profile::wave_width, "The lanes of a warp, a wavefront or a vector.");
  tell("compute_units", &Profile::compute_units, "A GPU's multiprocessors, or a CPU's cores.");
  tell("max_group_size", &Profile::max_group_size, "The most work-items of a group.");
  tell("local_bytes", &Profile::local_bytes, "The local memory that one group may use.");
  tell("global_bytes", &Profile::global_bytes, "All its memory.");
  tell("max_buffer_bytes", &Profile::max_buffer_bytes, "What one buffer may have.");
  tell("doubles", &Profile::doubles, "Whether kernels may use float64.");
  device
      .def_prop_ro(
          "kind", [](const Device& self) { return to_string(self.profile.kind); }, "'cpu', 'gpu' or 'accelerator'.")
      .def("__repr__",
           [](const Device& self) { return fmt::format("<wavecl.Device {}: {}>", self.index, self.profile.name); });
  module.def(
      "devices", [] { return released(devices); }, "Every usable device of every platform.");
}

void bind_event(nb::module_& module) {
  nb::class_<Event>(module, "Event", "The completion of a command.")
      .def(
          "wait", [](const Event& self) { wait_for(self); },
          "Waits for the command. Raises CommandError if it has failed.")
      .def(
          "done", [](const Event& self) { return released([&] { return self.done(); }); },
          "Whether the command has ended, well or not.")
      .def(
          "duration", [](const Event& self) { return wait_for(self), self.duration().count(); },
          "Waits, and gives the seconds that the command ran. The context needs profiling=True.")
      .def("_retained_handle",
           [](const Event& self) {
             cl::Event handle = released([&] { return self.native(); });
             return std::bit_cast<std::uintptr_t>(std::exchange(handle(), nullptr));
           })
      .def("__repr__",
           [](const Event& self) { return self.done() ? "<wavecl.Event: done>" : "<wavecl.Event: pending>"; });
}

void bind_graph(nb::module_& module) {
  using Node = Graph::Node;
  nb::class_<Node>(module, "Command", "One command of a graph.")
      .def_ro("name", &Node::name, "A kernel's, or what a transfer moves.")
      .def_prop_ro(
          "kind", [](const Node& self) { return to_string(self.kind); }, "Such as 'kernel' or 'upload'.")
      .def_ro("after", &Node::after, "The numbers of the commands that it directly depends on.")
      .def_ro("start", &Node::start, "Seconds since the context was made. Both times need profiling.")
      .def_ro("end", &Node::end, "As start.")
      .def("__repr__",
           [](const Node& self) { return fmt::format("<wavecl.Command: {} {}>", to_string(self.kind), self.name); });
  nb::class_<Graph>(module, "Graph", "The commands that a context has recorded, and their order.")
      .def_ro("nodes", &Graph::nodes, "The commands, in the order of submission.")
      .def("dot", &Graph::dot, "Graphviz source.")
      .def("chrome_trace", &Graph::chrome_trace, "Chrome's trace format, which Perfetto opens.")
      .def("__repr__",
           [](const Graph& self) { return fmt::format("<wavecl.Graph of {} commands>", self.nodes.size()); });
}

}  // namespace

void bind_devices(nb::module_& module) {
  bind_device(module);
  bind_event(module);
  bind_graph(module);
}

}  // namespace wavecl::python
