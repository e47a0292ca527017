// How fast this machine is at best, which a node's ideal times are worked out
// from.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_PEAK_RATES_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_PEAK_RATES_H_

namespace stepscope {

struct PeakRates {
  double flops_per_micro = 0;
  // Read and written together.
  double bytes_per_micro = 0;
};

// Times a float32 matrix product and a pass over 16 MiB on one thread, once in
// the process, and multiplies the first by the cores that so many threads can
// use.
PeakRates PeakRatesFor(int threads);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_PEAK_RATES_H_
