/// @file
/// Random numbers with no state: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Each seed and counter give their
/// own four numbers, and the same bits on every device. They are not for cryptography. docs/expressions.md is the
/// manual.
#ifndef WAVECL_RANDOM_CL
#define WAVECL_RANDOM_CL

#define WAVECL_RANDOM static inline __attribute__((always_inline))

/// The generator itself, with its whole counter.
WAVECL_RANDOM uint4 random_philox(uint2 key, uint4 counter) {
#pragma unroll
  for (int step = 0; step < 10; ++step) {
    const ulong left = (ulong)counter.x * 0xD2511F53U, right = (ulong)counter.z * 0xCD9E8D57U;
    counter = (uint4)((uint)(right >> 32) ^ counter.y ^ key.x, (uint)right, (uint)(left >> 32) ^ counter.w ^ key.y,
                      (uint)left);
    key += (uint2)(0x9E3779B9U, 0xBB67AE85U);
  }
  return counter;
}

/// Four words of random bits.
WAVECL_RANDOM uint4 random_bits4(ulong seed, ulong counter) {
  return random_philox((uint2)((uint)seed, (uint)(seed >> 32)), (uint4)((uint)counter, (uint)(counter >> 32), 0, 0));
}

/// Multiples of 2^-24, at least 0 and below 1.
WAVECL_RANDOM float4 random_uniform4(ulong seed, ulong counter) {
  return convert_float4(random_bits4(seed, counter) >> 8) * 0x1p-24f;
}

/// Mean 0 and variance 1, by the Box-Muller transform. The last bits depend on the device's log, sin and cos.
WAVECL_RANDOM float4 random_normal4(ulong seed, ulong counter) {
  const float4 uniform = convert_float4(random_bits4(seed, counter)) * 0x1p-32f + 0x1p-33f;
  const float2 radius = sqrt(-2 * log(uniform.even)), angle = 2 * M_PI_F * (uniform.odd - 0.5f);
  return (float4)(radius * cos(angle), radius * sin(angle));
}

#undef WAVECL_RANDOM

#endif
