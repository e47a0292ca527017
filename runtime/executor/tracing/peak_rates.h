// How fast this machine is at best, which a node's ideal times are worked out
// from.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_TRACING_PEAK_RATES_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_TRACING_PEAK_RATES_H_

namespace stepscope {

struct PeakRates {
  double flops_per_micro = 0;
  // The sum of the bytes read and the bytes written.
  double bytes_per_micro = 0;
};

// The first call for a number of threads times a float32 matmul and a pass over
// 16 MiB on that many threads.
PeakRates PeakRatesFor(int threads);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_TRACING_PEAK_RATES_H_
