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

Tuning entry_for(const Decisions::Key& key) {
  Tuning entry = Tunings::device_key("adaptation", key.kernel.name, key.profile);
  entry.content = digest(key.kernel.content + key.launches);
  return entry;
}

std::string file_name(const Tuning& entry) { return digest(entry.key()) + "-v1.json"; }

/// Calls `visit(name, field)` for each number that is stored among the parameters.
template <class Visit>
void each_field(Decision& decision, const Visit& visit) {
  Adaptation& adaptation = decision.adaptation;
  Ids& ids = decision.assumed.ids;
  visit("restrict", adaptation.restricts);
  visit("constants", adaptation.constants);
  visit("ids", adaptation.share.ids);
  visit("ids_dimension", adaptation.share.dimension);
  visit("ids_spread", adaptation.share.spread);
  visit("same_range", decision.assumed.same_ids);
  visit("finished", decision.finished);
  for (std::size_t d = 0; d < ids.dimensions; ++d) {
    visit(fmt::format("offset_{}", d), ids.origin[d]);
    visit(fmt::format("plain_group_{}", d), ids.group[d]);
  }
}

Decision decision_from(const Tuning& entry, const KernelInfo& kernel) {
  if (entry.size.empty() || entry.size.size() > 3 || entry.group.size() != 3) throw Error("no sizes");
  Decision decision{{{}, {entry.size.size(), {}, {1, 1, 1}, {1, 1, 1}}, written_pointers(kernel)}, {}, entry.seconds};
  Assumptions& assumed = decision.assumed;
  std::ranges::copy(entry.size, assumed.ids.size.begin());
  std::ranges::copy(entry.group, decision.adaptation.group.begin());
  each_field(decision,
             [&]<class T>(const std::string& name, T& field) { field = static_cast<T>(entry.parameters.at(name)); });
  decision.gain = std::clamp(static_cast<double>(entry.parameters.at("gain_percent")) / 100, 1.0, 1e3);
  for (std::size_t p = 0; p < kernel.parameters.size(); ++p) {
    const auto value = entry.parameters.find(fmt::format("value_{}", p));
    assumed.values.push_back(value != entry.parameters.end() ? static_cast<std::uint64_t>(value->second) : 0);
    assumed.same |= value != entry.parameters.end() ? bit_at(p) : 0;
    assumed.apart |= entry.parameters.contains(fmt::format("apart_{}", p)) ? bit_at(p) : 0;
  }
  const Adaptation& adaptation = decision.adaptation;
  if (volume(assumed.ids.size) == 0 || volume(assumed.ids.group) == 0 ||
      (adaptation.group != Size3{} && volume(adaptation.group) == 0) || adaptation.share.ids == 0 ||
      adaptation.share.ids > 64 || adaptation.share.dimension >= assumed.ids.dimensions)
    throw Error("sizes out of range");
  return decision;
}

}  // namespace

std::optional<Decision> Decisions::load(const Key& key) const {
  const std::filesystem::path file = folder_ / file_name(entry_for(key));
  if (std::error_code error; folder_.empty() || !std::filesystem::exists(file, error)) return std::nullopt;
  try {
    return decision_from(parse_tunings(read_file(file, max_source_bytes)).at(0), key.kernel);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void Decisions::store(const Key& key, const Decision& decision) const {
  if (folder_.empty()) return;
  Tuning entry = entry_for(key);
  const std::filesystem::path file = folder_ / file_name(entry);
  const Assumptions& assumed = decision.assumed;
  entry.size.assign(assumed.ids.size.begin(),
                    assumed.ids.size.begin() + static_cast<std::ptrdiff_t>(assumed.ids.dimensions));
  entry.group.assign(decision.adaptation.group.begin(), decision.adaptation.group.end());
  entry.seconds = decision.seconds;
  Decision fields = decision;
  each_field(fields,
             [&](const std::string& name, auto field) { entry.parameters[name] = static_cast<std::int64_t>(field); });
  entry.parameters["gain_percent"] = std::llround(100 * decision.gain);
  for (std::size_t p = 0; p < assumed.values.size(); ++p) {
    if (has_bit(assumed.same, p))
      entry.parameters[fmt::format("value_{}", p)] = static_cast<std::int64_t>(assumed.values[p]);
    if (has_bit(assumed.apart, p)) entry.parameters[fmt::format("apart_{}", p)] = 1;
  }
  make_private_folder(folder_);
  replace_file(file, format_tunings({entry}));
}

}  // namespace wavecl::detail
