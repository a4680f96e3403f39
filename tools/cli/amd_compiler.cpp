#include "cli/amd_compiler.hpp"

#include <fmt/core.h>

#include <wavecl/occupancy.hpp>

#include "cli/process.hpp"
#include "program/compiler.hpp"
#include "program/line_map.hpp"
#include "program/lines.hpp"
#include "support/files.hpp"
#include "support/math.hpp"
#include "support/text.hpp"

namespace wavecl::cli {
namespace {

std::optional<std::filesystem::path> device_libraries(const std::string& target) {
  for (const std::filesystem::path folder :
       {"/usr/lib/x86_64-linux-gnu/amdgcn/bitcode", "/usr/lib/aarch64-linux-gnu/amdgcn/bitcode",
        "/usr/lib/llvm-17/lib/clang/17/amdgcn/bitcode", "/opt/rocm/amdgcn/bitcode"}) {
    if (std::filesystem::exists(folder / fmt::format("oclc_isa_version_{}.bc", target.substr(3)))) return folder;
  }
  return std::nullopt;
}

std::map<std::string, AmdResources> parse_remarks(std::string_view log) {
  std::map<std::string, AmdResources> kernels;
  AmdResources* current = nullptr;
  for (std::string_view line : detail::split(log, '\n')) {
    const auto value = [&](std::string_view key) {
      const std::size_t at = line.find(key);
      return at == std::string_view::npos ? std::string_view{} : detail::first_word(line.substr(at + key.size()));
    };
    const auto number = [&](std::string_view key) { return detail::parse_number<std::size_t>(value(key)).value_or(0); };
    if (const std::string_view name = value("Function Name: "); !name.empty())
      current = &(kernels[std::string(name)] = {});
    if (!current) continue;
    current->registers += number(" VGPRs: ");
    if (const std::size_t more = number(" AGPRs: "))
      current->registers = detail::round_up(current->registers, 4) + more;
    current->local_bytes += number("LDS Size [bytes/block]: ");
    current->spilled += number("VGPRs Spill: ") + number("ScratchSize [bytes/lane]: ") / 4;
    current->waves_per_simd += number("Occupancy [waves/SIMD]: ");
  }
  return kernels;
}

}  // namespace

std::optional<std::map<std::string, AmdResources>> compile_for_amd(const detail::SourceSpec& spec,
                                                                   const std::string& target) {
  const auto libraries = device_libraries(target);
  if (!libraries) return std::nullopt;
  // The libraries are bitcode, which only a clang at least as new as theirs can read.
  const bool rocm = libraries->string().starts_with("/opt/rocm");
  const auto clang =
      rocm ? "/opt/rocm/llvm/bin/clang" : find_program({"clang-17", "clang-15", "clang-16", "clang-18", "clang-19"});
  if (!clang) return std::nullopt;

  Profile card;
  card.wave_width = occupancy(target, {}).wave_width;
  card.wave_backend = WaveBackend::amdgcn;
  const detail::FlatSource source = detail::flatten(spec);
  const std::string text = detail::device_prelude(card) + source.text;
  const ScratchFolder folder;
  const std::filesystem::path log_file = folder.path() / "log";
  detail::replace_file(folder.path() / "source.cl", text);
  Spawn spawn{.command = {*clang, "-x", "cl", "-target", "amdgcn-amd-amdhsa", "-mcpu=" + target, "-O3",
                          "--rocm-device-lib-path=" + libraries->string(), "-Rpass-analysis=kernel-resource-usage",
                          "-Wl,--no-undefined", "-o", folder.path() / "code", folder.path() / "source.cl"},
              .errors = log_file};
  for (std::string_view option : detail::split(source.compiler_options, ' ')) {
    if (option.starts_with("-cl-") && !option.starts_with("-cl-nv")) spawn.command.emplace_back(option);
  }
  const int status = run_process(spawn);
  const std::string log = detail::read_file(log_file, detail::max_source_bytes);
  if (status == 0) return parse_remarks(log);
  throw BuildError(fmt::format("{} does not compile for {}:\n{}", spec.name, target,
                               detail::translate_log(log, detail::LineMap(text), source.files)));
}

}  // namespace wavecl::cli
