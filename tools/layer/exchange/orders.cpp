#include "layer/exchange/orders.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "tooling/text.hpp"

namespace wavecl::layer {

namespace fs = std::filesystem;

fs::path Orders::place(const nlohmann::json& order, Urgency urgency) const {
  // An order names a library to load.
  tooling::make_private_folder(folder_);
  fs::path file = folder_ / fmt::format("{}-{:.8}-{}{}.order", static_cast<char>(urgency),
                                        tooling::digest(to_bytes(order.at("setup"))),
                                        order.at("result").get<std::string>(), order.value("part", ""));
  if (is_done(file)) tooling::replace_file(file, to_bytes(order));
  return file;
}

bool Orders::is_done(const fs::path& file) {
  return access(file.c_str(), F_OK) != 0 && access(fs::path(file).replace_extension(".taken").c_str(), F_OK) != 0;
}

std::vector<fs::path> Orders::files_with(std::string_view extension) const {
  std::vector<std::tuple<char, fs::file_time_type, fs::path>> found;
  std::error_code error;
  for (fs::directory_iterator it(folder_, error), end; !error && it != end; it.increment(error)) {
    std::error_code gone;
    if (it->path().extension() == extension)
      found.emplace_back(it->path().filename().native()[0], it->last_write_time(gone), *it);
  }
  std::ranges::sort(found);
  std::vector<fs::path> files(found.size());
  std::ranges::transform(found, files.begin(), [](const auto& each) { return std::get<fs::path>(each); });
  return files;
}

fs::path Orders::take(const fs::path& file) {
  fs::path taken = fs::path(file).replace_extension(".taken");
  fs::rename(file, taken);
  return taken;
}

void Orders::put_back(const fs::path& taken) { fs::rename(taken, fs::path(taken).replace_extension(".order")); }

nlohmann::json Orders::read(const fs::path& file) { return from_bytes(tooling::read_file(file, SIZE_MAX)); }

bool is_part_of_setup(std::string_view variable, const tooling::Quirks& quirks) {
  constexpr std::array starts{"POCL_",          "CUDA_",
                              "AMD_",           "GPU_",
                              "ROCR_",          "HSA_",
                              "RUSTICL_",       "GALLIUM_",
                              "CL_CONFIG_",     "WAVECL_EMULATE",
                              "WAVECL_AVOID",   "WAVECL_CACHE_LIMIT",
                              "WAVECL_TUN",     "WAVECL_KERNEL_PATH",
                              "LD_LIBRARY_PATH"};
  return std::ranges::any_of(starts, [&](const char* start) { return variable.starts_with(start); }) ||
         std::ranges::any_of(quirks.option_settings,
                             [&](const tooling::Setting& each) { return variable == each.name; });
}

nlohmann::json setup_of(const tooling::FoundDevice& device, const std::string& driver) {
  nlohmann::json setup{{"driver", driver},
                       {"platform", device.profile.platform},
                       {"device", device.profile.name},
                       {"version", device.profile.driver},
                       {"environment", nlohmann::json::object()}};
  for (char** entry = environ; entry && *entry; ++entry) {
    const std::string name(tooling::split(*entry, '=')[0]);
    if (is_part_of_setup(name, device.quirks)) setup["environment"][name] = tooling::Setting{name.c_str()}.get();
  }
  return setup;
}

std::string result_key(std::string_view what, const tooling::FoundDevice& device, std::string_view source_digest) {
  const Profile& profile = device.profile;
  return tooling::digest(fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", what, profile.platform, profile.name, profile.driver,
                                     profile.emulated, tooling::options_from_environment(device.quirks),
                                     source_digest));
}

std::string to_bytes(const nlohmann::json& json) {
  std::string bytes;
  nlohmann::json::to_cbor(json, bytes);
  return bytes;
}

nlohmann::json from_bytes(std::string_view bytes) { return nlohmann::json::from_cbor(bytes); }

nlohmann::json variant_to_json(const tooling::Variant& variant) {
  nlohmann::json json = nlohmann::json::array();
  tooling::Variant::each_field(variant, [&](const auto& field) { json.push_back(field); });
  return json;
}

tooling::Variant variant_from_json(const nlohmann::json& json) {
  tooling::Variant variant;
  std::size_t next = 0;
  tooling::Variant::each_field(variant, [&](auto& field) { json.at(next++).get_to(field); });
  return variant;
}

}  // namespace wavecl::layer
