// `wavecl selftest`. Each part runs in a process of its own, so that one which crashes or hangs is named like any
// other.

#include <fmt/format.h>

#include <chrono>
#include <cstring>

#include "command/invocation.hpp"
#include "command/process.hpp"
#include "command/selftest/part.hpp"
#include "command/usage.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

using selftest::Part;
using Settings = std::map<std::string, std::string>;

std::vector<Part> parts_named(const std::vector<std::string>& names) {
  std::vector<Part> all;
  for (const std::vector<Part>& more : {selftest::launch_parts(), selftest::data_flow_parts(), selftest::layer_parts(),
                                        selftest::wave_parts(), selftest::algorithm_parts()})
    all.insert(all.end(), more.begin(), more.end());
  for (const std::string& name : names) {
    if (std::ranges::count(all, name, &Part::name) != 0) continue;
    std::vector<std::string> known(all.size());
    std::ranges::transform(all, known.begin(), &Part::name);
    throw UsageError(fmt::format("selftest has no part '{}'. Use some of {}.", name, fmt::join(known, ", ")));
  }
  std::erase_if(all, [&](const Part& part) { return !names.empty() && std::ranges::count(names, part.name) == 0; });
  return all;
}

/// Adds a remedy. What is to be avoided joins what is avoided already.
void add_setting(Settings& settings, const std::string& remedy) {
  const std::vector<std::string_view> sides = tooling::split(remedy, '=');
  const bool is_list = sides[0] == tooling::avoid_setting.name;
  std::string& value = settings.try_emplace(std::string(sides[0]), tooling::avoid_setting.get()).first->second;
  if (!is_list || value.empty()) {
    value = sides[1];
  } else if (std::ranges::count(tooling::split(value, ','), sides[1]) == 0) {
    value.append(",").append(sides[1]);
  }
}

std::string settings_text(const Settings& settings) {
  std::vector<std::string> words;
  for (const auto& [name, value] : settings) words.push_back(fmt::format("{}={}", name, value));
  return fmt::format("{}", fmt::join(words, " "));
}

/// Runs a part in a new process, and returns what went wrong.
std::optional<std::string> failure_of(const Part& part, const Device& device, const Options& options,
                                      Settings settings) {
  // The part keeps nothing on disk, but runs the algorithms as they were tuned here.
  if (const std::filesystem::path cache = tooling::default_cache_dir(); !cache.empty() && exists(cache / "tunings"))
    settings[tooling::tunings_setting.name] = tooling::tunings_setting.get() + ":" + (cache / "tunings").string();
  const ScratchFolder folder;
  const Spawn spawn{.command = {"/proc/self/exe", "selftest", "--in-process", "--device", device.index, part.name},
                    .environment = std::move(settings),
                    .errors = folder.path() / "errors",
                    .output_to_errors = true,
                    .limit = std::chrono::duration<double>(options.limit)};
  const int status = run_process(spawn);
  if (status == 0) return std::nullopt;
  std::string said = tooling::read_file(spawn.errors, tooling::max_source_bytes);
  constexpr std::size_t most = 2000;
  if (const std::size_t own = said.rfind("wavecl: "); status < 128 && own != std::string::npos) {
    return std::string(tooling::trim(said.substr(own + 8, most)));
  }
  const std::string cause = status == out_of_time ? fmt::format("It did not end within {} s (--limit).", options.limit)
                            : status > 128        ? fmt::format("The process crashed: {}.", strsignal(status - 128))
                                                  : fmt::format("The driver ended the process with status {}.", status);
  return std::string(tooling::trim(cause + " " + said.substr(said.size() - std::min(said.size(), most))));
}

/// The first remedy with which the part passes. Those given, which have helped other parts, are tried first.
std::optional<std::string> find_remedy(const Part& part, const Device& device, const Options& options,
                                       std::vector<std::string> remedies) {
  remedies.insert(remedies.end(), part.remedies.begin(), part.remedies.end());
  remedies.emplace_back("WAVECL_AVOID=all");
  for (auto remedy = remedies.begin(); remedy != remedies.end(); ++remedy) {
    if (std::find(remedies.begin(), remedy, *remedy) != remedy) continue;
    Settings settings;
    add_setting(settings, *remedy);
    if (!failure_of(part, device, options, settings)) return *remedy;
  }
  return std::nullopt;
}

nlohmann::json settings_json() {
  nlohmann::json settings = nlohmann::json::object();
  for (const tooling::Setting& setting : {tooling::avoid_setting, tooling::adapt_setting, tooling::tune_setting}) {
    if (!setting.get().empty()) settings[setting.name] = setting.get();
  }
  return settings;
}

}  // namespace

int selftest_command(const Options& options) {
  const std::vector<Part> parts = parts_named(options.names);
  if (options.in_process) {
    const Context ctx({.device = options.device, .cache_dir = "", .trace = "", .adapt = "off"});
    for (const Part& part : parts) part.run(ctx);
    ctx.finish();
    return 0;
  }

  const Device device = select_devices(options.device)[0];
  const Profile& profile = device.profile;
  std::FILE* const text = options.json ? stderr : stdout;
  fmt::print(text, "Testing {}{} ({}, driver {}), with waves of {} ({}).\n", profile.name,
             profile.emulated.empty() ? "" : " as " + profile.emulated, profile.platform, profile.driver,
             profile.wave_width, to_string(profile.wave_backend));
  nlohmann::json results = nlohmann::json::array();
  std::vector<std::string> helped;
  Settings safer;
  std::size_t failed = 0;
  for (const Part& part : parts) {
    fmt::print(text, "  {:<12} ", part.name);
    std::fflush(text);
    const auto start = std::chrono::steady_clock::now();
    const std::optional<std::string> failure = failure_of(part, device, options, {});
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    nlohmann::json& result =
        results.emplace_back(nlohmann::json{{"name", part.name}, {"passed", !failure}, {"seconds", seconds}});
    fmt::print(text, "{:<6} {:5.1f} s\n", failure ? "FAILED" : "ok", seconds);
    if (!failure) continue;
    ++failed;
    fmt::print(text, "    {}\n", *failure);
    std::fflush(text);
    const std::optional<std::string> remedy = find_remedy(part, device, options, helped);
    result["message"] = *failure;
    result["remedy"] = remedy ? nlohmann::json(*remedy) : nullptr;
    fmt::print(text, "    {}\n", remedy ? fmt::format("It passes with {}.", *remedy) : "No safer path passes either.");
    if (!remedy) continue;
    helped.push_back(*remedy);
    add_setting(safer, *remedy);
  }

  fmt::print(text, "{} of {} parts passed.\n", parts.size() - failed, parts.size());
  if (!safer.empty()) fmt::print(text, "On this device, run your programs with {}.\n", settings_text(safer));
  if (helped.size() < failed)
    fmt::print(text, "Do not rely on the parts that no safer path passes. Try another driver or device.\n");
  if (failed != 0 && !options.json) fmt::print(text, "`wavecl selftest --json` gives a report to send in.\n");
  if (options.json) {
    print_json({{"format", "wavecl-selftest"},
                {"version", 1},
                {"wavecl", version()},
                {"device", device_json(device)},
                {"settings", settings_json()},
                {"passed", failed == 0},
                {"parts", results},
                {"safer_settings", safer}});
  }
  return failed == 0 ? 0 : 1;
}

}  // namespace wavecl::cli
