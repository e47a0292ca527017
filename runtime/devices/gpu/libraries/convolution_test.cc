#include <algorithm>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "runtime/devices/gpu/libraries/plan_testing.h"

namespace stepscope {
namespace {

using ::testing::ElementsAre;
using enum ScalarOp;
using enum gpu_op::Convolution::Result;

class ConvolutionTest : public PlanTest {
 protected:
  gpu_op::Convolution Window(gpu_op::Convolution::Result result, int64_t size,
                             int64_t stride, int64_t padding) const {
    const gpu_op::WindowAxis axis = {size, stride, 1, padding};
    return {result, {axis, axis}, 1, allows_tf32_};
  }

  // The padding is the same on all sides.
  ValueId Convolve(ValueId x, ValueId w, int64_t stride = 1,
                   int64_t padding = 1) {
    const Shape filter = b_.shape(w);
    Shape y = b_.shape(x);
    gpu_op::Convolution op = Window(kY, filter[0], stride, padding);
    op.groups = y[3] / filter[2];
    y[1] = y[2] = (y[1] + 2 * padding - filter[0]) / stride + 1;
    y[3] = filter[3];
    return b_.Add(op, {x, w}, b_.dtype(x), y);
  }

  // Its result is flushed, so nothing need be launched to flush it.
  ValueId Image(const Shape& shape = {2, 6, 6, 8}) {
    return b_.Map(kTanh, {Input(shape)});
  }

  // A convolution with a bias and a batch norm, whose operands are one tensor.
  ValueId Layer(ValueId x, int64_t outputs = 8) {
    ValueId y = Convolve(x, Weights({3, 3, b_.shape(x).back(), outputs}));
    const ValueId operands = Weights({3 * outputs});
    for (int64_t i = 0; i < 3; ++i)
      y = b_.Map(i == 1 ? kMul : kAdd,
                 {y, b_.Slice(operands, 0, i * outputs, outputs)});
    return y;
  }

  ValueId Relu(ValueId x) { return b_.Map(kMaximum, {x, Number(0)}); }

  ValueId Padded(ValueId x, int64_t before, int64_t after, double fill = 0) {
    Shape shape = b_.shape(x);
    shape[1] = shape[2] = shape[1] + before + after;
    return b_.Add(gpu_op::Assemble{{{{0, before, before, 0}, {1, 1, 1, 1}}}},
                  {Number(fill), x}, DType::kFloat32, shape);
  }

  // Gives the convolution of a variable, and its two gradients.
  std::vector<ValueId> Training(int64_t size) {
    const ValueId x = Image();
    const ValueId dy = Image();
    const ValueId w = Image({size, size, 8, 8});
    const int64_t padding = size / 2;
    return {Convolve(x, w, 1, padding),
            b_.Add(Window(kX, size, 1, padding), {w, dy}, DType::kFloat32,
                   b_.shape(x)),
            b_.Add(Window(kW, size, 1, padding), {x, dy}, DType::kFloat32,
                   b_.shape(w))};
  }

  // The launches of the libraries alone.
  std::string Calls(const std::vector<ValueId>& outputs) {
    std::vector<std::string> words = absl::StrSplit(Launches(outputs), ' ');
    std::erase(words, "kernel");
    std::ranges::sort(words);
    return absl::StrJoin(words, " ");
  }

