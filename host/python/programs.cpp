// Programs, kernels, and the sizes of their launches.

#include <fmt/format.h>

#include "binding.hpp"

namespace wavecl::python {
namespace {

using Sizes = std::vector<std::int64_t>;

/// Calls `take` with one to three numbers.
template <class Take>
Range with_sizes(const Sizes& sizes, const Take& take) {
  if (sizes.empty() || sizes.size() > 3)
    throw ArgumentError(fmt::format("A size has {} dimensions. Pass 1 to 3.", sizes.size()));
  return sizes.size() == 1   ? take(sizes[0])
         : sizes.size() == 2 ? take(sizes[0], sizes[1])
                             : take(sizes[0], sizes[1], sizes[2]);
}

std::vector<std::size_t> used(const Size3& sizes, const Plan& plan) {
  return {sizes.begin(), sizes.begin() + static_cast<std::ptrdiff_t>(plan.range.dimensions())};
}

void bind_kernels(nb::module_& module) {
  nb::class_<Program> program(module, "Program", "Compiled source.");
  nb::class_<Kernel>(module, "Kernel", "One kernel of a program. It holds no arguments, so threads may share it.")
      .def_prop_ro("name", &Kernel::name, "The kernel function's.")
      .def_prop_ro(
          "program", [](const Kernel& self) { return self.program(); }, "The program that it is part of.")
      .def_prop_ro(
          "kernel_class", [](const Kernel& self) { return to_string(self.signature().kernel_class); },
          "'free', 'indexed', 'cooperative' or 'fixed'.")
      .def("__repr__", [](const Kernel& self) {
        std::vector<std::string> parameters;
        for (const Parameter& parameter : self.signature().parameters)
          parameters.push_back(parameter.declared + " " + parameter.name);
        return fmt::format("<wavecl.Kernel {}({})>", self.name(), fmt::join(parameters, ", "));
      });
  program.def("kernel", &Program::kernel, "name"_a, "The kernel of this name.")
      .def("kernels", &Program::kernels, "Every kernel, in source order.")
      .def_prop_ro("log", &Program::log, "The compiler's warnings.")
      .def_prop_ro("from_cache", &Program::from_cache, "Whether the binary came from the cache on disk.")
      .def(
          "with_defines",
          [](const Program& self, const Defines& defines) {
            const std::vector<Define> macros = to_defines(defines);
            return released([&] { return self.with(macros); });
          },
          "defines"_a, "The same source, built with these macros in place of any of the same name.")
      .def("__repr__", [](const Program& self) {
        std::vector<std::string> names;
        for (const Kernel& kernel : self.kernels()) names.push_back(kernel.name());
        return fmt::format("<wavecl.Program with {}>",
                           names.empty() ? "no kernel" : fmt::format("{}", fmt::join(names, ", ")));
      });
}

void bind_ranges(nb::module_& module) {
  nb::class_<Range>(module, "Range", "The work-items of a launch.")
      .def_static("of", [](const Sizes& sizes) { return with_sizes(sizes, [](auto... n) { return Range{n...}; }); })
      .def_static("of_groups",
                  [](const Sizes& sizes) { return with_sizes(sizes, [](auto... n) { return Range::groups(n...); }); })
      .def("local", [](const Range& self,
                       const Sizes& sizes) { return with_sizes(sizes, [&](auto... n) { return self.local(n...); }); })
      .def("offset", [](const Range& self,
                        const Sizes& sizes) { return with_sizes(sizes, [&](auto... n) { return self.offset(n...); }); })
      .def("any_local", [](const Range& self) { return self.local(auto_size); })
      .def("padded", &Range::padded);
  nb::class_<Plan>(module, "Plan", "The sizes of a launch. Context.launch takes it in place of a size.")
      .def_ro("_range", &Plan::range)
      .def_prop_ro(
          "group", [](const Plan& self) { return used(self.group, self); }, "The group's shape.")
      .def_prop_ro(
          "groups", [](const Plan& self) { return used(self.groups, self); }, "The groups in each dimension.")
      .def_ro("local_bytes", &Plan::local_bytes, "The local memory of one group.")
      .def_ro("tuned", &Plan::tuned, "Whether the group is a stored tuning result.")
      .def_ro("adapted", &Plan::adapted, "Whether such launches run a variant that is adapted to them.")
      .def_ro("reason", &Plan::reason, "For people; its wording may change.")
      .def("__repr__", [](const Plan& self) {
        return fmt::format("<wavecl.Plan: {} groups of {} ({})>", fmt::join(used(self.groups, self), "x"),
                           fmt::join(used(self.group, self), "x"), self.reason);
      });
}

}  // namespace

std::vector<Define> to_defines(const Defines& defines) {
  std::vector<Define> macros;
  for (const auto& [key, value] : defines) {
    std::string name;
    if (!nb::try_cast(key, name)) throw nb::type_error("The names in `defines` must be strings.");
    const nb::object type = nb::getattr(value, "dtype", nb::none());
    const std::string numpy_name = type.is_none() ? "" : nb::str(type).c_str();
    std::int64_t whole = 0;
    std::uint64_t large = 0;
    if (nb::isinstance<nb::str>(value)) {
      macros.emplace_back(name, nb::cast<std::string>(value));
    } else if (numpy_name == "float32") {
      macros.emplace_back(name, nb::cast<float>(value));
    } else if (PyFloat_Check(value.ptr())) {
      macros.emplace_back(name, nb::cast<double>(value));
    } else if (PyIndex_Check(value.ptr()) && nb::try_cast(nb::int_(value), whole)) {
      macros.emplace_back(name, whole);
    } else if (PyIndex_Check(value.ptr()) && nb::try_cast(nb::int_(value), large)) {
      macros.emplace_back(name, large);
    } else {
      throw nb::type_error(fmt::format("The define '{}' is {}. Pass text, a float, or an integer of 64 bits.", name,
                                       nb::repr(value).c_str())
                               .c_str());
    }
  }
  return macros;
}

void bind_programs(nb::module_& module) {
  bind_kernels(module);
  bind_ranges(module);
}

}  // namespace wavecl::python
