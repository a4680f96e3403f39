#include "binding.hpp"

NB_MODULE(_core, module) {
  using namespace wavecl::python;
  // Objects that a daemon thread or a cycle holds at the exit are no fault of the program's.
  nanobind::set_leak_warnings(false);
  join_interpreter();
  module.def("version", wavecl::version, "The version of the library.");
  bind_devices(module);
  bind_programs(module);
  bind_data(module);
  bind_context(module);
  bind_algorithms(module);
  bind_tuner(module);
}
