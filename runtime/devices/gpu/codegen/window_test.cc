#include "absl/strings/str_cat.h"
#include "runtime/devices/gpu/codegen/kernel_testing.h"

namespace stepscope {
namespace {

using enum ScalarOp;
using enum DType;
using enum gpu_op::Convolution::Result;
using enum gpu_op::Pool::Kind;

class WindowTest : public KernelTest {
 protected:
  ValueId Depthwise(gpu_op::Convolution::Result result,
                    const TestWindow& window, DType dtype = kFloat32) {
    const gpu_op::Convolution op = {result, window.axes, window.x.back()};
    const Shape filter = window.FilterShape(op.groups);
    // Only the simple kernels multiply the padding, so what it meets is finite.
    if (result == kW)
      return b_.Add(
          op, {b_.Input(window.x, dtype), b_.FiniteInput(window.y, dtype)},
          dtype, filter);
    const ValueId w =
        b_.Constant(b_.WholeNumbers(filter, 4, Oddities::kNone, dtype));
    return result == kY
               ? b_.Add(op, {b_.Input(window.x, dtype), w}, dtype, window.y)
               : b_.Add(op, {w, b_.Input(window.y, dtype)}, dtype, window.x);
  }

  ValueId Pool(gpu_op::Pool::Kind kind, const TestWindow& window) {
    std::vector<ValueId> operands;
    if (kind != kAverageGradient) operands.push_back(b_.Input(window.x));
    if (kind >= kMaxGradient) operands.push_back(b_.Input(window.y));
    return b_.Add(gpu_op::Pool{kind, window.axes}, operands, kFloat32,
                  kind >= kMaxGradient ? window.x : window.y);
  }

  // The windows below are size, stride and dilation.
  const std::vector<TestWindow> convolutions_ = {
      {{2, 9, 8, 12}, {{3}, {3}}, 12},
      {{1, 14, 11, 7}, {{5, 2}, {4, 3}}, 7},
      {{2, 7, 13, 6}, {{2, 1, 3}, {9}}, 18, /*is_padded=*/false},
      {{1, 3, 5, 7, 4}, {{2}, {3, 2}, {1}}, 8}};
  const std::vector<TestWindow> poolings_ = {
      {{2, 12, 9, 8}, {{3, 2}, {3, 2}}, 8},
      {{1, 4, 5, 11, 3}, {{2, 3}, {2}, {8}}, 3, /*is_padded=*/false}};
};

TEST_F(WindowTest, DepthwiseConvolutionsAndTheirImageGradients) {
  for (const TestWindow& window : convolutions_) {
    for (const auto result : {kY, kX})
      Expect("map", {Depthwise(result, window)});
  }
}

// A gradient that leaves the program is flushed, by a kernel of its own.
TEST_F(WindowTest, FilterGradients) {
  for (const TestWindow& window : convolutions_)
    Expect("filter_gradient map", {Depthwise(kW, window)});
  Expect("split_filter_gradient map",
         {Depthwise(kW, {{3, 23, 19, 20}, {{3}, {3}}, 20})});
}

TEST_F(WindowTest, AThreadTakesSeveralPixelsOfALargeImage) {
  Expect("map", {Depthwise(kY, {{4, 42, 28, 120}, {{3}, {3}}, 120})});
  Expect("map", {Depthwise(kY, {{2, 211, 14, 320}, {{1}, {5, 2}}, 320})});
  Expect("map", {Depthwise(kX, {{2, 63, 34, 64}, {{2, 2}, {3, 2}}, 64})});
  Expect("map", {Pool(kMaxGradient, {{1, 129, 64, 64}, {{1}, {3, 2}}, 64})});
}

TEST_F(WindowTest, OtherFloatTypes) {
  for (const DType dtype : {kFloat64, kFloat16})
    Expect("map", {Depthwise(kY, convolutions_[0], dtype)});
  Expect("map", {Depthwise(kX, convolutions_[0], kBFloat16)});
  Expect("filter_gradient", {Depthwise(kW, convolutions_[0], kFloat16)});
  Expect("filter_gradient map", {Depthwise(kW, convolutions_[0], kFloat64)});
}

TEST_F(WindowTest, AConvolutionTakesInItsPaddingAndWhatFollows) {
  const TestWindow window({2, 11, 11, 20}, {{3, 2}, {3, 2}}, 20, false);
  const ValueId padded =
      b_.Pad(b_.Input({2, 10, 9, 20}), b_.Number(0), window.x, {0, 0, 1, 0});
  const ValueId y = b_.Add(gpu_op::Convolution{kY, window.axes, 20},
                           {padded, b_.FiniteInput(window.FilterShape(20))},
                           kFloat32, window.y);
  const ValueId sum = b_.Map(kAdd, {y, b_.FiniteInput({20})});
  Expect("map", {sum, b_.Map(kMul, {sum, b_.Map(kSigmoid, {sum})})});
}

TEST_F(WindowTest, MaximaAndTheirGradientsTreatNanAndTiesAlike) {
  for (const TestWindow& window : poolings_) {
    for (const auto kind : {kMax, kMaxGradient})
      Expect("map", {Pool(kind, window)});
  }
}

TEST_F(WindowTest, AveragesLeaveThePaddingOut) {
  // The simple kernels divide twice where there is padding.
  leeway_ = {.tolerance = 1e-6, .ignores_sign_of_zero = true};
  for (const TestWindow& window : poolings_) {
    for (const auto kind : {kAverage, kAverageGradient})
      Expect("map", {Pool(kind, window)});
  }
}

}  // namespace
}  // namespace stepscope
