/// @file
/// Unrolling keeps a work-item's arrays in registers on a GPU. Where a CPU plays a group, or stands in for an AMD card,
/// it gains nothing, and around barriers it makes the compile time explode.
#ifndef WAVECL_UNROLL_CL
#define WAVECL_UNROLL_CL

#if defined(WAVECL_WAVE_PTX) || (defined(WAVECL_WAVE_AMDGCN) && !__has_include(<wavecl/amdgcn_stand_in.cl>))
/// Put it before a loop of wave calls, or one over an array that is to stay in registers.
#define WAVE_UNROLL _Pragma("unroll")
#else
#define WAVE_UNROLL _Pragma("nounroll")
#endif

#endif
