#include "runtime/runner/gpu_run.h"

#include <algorithm>

#include "runtime/devices/gpu/gpu.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/gpu/pinned_feeds.h"
#include "runtime/devices/gpu/split_rate.h"

namespace stepscope {
namespace {

constexpr std::string_view kPinnedNote =
    "Large feeds were in pinned memory, so step times include their copy to "
    "the GPU but no staging.";

// The best rate that the run allows, with FLOPs counted as the graph has them.
double MatMulPeak(const GpuPeaks& peaks, const SessionGpus& options,
                  MatMulPrecision precision) {
  if (options.mixed_precision != MixedPrecision::kOff)
    return peaks.float16_flops;
  if (precision == MatMulPrecision::kTf32) return peaks.tf32_flops;
  return options.compiles && options.splits_float32 && SplittingPays(peaks)
             ? SplitFlops(peaks)
             : peaks.float32_flops;
}

}  // namespace

void PinLargeFeeds(StartedRun& started) {
  for (Tensor& feed : started.feeds) {
    if (!IsPlainData(feed.dtype())) continue;
    Allocator* pinned =
        PinnedAllocatorForFeeds(started.engine->devices(), feed.num_bytes());
    if (pinned == nullptr || feed.allocator() == pinned) continue;
    absl::StatusOr<Tensor> copy = feed.Copy(*pinned);
    if (!copy.ok()) continue;
    feed = *std::move(copy);
    if (std::ranges::count(started.run.notes(), kPinnedNote) == 0)
      started.run.add_notes(kPinnedNote);
  }
}

void AddGpuPeaks(StartedRun& started) {
  const Gpu* gpu = FirstOpenGpu(started.engine->devices());
  if (gpu == nullptr) return;
  const absl::StatusOr<GpuPeaks> peaks =
      gpu->streams().platform().Peaks(gpu->settings().ordinal);
  if (!peaks.ok()) {
    started.run.add_notes(absl::StrCat(
        "The GPU's peaks could not be measured: ", peaks.status().message(),
        "."));
    return;
  }
  proto::PeakSpeeds& speeds = *started.run.mutable_gpu_peaks();
  speeds.set_bytes_per_second(peaks->bytes);
  speeds.set_flops_per_second(
      MatMulPeak(*peaks, started.settings.gpus, gpu->settings().precision));
}

}  // namespace stepscope
