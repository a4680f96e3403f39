#include "command/invocation.hpp"

#include <fmt/format.h>

#include "checker/protocol.hpp"
#include "command/crash.hpp"
#include "command/expression.hpp"
#include "command/usage.hpp"
#include "command/values.hpp"
#include "tooling/arguments.hpp"
#include "tooling/kernels.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

using tooling::split;

std::pair<std::string, std::string> split_assignment(const std::string& text, std::string_view form) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw UsageError(fmt::format("'{}' has no '='. Write {}.", text, form));
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::vector<std::size_t> parse_sizes(std::string_view text, const Configuration& names) {
  std::vector<std::size_t> sizes;
  for (std::string_view part : split(text, ',')) sizes.push_back(evaluate_size(part, names));
  if (sizes.size() > 3) throw UsageError(fmt::format("'{}' has {} dimensions. Give 1 to 3.", text, sizes.size()));
  return sizes;
}

bool has_size(const Options& options) { return !options.global.empty() || !options.groups.empty(); }
bool is_checked() { return !check::report_folder.get().empty(); }

Range parse_size(const Options& options, const Configuration& names) {
  const auto sizes = parse_sizes(options.groups.empty() ? options.global : options.groups, names);
  const auto make = [&](auto... size) { return options.groups.empty() ? Range{size...} : Range::groups(size...); };
  return sizes.size() == 1   ? make(sizes[0])
         : sizes.size() == 2 ? make(sizes[0], sizes[1])
                             : make(sizes[0], sizes[1], sizes[2]);
}

Range with_modifiers(Range range, const Options& options, const Configuration& names) {
  if (options.local == "auto" || options.local.starts_with("auto:")) {
    const std::vector<std::string_view> parts = split(options.local, ':');
    if (parts.size() > 3)
      throw UsageError(fmt::format("--local {}: write auto, auto:MAX or auto:MIN:[MAX].", options.local));
    const bool has_most = parts.size() == 2 || (parts.size() == 3 && !parts[2].empty());
    range = range.local(auto_size, parts.size() == 3 ? evaluate_size(parts[1], names) : 1,
                        has_most ? evaluate_size(parts.back(), names) : SIZE_MAX);
  } else if (!options.local.empty()) {
    auto group = parse_sizes(options.local, names);
    group.resize(3, 1);
    range = range.local(group[0], group[1], group[2]);
  }
  if (!options.offset.empty()) {
    auto first = parse_sizes(options.offset, names);
    first.resize(3, 0);
    range = range.offset(first[0], first[1], first[2]);
  }
  return options.padded ? range.padded() : range;
}

Context open_context(const Options& options) {
  if (options.kernel.empty() || !(has_size(options) || options.capture)) {
    throw UsageError("A launch needs FILE, KERNEL and --global, or --from. See --help for an example.");
  }
  ContextOptions settings{.device = options.device};
  if (!options.trace.empty()) settings.trace = options.trace;
  return Context(settings);
}

Kernel load_kernel(const Context& context, const Options& options, const Configuration& parameters) {
  BuildOptions build = build_options(options);
  for (const Define& define : to_defines(parameters)) build.defines.push_back(define);
  return context.load(options.file, build).kernel(options.kernel);
}

nlohmann::json json_number(const std::string& text, const Type& element) {
  // JSON has no infinity or NaN, so those stay text, as do the bytes of a struct.
  const auto value = element.scalar == Scalar::record ? nlohmann::json() : nlohmann::json::parse(text, nullptr, false);
  return value.is_number() ? value : nlohmann::json(text);
}

}  // namespace

BuildOptions build_options(const Options& options) {
  BuildOptions build{.include_dirs = {options.include_dirs.begin(), options.include_dirs.end()},
                     .options = options.compiler_options};
  for (const std::string& define : options.defines) {
    const auto [name, value] = split_assignment(tooling::contains(define, "=") ? define : define + "=1", "");
    build.defines.emplace_back(name, value);
  }
  return build;
}

