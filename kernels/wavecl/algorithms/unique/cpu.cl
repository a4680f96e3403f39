#include <wavecl/algorithms/unique/input.cl>
#include <wavecl/algorithms/select/cpu.cl>
