#include "runtime/core/tensor.h"

#include "gtest/gtest.h"
#include "runtime/core/host_allocator.h"

namespace stepscope {
namespace {

TEST(Shape, BroadcastsWithUnknownDimensions) {
  EXPECT_EQ(*BroadcastShapes({2, 1, 3}, {5, 1}), Shape({2, 5, 3}));
  EXPECT_EQ(*BroadcastShapes({-1, 1, -1, 4}, {7, -1, 1, -1}),
            Shape({7, -1, -1, 4}));
  EXPECT_EQ(*BroadcastShapes({0}, {1}), Shape({0}));
  EXPECT_FALSE(BroadcastShapes({2}, Shape::UnknownRank())->has_rank());
  EXPECT_FALSE(BroadcastShapes({2}, {3}).ok());
}

TEST(Shape, MergesWhatIsKnown) {
  EXPECT_EQ(*MergeShapes({-1, 3}, {2, -1}), Shape({2, 3}));
  EXPECT_EQ(*MergeShapes(Shape::UnknownRank(), {2}), Shape({2}));
  EXPECT_FALSE(MergeShapes({2}, {2, 1}).ok());
  EXPECT_EQ(Shape({1, -1}).ToString(), "[1,?]");
}

TEST(Tensor, RefusesImpossibleShapes) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  EXPECT_TRUE(
      absl::IsInvalidArgument(Tensor::Create(DType::kFloat32, {-1}).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(
      Tensor::Create(DType::kFloat32, {0, kHuge, kHuge}).status()));
  EXPECT_TRUE(absl::IsResourceExhausted(
      Tensor::Create(DType::kFloat32, {kHuge, 1 << 22}).status()));
  EXPECT_TRUE(absl::IsResourceExhausted(
      Tensor::Create(DType::kFloat32, {kHuge}).status()));
  EXPECT_TRUE(absl::IsUnimplemented(Tensor::Create(DType{24}, {1}).status()));
}

TEST(Tensor, AViewKeepsTheElementsAlive) {
  Tensor view;
  {
    const Tensor whole =
        Tensor::Vector<std::string>({"a", std::string(100, 'b'), "c"});
    view = whole.View(1, {});
    EXPECT_FALSE(view.IsSoleOwner());
  }
  EXPECT_TRUE(view.IsSoleOwner());
  EXPECT_TRUE(AreIdentical(view, Tensor::Scalar(std::string(100, 'b'))));
}

TEST(Tensor, BoolValuesAreItsOwnElements) {
  const Tensor tensor = Tensor::Vector<bool>({true, false, true});
  EXPECT_EQ(tensor.values<bool>().data(), tensor.data<bool>());
  EXPECT_EQ(tensor.values<bool>().size(), 3);
}

TEST(HostAllocator, EnforcesItsLimitAndRecovers) {
  HostAllocator allocator(1 << 20);
  absl::StatusOr<Tensor> first =
      Tensor::Create(DType::kUint8, {600'000}, allocator);
  ASSERT_TRUE(first.ok());
  EXPECT_EQ(first->allocator(), &allocator);
  EXPECT_TRUE(absl::IsResourceExhausted(
      Tensor::Create(DType::kUint8, {600'000}, allocator).status()));
  first->Reset();
  EXPECT_EQ(allocator.bytes_in_use(), 0);
  EXPECT_TRUE(Tensor::Create(DType::kUint8, {900'000}, allocator).ok());
}

TEST(BlockCache, KeepsSmallBlocksUntilItEndsOrMemoryRunsOut) {
  HostAllocator allocator(1 << 16);
  {
    const BlockCache cache(allocator);
    void* block = *allocator.Allocate(40'000);
    allocator.Free(block, 40'000);
    EXPECT_GE(allocator.bytes_in_use(), 40'000);
    EXPECT_EQ(*allocator.Allocate(40'000), block);
    allocator.Free(block, 40'000);
    EXPECT_TRUE(Tensor::Create(DType::kUint8, {50'000}, allocator).ok());
  }
  EXPECT_EQ(allocator.bytes_in_use(), 0);
}

TEST(HostAllocator, ReusesAlignedBlocksThatAreLargeEnough) {
  HostAllocator allocator(1 << 24);
  for (size_t bytes = 1; bytes < 100'000; bytes += bytes / 7 + 1) {
    void* block = *allocator.Allocate(bytes);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(block) % kAlignment, 0);
    EXPECT_GE(allocator.bytes_in_use(), bytes);
    EXPECT_LE(allocator.bytes_in_use(), bytes + bytes / 4 + kAlignment);
    allocator.Free(block, bytes);
    EXPECT_EQ(*allocator.Allocate(bytes), block);
    allocator.Free(block, bytes);
  }
}

}  // namespace
}  // namespace stepscope
