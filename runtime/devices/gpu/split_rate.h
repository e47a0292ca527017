// What a GPU's peaks mean for float32 contractions whose operands are split in
// two TF32 parts (see libraries/split_operand.h).

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_SPLIT_RATE_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_SPLIT_RATE_H_

#include "runtime/devices/accelerator.h"

namespace stepscope {

// The float32 operations a second. Each takes three in TF32.
inline double SplitFlops(const GpuPeaks& peaks) { return peaks.tf32_flops / 3; }

// The margin pays for writing the parts. Consumer cards, whose TF32 rate is at
// most twice that of float32, would lose.
inline bool SplittingPays(const GpuPeaks& peaks) {
  return SplitFlops(peaks) >= 1.5 * peaks.float32_flops;
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_SPLIT_RATE_H_
