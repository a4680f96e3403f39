// The commands that list things: devices, a file's kernels, and the cache.

#include <fmt/format.h>

#include "command/builder/builder.hpp"
#include "command/interpose.hpp"
#include "command/invocation.hpp"
#include "command/usage.hpp"
#include "tooling/arguments.hpp"
#include "tooling/kernels.hpp"
#include "tooling/stores.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

void print_device(const Device& device, bool chosen) {
  const Profile& p = device.profile;
  fmt::print("{} {}  {}{}\n", chosen ? '*' : ' ', device.index, p.name,
             p.emulated.empty() ? "" : " (emulating " + p.emulated + ")");
  fmt::print("       {} {} {}; {}, driver {}\n", to_string(p.kind), p.vendor, p.architecture, p.platform, p.driver);
  fmt::print("       {} compute units, waves of {} ({}), groups up to {}\n", p.compute_units, p.wave_width,
             to_string(p.wave_backend), p.max_group_size);
  fmt::print("       {} bytes local, {} MiB global{}{}{}\n", tooling::grouped(p.local_bytes),
             tooling::grouped(p.global_bytes >> 20), p.doubles ? ", doubles" : "", p.images ? ", images" : "",
             p.svm ? ", SVM" : "");
}

nlohmann::json kernel_json(const Signature& kernel, const std::string& unproven) {
  nlohmann::json parameters = nlohmann::json::array();
  for (const Parameter& p : kernel.parameters) {
    parameters.push_back({{"name", p.name},
                          {"declared", p.declared},
                          {"type", p.type.name()},
                          {"size", p.type.size},
                          {"access", to_string(p.access)}});
  }
  nlohmann::json described{{"name", kernel.name},
                           {"file", kernel.file},
                           {"line", kernel.line},
                           {"class", to_string(kernel.kernel_class)},
                           {"parameters", parameters},
                           {"required_group", kernel.required_group},
                           {"max_group_size", kernel.max_group_size},
                           {"local_bytes", kernel.local_bytes},
                           {"registers", kernel.registers ? nlohmann::json(*kernel.registers) : nullptr},
                           {"proven", unproven.empty()}};
  if (!unproven.empty()) described["why"] = "WaveCL cannot follow " + unproven;
  return described;
}

void print_kernel(const Signature& kernel, const std::string& unproven) {
  std::vector<std::string> parameters;
  parameters.reserve(kernel.parameters.size());
  for (const Parameter& p : kernel.parameters) parameters.push_back(p.declared + " " + p.name);
  fmt::print(
      "{}({})\n  {}:{}, {}{}, {} bytes of local memory, {} registers\n", kernel.name, fmt::join(parameters, ", "),
      kernel.file, kernel.line,
      unproven.empty() || kernel.kernel_class == KernelClass::fixed ? to_string(kernel.kernel_class) : "unproven",
      kernel.kernel_class == KernelClass::fixed ? " at " + tooling::shape_text(kernel.required_group, 3) : "",
      kernel.local_bytes, kernel.registers ? std::to_string(*kernel.registers) : "unknown");
  if (!unproven.empty())
    fmt::print("  It is unproven, and so runs as written, since WaveCL cannot follow {}.\n", unproven);
}

int list_cache(const std::filesystem::path& root, const Options& options) {
  const tooling::BinaryCache cache(root);
  nlohmann::json report{{"folder", root.string()}, {"binaries", nlohmann::json::array()}};
  for (const auto& file : cache.files()) {
    const auto entry = tooling::BinaryCache::read(file.path);
    auto description = nlohmann::json::parse(entry ? entry->description : "", nullptr, false);
    if (!description.is_object()) description = {{"source", "(damaged)"}, {"device", ""}};
    const std::string source = description.value("source", "");
    const std::string device = description.value("device", "");
    report["binaries"].push_back(
        {{"key", file.path.stem().string()}, {"bytes", file.bytes}, {"source", source}, {"device", device}});
    if (!options.json)
      fmt::print("binary  {:.12}  {:>11} bytes  {}  {}\n", file.path.stem().string(), tooling::grouped(file.bytes),
                 source, device);
  }
  const std::vector<tooling::Tuning> tunings = tooling::Tunings(root, "stored").all();
  report["tunings"] = nlohmann::json::parse(tooling::format_tunings(tunings))["results"];
  if (options.json) print_json(report);
  for (std::size_t i = 0; i < tunings.size() && !options.json; ++i) {
    fmt::print("tuning  {} of {} at {}  {}\n", tunings[i].kind, tunings[i].kernel, fmt::join(tunings[i].size, "x"),
               tunings[i].device);
  }
  if (!options.json)
    fmt::print(stderr, "{} binaries and {} tunings in {}\n", report["binaries"].size(), tunings.size(), root.string());
  return 0;
}

}  // namespace