void print_json(const nlohmann::json& value) {
  fmt::print("{}\n", value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

Invocation::Invocation(const Options& options, const Configuration& parameters, bool for_tuning)
    : context(open_context(options)),
      kernel(load_kernel(context, options, parameters)),
      options_(options),
      for_tuning_(for_tuning),
      values_(kernel.signature().parameters.size()) {
  if (options.capture) replay_.emplace(*options.capture, context, kernel);
  if (!is_checked()) {
    explain_crashes(fmt::format(
        "wavecl: {}: the process crashed, most likely because the kernel went out of bounds. Run the same launch with "
        "`wavecl check`, which finds the line.\n",
        tooling::subject(kernel.signature())));
  }
  for (const std::string& argument : options.arguments) {
    const auto [name, value] = split_assignment(argument, "NAME=VALUE");
    if (!std::exchange(values_[parameter_index(name)], value).empty())
      throw UsageError(fmt::format("'{}' is given twice. Remove one.", name));
  }
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Parameter& parameter = kernel.signature().parameters[i];
    if (parameter.kind == ParameterKind::image || parameter.kind == ParameterKind::sampler) {
      throw UsageError(fmt::format("{}: the command line has no images or samplers. Launch it from a program.",
                                   tooling::subject(kernel.signature(), i)));
    }
    if (values_[i].empty() && !replay_)
      throw UsageError(fmt::format("{}: no value was given. Add {}=VALUE.", tooling::subject(kernel.signature(), i),
                                   parameter.name));
  }
  for (const std::string& name : options.print) buffer_index(name);
  for (const std::string& save : options.save) {
    const auto [name, file] = split_assignment(save, "NAME=FILE");
    buffer_index(name);
    if (!file.ends_with(".npy") && !file.ends_with(".bin"))
      throw UsageError(fmt::format("--save {}: name the file .npy or .bin.", save));
  }
}

std::size_t Invocation::parameter_index(const std::string& name) const {
  std::vector<std::string_view> known;
  for (const Parameter& parameter : kernel.signature().parameters) {
    // PoCL's own spelling of a name such as `step` works too.
    if (parameter.name == name || "_cl_" + parameter.name == name || name == std::to_string(known.size()))
      return known.size();
    known.push_back(parameter.name);
  }
  throw UsageError(fmt::format("{} has no parameter '{}'. It takes: {}.", tooling::subject(kernel.signature()), name,
                               fmt::join(known, ", ")));
}

std::size_t Invocation::buffer_index(const std::string& name) const {
  const std::size_t index = parameter_index(name);
  const ParameterKind kind = kernel.signature().parameters[index].kind;
  if (kind == ParameterKind::global || kind == ParameterKind::constant) return index;
  throw UsageError(
      fmt::format("{}: it is no buffer. Print or save a global one.", tooling::subject(kernel.signature(), index)));
}

Configuration Invocation::names(const Configuration& parameters) const {
  Configuration all = parameters;
  all.merge(tooling::integer_defines(kernel.program().options()));
  return all;
}

Invocation::Data& Invocation::data(std::size_t index, const Configuration& known) {
  const std::string& value = values_[index];
  std::string identity;
  for (const auto& [name, number] : known)
    identity += !value.starts_with('@') && tooling::contains(value, name) ? fmt::format("{} ", number) : "";
  if (const auto found = data_.find({index, identity}); found != data_.end()) return found->second;
  const Type& element = kernel.signature().parameters[index].type;
  if (value.empty()) {
    const AnyBuffer captured = replay_->buffer(index);
    Array layout = to_array({}, element);
    layout.shape[0] = captured.size_bytes() / element.size;
    return data_[{index, identity}] = {captured, layout};
  }
  Array array = parse_data(value, element, known, context.profile().max_buffer_bytes, static_cast<unsigned>(index));
  const AnyBuffer buffer = context.buffer(std::exchange(array.data, {})).as(element);
  buffer.set_name(kernel.signature().parameters[index].name);
  return data_[{index, identity}] = {buffer, array};
}

Launch Invocation::launch(const Configuration& parameters) {
  const Configuration known = names(parameters);
  Launch result{
      with_modifiers(has_size(options_) ? parse_size(options_, known) : replay_->range(for_tuning_), options_, known),
      {}};
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Parameter& parameter = kernel.signature().parameters[i];
    try {
      result.arguments.push_back(
          values_[i].empty()                       ? replay_->argument(i)
          : parameter.kind == ParameterKind::value ? parse_value(values_[i], parameter.type, known)
          : parameter.kind == ParameterKind::local ? Argument(parse_local(values_[i], parameter.type, known))
                                                   : Argument(data(i, known).buffer));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", tooling::subject(kernel.signature(), i), error.what()));
    }
  }
  return result;
}

