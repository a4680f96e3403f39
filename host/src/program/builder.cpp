#include "program/builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/parse/parse.hpp"
#include "compiler/preprocess/line_map.hpp"
#include "program/reflection.hpp"
#include "support/text.hpp"

namespace wavecl::detail {
namespace {

/// Raise this when the same source would give another description or another variant, so that older ones are not used.
constexpr int builder_version = 8;

/// Compilers spare macros these warnings, and can no longer tell what came from one.
std::string opening_text() {
  std::string text = line_mark(1, "<wavecl>");
  for (const char* warning : {"parentheses", "unused-value", "tautological-compare", "constant-logical-operand",
                              "self-assign", "empty-body", "pointer-bool-conversion", "comma"}) {
    text += fmt::format("#pragma clang diagnostic ignored \"-W{}\"\n", warning);
  }
  return text;
}

/// Drivers split options at spaces, whatever the quotes.
std::string include_options(const std::vector<std::filesystem::path>& folders) {
  std::string options;
  for (const std::filesystem::path& folder : folders) {
    if (folder.string().find_first_of(" \t\n\"'") == std::string::npos)
      options += fmt::format(" -I {}", folder.empty() ? "." : folder.string());
  }
  return options;
}

}  // namespace

std::string source_key(const SourceSpec& spec) {
  std::string key = digest(spec.bytes);
  const auto add = [&](std::string_view part) { key.append(part).push_back('\0'); };
  add(spec.name);
  add(spec.folder.native());
  add(spec.options.options);
  for (const Define& define : spec.options.defines) add("-D" + define.name + "=" + define.value);
  for (const std::filesystem::path& folder : spec.options.include_dirs) add("-I" + folder.native());
  return digest(key);
}

std::string Builder::key(std::string_view what) const {
  const Profile& profile = device_.profile;
  return digest(fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", builder_version, profile.platform, profile.name,
                            profile.driver, profile.emulated, profile.wave_width, to_string(profile.wave_backend),
                            options_from_environment(device_.quirks), what));
}

std::string Builder::storing_options() const {
  return (spec_.quiet ? "-w " : "") + (device_.quirks.builds_collide && stores() ? "-D" + fresh_name() : "");
}

PreprocessRequest Builder::request(DriverMacros driver) const {
  return {spec_, device_defines(device_.profile), std::move(driver), reader_};
}

bool Builder::whole_is_cheaper(const Description& program, std::size_t wanted) const {
  // A build of its own costs about three times the code for one kernel.
  return !device_.quirks.binaries_compile_all || spec_.used_whole || 3 * wanted >= program.kernels.size();
}

/// A driver that generates code only at a launch then makes its static objects on a thread of its own, too late for
/// `drain_before_exit` to come before their destructors. Asking for a binary makes them here, as storing one would.
void Builder::start_code_generator() const {
  static std::atomic<bool> started{false};
  if (!device_.quirks.binaries_compile_all || stores() || spec_.is_never_run || started.exchange(true)) return;
  const std::string source = fmt::format("__kernel void {}(__global int* a) {{ *a = 1; }}", fresh_name());
  binary_of(Compiler{device_, "<wavecl>", ""}.compile(source, "", {}).program.get(), device_.id);
}

std::optional<Built> Builder::cached() const {
  const auto entry = cache_.load(key(source_key(spec_)));
  auto description = entry ? parse_description(entry->description) : std::nullopt;
  if (!description || !inputs_hold(description->inputs, reader_)) return std::nullopt;
  Built built{std::move(*description), {}, true, entry->binary.empty()};
  if (!built.unstored)
    built.whole = Compiler{device_, spec_.name, built.description.options}.from_binary(entry->binary);
  return built.unstored || built.whole ? std::optional(std::move(built)) : std::nullopt;
}

Built Builder::build() const {
  if (std::optional<Built> known = cached()) return std::move(*known);
  start_code_generator();
  Built built = from_source();
  // The checker maps lines through a program's source, which a binary lacks. And the files that the driver read for
  // itself are not known.
  built.unstored = stores() && !built.description.identity.empty();
  if (built.unstored && !spec_.is_never_run && whole_is_cheaper(built.description, 1)) {
    store_whole(built);
  } else if (built.unstored) {
    cache_.store(key(source_key(spec_)), {format_description(built.description, spec_.name, device_.profile.name), {}});
  }
  return built;
}

