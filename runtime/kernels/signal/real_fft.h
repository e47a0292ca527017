// The discrete Fourier transform of real signals, in float64, in O(n log n) for
// every length. This is the only user of Eigen's FFT module.

#ifndef STEPSCOPE_RUNTIME_KERNELS_SIGNAL_REAL_FFT_H_
#define STEPSCOPE_RUNTIME_KERNELS_SIGNAL_REAL_FFT_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

// The tables and buffers for transforms of one length. Not thread-safe.
class RealFft {
 public:
  virtual ~RealFft() = default;

  virtual absl::Span<double> samples() = 0;
  // The length / 2 + 1 frequencies from 0 up.
  virtual absl::Span<Complex128> bins() = 0;

  // From the samples to the bins.
  virtual void Forward() = 0;
  // Transforms the bins to the samples, and divides by the length.
  virtual void Inverse() = 0;
};

// A kernel's transforms, which it keeps from step to step. Thread-safe.
class RealFftPool {
 public:
  // Calls `visit` for each index in [0, count), on the intra-op threads, with a
  // transform of this `length`, which is at least 1.
  absl::Status ForEach(int64_t count, int64_t length,
                       const StepResources& resources,
                       absl::FunctionRef<void(int64_t, RealFft&)> visit);

 private:
  absl::StatusOr<std::unique_ptr<RealFft>> Take(int64_t length,
                                                Allocator& allocator);

  std::mutex mutex_;
  std::vector<std::unique_ptr<RealFft>> idle_;
};

// The customary count: 2.5 n log2(n).
double RealFftFlops(int64_t length);

// The length of the transform that gave `bins` bins, for a cost function, which
// cannot read `fft_length`. An even and an odd length give the same number of
// bins, so this takes the signal's own length if that is one of the two.
inline int64_t RealFftLength(int64_t samples, int64_t bins) {
  return samples / 2 + 1 == bins ? samples : 2 * (bins - 1);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_SIGNAL_REAL_FFT_H_
