// The orders of `wavecl capture`: from a draft of raw memory to a capture, by what the source says of the parameters.

#include <fmt/core.h>

#include <algorithm>

#include "command/builder/worker.hpp"
#include "command/values.hpp"
#include "layer/exchange/claims.hpp"
#include "layer/exchange/layout.hpp"
#include "layer/exchange/raw_launch.hpp"
#include "tooling/adapting.hpp"
#include "tooling/formats.hpp"
#include "tooling/sources.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

namespace fs = std::filesystem;
using tooling::Capture;

/// Different kernels may have one name, and what the user has touched is never replaced.
std::string claim_folder(const fs::path& claims, const fs::path& out, const std::string& kernel) {
  constexpr int most_namesakes = 16;
  for (int number = 1; number <= most_namesakes; ++number) {
    std::string name = number == 1 ? kernel : fmt::format("{}.{}", kernel, number);
    if (layer::claim(claims, name) &&
        (!exists(symlink_status(out / name)) || tooling::is_untouched_capture(out / name)))
      return name;
  }
  throw Error(
      fmt::format("its {} folders hold other kernels of this name, or files of yours. Move some, or use another --out",
                  most_namesakes));
}

/// As an array of the parameter's numbers, or else of bytes.
Array array_for(std::string data, const Type& type) {
  const bool has_numbers = (type.is_integer() || type.is_float()) && data.size() % type.size == 0;
  return to_array(std::move(data), has_numbers ? type : type_of<std::uint8_t>());
}

/// Only a build shows which file a macro has named.
void add_hidden_includes(const Workbench& bench, const BuildOptions& options, layer::Sources& sources) try {
  std::error_code gone;
  fs::current_path(sources.folders.at(0), gone);
  const tooling::ProgramState program(bench.programs, {.name = "<program>",
                                                       .folder = {},
                                                       .bytes = sources.text,
                                                       .options = options,
                                                       .quiet = true,
                                                       .is_never_run = true});
  for (const auto& [path, digest] : program.build(0).description.inputs) {
    if (const auto file = digest.empty() || path.starts_with('<') ? nullptr : tooling::read_included(path))
      sources.files.try_emplace((sources.folders[0] / path).lexically_normal(), file->bytes);
  }
} catch (const BuildError&) {
  // The build from the copies says whether anything is missing.
}

class MemoryLayout {
 public:
  MemoryLayout(Capture& capture, const tooling::KernelInfo& info, std::span<const layer::RawArgument> arguments)
      : capture_(capture) {
    for (std::size_t i = 0; i < std::min(info.parameters.size(), arguments.size()); ++i)
      add_argument(info.parameters[i], arguments[i]);
    const layer::BoundArguments bound(info, arguments);
    regions_.assign(bound.regions.begin(), bound.regions.end());
    join_overlapping(info);
  }

  /// Takes the draft's files with this extension.
  void take(const fs::path& draft, const std::string& extension) {
    std::map<std::size_t, std::string> contents;
    for (const tooling::Region& region : regions_) {
      const Capture::Argument& argument = capture_.arguments[region.parameter];
      std::string& data = contents[argument.memory];
      data.resize(std::max(data.size(), argument.offset + argument.bytes));
      data.replace(argument.offset, argument.bytes,
                   tooling::read_file(draft / fmt::format("{}.{}", region.parameter, extension), SIZE_MAX));
    }
    for (auto& [index, data] : contents) {
      Capture::Memory& memory = capture_.memories[index];
      if (extension == "after" && data == memory.before.data) continue;
      (extension == "after" ? memory.after.emplace() : memory.before) = array_for(std::move(data), types_[index]);
    }
    for (std::size_t i = 0; i < capture_.arguments.size(); ++i) fs::remove(draft / fmt::format("{}.{}", i, extension));
  }

 private:
  using Kind = Capture::Argument::Kind;

  void add_argument(const Parameter& parameter, const layer::RawArgument& given) {
    if (parameter.kind == ParameterKind::image || parameter.kind == ParameterKind::sampler)
      throw Error(fmt::format("its argument '{}' is an image or a sampler", parameter.name));
    const Kind kind = parameter.kind == ParameterKind::value   ? Kind::value
                      : parameter.kind == ParameterKind::local ? Kind::local
                                                               : Kind::null;
    capture_.arguments.push_back({parameter.name, kind, given.size, capture_.memories.size()});
    if (kind == Kind::value) capture_.memories.push_back({parameter.name, array_for(given.bytes, parameter.type)});
  }

  /// Buffers that overlap go into one memory.
  void join_overlapping(const tooling::KernelInfo& info) {
    std::ranges::stable_sort(regions_, {}, [](const tooling::Region& each) {
      return std::pair(reinterpret_cast<std::uintptr_t>(each.owner), each.begin);
    });
    std::optional<tooling::Region> hull;
    for (const tooling::Region& region : regions_) {
      const Parameter& parameter = info.parameters[region.parameter];
      if (!hull || hull->owner != region.owner || hull->end <= region.begin) {
        hull = region;
        types_[capture_.memories.size()] = parameter.type;
        capture_.memories.push_back({parameter.name, {}});
      }
      hull->end = std::max(hull->end, region.end);
      const std::size_t memory = capture_.memories.size() - 1;
      if (types_[memory] != parameter.type) types_[memory] = {};
      capture_.arguments[region.parameter] = {parameter.name, Kind::buffer, region.end - region.begin, memory,
                                              region.begin - hull->begin};
    }
  }

  Capture& capture_;
  std::vector<tooling::Region> regions_;
  std::map<std::size_t, Type> types_;  ///< By memory.
};

}  // namespace

void make_capture(const Workbench& bench, const nlohmann::json& order) {
  const fs::path draft = order.at("draft");
  auto sources = order.at("sources").get<layer::Sources>();
  const BuildOptions given = options_on(bench.device(), sources);
  if (!sources.doubt.empty()) add_hidden_includes(bench, given, sources);
  const BuildOptions options = lay_out(sources, given, draft);
  const auto program = build_in(bench, draft, options);
  const tooling::KernelInfo& info =
      program->build(0).description.kernels[program->find_kernel(0, order.at("kernel").get<std::string>())];
  if (info.facts.has_state && info.facts.unproven.empty()) throw Error("it uses program-scope variables");

  const Profile& profile = bench.device().profile;
  Capture capture{info.name, profile.name, profile.driver, options,
                  order.at("geometry").get<layer::Geometry>().range()};
  const auto arguments = order.at("arguments").get<std::vector<layer::RawArgument>>();
  MemoryLayout layout(capture, info, arguments);
  for (const char* extension : {"before", "after"}) layout.take(draft, extension);
  tooling::write_capture(capture, draft);
  tooling::seal_capture(draft);
  // An earlier capture has stayed until this one was whole.
  const std::string name = claim_folder(bench.task.parent, draft.parent_path(), capture.kernel);
  fs::remove_all(draft.parent_path() / name);
  fs::rename(draft, draft.parent_path() / name);
  tooling::replace_file(capture_outcome(bench.task.parent, order["result"]), layer::to_bytes({{"folder", name}}));
}

}  // namespace wavecl::cli
