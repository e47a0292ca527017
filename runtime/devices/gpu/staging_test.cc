#include "runtime/devices/gpu/staging.h"

#include <numeric>

#include "gtest/gtest.h"
#include "runtime/devices/gpu/gpu_queue.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/gpu/pinned_feeds.h"
#include "runtime/devices/simulated/test_gpus.h"

namespace stepscope {
namespace {

TEST(PartsToStage, CoversEachByteOnceWithFewLargeParts) {
  for (const int64_t bytes :
       {int64_t{1}, kLeastPartBytes, 2 * kLeastPartBytes - 1,
        2 * kLeastPartBytes, 19 * kLeastPartBytes + 7, int64_t{3} << 32}) {
    const std::vector<StagedPart> parts = PartsToStage(bytes);
    EXPECT_EQ(parts.size() > 1, bytes >= 2 * kLeastPartBytes);
    EXPECT_LE(parts.size(), 32);
    int64_t end = 0;
    for (const StagedPart part : parts) {
      EXPECT_EQ(part.offset, end);
      EXPECT_GE(part.bytes, std::min(bytes, kLeastPartBytes));
      end += part.bytes;
    }
    EXPECT_EQ(end, bytes);
  }
}

TEST(StageInParallel, ReportsTheFailureOfAnyPart) {
  for (int failing = 0; failing < 5; ++failing) {
    const absl::Status status = StageInParallel(5, [&](int i) {
      return i == failing ? absl::InternalError("lost") : absl::OkStatus();
    });
    EXPECT_EQ(status, absl::InternalError("lost"));
  }
}

class StagingTest : public testing::Test {
 protected:
  // It has five parts, of which the last is longer.
  static Tensor Counting() {
    std::vector<int32_t> values(5 * kLeastPartBytes / 4 + 333);
    std::iota(values.begin(), values.end(), 0);
    return Tensor::Vector(values);
  }

  TestGpus gpus_;
  const std::shared_ptr<Gpu> gpu_ =
      Gpu::Create(*InstalledGpus::Get(), {}, false).value();
};

TEST_F(StagingTest, AnOrdinaryTensorTravelsInPartsBothWays) {
  ASSERT_EQ(gpu_->Open(), absl::OkStatus());
  Tensor source = Counting();
  const Tensor there = GpuQueue(*gpu_, nullptr).OnDevice(source).value();
  // The source is free again as soon as the upload is queued.
  std::ranges::fill(source.mutable_values<int32_t>(), -1);
  EXPECT_TRUE(AreIdentical(there.OnHost().value(), Counting()));
  if (!gpus_.is_simulated()) return;
  EXPECT_EQ(gpus_.machine().uploads, 5);
  EXPECT_EQ(gpus_.machine().downloads, 5);
}

TEST_F(StagingTest, APinnedTensorTravelsWhole) {
  ASSERT_EQ(gpu_->Open(), absl::OkStatus());
  Allocator& pinned = gpu_->pinned_allocator();
  const Tensor source = Counting().Copy(pinned).value();
  const Tensor there = GpuQueue(*gpu_, nullptr).OnDevice(source).value();
  EXPECT_TRUE(AreIdentical(there.OnHost(pinned).value(), source));
  if (!gpus_.is_simulated()) return;
  EXPECT_EQ(gpus_.machine().uploads, 1);
  EXPECT_EQ(gpus_.machine().downloads, 1);
}

TEST_F(StagingTest, OnlyLargeFeedsOfASessionThatUsesItsGpuArePinned) {
  const std::vector<Device> devices = {{.type = "CPU"},
                                       {.type = "GPU", .gpu = gpu_}};
  EXPECT_EQ(PinnedAllocatorForFeeds(devices, 1 << 20), nullptr);
  ASSERT_EQ(gpu_->Open(), absl::OkStatus());
  Allocator& pinned = gpu_->pinned_allocator();
  EXPECT_EQ(PinnedAllocatorForFeeds(devices, 1 << 20), &pinned);
  EXPECT_EQ(PinnedAllocatorForFeeds(devices, 1 << 10), nullptr);

  const int64_t most = std::min(int64_t{1} << 30, pinned.bytes_limit() / 4);
  EXPECT_EQ(PinnedAllocatorForFeeds(devices, most), &pinned);
  const Tensor kept = Tensor::Scalar(1).Copy(pinned).value();
  EXPECT_EQ(PinnedAllocatorForFeeds(devices, most), nullptr);
}

}  // namespace
}  // namespace stepscope
