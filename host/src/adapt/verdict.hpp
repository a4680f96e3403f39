#pragma once

#include <cstddef>
#include <cstdint>

namespace wavecl::detail {

/// What a comparison of a variant with the kernel as written has shown.
struct Verdict {
  enum class Kind : std::uint8_t {
    same,
    unchanged,  ///< The same, but the outputs held those values before, so a variant that stored nothing would pass.
    blank,      ///< The same, but the outputs are all zeros, infinities or NaN.
    differs,
    differs_from_itself,
    no_copies,    ///< There was no room for them, or the arguments cannot be copied.
    unlaunchable  ///< The driver refused the variant.
  };

  Kind kind;
  /// Where it first differs.
  std::size_t parameter = 0;
  std::size_t element = 0;
  /// Seconds on the device, or zeros if the driver does not say.
  struct Times {
    double whole = 0;
    double variant = 0;
    double plain = 0;
  } times{};
};

/// What a comparison does besides running both on the program's data.
struct Rounds {
  bool repeats = false;  ///< The kernel as written runs on both copies, to see whether it agrees with itself.
  bool poisons = false;  ///< Both run once more, into outputs that hold a pattern.

  /// The launches that it adds to the program's.
  std::size_t launches() const { return 1 + (repeats ? 2 : 0) + (poisons ? 2 : 0); }
};

}  // namespace wavecl::detail
