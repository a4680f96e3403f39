#pragma once

// The builder works off the orders that programs leave under the layer. It is this command again, in a process of its
// own, so a compiler that crashes takes nothing with it, and neither the program nor the command has to wait for it.
// One process has the folder of orders, and starts a worker for each device.

#include <filesystem>
#include <string>
#include <vector>

#include "layer/exchange/orders.hpp"

namespace wavecl::cli {

struct BuilderTask {
  std::filesystem::path parent;  ///< Of the folder of orders.
  std::filesystem::path cache;
  bool is_awaited = false;  ///< Somebody waits for all the orders, so none is put off.

  std::vector<std::string> command() const;
};

/// Tells builders that a program is running, for as long as it lasts, and when the last one has begun or ended.
class RunningMark {
 public:
  explicit RunningMark(const std::filesystem::path& cache);
  RunningMark(const RunningMark&) = delete;
  RunningMark& operator=(const RunningMark&) = delete;
  ~RunningMark();

 private:
  int descriptor_;
};

/// Whether an order is to be worked on now, by its urgency and by what is running.
bool is_due(const BuilderTask& task, const std::filesystem::path& order);

/// Starts a builder that outlives this process, if there are orders and no builder has them.
void start_builder(const BuilderTask& task);

/// Works them off in this process, after the builder that has them, if one does. Returns how many were waiting.
std::size_t finish_orders(BuilderTask task);

/// What the hidden command `wavecl builder` does. The arguments are those after its name.
int builder_command(const std::vector<std::string>& arguments);

}  // namespace wavecl::cli