nlohmann::json device_json(const Device& device) {
  const Profile& p = device.profile;
  return {{"index", device.index},
          {"name", p.name},
          {"platform", p.platform},
          {"driver", p.driver},
          {"vendor", p.vendor},
          {"architecture", p.architecture},
          {"emulated", p.emulated},
          {"kind", to_string(p.kind)},
          {"wave_width", p.wave_width},
          {"wave_backend", to_string(p.wave_backend)},
          {"compute_units", p.compute_units},
          {"max_group_size", p.max_group_size},
          {"local_bytes", p.local_bytes},
          {"constant_bytes", p.constant_bytes},
          {"global_bytes", p.global_bytes},
          {"max_buffer_bytes", p.max_buffer_bytes},
          {"view_alignment", p.view_alignment},
          {"doubles", p.doubles},
          {"images", p.images},
          {"svm", p.svm},
          {"forward_progress", p.forward_progress}};
}

int devices_command(const Options& options) {
  const std::vector<Device> chosen = select_devices(options.device);
  nlohmann::json list = nlohmann::json::array();
  for (const Device& device : options.device.empty() ? devices() : chosen) {
    const bool selected = std::ranges::count(chosen, device.id, &Device::id) != 0;
    list.emplace_back(device_json(device))["selected"] = selected;
    if (!options.json) print_device(device, selected);
  }
  if (options.json) print_json(list);
  return 0;
}

int build_command(const Options& options) {
  if (options.file.empty()) throw UsageError("build needs a FILE. See --help for an example.");
  const Context context(options.device);
  const Program program = context.load(options.file, build_options(options));
  fmt::print(stderr, "{}", program.log());
  nlohmann::json kernels = nlohmann::json::array();
  for (const Kernel& kernel : program.kernels()) {
    const std::string& unproven = tooling::why_unproven(kernel);
    kernels.push_back(kernel_json(kernel.signature(), unproven));
    if (!options.json) print_kernel(kernel.signature(), unproven);
  }
  if (options.json)
    print_json({{"device", context.profile().name}, {"from_cache", program.from_cache()}, {"kernels", kernels}});
  if (kernels.empty()) fmt::print(stderr, "{} has no kernels.\n", options.file);
  return 0;
}

int cache_command(const Options& options) {
  const std::filesystem::path root = tooling::default_cache_dir();
  if (options.action == "list") return list_cache(root, options);
  if (options.action == "finish") {
    const std::filesystem::path& cache = layer_cache();
    const std::size_t orders = cache.empty() ? 0 : finish_orders({cache, cache});
    if (options.json) print_json({{"finished", orders}});
    fmt::print(stderr, "Builds finished: {}\n", orders);
    return 0;
  }
  if (!root.empty()) {
    tooling::Usage(root).forget({});
    for (const std::filesystem::path& order : layer::Orders(root).waiting()) std::filesystem::remove(order);
  }
  std::size_t removed = 0;
  for (const auto& file : tooling::BinaryCache(root).files()) removed += std::filesystem::remove(file.path) ? 1 : 0;
  for (const char* folder : {"tunings", "adaptations"}) {
    if (!options.with_tunings || root.empty() || !std::filesystem::is_directory(root / folder)) continue;
    for (const auto& file : std::filesystem::directory_iterator(root / folder)) {
      if (tooling::contains(file.path().filename().native(), ".json")) std::filesystem::remove(file);
    }
  }
  if (options.json) print_json({{"removed", removed}});
  fmt::print(stderr, "Removed {} binaries; tuning results {}.\n", removed, options.with_tunings ? "too" : "are kept");
  return 0;
}

}  // namespace wavecl::cli
