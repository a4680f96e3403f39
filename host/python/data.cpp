// Elements, inputs, and the arguments of a launch.

#include <fmt/core.h>

#include "binding.hpp"
#include "memory/submission.hpp"
#include "support/internals.hpp"

namespace wavecl::python {
namespace {

using detail::ElementType;
using detail::HostValue;
using detail::Internals;
using detail::Source;

Argument buffer_argument(const Source& source, std::optional<Access> access) {
  if (source.formula) throw nb::type_error("A kernel takes a buffer. Store a lazy input first.");
  return Internals::described(source.buffer, access, source.element.layout);
}

std::string element_bytes(const ElementType& element, const nb::bytes& bytes) {
  if (bytes.size() != element.type.size) throw nb::value_error("The bytes are not one element.");
  return {bytes.c_str(), bytes.size()};
}

/// One operation of a formula. Its operands, which it calls a, b and c, are sources or the bytes of values.
Source take_step(const ElementType& result, std::string_view expression, std::vector<Binding> bindings,
                 const std::vector<ElementType>& types, const nb::typed<nb::list, nb::any>& operands) {
  std::size_t length = 0;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    std::string name(1, std::string_view("abc").at(k));
    if (nb::bytes bytes; nb::try_cast(operands[k], bytes)) {
      bindings.push_back({Binding::Kind::value, std::move(name), {types.at(k)}, element_bytes(types.at(k), bytes)});
    } else {
      bindings.push_back({Binding::Kind::each, std::move(name), nb::cast<const Source&>(operands[k])});
      length = bindings.back().source.size;
    }
  }
  return detail::erased::lazy(result, static_cast<std::int64_t>(length), {}, expression, bindings);
}

/// The wait that may be long comes first, so that an interrupted one leaves no command that borrows the target.
void read_into(const Source& source,
               const nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>& target,
               const Events& events) {
  for (const Event& event : events) wait_for(event);
  for (const Event& writer : released([&] { return detail::pending_writers(source.buffer); })) wait_for(writer);
  released([&] { return source.buffer.as<std::uint8_t>().read(std::span(target.data(), target.size())), 0; });
}

void bind_elements(nb::module_& module) {
  using Member = std::tuple<std::size_t, std::size_t, ElementType>;
  nb::class_<ElementType>(module, "Element", "The type of an element.")
      .def_static("numbers",
                  [](std::string_view name, std::uint8_t width, std::size_t size) {
                    constexpr std::array<std::string_view, 11> names{"int8",    "uint8",   "int16",  "uint16",
                                                                     "int32",   "uint32",  "int64",  "uint64",
                                                                     "float16", "float32", "float64"};
                    const auto place = std::ranges::find(names, name == "bool" ? "uint8" : name) - names.begin();
                    if (place == std::ssize(names)) throw nb::value_error("No device has such numbers.");
                    return ElementType{{static_cast<Scalar>(static_cast<int>(Scalar::i8) + place), width, 1, size},
                                       name == "bool"};
                  })
      .def_static(
          "record",
          [](std::string_view name, std::string_view text, std::size_t size, const std::vector<Member>& members) {
            std::vector<detail::StructLayout::Member> places;
            places.reserve(members.size());
            for (const auto& [offset, bytes, element] : members) places.push_back({offset, bytes, element.layout});
            return ElementType{
                {Scalar::record, 1, 1, size}, false, detail::make_layout({name, text}, size, std::move(places))};
          })
      .def_prop_ro("name", [](const ElementType& self) { return self.layout ? self.layout->name : self.type.name(); })
      .def("declaration",
           [](const ElementType& self) { return self.layout ? detail::declare_struct(*self.layout) : ""; });
  nb::class_<HostValue>(module, "Value", "One element, on the host.")
      .def("__init__", [](HostValue* self, const ElementType& element, const nb::bytes& bytes) {
        new (self) HostValue{element, element_bytes(element, bytes)};
      });
}

void bind_sources(nb::module_& module) {
  nb::class_<Source>(module, "Source", "A buffer or a lazy input, perhaps with a count.")
      .def_ro("size", &Source::size)
      .def("view", detail::erased::view)
      .def("first", [](const Source& self, const Source& count) { return detail::erased::first(self, count.buffer); })
      .def("reinterpret",
           [](const Source& self, const ElementType& element) { return source_of(self.buffer, element); })
      .def("set_name", [](const Source& self, std::string name) { self.buffer.set_name(std::move(name)); })
      .def("read", read_into, "bytes"_a.noconvert(), "after"_a)
      .def(
          "write",
          [](const Source& self, const HostBytes& bytes, const Events& events) {
            return released([&] {
              return self.buffer.as<std::uint8_t>().write({bytes.data(), bytes.size()}, {events});
            });
          },
          "bytes"_a.noconvert(), "after"_a);

  nb::class_<Binding> binding(module, "Binding", "A name in an expression.");
  binding
      .def_static("value",
                  [](std::string name, const HostValue& value) {
                    return Binding{Binding::Kind::value, std::move(name), {value.element}, value.bytes};
                  })
      .def_static("code", code);
  for (const auto& named :
       {std::pair("table", Binding::Kind::table), {"each", Binding::Kind::each}, {"update", Binding::Kind::update}}) {
    binding.def_static(named.first, [kind = named.second](std::string name, const Source& source) {
      return Binding{kind, std::move(name), source};
    });
  }
  module.def("lazy", [](const ElementType& element, std::int64_t length, const std::vector<Source>& operands,
                        std::string_view expression, const std::vector<Binding>& bindings) {
    return detail::erased::lazy(element, length, operands, expression, bindings);
  });
  module.def("step", take_step);
  module.def("counted_range", [](const Source& count, std::int64_t capacity) {
    return Range::counted(count.buffer.as<std::uint64_t>(), capacity);
  });
}

void bind_arguments(nb::module_& module) {
  nb::class_<Local>(module, "Local", "Local memory for a launch. local, local_per_item and local_tile give one.")
      .def("__init__",
           [](Local* self, const ElementType& element, std::size_t fixed, std::size_t per_item, std::size_t halo,
              std::size_t row_pad) {
             new (self) Local{element.type, fixed, per_item, halo, row_pad};
           })
      .def("__repr__", [](const Local& self) {
        return fmt::format("<wavecl.Local of {}: {}, and {} for each work-item>", self.type.name(), self.fixed,
                           self.per_item);
      });
  nb::class_<Argument>(module, "Argument", "One argument of a launch.")
      .def_static(
          "value",
          [](const HostValue& value) {
            return Internals::described(Argument::Bytes{value.element.type, value.bytes}, {}, value.element.layout);
          })
      .def_static("buffer", [](const Source& source, std::string_view access) {
        for (const Access each : {Access::read, Access::write, Access::read_write}) {
          if (to_string(each) == access) return buffer_argument(source, each);
        }
        return buffer_argument(source, {});
      });
}

}  // namespace

