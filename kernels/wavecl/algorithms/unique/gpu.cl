#include <wavecl/algorithms/unique/input.cl>
#include <wavecl/algorithms/select/gpu.cl>
