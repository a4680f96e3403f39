#include "command/amd_compiler.hpp"

#include <fmt/core.h>

#include <wavecl/occupancy.hpp>

#include "command/process.hpp"
#include "tooling/text.hpp"

namespace wavecl::cli {
namespace {

struct Toolchain {
  std::filesystem::path clang;
  std::filesystem::path libraries;
};

std::string isa_library(std::string_view target) { return fmt::format("oclc_isa_version_{}.bc", target.substr(3)); }

/// Debian 12's libraries predate the later targets. Their one file for a target holds just its number, so for counting
/// registers that of its nearest relative will do. Links to them go in `scratch`.
bool borrow_libraries(const std::filesystem::path& folder, const std::string& target,
                      const std::filesystem::path& scratch) {
  const std::filesystem::path relative = folder / isa_library(target.starts_with("gfx9") ? "gfx940" : "gfx1036");
  if (!std::filesystem::exists(relative)) return false;
  for (const auto& file : std::filesystem::directory_iterator(folder))
    std::filesystem::create_symlink(file, scratch / file.path().filename());
  std::filesystem::create_symlink(relative, scratch / isa_library(target));
  return true;
}

/// The newest that has its linker. The libraries are bitcode, which only a clang at least as new as theirs can read.
std::optional<std::filesystem::path> find_clang() {
  std::optional<std::filesystem::path> without_linker;
  for (int version = 30; version >= 15; --version) {
    auto clang = find_program({fmt::format("clang-{}", version)});
    if (clang && find_program({fmt::format("ld.lld-{}", version)})) return clang;
    if (!without_linker) without_linker = clang;
  }
  return without_linker;
}

std::optional<Toolchain> find_toolchain(const std::string& target, const std::filesystem::path& scratch) {
  std::vector<std::filesystem::path> prefixes = tooling::Setting{"ROCM_PATH"}.paths();
  prefixes.insert(prefixes.end(), {"/opt/rocm", "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu",
                                   "/usr/lib/llvm-17/lib/clang/17"});
  for (const std::filesystem::path& prefix : prefixes) {
    const auto clang = exists(prefix / "llvm/bin/clang") ? prefix / "llvm/bin/clang" : find_clang();
    for (const std::filesystem::path& folder : {prefix / "amdgcn/bitcode", prefix / "lib/amdgcn/bitcode"}) {
      const bool own = exists(folder / isa_library(target));
      if (clang && (own || borrow_libraries(folder, target, scratch))) return Toolchain{*clang, own ? folder : scratch};
    }
  }
  return std::nullopt;
}

std::map<std::string, AmdResources> parse_remarks(std::string_view log) {
  std::map<std::string, AmdResources> kernels;
  AmdResources* current = nullptr;
  for (std::string_view line : tooling::split(log, '\n')) {
    const auto value = [&](std::string_view key) {
      const std::size_t at = line.find(key);
      return at == std::string_view::npos ? std::string_view{} : tooling::first_word(line.substr(at + key.size()));
    };
    const auto number = [&](std::string_view key) {
      return tooling::parse_number<std::size_t>(value(key)).value_or(0);
    };
    if (const std::string_view name = value("Function Name: "); !name.empty())
      current = &(kernels[std::string(name)] = {});
    if (!current) continue;
    current->registers += number(" VGPRs: ");
    if (const std::size_t more = number(" AGPRs: "))
      current->registers = tooling::round_up(current->registers, 4) + more;
    current->local_bytes += number("LDS Size [bytes/block]: ");
    current->spilled += number("VGPRs Spill: ") + number("ScratchSize [bytes/lane]: ") / 4;
    current->waves_per_simd += number("Occupancy [waves/SIMD]: ");
  }
  // From version 21, clang keeps a copy of each kernel for other functions to call.
  std::erase_if(kernels, [](const auto& entry) { return entry.first.starts_with("__clang_ocl_kern_imp_"); });
  return kernels;
}

}  // namespace

Profile amd_profile(const std::string& target) {
  Profile card;
  card.vendor = "amd";
  card.architecture = target;
  card.wave_width = occupancy(target, {}).wave_width;
  card.wave_backend = WaveBackend::amdgcn;
  return card;
}

std::optional<std::map<std::string, AmdResources>> compile_for_amd(const tooling::SourceSpec& spec,
                                                                   const std::string& target) {
  const ScratchFolder folder;
  const auto tools = find_toolchain(target, folder.path());
  if (!tools) return std::nullopt;

  // There is no driver to ask for its macros, so the branches are left to clang.
  const tooling::WrittenSource source =
      tooling::source_as_written({spec, tooling::device_defines(amd_profile(target))});
  const std::string& text = source.text;
  const std::filesystem::path log_file = folder.path() / "log";
  tooling::replace_file(folder.path() / "source.cl", text);
  Spawn spawn{
      .command = {tools->clang, "-x", "cl", "-target", "amdgcn-amd-amdhsa", "-mcpu=" + target, "-O3",
                  "--rocm-device-lib-path=" + tools->libraries.string(), "-Rpass-analysis=kernel-resource-usage",
                  "-Wl,--no-undefined", "-o", folder.path() / "code", folder.path() / "source.cl"},
      .errors = log_file};
  if (!exists(tools->libraries / "oclc_abi_version_600.bc")) spawn.command.emplace_back("-mcode-object-version=4");
  for (const std::filesystem::path& path : source.folders)
    spawn.command.push_back("-I" + (path.empty() ? "." : path.string()));
  const std::string options = tooling::normalise_options(spec.options).options;
  for (std::string_view option : tooling::split(options, ' ')) {
    if ((option.starts_with("-cl-") && !option.starts_with("-cl-nv")) || option == "-O0" ||
        option == "-mwavefrontsize64")
      spawn.command.emplace_back(option);
  }
  const int status = run_process(spawn);
  const std::string log = tooling::read_file(log_file, tooling::max_source_bytes);
  if (status == 0) return parse_remarks(log);
  if (tooling::contains(log, "invalid target ID")) return std::nullopt;
  throw BuildError(fmt::format("{} does not compile for {}:\n{}", spec.name, target,
                               tooling::translate_log(log, tooling::LineMap(text), source.texts->decoded)));
}

}  // namespace wavecl::cli
