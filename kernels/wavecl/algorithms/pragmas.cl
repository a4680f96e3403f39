// The state of the compiler in which each expression starts. It is set again after the caller's code, which may have
// changed it.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
// A caller's expression must give the same value in each kernel that evaluates it.
#pragma OPENCL FP_CONTRACT OFF
#pragma pack()
