// Measures a GPU's peak rates with one large copy and one square matmul in each
// precision. It uses a stream and a block of memory of its own, so no session's
// limit or trace sees it.

#ifndef STEPSCOPE_RUNTIME_DEVICES_MEASURE_PEAKS_H_
#define STEPSCOPE_RUNTIME_DEVICES_MEASURE_PEAKS_H_

#include <cstdint>

#include "runtime/devices/accelerator.h"

namespace stepscope {

// `side` is that of the matrices, a multiple of 8. The block has room for four
// in float32: by default 256 MiB, which is more than any GPU's cache.
absl::StatusOr<GpuPeaks> MeasurePeaks(GpuPlatform& platform, int ordinal,
                                      int64_t side = 4096);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_MEASURE_PEAKS_H_
