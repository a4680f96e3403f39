// unique is a selection, whose input marks the first key of each run.
#include <wavecl/algorithms/runs.cl>

typedef Runs Input;
typedef Head Marked;
#define INPUT RUNS
#define INPUT_PORT RUNS_PORT
#include <wavecl/algorithms/select/gpu.cl>
