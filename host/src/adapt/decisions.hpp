#pragma once

#include <filesystem>

#include "adapt/adaptation.hpp"

namespace wavecl::detail {

/// Where a search has got to.
struct Decision {
  Assumptions assumed;
  Adaptation adaptation;
  double seconds = 0;  ///< Of a launch.
  double gain = 1;     ///< Over the kernel as written.
  bool finished = false;
};

/// The decisions on disk: one file for each kernel, device and kind of launch, in the format of the tunings. A decision
/// only names a variant. Whether that may be built, and whether it suits a launch, is checked as for any other.
class Decisions {
 public:
  struct Key {
    const Profile& profile;
    const KernelInfo& kernel;
    std::string launches;
  };

  explicit Decisions(const std::filesystem::path& cache_dir)
      : folder_(cache_dir.empty() ? "" : cache_dir / "adaptations") {}

  /// A file that makes no sense is passed over, and the next decision replaces it.
  std::optional<Decision> load(const Key& key) const;
  /// Throws `Error`.
  void store(const Key& key, const Decision& decision) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace wavecl::detail