void Builder::complete(Built& built) const {
  if (built.whole) return;
  const Preprocessed program = preprocess(request(built.description.assumed));
  built.whole = Compiler{device_, spec_.name, built.description.options}
                    .compile(opening_text() + program.listing(), "-cl-kernel-arg-info " + storing_options(),
                             program.texts->decoded)
                    .program;
}

void Builder::store_whole(Built& built) const {
  complete(built);
  if (!std::exchange(built.unstored, false) || !stores()) return;
  CacheEntry entry{format_description(built.description, spec_.name, device_.profile.name),
                   binary_of(built.whole.get(), device_.id)};
  if (!entry.binary.empty()) cache_.store(key(source_key(spec_)), entry);
}

std::string Builder::variant_key(const Description& program, const KernelInfo& kernel, const Variant& variant) const {
  return key(fmt::format("{} {} {}", program.identity, kernel.name, variant.key()));
}

ProgramHandle Builder::cached_variant(const Description& program, const KernelInfo& kernel,
                                      const Variant& variant) const {
  const auto entry = cache_.load(variant_key(program, kernel, variant));
  return entry && !entry->binary.empty() ? Compiler{device_, spec_.name, program.options}.from_binary(entry->binary)
                                         : ProgramHandle{};
}

ProgramHandle Builder::build_variant(const Description& program, const KernelInfo& kernel,
                                     const Variant& variant) const {
  ProgramHandle built = compile_variant(program, kernel, variant);
  store_variant(program, kernel, variant, built.get());
  return built;
}

std::string Builder::source_of(const Description& program, const KernelInfo& kernel, const Variant& variant) const {
  const Preprocessed tokens = preprocess(request(program.assumed));
  if (program.identity.empty()) return source_as_written(request(program.assumed)).text;
  return kernel.has_variants()
             ? variant_source({tokens, kernel, device_.profile, device_.quirks, program.options}, variant)
             : tokens.listing();
}

ProgramHandle Builder::compile_variant(const Description& program, const KernelInfo& kernel, const Variant& variant,
                                       const std::function<void(std::string&)>& edit) const {
  // Preprocessing again is quick beside the driver's build, and a large program's tokens are too many to keep.
  const Preprocessed tokens = preprocess(request(program.assumed));
  std::string source = variant_source({tokens, kernel, device_.profile, device_.quirks, program.options}, variant);
  if (edit) edit(source);
  return Compiler{device_, spec_.name, program.options}
      .compile(source, "-w " + storing_options(), tokens.texts->decoded)
      .program;
}

void Builder::store_variant(const Description& program, const KernelInfo& kernel, const Variant& variant,
                            cl_program built) const {
  if (const std::string binary = stores() ? binary_of(built, device_.id) : ""; !binary.empty()) {
    cache_.store(
        variant_key(program, kernel, variant),
        {format_description({}, fmt::format("{}, {}", spec_.name, kernel.name), device_.profile.name), binary});
  }
}

Legality Builder::legality(const Description& program, const KernelInfo& kernel) const {
  const Preprocessed tokens = preprocess(request(program.assumed));
  return find_legality({tokens, kernel, device_.profile, device_.quirks, program.options});
}

void Builder::store_legality(const Description& program, const KernelInfo& kernel, const Legality& legality) const {
  if (!stores()) return;
  cache_.store(key(fmt::format("{} legality of {}", program.identity, kernel.name)),
               {format_legality(legality, fmt::format("{}, {}", spec_.name, kernel.name), device_.profile.name), {}});
}

std::optional<Legality> Builder::cached_legality(const Description& program, const KernelInfo& kernel) const {
  const auto entry = cache_.load(key(fmt::format("{} legality of {}", program.identity, kernel.name)));
  return entry ? parse_legality(entry->description) : std::nullopt;
}

