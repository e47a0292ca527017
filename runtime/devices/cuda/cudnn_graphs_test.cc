// Without a GPU, the real cuDNN has no engines, but it still checks each tensor
// and each operation of a graph.

#include "runtime/devices/cuda/cudnn_graphs.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace stepscope {
namespace {

using ::testing::AnyOf;
using ::testing::HasSubstr;
using enum ConvolutionPlan::Operand;
using enum EpilogueStep::Kind;

// An older cuDNN misses the handle, just before it would look for engines.
auto LacksOnlyAGpu() {
  return AnyOf(HasSubstr("No valid engine configs"),
               HasSubstr("CUDNN_ATTR_OPERATIONGRAPH_HANDLE"));
}

ImageDescriptor ChannelsLast(DType dtype, int count, int channels, int height,
                             int width) {
  return {dtype,
          4,
          {count, channels, height, width},
          {height * width * channels, 1, width * channels, channels}};
}

// It has two groups, a dilation, and the odd pixel of TensorFlow's SAME.
ConvolutionPlan Uneven(ConvolutionPlan::Operand result, DType dtype) {
  return {.result = result,
          .x = ChannelsLast(dtype, 2, 16, 10, 9),
          .w = ChannelsLast(dtype, 24, 8, 3, 2),
          .y = ChannelsLast(dtype, 2, 24, 5, 9),
          .padding_before = {0, 1},
          .padding_after = {1, 2},
          .stride = {2, 1},
          .dilation = {1, 3}};
}

std::string Objection(const auto& plan) {
  CudnnHandle none;
  const absl::Status status = PrepareGraph(none, plan, 0, 1 << 20).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kUnimplemented);
  return std::string(status.message());
}

TEST(CudnnGraphsTest, CudnnTakesEachConvolutionAndGradient) {
  for (const auto result : {kY, kX, kW}) {
    for (const DType dtype :
         {DType::kFloat32, DType::kFloat16, DType::kBFloat16})
      EXPECT_THAT(Objection(Uneven(result, dtype)), LacksOnlyAGpu());
  }
}

TEST(CudnnGraphsTest, CudnnTakesThreeSpatialAxes) {
  const ConvolutionPlan plan = {
      .x = {DType::kFloat32, 5, {1, 4, 3, 3, 3}, {108, 1, 36, 12, 4}},
      .w = {DType::kFloat32, 5, {8, 4, 2, 2, 2}, {32, 1, 16, 8, 4}},
      .y = {DType::kFloat32, 5, {1, 8, 2, 2, 2}, {64, 1, 32, 16, 8}},
      .epilogue = {{kAdd}}};
  EXPECT_THAT(Objection(plan), LacksOnlyAGpu());
}

TEST(CudnnGraphsTest, CudnnTakesEachStepOfAnEpilogue) {
  ConvolutionPlan plan = Uneven(kY, DType::kFloat32);
  plan.epilogue = {{kAdd},         {kMultiply}, {kDivide},
                   {kAddResidual}, {kClamp},    {kClamp, -1, 6}};
  EXPECT_THAT(Objection(plan), LacksOnlyAGpu());
}

TEST(CudnnGraphsTest, CudnnNoticesPaddingThatDoesNotGiveTheOutput) {
  for (const auto result : {kY, kX, kW}) {
    ConvolutionPlan plan = Uneven(result, DType::kFloat32);
    plan.padding_after = plan.padding_before;
    EXPECT_THAT(Objection(plan), HasSubstr("CUDNN_STATUS_BAD_PARAM"));
  }
}

TEST(CudnnGraphsTest, TheFrontendTakesAttentionAsFarAsItsLookAtTheGpu) {
  AttentionPlan plan;
  plan.tensors.fill({DType::kFloat16, 4, {2, 3, 16, 8}, {384, 8, 24, 1}});
  EXPECT_THAT(Objection(plan), HasSubstr("cuda_get_device"));
}

}  // namespace
}  // namespace stepscope
