#include "program/description.hpp"

#include <nlohmann/json.hpp>

namespace wavecl::detail {
namespace {

// Each record is stored as an array of its fields, which reads several times as fast as an object.
auto stored_fields(Type& t) { return std::tie(t.scalar, t.width, t.extent, t.size); }
auto stored_fields(Parameter& p) { return std::tie(p.name, p.declared, p.kind, p.type, p.access); }
auto stored_fields(GroupUse& g) { return std::tie(g.depends, g.assumed, g.ambiguous, g.counts); }
auto stored_fields(KernelFacts::Parameter& p) {
  return std::tie(p.use.written, p.use.escapes, p.use.loses_const, p.use.alignment, p.members);
}
auto stored_fields(KernelFacts& f) {
  return std::tie(f.unproven, f.synchronises, f.exchanges, f.sees_range, f.sees_size, f.reads_offset, f.has_state,
                  f.has_loops, f.prints, f.group[0], f.group[1], f.group[2], f.parameters, f.strided_reads,
                  f.strided_writes, f.addresses, f.can_loop);
}
auto stored_fields(KernelInfo& k) {
  return std::tie(k.name, k.file, k.line, k.parameters, k.kernel_class, k.required_group, k.max_group_size,
                  k.local_bytes, k.registers, k.driver_name, k.safe_group_size, k.content, k.facts);
}
auto stored_fields(JamTally& t) {
  return std::tie(t.operations, t.serial, t.calls, t.adjacent, t.strided, t.scattered, t.shared_along, t.shared_across,
                  t.masked_turns, t.size, t.carried_bytes, t.clamps, t.widest_access, t.private_bytes);
}
auto stored_fields(Legality& l) {
  return std::tie(l.refusals, l.against_regrouping, l.pointers, l.integers, l.divisors, l.inert, l.accumulates,
                  l.tokens, l.tallies[0], l.tallies[1], l.can_run_ahead);
}
auto stored_fields(Description& d) {
  return std::tie(d.log, d.kernels, d.inputs, d.assumed, d.options, d.identity, d.tokens);
}

template <class T>
nlohmann::json to_stored(T& value) {
  if constexpr (requires { stored_fields(value); }) {
    return std::apply([](auto&... field) { return nlohmann::json::array({to_stored(field)...}); },
                      stored_fields(value));
  } else if constexpr (requires { value.has_value(); }) {
    return value ? nlohmann::json(*value) : nullptr;
  } else if constexpr (std::is_same_v<T, DriverMacros>) {
    nlohmann::json object = nlohmann::json::object();
    for (auto& [name, text] : value) object[name] = to_stored(text);
    return object;
  } else if constexpr (requires { value.emplace_back(); }) {
    nlohmann::json list = nlohmann::json::array();
    for (auto& item : value) list.push_back(to_stored(item));
    return list;
  } else {
    return value;
  }
}

template <class T>
void from_stored(const nlohmann::json& json, T& value) {
  if constexpr (requires { stored_fields(value); }) {
    std::size_t next = 0;
    std::apply([&](auto&... field) { (from_stored(json.at(next++), field), ...); }, stored_fields(value));
  } else if constexpr (requires { value.has_value(); }) {
    if (!json.is_null()) json.get_to(value.emplace());
  } else if constexpr (std::is_same_v<T, DriverMacros>) {
    for (const auto& item : json.items()) from_stored(item.value(), value[item.key()]);
  } else if constexpr (requires { value.emplace_back(); }) {
    for (const nlohmann::json& item : json) from_stored(item, value.emplace_back());
  } else {
    json.get_to(value);
  }
}

/// `wavecl cache list` shows the source and the device.
template <class T>
std::string format_stored(T value, const std::string& source, const std::string& device) {
  const nlohmann::json json{{"source", source}, {"device", device}, {"data", to_stored(value)}};
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <class T>
std::optional<T> parse_stored(std::string_view text) {
  try {
    T value;
    from_stored(nlohmann::json::parse(text).at("data"), value);
    return value;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::string format_description(const Description& description, const std::string& source, const std::string& device) {
  return format_stored(description, source, device);
}
std::optional<Description> parse_description(std::string_view text) { return parse_stored<Description>(text); }

std::string format_legality(const Legality& legality, const std::string& source, const std::string& device) {
  return format_stored(legality, source, device);
}
std::optional<Legality> parse_legality(std::string_view text) { return parse_stored<Legality>(text); }

std::string format_macros(const DriverMacros& macros, const std::string& device) {
  return format_stored(macros, "(the driver's macros)", device);
}
std::optional<DriverMacros> parse_macros(std::string_view text) { return parse_stored<DriverMacros>(text); }

}  // namespace wavecl::detail
