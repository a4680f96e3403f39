#include "compiler/passes/dump.hpp"

#include <fmt/format.h>

#include <wavecl/error.hpp>

#include "compiler/analysis/addresses.hpp"
#include "compiler/analysis/uniformity.hpp"
#include "compiler/ir/printer.hpp"
#include "support/files.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"
#include "support/warning.hpp"

namespace wavecl::detail {
namespace {

std::string uniformity_notes(const Tree& tree, const Function& kernel, const KernelFacts& facts) {
  const Uniformity uniformity(tree, kernel, facts.exchanges);
  std::string notes;
  const auto note = [&](std::uint32_t token, std::string_view what, Dimensions varying) {
    std::vector<int> dimensions;
    for (int d = 0; d < 3; ++d) {
      if ((varying >> d & 1) != 0) dimensions.push_back(d);
    }
    notes += fmt::format("// line {}: {} {}{}\n", tree.line_of(token), what,
                         varying == 0 ? "is uniform" : "may vary in dimension ", fmt::join(dimensions, ", "));
  };
  each_statement(*kernel.body, [&](const Stmt& s) {
    for (const Variable* variable : s.variables) note(s.token, variable->name, uniformity.varying(*variable));
    if ((s.is(Stmt::Kind::branch) || s.is(Stmt::Kind::loop)) && s.test())
      note(s.token, "the condition", uniformity.varying(*s.test()));
  });
  return notes;
}

std::string address_notes(const Tree& tree, const Function& kernel) {
  std::vector<std::string_view> names;
  names.reserve(kernel.parameters.size());
  for (const Variable* parameter : kernel.parameters) names.push_back(parameter->name);
  const Addresses addresses = find_addresses(tree, kernel);
  std::string notes;
  for (const Address& access : addresses.accesses) {
    notes += fmt::format("// line {}: {} {} at byte {} + ({} to {})\n", access.lines[0],
                         access.is_write ? "writes" : "reads", names[access.parameter],
                         describe_sum(access.offset, addresses, names), access.constants[0], access.constants[1]);
  }
  return notes;
}

}  // namespace

Dump::Dump(const Tree& tree, const Function& kernel, const KernelFacts& facts, const std::string& identity)
    : tree_(tree) {
  const std::filesystem::path folder = dump_setting.get();
  if (folder.empty()) return;
  constexpr std::size_t longest_name = 100;
  stem_ = folder / fmt::format("{}-{}", kernel.name.substr(0, longest_name), digest(identity).substr(0, 8));
  write("parsed", uniformity_notes(tree, kernel, facts) + address_notes(tree, kernel));
}

void Dump::write(std::string_view stage, const std::string& notes) {
  if (stem_.empty()) return;
  try {
    make_private_folder(stem_.parent_path());
    replace_file(fmt::format("{}.{}-{}.cl", stem_.string(), count_++, stage),
                 print_tree(tree_, PrintStyle::revealing) + notes);
  } catch (const Error& error) {
    warn(fmt::format("WAVECL_DUMP: {}", error.what()));
    stem_.clear();
  }
}

}  // namespace wavecl::detail
