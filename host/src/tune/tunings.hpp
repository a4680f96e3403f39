#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include "launch/launcher.hpp"
#include "tune/results.hpp"

namespace wavecl::detail {

/// The tuning results that a context can use. Any thread may use it.
///
/// On disk each result is a file of its own, which arrives by atomic rename. So processes that tune at once take no
/// lock and lose nothing of each other's.
class Tunings : public TunedSizes {
 public:
  /// Throws `ArgumentError` if `mode` is not as WAVECL_TUNE.
  Tunings(std::filesystem::path cache_dir, std::string_view mode);

  std::optional<Size3> find(const PlanRequest& request) override;
  std::string explain(const PlanRequest& request, bool is_used) override;
  void untuned_launch(Memory& memory, const Kernel& kernel, std::size_t device, const Range& range,
                      std::span<const Argument> arguments, const After& events) override;

  std::optional<Configuration> find_defines(const Profile& profile, const Kernel& kernel, const Range& problem);
  /// The results for a built-in algorithm, the one that counts most first: by device, then architecture and vendor,
  /// and then in the order of the `names`. WaveCL's own results come after the user's, and a result may set only some
  /// parameters.
  std::vector<Configuration> find_algorithm(const Profile& profile, std::span<const std::string> names);

  /// Uses a result from now on, and with `persist` writes it to the cache folder.
  void add(const Tuning& tuning, bool persist);
  void load_file(const std::filesystem::path& file, bool is_shipped = true);
  std::vector<Tuning> all();
  bool uses_stored() const { return use_stored_; }
  /// Makes one that is off use what is added from now on, and nothing else.
  void use_added() { loaded_ = use_stored_ = true; }
  const std::filesystem::path& cache_dir() const { return cache_dir_; }

  /// Keys, for the caller to complete with what was found.
  static Tuning device_key(std::string kind, std::string_view kernel, const Profile& profile);
  static Tuning group_key(const PlanRequest& request);
  static Tuning defines_key(const Profile& profile, const Kernel& kernel, const Range& problem,
                            const Configuration& tuned);
  static Tuning algorithm_key(const Profile& profile, std::string_view name);

 private:
  void load_once();
  void load_path(const std::filesystem::path& path, bool own);
  void load_text(const std::filesystem::path& file, std::string_view bytes, bool is_shipped);
  std::vector<const Tuning*> results_for(std::string_view kind, std::string_view kernel);
  const Tuning* nearest_group(const PlanRequest& request);

  std::filesystem::path cache_dir_;
  bool use_stored_;
  bool tune_on_use_;
  std::recursive_mutex mutex_;
  bool loaded_ = false;
  std::map<std::string, Tuning> results_;
  std::vector<Tuning> built_in_;
  std::set<std::string> attempted_;
};

Tunings& tunings_of(const Context& ctx);

}  // namespace wavecl::detail