  bool allows_tf32_ = true;
};

TEST_F(ConvolutionTest, ALayerTakesItsWholeEpilogue) {
  const ValueId x = Image();
  const ValueId block = Relu(b_.Map(kAdd, {x, Layer(Relu(Layer(x)))}));
  EXPECT_EQ(Launches({block}), "kernel y+*+r y+*+zr kernel");
}

TEST_F(ConvolutionTest, TwoBoundsAreOneClamp) {
  const ValueId y = b_.Map(kDiv, {Layer(Image()), Weights({8})});
  EXPECT_EQ(Calls({b_.Map(kMinimum, {Relu(y), Number(6)})}), "y+*+/r");
  EXPECT_EQ(Last<ConvolutionPlan>().epilogue.back(),
            (EpilogueStep{EpilogueStep::Kind::kClamp, 0, 6}));
}

TEST_F(ConvolutionTest, OnlyOneOfTwoBranchesTakesTheirSum) {
  const ValueId x = Image();
  EXPECT_EQ(Launches({Relu(b_.Map(kAdd, {Layer(x), Layer(x)}))}),
            "kernel y+*+ y+*+zr kernel");
}

TEST_F(ConvolutionTest, AnEpilogueEndsWhereCudnnCannotFollow) {
  ValueId y = Layer(Image());
  EXPECT_EQ(Calls({Relu(y), b_.Map(kExp, {y})}), "y+*+");
  y = Layer(Image());
  EXPECT_EQ(Calls({b_.Map(kMul, {y, b_.Map(kSigmoid, {y})})}), "y+*+");
  EXPECT_EQ(Calls({b_.Map(kDiv, {Weights({8}), Layer(Image())})}), "y+*+");
  EXPECT_EQ(Calls({b_.Map(kAdd, {Layer(Image()), Weights({6, 1})})}), "y+*+");
  // The second slice of the operands is not aligned.
  EXPECT_EQ(Calls({Relu(Layer(Image(), 6))}), "y+");
}

TEST_F(ConvolutionTest, AnEpilogueFollowsAReshape) {
  const ValueId y = b_.Reshape(Layer(Image()), {72, 8});
  EXPECT_EQ(Calls({Relu(b_.Map(kAdd, {y, Weights({8})}))}), "y+*++r");
}

TEST_F(ConvolutionTest, AnImageThatIsAlsoTheBoundStaysInMemory) {
  const ValueId zeros = b_.Literal(0, DType::kFloat32, {2, 6, 6, 8});
  EXPECT_EQ(Calls({Relu(Convolve(zeros, Input({3, 3, 8, 8})))}), "y");
}

TEST_F(ConvolutionTest, SixteenBitsTakeNoEpilogue) {
  const ValueId y =
      Convolve(Input({2, 6, 6, 8}, DType::kFloat16),
               b_.Convert(Weights({3, 3, 8, 8}), DType::kFloat16));
  const ValueId sum =
      b_.Map(kAdd, {b_.Convert(y, DType::kFloat32), Weights({8})});
  EXPECT_EQ(Launches({b_.Convert(sum, DType::kFloat16)}), "y kernel");
}

TEST_F(ConvolutionTest, ARefusalShortensTheEpilogue) {
  machine_->longest_epilogue = 2;
  EXPECT_EQ(Calls({Relu(Layer(Image()))}), "y+*");
  machine_->refuses_plans = true;
  EXPECT_EQ(Calls({Relu(Layer(Image()))}), "simple");
}

TEST_F(ConvolutionTest, ZerosAroundAnImageBecomePadding) {
  const ValueId x = Padded(Input({2, 8, 8, 8}), 1, 2);
  EXPECT_EQ(Calls({Convolve(x, Weights({3, 3, 8, 8}), 2, 0)}), "y");
  const auto plan = Last<ConvolutionPlan>();
  EXPECT_THAT(plan.x.sizes, ElementsAre(2, 8, 8, 8, 0));
  EXPECT_THAT(plan.padding_before, ElementsAre(1, 1, 0));
  EXPECT_THAT(plan.padding_after, ElementsAre(2, 2, 0));

  Calls({Convolve(Padded(Image(), 1, 1, /*fill=*/1), Weights({3, 3, 8, 8}), 1,
                  0)});
  EXPECT_THAT(Last<ConvolutionPlan>().padding_before, ElementsAre(0, 0, 0));
}

TEST_F(ConvolutionTest, ADepthwiseConvolutionIsAKernelWithItsPadding) {
  const ValueId x = Padded(Image(), 0, 1);
  EXPECT_EQ(Calls({Convolve(x, Weights({3, 3, 1, 8}), 2, 0)}), "");
  EXPECT_TRUE(
      std::ranges::none_of(program_.values, &GpuValue::Is<gpu_op::Assemble>));
}

TEST_F(ConvolutionTest, AStemGetsFourChannelsAndEvenPadding) {
  const ValueId x = Padded(Input({2, 16, 16, 3}), 3, 3);
  EXPECT_EQ(Launches({Convolve(x, Weights({7, 7, 3, 8}), 2, 0)}),
            "kernel y kernel");
  const auto plan = Last<ConvolutionPlan>();
  EXPECT_THAT(plan.w.sizes, ElementsAre(8, 4, 7, 7, 0));
  EXPECT_THAT(plan.padding_after, ElementsAre(3, 3, 0));
}

TEST_F(ConvolutionTest, TrainingRepacksNoPointwiseFilter) {
  const auto stores = [&] {
    return std::ranges::count_if(program_.values, &GpuValue::Is<gpu_op::Store>);
  };
  EXPECT_EQ(Calls(Training(1)), "matmul matmul matmul");
  EXPECT_EQ(stores(), 0);
  // One holds the filter for both of its readers, and one its gradient.
  EXPECT_EQ(Calls(Training(3)), "dw dx y");
  EXPECT_EQ(stores(), 2);
}

TEST_F(ConvolutionTest, OnlyEnoughWorkOnTensorCoresIsSplit) {
  allows_tf32_ = false;
  const auto channels = [&](int64_t side) {
    Calls({Layer(Image({2, side, side, 64}), 64)});
    const auto plan = Last<ConvolutionPlan>();
    EXPECT_EQ(plan.tf32, plan.x.sizes[1] > 64);
    return plan.x.sizes[1];
  };
  EXPECT_EQ(channels(16), 192);
  EXPECT_EQ(channels(4), 64);
  options_ = {.generation = 7};
  EXPECT_EQ(channels(16), 64);
  options_ = {.splits_float32 = false};
  EXPECT_EQ(channels(16), 64);
}

}  // namespace
}  // namespace stepscope
