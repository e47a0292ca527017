// Marks a function that is compiled for the host and, by nvcc, for a GPU.

#ifndef STEPSCOPE_RUNTIME_CORE_PORTABLE_H_
#define STEPSCOPE_RUNTIME_CORE_PORTABLE_H_

#ifdef __CUDACC__
#define STEPSCOPE_PORTABLE __host__ __device__
#else
#define STEPSCOPE_PORTABLE
#endif

#endif  // STEPSCOPE_RUNTIME_CORE_PORTABLE_H_
