#pragma once

// The binary cache, for a program that builds from source. A `cl_program` cannot be given a binary after it is made, so
// a second one stands in for it: kernels come from that, and the answers to queries are put together from both.

#include <functional>

#include "layer/objects.hpp"

namespace wavecl::layer {

struct StandIn {
  tooling::ProgramHandle given;  ///< The program's own, which is not built. Its kernels keep it alive.
  tooling::ProgramHandle built;
  cl_device_id device;
  Sources sources;
  std::string log;
};

/// Null if the driver has built the program itself.
std::shared_ptr<StandIn> stand_in_for(cl_program program);

/// A job that stores the binary of a kernel's program, if it is not there yet. Run it once the study is complete.
std::function<void()> binary_storer(const std::shared_ptr<Study>& study, cl_kernel kernel);

}  // namespace wavecl::layer
