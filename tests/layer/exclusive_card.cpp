// Stands for the CUDA library of a machine whose one card admits only one process.

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int cuInit(unsigned) { return 0; }

extern "C" int cuDeviceGetAttribute(int* value, int attribute, int card) {
  *value = attribute == 20 ? 3 : 0;
  return card == 0 ? 0 : 101;
}
// NOLINTEND(readability-identifier-naming)
