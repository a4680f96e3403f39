#pragma once

// A program's process builds nothing for WaveCL. It leaves orders, as files, and the builder puts what they ask for in
// the cache. An order is an object in CBOR: `what` it is for, the key of its `result`, the `setup` of its device, and
// the `sources`. Several for one result differ in their `part`.

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tooling/adapting.hpp"
#include "tooling/driver.hpp"

namespace wavecl::layer {

/// The builder slows a program that starts or ends beside it, since drivers take turns over that.
enum class Urgency : char {
  awaited = '0',   ///< Somebody is waiting for it.
  pressing = '1',  ///< As `now`, for a CPU device, whose program may leave no core idle.
  now = '2',       ///< The next run may gain much.
  soon = '3',      ///< In a pause between programs, or beside one that runs for long.
  patient = '4',   ///< In a pause, or after a long wait. On a CPU device it slows a program throughout.
  later = '5',     ///< Not while a program runs.
};

/// A folder of orders. The name of each begins with its urgency and a digest of its setup.
class Orders {
 public:
  /// Those that are equal in so many characters can be worked off by one process.
  static constexpr std::size_t batch_length = 10;

  explicit Orders(const std::filesystem::path& parent) : folder_(parent / "orders") {}
  const std::filesystem::path& folder() const { return folder_; }

  /// Returns its file. Throws `Error`.
  std::filesystem::path place(const nlohmann::json& order, Urgency urgency) const;
  /// Whether it has been fulfilled, or has failed.
  static bool is_done(const std::filesystem::path& file);

  /// Those that nobody has begun, the most urgent and then the oldest first.
  std::vector<std::filesystem::path> waiting() const { return files_with(".order"); }
  static Urgency urgency_of(const std::filesystem::path& file) {
    return static_cast<Urgency>(file.filename().native()[0]);
  }
  std::vector<std::filesystem::path> taken() const { return files_with(".taken"); }
  /// Gives the file a name that shows it is being worked on, and returns that. Removing it ends the order.
  static std::filesystem::path take(const std::filesystem::path& file);
  static void put_back(const std::filesystem::path& taken);
  static nlohmann::json read(const std::filesystem::path& file);

 private:
  std::vector<std::filesystem::path> files_with(std::string_view extension) const;

  std::filesystem::path folder_;
};

/// What another process needs to open the same device in the same way.
nlohmann::json setup_of(const tooling::FoundDevice& device, const std::string& driver);
/// Whether a variable of the environment is part of that.
bool is_part_of_setup(std::string_view variable, const tooling::Quirks& quirks);

/// The cache's key for something of a source on a device.
std::string result_key(std::string_view what, const tooling::FoundDevice& device, std::string_view source_digest);

std::string to_bytes(const nlohmann::json& json);
/// Throws `nlohmann::json::exception`.
nlohmann::json from_bytes(std::string_view bytes);

nlohmann::json variant_to_json(const tooling::Variant& variant);
tooling::Variant variant_from_json(const nlohmann::json& json);

}  // namespace wavecl::layer
