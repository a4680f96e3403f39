#pragma once

#include <filesystem>
#include <set>

#include "adapt/adaptation.hpp"
#include "adapt/verdict.hpp"
#include "tune/results.hpp"

namespace wavecl::detail {

/// Where a search has got to.
struct Decision {
  Assumptions assumed;
  Adaptation adaptation;
  double seconds = 0;  ///< Of a launch.
  double gain = 1;     ///< Over the kernel as written.
  bool finished = false;
  /// Identifies the build and the group that have passed a comparison. Zero if none has.
  std::int64_t compared = 0;
  bool is_proposal = false;      ///< The adaptation has been built, and has yet to run.
  bool has_borrowed = false;     ///< A comparison has been made beyond the budget, which is allowed once.
  std::set<std::string> lost{};  ///< The keys of the adaptations that need no other try.
};

/// The decisions on disk: one file for each kernel, device and kind of launch, in the format of the tunings. A decision
/// only names a variant. Whether that may be built, and whether it suits a launch, is checked as for any other.
class Decisions {
 public:
  struct Key {
    const OpenDevice& device;
    const KernelInfo& kernel;
    std::string launches;
  };

  explicit Decisions(const std::filesystem::path& cache_dir)
      : folder_(cache_dir.empty() ? "" : cache_dir / "adaptations") {}

  /// A file that makes no sense is passed over, and the next decision replaces it.
  std::optional<Decision> load(const Key& key) const;
  /// Throws `Error`.
  void store(const Key& key, const Decision& decision) const;

  /// The same for the comparison that has barred all of a kernel's variants.
  std::optional<Verdict> load_mismatch(const OpenDevice& device, const KernelInfo& kernel) const;
  void store_mismatch(const OpenDevice& device, const KernelInfo& kernel, const Verdict& verdict) const;

 private:
  std::optional<Tuning> read(const Tuning& wanted) const;
  void write(const Tuning& entry, const std::filesystem::path& name) const;

  std::filesystem::path folder_;
};

}  // namespace wavecl::detail
