#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <wavecl/occupancy.hpp>

#include "command/amd_compiler.hpp"
#include "command/expression.hpp"
#include "command/invocation.hpp"
#include "command/usage.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

/// One target, with what is known of the kernel on it.
struct Column {
  std::string name;
  std::optional<Profile> device;
  GroupResources resources;

  Occupancy at(std::size_t group) const {
    const GroupResources sized{group, resources.registers, resources.local_bytes};
    return device ? occupancy(*device, sized) : occupancy(name, sized);
  }
};

Column column_for(const std::string& target, const Options& options, const std::optional<Context>& context,
                  const Signature* built) {
  Column column{target, {}, {0, options.registers, options.local_bytes}};
  if (context && (target.empty() || target == context->profile().architecture)) column.device = context->profile();
  if (target.empty())
    column.name = column.device->architecture.empty() ? column.device->name : column.device->architecture;
  column.at(1);  // Refuses an unknown target.
  if (options.file.empty()) return column;
  std::optional<std::size_t> registers = column.device && built ? built->registers : std::nullopt;
  std::size_t own_bytes = built ? built->local_bytes : 0;
  if (!registers && column.name.starts_with("gfx")) {
    const std::filesystem::path file = options.file;
    const auto kernels = compile_for_amd(
        {options.file, file.parent_path(), tooling::read_file(file, tooling::max_source_bytes), build_options(options)},
        column.name);
    if (!kernels) {
      fmt::print(stderr, "The registers on {} are unknown: they need clang and rocm-device-libs with support for it.\n",
                 column.name);
    } else if (const auto found = kernels->find(options.kernel); found != kernels->end()) {
      registers = found->second.registers;
      own_bytes = found->second.local_bytes;
    } else {
      throw UsageError(fmt::format("{} has no kernel '{}'. See `wavecl build`.", options.file, options.kernel));
    }
  }
  if (!options.registers) column.resources.registers = registers;
  column.resources.local_bytes += own_bytes;
  return column;
}

nlohmann::json cell_json(const Column& column, std::size_t group) {
  const Occupancy result = column.at(group);
  const auto known = [](bool is_known, auto value) { return is_known ? nlohmann::json(value) : nullptr; };
  return {{"target", column.name},
          {"local", group},
          {"modelled", result.modelled},
          {"registers", known(column.resources.registers.has_value(), column.resources.registers.value_or(0))},
          {"local_bytes", column.resources.local_bytes},
          {"occupancy", known(result.modelled, result.occupancy)},
          {"waves", result.waves},
          {"groups", result.groups},
          {"max_waves", known(result.modelled, result.max_waves)},
          {"wave_width", result.wave_width},
          {"active_lanes", result.active_lanes},
          {"limited_by", result.limited_by}};
}

std::string cell_text(const Occupancy& result) {
  constexpr double bar_length = 10;
  const std::string bar(static_cast<std::size_t>(std::lround(result.occupancy * bar_length)), '#');
  return fmt::format("{:<10} {:>4} {:>2} {}{}", result.modelled ? bar : "unknown",
                     result.modelled ? fmt::format("{:.0f}%", 100 * result.occupancy) : "", result.waves,
                     result.limited_by, result.active_lanes < 1 ? " *" : "");
}

void draw(const std::vector<Column>& columns, const std::vector<std::size_t>& sizes) {
  const auto row = [&](const std::string& head, const auto& cell) {
    std::string line = fmt::format("{:>6}", head);
    for (const Column& column : columns) line += fmt::format("  {:<33}", cell(column));
    fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
  };
  row("", [](const Column& c) { return fmt::format("{}, waves of {}", c.name, c.at(1).wave_width); });
  row("", [](const Column& c) {
    return fmt::format("{} registers, {} B local",
                       c.resources.registers ? std::to_string(*c.resources.registers) : "unknown",
                       c.resources.local_bytes);
  });
  row("group", [](const Column&) { return "occupancy, waves, limit"; });
  bool idle = false;
  for (const std::size_t size : sizes) {
    row(std::to_string(size), [&](const Column& c) {
      idle = idle || c.at(size).active_lanes < 1;
      return cell_text(c.at(size));
    });
  }
  if (idle) fmt::print("* leaves lanes idle: the group is not a whole number of waves\n");
  for (const Column& column : columns) {
    if (!column.at(1).modelled)
      fmt::print("{} is not in the model: its waves are estimated from the limits that the device reports.\n",
                 column.name);
  }
}

}  // namespace

int occupancy_command(const Options& options) {
  if (options.file.empty() != options.kernel.empty())
    throw UsageError("occupancy takes FILE and KERNEL together. Add the kernel's name.");
  std::vector<std::string> targets =
      options.targets == std::vector<std::string>{"all"} ? occupancy_targets() : options.targets;
  std::optional<Context> context;
  try {
    if (targets.empty() || !options.file.empty()) context.emplace(options.device);
  } catch (const DeviceError&) {
    // clang alone can answer for AMD.
    if (targets.empty() || !std::ranges::all_of(targets, [](const std::string& t) { return t.starts_with("gfx"); }))
      throw;
  }
  std::optional<Signature> built;
  if (context && !options.file.empty())
    built = context->load(options.file, build_options(options)).kernel(options.kernel).signature();
  if (targets.empty() && context->profile().kind == DeviceKind::cpu && options.device.empty()) {
    targets = {"sm_90", "gfx90a", "gfx1030"};
  } else if (targets.empty()) {
    targets = {""};
  }

  std::vector<std::size_t> sizes{32, 64, 96, 128, 192, 256, 384, 512, 768, 1024};
  if (built && built->kernel_class == KernelClass::fixed) sizes = {tooling::volume(built->required_group)};
  if (!options.local.empty()) {
    sizes = {1};
    for (std::string_view part : tooling::split(options.local, ','))
      sizes[0] = tooling::saturating_product(sizes[0], evaluate_size(part, {}));
  }
  std::vector<Column> columns;
  nlohmann::json cells = nlohmann::json::array();
  for (const std::string& target : targets) {
    columns.push_back(column_for(target, options, context, built ? &*built : nullptr));
    for (const std::size_t size : sizes) cells.push_back(cell_json(columns.back(), size));
  }
  options.json ? print_json(cells.size() == 1 ? cells[0] : cells) : draw(columns, sizes);
  return 0;
}

}  // namespace wavecl::cli
