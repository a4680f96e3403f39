#pragma once

#include <string>
#include <vector>

#include "device/discovery.hpp"
#include "program/binary_cache.hpp"
#include "program/source.hpp"

namespace wavecl::detail {

/// A signature, and what else was learnt of the kernel when it was compiled.
struct KernelInfo : Signature {
  std::size_t safe_group_size = 1;  ///< Known to launch. Up to `max_group_size`, the driver has the last word.
  bool strided_reads = false;
  bool strided_writes = false;
  std::string content;  ///< Identifies the code across files and comments, for stored tunings.
  std::string guard;    ///< As in `KernelFacts`.
};

struct Binary {
  ProgramHandle program;
  std::vector<KernelInfo> kernels;
  std::string log;
  bool from_cache = false;
};

/// The macros through which source learns the profile.
std::string device_prelude(const Profile& profile);

/// Builds programs for one device, through the disk cache.
class Compiler {
 public:
  Compiler(const OpenDevice& device, const BinaryCache& cache, const std::string& name, const FlatSource& source);

  /// The program with its signatures. Throws `BuildError`.
  Binary build() const;
  /// The program with `extra` appended, without signatures.
  ProgramHandle build_with(std::string_view extra) const;

 private:
  struct Compiled {
    ProgramHandle program;
    std::string log;
  };

  std::string key(std::string_view extra) const;
  /// A build that is to be `inspected` keeps argument information, and has that text in front.
  Compiled compile(std::string_view extra, std::optional<std::string_view> inspected = std::nullopt) const;
  Binary build_with_bare_kernels(const std::string& report) const;
  ProgramHandle from_binary(const std::string& binary) const;
  void store(const std::string& key, const Binary& binary) const;
  std::vector<KernelInfo> inspect(const Compiled& compiled) const;

  const OpenDevice& device_;
  const BinaryCache& cache_;
  const std::string& name_;
  const FlatSource& source_;
  std::string text_;
  std::string options_;
};

}  // namespace wavecl::detail