Builder::Inspectable Builder::compile_inspectable(const Attempt& attempt) const {
  const auto compile = [&](const std::string& front, const std::string& option) {
    return attempt.compiler.compile(front + attempt.text, option + attempt.more_options, attempt.texts.decoded);
  };
  try {
    const Compiler::Compiled compiled = compile("", "-cl-kernel-arg-info ");
    return {compiled, compiled.program};
  } catch (const BuildError& error) {
    if (!device_.quirks.needs_a_parameter || !contains(error.what(), "Parsing error")) throw;
  }
  // The build that runs has no argument information. In the other, each bare kernel has a parameter.
  Inspectable result{compile("", ""), {}};
  result.bare = bare_kernels(result.runnable.program.get());
  std::string padding;
  for (const std::string& name : result.bare)
    padding += fmt::format("#define {0}(nothing) {0}(int wavecl_unused)\n", name);
  result.inspected = compile(padding, "-cl-kernel-arg-info ").program;
  return result;
}

bool Builder::learns_from(const Compiler& compiler, cl_program program, const DriverMacros& assumed) const {
  const std::optional<DriverMacros> answers = driver_answers(device_, program, assumed);
  if (answers) macros_.learn(device_, compiler.options, *answers);
  return answers.has_value();
}

Built Builder::from_source() const {
  Compiler compiler{device_, spec_.name, normalise_options(spec_.options).options};
  if (device_.quirks.logs_registers) compiler.options += " -cl-nv-verbose";
  Preprocessed::Problem problem{"its branches depend on too many of the driver's macros", {}};
  DriverMacros driver;
  // Each answer of the driver may open a branch that asks more.
  constexpr int most_rounds = 12;
  for (int round = 0; round < most_rounds; ++round) {
    driver = macros_.known(device_, compiler.options);
    const Preprocessed program = preprocess(request(driver));
    if (!device_.quirks.sub_group_language.empty() && program.texts->decoded.contains("<wavecl/wave.cl>") &&
        !contains(compiler.options, "-cl-std=")) {
      compiler.options += " -cl-std=" + device_.quirks.sub_group_language;
      continue;
    }
    driver.insert(program.assumed.begin(), program.assumed.end());
    try {
      if (contains(compiler.options, "++")) {
        problem.cause = "it is C++";
      } else if (program.problem) {
        const std::string check =
            checked_against_driver(program.assumed, "__kernel void wavecl_agreed(int unused) {}\n");
        if (!program.assumed.empty() &&
            learns_from(compiler, compiler.compile(check, "-w", {}).program.get(), program.assumed))
          continue;
        problem = *program.problem;
      } else if (std::optional<Built> built = from_tokens(compiler, program)) {
        return std::move(*built);
      } else {
        continue;
      }
    } catch (const BuildError&) {
      problem.cause = "the driver does not compile it once it is preprocessed";
    }
    break;
  }
  try {
    return as_written(compiler, driver, problem.cause);
  } catch (const BuildError&) {
    if (problem.message.empty()) throw;
    throw BuildError(
        fmt::format("{} does not compile for {}:\n{}", spec_.name, device_.profile.name, trim(problem.message)));
  }
}

std::optional<Built> Builder::from_tokens(const Compiler& compiler, const Preprocessed& program) const {
  const auto tree = parse_tree(program, dialect_of(device_.profile, compiler.options));
  const Analysis analysis(*tree);
  const std::vector<NamedType> named_types = analysis.named_types();
  const std::string listing = program.listing();
  const std::string probe = line_mark(1, "<wavecl>") + type_probe_source(named_types, device_.profile);
  const Attempt attempt{compiler, opening_text() + checked_against_driver(program.assumed, listing + probe),
                        storing_options(), *program.texts};
  const Inspectable compiled = compile_inspectable(attempt);
  if (learns_from(compiler, compiled.runnable.program.get(), program.assumed)) return std::nullopt;

  Built built = describe({compiler, opening_text() + listing, "", *program.texts}, compiled,
                         read_type_probe(compiled.inspected.get(), named_types));
  Description& description = built.description;
  description.log = translate_log(compiled.runnable.log, LineMap(attempt.text), program.texts->decoded);
  description.inputs = program.texts->inputs;
  description.tokens = program.tokens.size();
  description.identity = digest(digest(listing) + compiler.options);
  std::ranges::copy_if(program.assumed, std::inserter(description.assumed, description.assumed.end()),
                       [](const auto& entry) { return entry.second.has_value(); });

  const Preprocessed plain =
      program.has_incidentals ? preprocess_for_identity(request(program.assumed)) : Preprocessed{};
  const Outline plain_outline(plain.tokens);
  const Outline& identities = program.has_incidentals ? plain_outline : tree->outline;
  const std::string own_options = normalise_options(spec_.options).options;
  std::map<std::string, std::size_t> positions;
  for (KernelInfo& kernel : description.kernels) {
    if (tree->find(kernel.driver_name)) kernel.name = kernel.driver_name;
    const Function* function = tree->find(kernel.name);
    if (function) {
      const Token& name = program.tokens[positions[kernel.name] = function->source->name];
      kernel.file = program.texts->names[name.file];
      kernel.line = name.line;
    }
    apply_facts(device_, kernel, function ? analysis.facts(*function) : facts_from_words(program.tokens));
    const auto same = identities.functions(kernel.name);
    kernel.content =
        digest((same.size() == 1 ? identities.digest_of(*same[0]) : description.identity + kernel.name) + own_options);
  }
  std::ranges::stable_sort(description.kernels, {}, [&](const KernelInfo& kernel) { return positions[kernel.name]; });
  return built;
}

