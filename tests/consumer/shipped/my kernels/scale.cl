#include "../include/factor.h"  // An unpaired [ in a comment.
#include <wavecl/wave.cl>
#if 0
#include "missing.h"
#endif

kernel void scale(global int* x) { x[get_global_id(0)] *= FACTOR; }
