#pragma once

#include "testing.hpp"

namespace testing {

/// What the program's kernel `answer` leaves in its one argument.
inline float answer(const Context& ctx, const Program& program) {
  const auto out = poisoned<float>(ctx, 1);
  ctx.launch(program.kernel("answer"), {1}, out);
  return out.read()[0];
}

}  // namespace testing
