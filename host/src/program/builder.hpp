#pragma once

#include "compiler/passes/run.hpp"
#include "program/compiler.hpp"
#include "program/driver_macros.hpp"
#include "program/type_probe.hpp"

namespace wavecl::detail {

/// A program on one device.
struct Built {
  Description description;
  ProgramHandle whole{};  ///< Empty if the cache had only the description.
  bool from_cache = false;
  bool unstored = false;  ///< The cache could keep the whole program's binary, and does not have it.
};

/// Identifies a source and its options, without the files that it includes.
std::string source_key(const SourceSpec& spec);

/// Builds one source for one device, through the disk cache. Its members throw `BuildError`.
class Builder {
 public:
  Builder(const OpenDevice& device, const BinaryCache& cache, MacroStore& macros, const SourceSpec& spec,
          FileReader reader)
      : device_(device), cache_(cache), macros_(macros), spec_(spec), reader_(std::move(reader)) {}

  Built build() const;
  /// The same from the cache alone, with no compiler.
  std::optional<Built> cached() const;
  /// Builds the whole program if it is missing.
  void complete(Built& built) const;
  /// Puts its binary in the cache too.
  void store_whole(Built& built) const;

  /// Empty if the cache does not have it.
  ProgramHandle cached_variant(const Description& program, const KernelInfo& kernel, const Variant& variant) const;
  ProgramHandle build_variant(const Description& program, const KernelInfo& kernel, const Variant& variant) const;
  std::string source_of(const Description& program, const KernelInfo& kernel, const Variant& variant) const;
  /// The two halves of `build_variant`.
  ProgramHandle compile_variant(const Description& program, const KernelInfo& kernel, const Variant& variant,
                                const std::function<void(std::string&)>& edit = {}) const;
  void store_variant(const Description& program, const KernelInfo& kernel, const Variant& variant,
                     cl_program built) const;
  /// Differs for variants whose binaries may.
  std::string variant_key(const Description& program, const KernelInfo& kernel, const Variant& variant) const;
  Legality legality(const Description& program, const KernelInfo& kernel) const;
  void store_legality(const Description& program, const KernelInfo& kernel, const Legality& legality) const;
  std::optional<Legality> cached_legality(const Description& program, const KernelInfo& kernel) const;

  /// Whether the whole program's binary costs less than building `wanted` of its kernels one at a time.
  bool whole_is_cheaper(const Description& program, std::size_t wanted) const;

 private:
  /// A build that runs, and one whose kernels can be asked for their parameters. They are nearly always the same.
  struct Inspectable {
    Compiler::Compiled runnable;
    ProgramHandle inspected;
    std::vector<std::string> bare{};
  };
  /// What went to the driver.
  struct Attempt {
    Compiler compiler;
    std::string text;
    std::string more_options;
    const SourceTexts& texts;
  };

  bool stores() const { return !device_.quirks.simulator && cache_.writable(); }
  std::string key(std::string_view what) const;
  std::string storing_options() const;
  PreprocessRequest request(DriverMacros driver) const;
  Inspectable compile_inspectable(const Attempt& attempt) const;
  bool learns_from(const Compiler& compiler, cl_program program, const DriverMacros& assumed) const;
  void start_code_generator() const;
  Built from_source() const;
  /// Nothing if the driver has corrected what was assumed of it.
  std::optional<Built> from_tokens(const Compiler& compiler, const Preprocessed& program) const;
  Built as_written(const Compiler& compiler, const DriverMacros& driver, const std::string& cause) const;
  Built describe(const Attempt& attempt, const Inspectable& compiled, KnownTypes types) const;
  void probe_types(const Attempt& attempt, std::span<const NamedType> names, KnownTypes& types) const;

  const OpenDevice& device_;
  const BinaryCache& cache_;
  MacroStore& macros_;
  const SourceSpec& spec_;
  FileReader reader_;
};

}  // namespace wavecl::detail
