#pragma once

/// @file
/// Compiled source, its kernels and their signatures.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <wavecl/device.hpp>
#include <wavecl/type.hpp>

namespace wavecl {

namespace detail {
class ProgramState;
struct Internals;
WAVECL_API std::string literal(std::int64_t value);
WAVECL_API std::string literal(std::uint64_t value);
WAVECL_API std::string literal(float value);
WAVECL_API std::string literal(double value);
}  // namespace detail

/// A macro definition. Numbers become exact OpenCL C literals in any locale; text is used as it is.
struct Define {
  std::string name;   ///< The macro's.
  std::string value;  ///< Its replacement.

  /// `macro` is an identifier, or one with a parameter list.
  Define(std::string macro, std::string text = "1") : name(std::move(macro)), value(std::move(text)) {}
  /// A whole number.
  template <std::integral T>
  Define(std::string macro, T number)
      : Define(std::move(macro),
               detail::literal(std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{number})) {}
  /// A floating-point number, of the same precision.
  template <std::floating_point T>
  Define(std::string macro, T number) : Define(std::move(macro), detail::literal(number)) {}
};

/// How a program is built. The cache's key covers all of it.
struct BuildOptions {
  std::vector<Define> defines{};                      ///< As `-D`.
  std::vector<std::filesystem::path> include_dirs{};  ///< As `-I`.
  std::string options{};  ///< Compiler options, such as "-cl-fast-relaxed-math". `-D` and `-I` work here too.
};

/// How a command uses memory. `write` promises that the old contents are not needed.
enum class Access : std::uint8_t { read, write, read_write };

/// `unknown` is for an adopted binary whose driver has kept no argument information. Its arguments go unchecked.
enum class ParameterKind : std::uint8_t { value, global, constant, local, image, sampler, unknown };

/// One parameter of a kernel.
struct Parameter {
  std::string name;                           ///< As in the source.
  std::string declared;                       ///< As the driver spells it, such as `global const real*`.
  ParameterKind kind = ParameterKind::value;  ///< What kind of argument it takes.
  Type type;                           ///< Of the value, or of what the pointer points to, with typedefs resolved.
  Access access = Access::read_write;  ///< What a launch is taken to do with the memory.
};

/// What a kernel lets WaveCL do with its group size.
enum class KernelClass : std::uint8_t {
  free,         ///< It cannot tell the group size.
  indexed,      ///< It asks about groups or the global size, so the group must divide the range.
  cooperative,  ///< It has barriers or local memory, or code that WaveCL cannot follow. It may assume a size.
  fixed,        ///< It has `reqd_work_group_size`.
};

/// A kernel as it was built for one device.
struct Signature {
  std::string name;                                     ///< The kernel function's.
  std::string file;                                     ///< Where it is defined.
  std::size_t line = 0;                                 ///< In that file; zero if it is not known.
  std::vector<Parameter> parameters;                    ///< In order.
  KernelClass kernel_class = KernelClass::cooperative;  ///< What WaveCL may do with its group size.
  Size3 required_group{0, 0, 0};                        ///< Its `reqd_work_group_size`, or zeros.
  std::size_t max_group_size = 1;                       ///< The most work-items that a group of it may have.
  std::size_t local_bytes = 0;                          ///< Declared in the kernel; local arguments come on top.
  std::optional<std::size_t> registers;                 ///< Per work-item, where the driver tells.
};

class Kernel;

/// Compiled source. Copies share it, and any thread may use it. In a context of several devices it is built for each
/// other device on first use.
class WAVECL_API Program {
 public:
  /// An empty program, to be assigned to. Its other members throw `ArgumentError`.
  Program() = default;

  /// Throws `ArgumentError`, listing the kernels, if there is none of this name.
  Kernel kernel(std::string_view name) const;
  /// Every kernel, in source order.
  std::vector<Kernel> kernels() const;
  /// The compiler's warnings, located in the caller's files.
  const std::string& log() const;
  /// Whether the binary came from the disk cache rather than from the compiler.
  bool from_cache() const;
  /// The same source, built with these definitions in place of any of the same name.
  Program with(const std::vector<Define>& defines) const;
  /// What it was built with.
  const BuildOptions& options() const;
  /// The built OpenCL program. It may hold kernels of WaveCL's, whose names start with `wavecl_`.
  cl::Program native() const;

 private:
  friend class Kernel;
  friend struct detail::Internals;
  const detail::ProgramState& state() const;
  cl_program handle() const;

  std::shared_ptr<detail::ProgramState> state_;
  std::size_t device_ = 0;
};

/// One kernel of a program. It holds no arguments, so threads can launch it at the same time.
class WAVECL_API Kernel {
 public:
  /// An empty kernel, to be assigned to. Using it throws `ArgumentError`.
  Kernel() = default;

  /// As built for the device that loaded the program. It lives as long as the program.
  const Signature& signature() const;
  /// The kernel function's name.
  const std::string& name() const { return signature().name; }
  /// The program that it is part of.
  const Program& program() const { return program_; }
  /// A new OpenCL kernel object, whose arguments are the caller's to set.
  cl::Kernel native() const;

 private:
  friend class Program;
  friend struct detail::Internals;
  cl_kernel create_handle() const;

  Program program_;
  std::size_t index_ = 0;
};

/// The class's name, such as "free".
WAVECL_API std::string_view to_string(KernelClass kernel_class);
/// The name of an access, such as "read_write".
WAVECL_API std::string_view to_string(Access access);

}  // namespace wavecl