Source source_of(const AnyBuffer& buffer, const ElementType& element) {
  AnyBuffer typed = buffer.as(element.type);
  return {element, typed.size(), std::move(typed)};
}

std::optional<Argument> to_argument(nb::handle given) {
  if (PyFloat_Check(given.ptr())) return PyFloat_AS_DOUBLE(given.ptr());
  if (PyLong_Check(given.ptr())) {
    const nb::int_ number(given);
    if (std::int64_t whole = 0; nb::try_cast(number, whole)) return whole;
    if (std::uint64_t large = 0; nb::try_cast(number, large)) return large;
    throw ArgumentError(fmt::format("The argument {} does not fit 64 bits. Pass a float.", nb::str(given).c_str()));
  }
  if (given.is_none()) return nullptr;
  static PyObject* const name = PyUnicode_InternFromString("_argument");
  const nb::object held = nb::getattr(given, name, given);
  if (const Source* source = nullptr; nb::try_cast(held, source) && source) return buffer_argument(*source, {});
  if (nb::isinstance<Local>(given)) return nb::cast<const Local&>(given);
  if (nb::isinstance<Argument>(given)) return nb::cast<const Argument&>(given);
  return std::nullopt;
}

void bind_data(nb::module_& module) {
  bind_elements(module);
  bind_sources(module);
  bind_arguments(module);
}

}  // namespace wavecl::python
