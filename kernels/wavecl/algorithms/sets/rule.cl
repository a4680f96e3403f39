// A set operation walks both inputs, and takes the lesser of their next elements, or both if they are equal. `keeps`
// has a bit for each kind of step that gives a result. Of a pair, the result is the first input's element.
#include <wavecl/algorithms/merge/inputs.cl>

INLINE uint step_keeps(uint keeps, bool takes_first, bool takes_second) {
  return keeps >> (takes_first + 2 * takes_second) & 1;
}
