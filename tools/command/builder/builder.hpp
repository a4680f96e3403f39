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
  layer::Urgency least;  ///< Less urgent orders are left.

  std::vector<std::string> command() const;
};

/// Starts a builder that outlives this process, if there are such orders and no builder has them.
void start_builder(const BuilderTask& task);

/// Works them off in this process, after the builder that has them, if one does. Returns how many were waiting.
std::size_t finish_orders(const BuilderTask& task);

/// What the hidden command `wavecl builder` does. The arguments are those after its name.
int builder_command(const std::vector<std::string>& arguments);

}  // namespace wavecl::cli
