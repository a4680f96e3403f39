#include "adapt/decisions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/files.hpp"
#include "support/math.hpp"
#include "support/text.hpp"
#include "tune/tunings.hpp"

namespace wavecl::detail {
namespace {

constexpr std::string_view lost_prefix = "lost_";

Tuning entry_for(const Decisions::Key& key, std::string_view options) {
  Tuning entry = Tunings::device_key("adaptation", key.kernel.name, key.device.profile);
  entry.content = digest(fmt::format("{}{}{}", key.kernel.content, key.launches, options));
  return entry;
}

Tuning entry_for(const Decisions::Key& key) { return entry_for(key, options_from_environment(key.device.quirks)); }

std::string file_name(const Tuning& entry) { return digest(entry.key()) + "-v1.json"; }

/// Calls `visit(name, field)` for each number that is stored among the parameters.
template <class Visit>
void each_field(Decision& decision, const Visit& visit) {
  Adaptation& adaptation = decision.adaptation;
  Ids& ids = decision.assumed.ids;
  visit("restrict", adaptation.restricts);
  visit("constants", adaptation.constants);
  visit("same_range", decision.assumed.same_ids);
  visit("finished", decision.finished);
  for (std::size_t d = 0; d < ids.dimensions; ++d) {
    visit(fmt::format("offset_{}", d), ids.origin[d]);
    visit(fmt::format("plain_group_{}", d), ids.group[d]);
  }
}

/// Likewise for those that release 1.1 did not store.
template <class Visit>
void each_later_field(Decision& decision, const Visit& visit) {
  Jamming& jam = decision.adaptation.jam;
  visit("compared", decision.compared);
  visit("proposal", decision.is_proposal);
  visit("borrowed", decision.has_borrowed);
  visit("small", decision.assumed.are_small);
  visit("aligned", decision.assumed.are_aligned);
  visit("jam_along", jam.shape.along);
  visit("jam_lanes", jam.shape.lanes);
  visit("jam_spread", jam.shape.spread);
  visit("jam_ahead", jam.ahead);
  for (std::size_t d = 0; d < 3; ++d) {
    visit(fmt::format("jam_tile_{}", d), jam.shape.tile[d]);
    visit(fmt::format("jam_group_{}", d), jam.group[d]);
  }
}

/// Release 1.1 gave a work-item several ids in one dimension, which is a tile without lanes.
void migrate_shared_ids(const Configuration& stored, Decision& decision) {
  if (!stored.contains("ids") || stored.at("ids") == 1) return;
  Adaptation& adaptation = decision.adaptation;
  const auto dimension = static_cast<std::size_t>(stored.at("ids_dimension"));
  adaptation.jam.shape.tile.at(dimension) = static_cast<std::size_t>(stored.at("ids"));
  adaptation.jam.shape.spread = dimension == 0 && stored.at("ids_spread") != 0;
  adaptation.jam.group = adaptation.group[0] != 0 ? adaptation.group : decision.assumed.ids.group;
}

Decision decision_from(const Tuning& entry, const KernelInfo& kernel) {
  if (entry.size.empty() || entry.size.size() > 3 || entry.group.size() != 3) throw Error("no sizes");
  Decision decision{{{}, {entry.size.size(), {}, {1, 1, 1}, {1, 1, 1}}, written_pointers(kernel)}, {}, entry.seconds};
  Assumptions& assumed = decision.assumed;
  std::ranges::copy(entry.size, assumed.ids.size.begin());
  std::ranges::copy(entry.group, decision.adaptation.group.begin());
  each_field(decision,
             [&]<class T>(const std::string& name, T& field) { field = static_cast<T>(entry.parameters.at(name)); });
  each_later_field(decision, [&]<class T>(const std::string& name, T& field) {
    if (entry.parameters.contains(name)) field = static_cast<T>(entry.parameters.at(name));
  });
  migrate_shared_ids(entry.parameters, decision);
  for (const auto& [name, value] : entry.parameters) {
    if (name.starts_with(lost_prefix)) decision.lost.insert(name.substr(lost_prefix.size()));
  }
  decision.gain = std::clamp(static_cast<double>(entry.parameters.at("gain_percent")) / 100, 1.0, 1e3);
  for (std::size_t p = 0; p < kernel.parameters.size(); ++p) {
    const auto value = entry.parameters.find(fmt::format("value_{}", p));
    assumed.values.push_back(value != entry.parameters.end() ? static_cast<std::uint64_t>(value->second) : 0);
    assumed.same |= value != entry.parameters.end() ? bit_at(p) : 0;
    assumed.apart |= entry.parameters.contains(fmt::format("apart_{}", p)) ? bit_at(p) : 0;
  }
  const Adaptation& adaptation = decision.adaptation;
  if (volume(assumed.ids.size) == 0 || volume(assumed.ids.group) == 0 ||
      (adaptation.group != Size3{} && volume(adaptation.group) == 0) || !adaptation.jam.shape.is_valid() ||
      adaptation.jam.ahead == 0 || adaptation.jam.ahead > Jamming::most_ahead ||
      (adaptation.jam.is_on() && volume(adaptation.jam.group) == 0))
    throw Error("sizes out of range");
  return decision;
}

}  // namespace

std::optional<Tuning> Decisions::read(const Tuning& wanted) const {
  const std::filesystem::path file = folder_ / file_name(wanted);
  if (std::error_code error; folder_.empty() || !std::filesystem::exists(file, error)) return std::nullopt;
  try {
    return parse_tunings(read_file(file, max_source_bytes)).at(0);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void Decisions::write(const Tuning& entry, const std::filesystem::path& name) const {
  if (folder_.empty()) return;
  make_private_folder(folder_);
  replace_file(folder_ / name, format_tunings({entry}));
}

std::optional<Decision> Decisions::load(const Key& key) const {
  std::optional<Tuning> entry = read(entry_for(key));
  if (!entry && !options_from_environment(key.device.quirks).empty()) {
    // Release 1.1 left those options out of the key. It compared nothing, so what it stored is only a first try.
    entry = read(entry_for(key, ""));
    if (entry && entry->parameters.contains("compared")) return std::nullopt;
  }
  try {
    return entry ? std::optional(decision_from(*entry, key.kernel)) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::optional<Verdict> Decisions::load_mismatch(const OpenDevice& device, const KernelInfo& kernel) const {
  std::optional<Tuning> entry = read(entry_for({device, kernel, "mismatch"}));
  if (!entry) return std::nullopt;
  Configuration& fields = entry->parameters;
  return Verdict{fields["from_itself"] != 0 ? Verdict::Kind::differs_from_itself : Verdict::Kind::differs,
                 static_cast<std::size_t>(fields["parameter"]), static_cast<std::size_t>(fields["element"])};
}

void Decisions::store_mismatch(const OpenDevice& device, const KernelInfo& kernel, const Verdict& verdict) const {
  Tuning entry = entry_for({device, kernel, "mismatch"});
  entry.parameters = {{"from_itself", verdict.kind == Verdict::Kind::differs_from_itself},
                      {"parameter", static_cast<std::int64_t>(verdict.parameter)},
                      {"element", static_cast<std::int64_t>(verdict.element)}};
  write(entry, file_name(entry_for({device, kernel, "mismatch"})));
}

void Decisions::store(const Key& key, const Decision& decision) const {
  Tuning entry = entry_for(key);
  const Assumptions& assumed = decision.assumed;
  entry.size.assign(assumed.ids.size.begin(),
                    assumed.ids.size.begin() + static_cast<std::ptrdiff_t>(assumed.ids.dimensions));
  entry.group.assign(decision.adaptation.group.begin(), decision.adaptation.group.end());
  entry.seconds = decision.seconds;
  Decision fields = decision;
  const auto put = [&](const std::string& name, auto field) {
    entry.parameters[name] = static_cast<std::int64_t>(field);
  };
  each_field(fields, put);
  each_later_field(fields, put);
  entry.parameters["gain_percent"] = std::llround(100 * decision.gain);
  for (std::size_t p = 0; p < assumed.values.size(); ++p) {
    if (has_bit(assumed.same, p))
      entry.parameters[fmt::format("value_{}", p)] = static_cast<std::int64_t>(assumed.values[p]);
    if (has_bit(assumed.apart, p)) entry.parameters[fmt::format("apart_{}", p)] = 1;
  }
  for (const std::string& lost : decision.lost) entry.parameters[std::string(lost_prefix) + lost] = 1;
  write(entry, file_name(entry_for(key)));
}

}  // namespace wavecl::detail
