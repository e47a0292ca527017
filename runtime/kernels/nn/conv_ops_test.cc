#include <array>
#include <random>

#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

const Ints kOnes = {1, 1, 1, 1};

Tensor Apply(std::string_view op, const Attrs& attrs,
             const std::vector<Tensor>& inputs) {
  return RunOp(op, attrs, inputs).value()[0];
}

TEST(Conv2D, PadsMoreAfterThanBefore) {
  const Tensor filter = Tensor::Of<float>({1, 2, 1, 1}, {1, 10});
  ExpectOutputs("Conv2D", {{"strides", kOnes}, {"padding", "SAME"}},
                {Iota({1, 1, 3, 1}), filter},
                {Tensor::Of<float>({1, 1, 3, 1}, {10, 21, 2})});
  ExpectOutputs("Conv2D",
                {{"strides", Ints{1, 1, 2, 1}},
                 {"padding", "VALID"},
                 {"dilations", Ints{1, 1, 3, 1}}},
                {Iota({1, 1, 6, 1}), filter},
                {Tensor::Of<float>({1, 1, 2, 1}, {30, 52})});
}

TEST(DepthwiseConv2dNative, KeepsEachChannelsOutputsTogether) {
  ExpectOutputs("DepthwiseConv2dNative",
                {{"strides", kOnes}, {"padding", "VALID"}},
                {Tensor::Of<float>({1, 1, 1, 2}, {1, 10}),
                 Tensor::Of<float>({1, 1, 2, 2}, {1, 2, 3, 4})},
                {Tensor::Of<float>({1, 1, 1, 4}, {1, 2, 30, 40})});
}

// Some of oneDNN's kernels write far beyond their scratch memory on this.
TEST(Conv2DBackpropFilter, SumsAStridedPointwiseFilterOfFewChannels) {
  const auto ones = [](const Ints& dims) {
    return Apply("Fill", {}, {Tensor::Vector(dims), Tensor::Scalar(1.0f)});
  };
  ExpectOutputs("Conv2DBackpropFilter",
                {{"strides", Ints{1, 2, 2, 1}}, {"padding", "VALID"}},
                {ones({1, 256, 256, 1}), Tensor::Vector<int32_t>({1, 1, 1, 2}),
                 ones({1, 128, 128, 2})},
                {Tensor::Of<float>({1, 1, 1, 2}, {128 * 128, 128 * 128})});
}

// float32 runs through oneDNN and float64 through our own loops.
TEST(Conv2D, BothPathsAndBothFormatsAgreeOnRandomGeometry) {
  std::mt19937 random(1);
  const auto between = [&](int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  const auto cast = [](const Tensor& x, DType dtype) {
    return Apply("Cast", {{"DstT", dtype}}, {x});
  };
  const auto channels_first = [](const Tensor& x) {
    return Apply("Transpose", {}, {x, Tensor::Vector<int32_t>({0, 3, 1, 2})});
  };
  for (uint32_t round = 0; round < 60; ++round) {
    const bool depthwise = round % 3 == 0;
    const std::string op = depthwise ? "DepthwiseConv2dNative" : "Conv2D";
    const int64_t groups = between(1, 3);
    const int64_t depth = between(1, 9);
    const Tensor input = RandomFloats(
        {between(1, 2), between(7, 12), between(7, 12), groups * depth}, round);
    const Tensor filter = RandomFloats(
        {between(1, 3), between(1, 3), depthwise ? groups * depth : depth,
         groups * between(1, 4)},
        round + 1);
    const Ints pads = {between(0, 3), between(0, 3), between(0, 3),
                       between(0, 3)};
    const Ints steps = {between(1, 3), between(1, 20), between(1, 3),
                        between(1, 2)};
    const std::string padding =
        std::array{"SAME", "VALID", "EXPLICIT"}[between(0, 2)];
    Attrs last = {{"padding", padding},
                  {"strides", Ints{1, steps[0], steps[1], 1}},
                  {"dilations", Ints{1, steps[2], steps[3], 1}}};
    Attrs first = {{"padding", padding},
                   {"strides", Ints{1, 1, steps[0], steps[1]}},
                   {"dilations", Ints{1, 1, steps[2], steps[3]}},
                   {"data_format", "NCHW"}};
    if (padding == "EXPLICIT") {
      last.Set("explicit_paddings",
               Ints{0, 0, pads[0], pads[1], pads[2], pads[3], 0, 0});
      first.Set("explicit_paddings",
                Ints{0, 0, 0, 0, pads[0], pads[1], pads[2], pads[3]});
    }
    SCOPED_TRACE(round);
    const Tensor want = cast(
        Apply(op, last,
              {cast(input, DType::kFloat64), cast(filter, DType::kFloat64)}),
        DType::kFloat32);
    ExpectOutputs(op, last, {input, filter}, {want}, 1e-5);
    ExpectOutputs(op, first, {channels_first(input), filter},
                  {channels_first(want)}, 1e-5);
  }
}

TEST(Conv2D, TakesAFilterWithoutOutputs) {
  ExpectOutputs("Conv2D", {{"strides", Ints{1, 1, 1, 1}}, {"padding", "VALID"}},
                {Iota({1, 2, 2, 1}), Iota({1, 1, 1, 0})}, {Iota({1, 2, 2, 0})});
}

TEST(Conv2D, TakesHalvesAndEmptyInputs) {
  const Attrs attrs = {{"strides", kOnes}, {"padding", "SAME"}};
  ExpectOutputs("Conv2D", attrs,
                {Iota<Float16>({1, 1, 1, 3}), Iota<Float16>({1, 1, 3, 1})},
                {Tensor::Of<Float16>({1, 1, 1, 1}, {5})});
  ExpectOutputs("Conv2D", attrs, {Iota({0, 4, 4, 3}), Iota({2, 2, 3, 5})},
                {Iota({0, 4, 4, 5})});
}

TEST(Conv2D, SaysWhatDoesNotFit) {
  const Attrs attrs = {{"strides", kOnes}, {"padding", "VALID"}};
  ExpectInvalid("Conv2D", attrs, {Iota({1, 4, 4, 4}), Iota({1, 1, 3, 2})},
                "the input has 4 channels but the filter expects 3");
  ExpectInvalid("Conv2D", attrs, {Iota({4, 4, 3}), Iota({1, 1, 3, 2})},
                "the input must have 4 dimensions");
  ExpectInvalid("Conv2D", attrs, {Iota({1, 2, 9, 1}), Iota({5, 1, 1, 1})},
                "the input's height is 2, but the window covers 5");
  ExpectInvalid("Conv2D", {{"strides", Ints{1, 0, 1, 1}}, {"padding", "VALID"}},
                {Iota({1, 1, 1, 1}), Iota({1, 1, 1, 1})},
                "strides must be 4 positive numbers");
}

}  // namespace
}  // namespace stepscope