nlohmann::json Invocation::run(const Kernel& variant, const Configuration& parameters) {
  Launch prepared = launch(parameters);
  // A tuned define may have set the width of the kernel's vectors.
  for (std::size_t i = 0; i < std::min(values_.size(), variant.signature().parameters.size()); ++i) {
    const Parameter& parameter = variant.signature().parameters[i];
    if (tooling::is_memory(parameter.kind) && parameter.type != kernel.signature().parameters[i].type)
      prepared.arguments[i] = data(i, names(parameters)).buffer.as(parameter.type);
  }
  context.launch_list(variant, prepared.range, prepared.arguments).wait();
  const std::vector<Local> locals = tooling::locals_among(prepared.arguments);
  const Plan plan = context.plan(variant, prepared.range, locals);
  if (!options_.emit.empty())
    tooling::replace_file(options_.emit, tooling::running_source(context, variant, prepared.range, locals));
  const std::size_t dimensions = prepared.range.dimensions();
  if (options_.explain) {
    fmt::print(stderr, "{} on {}: {} groups of {}, {} bytes of local memory ({})\n", variant.name(),
               context.profile().name, tooling::shape_text(plan.groups, dimensions),
               tooling::shape_text(plan.group, dimensions), plan.local_bytes, plan.reason);
    fmt::print(stderr, "Tuning: {}.\n", plan.tuning);
    if (!plan.adapted) fmt::print(stderr, "It ran {}.\n", plan.adaptation);
  }
  nlohmann::json report{{"device", context.profile().name},
                        {"kernel", variant.name()},
                        {"local", plan.group},
                        {"groups", plan.groups},
                        {"reason", plan.reason},
                        {"tuned", plan.tuned},
                        {"adapted", plan.adapted},
                        {"adaptation", plan.adaptation},
                        {"tuning", plan.tuning},
                        {"outputs", nlohmann::json::object()}};
  const auto contents = [&](const std::string& name) {
    const Data& held = data(buffer_index(name), names(parameters));
    Array array = held.layout;
    array.data.resize(held.buffer.size_bytes());
    held.buffer.as<char>().read(array.data);
    return array;
  };
  for (const std::string& name : options_.print) {
    const Type& element = kernel.signature().parameters[buffer_index(name)].type;
    const std::vector<std::string> items = format_elements(contents(name).data, element);
    if (!options_.json) fmt::print("{}:{}{}\n", name, items.empty() ? "" : " ", fmt::join(items, " "));
    nlohmann::json& list = report["outputs"][name] = nlohmann::json::array();
    for (std::size_t i = 0; options_.json && i < items.size(); ++i) list.push_back(json_number(items[i], element));
  }
  for (const std::string& save : options_.save) {
    const auto [name, file] = split_assignment(save, "");
    const Array array = contents(name);
    tooling::replace_file(file, file.ends_with(".npy") ? tooling::format_npy(array) : array.data);
  }
  return report;
}

nlohmann::json Invocation::compare() const {
  // The simulator may run only some of the groups.
  if (!replay_ || !options_.arguments.empty() || is_checked()) return nullptr;
  return replay_->compare(options_.tolerance);
}

int run_command(const Options& given) {
  const Options options = with_capture(given);
  Invocation invocation(options, {});
  // The context writes the trace as it ends, when all it can do about a bad path is warn.
  if (!options.trace.empty()) tooling::replace_file(options.trace, "");
  nlohmann::json report = invocation.run(invocation.kernel, {});
  const nlohmann::json comparison = invocation.compare();
  bool differs = false;
  for (const nlohmann::json& output : comparison) {
    const nlohmann::json& at = output["first_difference"];
    differs = differs || !at.is_null();
    if (options.json) continue;
    fmt::print("{} {}\n", output["name"].get<std::string>(),
               output["identical"] == true ? "is the same as captured, bit for bit"
               : at.is_null() ? fmt::format("is as captured, within the tolerance of {}", options.tolerance)
                              : fmt::format("differs from the capture, first at element {}", at.get<std::size_t>()));
  }
  if (!comparison.is_null()) report["comparison"] = comparison;
  if (options.json) print_json(report);
  return differs ? 1 : 0;
}

}  // namespace wavecl::cli