Built Builder::as_written(const Compiler& compiler, const DriverMacros& driver, const std::string& cause) const {
  WrittenSource source = source_as_written(request(driver));
  const Attempt attempt{compiler, std::move(source.text), include_options(source.folders) + (spec_.quiet ? " -w" : ""),
                        *source.texts};
  const Inspectable compiled = compile_inspectable(attempt);
  Built built = describe(attempt, compiled, {});
  built.description.log = translate_log(compiled.runnable.log, LineMap(attempt.text), source.texts->decoded);
  // What is in a file that only the driver has read cannot even be guessed.
  KernelFacts facts = source.leaves_includes ? KernelFacts{} : facts_from_words(lex(attempt.text));
  facts.unproven = fmt::format("its source ({})", cause);
  const std::string text_digest = digest(attempt.text);
  for (KernelInfo& kernel : built.description.kernels) {
    apply_facts(device_, kernel, facts);
    kernel.content = digest(text_digest + kernel.name + compiler.options);
  }
  return built;
}

Built Builder::describe(const Attempt& attempt, const Inspectable& compiled, KnownTypes types) const {
  Built built{{}, compiled.runnable.program};
  built.description.options = attempt.compiler.options;
  std::vector<KernelInfo>& kernels = built.description.kernels =
      reflect_kernels(device_, compiled.inspected.get(), true);
  std::set<NamedType> missing;
  for (KernelInfo& kernel : kernels) {
    if (std::ranges::count(compiled.bare, kernel.driver_name) != 0) kernel.parameters.clear();
    for (Parameter& parameter : kernel.parameters) {
      if (const auto name = resolve_type(parameter, types)) missing.insert(*name);
    }
  }
  probe_types(attempt, std::vector(missing.begin(), missing.end()), types);

  std::string log = compiled.runnable.log;
  // The log of many kernels may be cut short, which another build would not change.
  const auto is_logged = [&](const KernelInfo& kernel) {
    return registers_in_log(log, kernel.driver_name).has_value();
  };
  if (device_.quirks.logs_registers && !kernels.empty() && std::ranges::none_of(kernels, is_logged)) {
    // The driver answered from its own cache. Text that it has never seen makes it compile, and tell.
    const std::string unseen = fmt::format("{}__kernel void {}(int unused) {{}}\n", attempt.text, fresh_name());
    log = attempt.compiler.compile(unseen, attempt.more_options, {}).log;
  }
  for (KernelInfo& kernel : kernels) {
    kernel.file = spec_.name;
    kernel.registers = registers_in_log(log, kernel.driver_name);
    for (Parameter& parameter : kernel.parameters) resolve_type(parameter, types);
  }
  return built;
}

void Builder::probe_types(const Attempt& attempt, std::span<const NamedType> names, KnownTypes& types) const {
  if (names.empty()) return;
  try {
    const Attempt probe{attempt.compiler, attempt.text + type_probe_source(names, device_.profile),
                        attempt.more_options + " -w", attempt.texts};
    types.merge(read_type_probe(compile_inspectable(probe).inspected.get(), names));
  } catch (const BuildError&) {
    // A type with no size or no name stays untyped. It must not take the others along.
    if (names.size() == 1) return;
    probe_types(attempt, names.first(names.size() / 2), types);
    probe_types(attempt, names.subspan(names.size() / 2), types);
  }
}

}  // namespace wavecl::detail
