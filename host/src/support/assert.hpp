#pragma once

// Checks of the library's own invariants. They are compiled only with WAVECL_ASSERTIONS, as in the tests, since a
// released library never aborts.

#ifdef WAVECL_ASSERTIONS
#include <cstdio>
#include <cstdlib>
#define WAVECL_ASSERT(condition) \
  ((condition) ? void()          \
               : (std::fprintf(stderr, "%s:%d: %s does not hold\n", __FILE__, __LINE__, #condition), std::abort()))
#else
#define WAVECL_ASSERT(condition) static_cast<void>(sizeof(!(condition)))
#endif
