#include "runtime/devices/measure_peaks.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/work/work.h"

namespace stepscope {
namespace {

// The fastest counts, since the first loads code, and other work may share the
// GPU with any of them.
constexpr int kRuns = 5;

class Benchmark {
 public:
  Benchmark(Stream& stream, int ordinal, void* block, int64_t side)
      : stream_(stream),
        ordinal_(ordinal),
        block_(static_cast<std::byte*>(block)),
        side_(side) {}

  static int64_t MatrixBytes(int64_t side) { return side * side * 4; }

  absl::StatusOr<GpuPeaks> Run() {
    // Zeros mean the same in every precision, and draw the least power.
    RETURN_IF_ERROR(
        stream_.Launch(WorkOf(SeedJob{.count = 2 * side_ * side_,
                                      .high = 0,
                                      .output = {block_, DType::kFloat32}})));
    GpuPeaks peaks;
    // The slowest comes first, which gives an idle GPU's clock time to rise.
    ASSIGN_OR_RETURN(peaks.float32_flops, MatMulRate(DType::kFloat32, false));
    ASSIGN_OR_RETURN(peaks.tf32_flops, MatMulRate(DType::kFloat32, true));
    ASSIGN_OR_RETURN(peaks.float16_flops, MatMulRate(DType::kFloat16, false));
    ASSIGN_OR_RETURN(peaks.bytes, CopyRate());
    return peaks;
  }

 private:
  std::byte* Quarter(int index) const {
    return block_ + index * MatrixBytes(side_);
  }

  absl::StatusOr<double> MatMulRate(DType dtype, bool tf32) {
    const StoredMatrix square = {side_, side_};
    // Tensor cores are fastest if both operands are dense along the sum.
    ASSIGN_OR_RETURN(const std::shared_ptr<const Routine> routine,
                     stream_.Prepare(MatMulCall{.a = square,
                                                .b = square,
                                                .d = square,
                                                .transpose_a = true,
                                                .operand_type = dtype,
                                                .result_type = dtype,
                                                .tf32 = tf32},
                                     MatrixBytes(side_)));
    const Work work = {
        routine->name(),
        RoutineRun{routine, {Quarter(0), Quarter(1), Quarter(2)}, Quarter(3)}};
    return Rate(2 * side_ * side_ * side_,
                [&] { return stream_.Launch(work); });
  }

  absl::StatusOr<double> CopyRate() {
    const int64_t bytes = 2 * MatrixBytes(side_);
    return Rate(2 * bytes, [&] {
      return stream_.Copy(CopyKind::kDeviceToDevice, Quarter(2), Quarter(0),
                          bytes, ordinal_);
    });
  }

  // The runs are queued back to back, so that the host's time does not count.
  absl::StatusOr<double> Rate(int64_t amount,
                              absl::FunctionRef<absl::Status()> queue) {
    std::vector<std::shared_ptr<StreamEvent>> marks(kRuns + 1);
    for (int run = 0; run <= kRuns; ++run) {
      if (run > 0) RETURN_IF_ERROR(queue());
      ASSIGN_OR_RETURN(marks[run], stream_.Mark(/*timed=*/true));
    }
    RETURN_IF_ERROR(marks.back()->WaitUntilReached());
    int64_t least = std::numeric_limits<int64_t>::max();
    for (int run = 1; run <= kRuns; ++run) {
      ASSIGN_OR_RETURN(const int64_t nanos,
                       marks[run]->NanosSince(*marks[run - 1]));
      least = std::min(least, nanos);
    }
    if (least <= 0) return absl::InternalError("the GPU's clock stands still");
    return 1e9 * static_cast<double>(amount) / static_cast<double>(least);
  }

  Stream& stream_;
  const int ordinal_;
  std::byte* const block_;
  const int64_t side_;
};

absl::Status Drain(Stream& stream) {
  ASSIGN_OR_RETURN(const auto event, stream.Mark(/*timed=*/false));
  return event->WaitUntilReached();
}

}  // namespace

absl::StatusOr<GpuPeaks> MeasurePeaks(GpuPlatform& platform, int ordinal,
                                      int64_t side) {
  ASSIGN_OR_RETURN(const auto stream, platform.NewStream(ordinal));
  const auto memory = platform.NewSource(ordinal, MemoryKind::kDevice);
  ASSIGN_OR_RETURN(void* const block,
                   memory->Take(4 * Benchmark::MatrixBytes(side)));
  absl::StatusOr<GpuPeaks> peaks =
      Benchmark(*stream, ordinal, block, side).Run();
  // After a failure, earlier work may still be using the block.
  absl::Status status = Drain(*stream);
  status.Update(memory->GiveBack(block));
  RETURN_IF_ERROR(status);
  return peaks;
}

}  // namespace stepscope
