// The FLOP and byte counts of the heavy ops, on which the roofline rests.
//
// Each count is worked out by hand from the op's definition. A multiply-add is
// two operations, and a complex one is eight. A window's taps count even where
// they fall on padding. Each input and output is moved once.

#include "gtest/gtest.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/op_testing.h"
#include "runtime/ops/registry.h"

namespace stepscope {
namespace {

struct Case {
  std::string op;
  Attrs attrs;
  std::vector<Tensor> inputs;
  int64_t flops;
  int64_t bytes;
};

Tensor Floats(const Shape& shape) { return RandomFloats(shape, 1); }
Tensor Sizes(const std::vector<int32_t>& sizes) {
  return Tensor::Vector(sizes);
}

// Runs each op, so that its cost function sees the shapes of a real step.
void ExpectCosts(const std::vector<Case>& cases) {
  const auto pool = *IntraOpPool::Create(1);
  Cancellation cancellation;
  for (const auto& [name, attrs, inputs, flops, bytes] : cases) {
    SCOPED_TRACE(absl::StrCat(name, " of ", inputs[0].Describe()));
    const auto outputs = Evaluate(name, attrs, inputs,
                                  {DefaultAllocator(), *pool, cancellation});
    ASSERT_EQ(outputs.status(), absl::OkStatus());
    std::vector<DType> dtypes;
    std::vector<TensorType> input_types;
    std::vector<TensorType> output_types;
    for (const Tensor& input : inputs) {
      dtypes.push_back(input.dtype());
      input_types.push_back({input.dtype(), input.shape()});
    }
    for (const Tensor& output : *outputs)
      output_types.push_back({output.dtype(), output.shape()});
    const Op& op = *FindOp(name);
    const Cost cost = op.cost(
        {op.schema.Bind(attrs, dtypes)->attrs, input_types, output_types});
    EXPECT_EQ(cost.flops, flops);
    EXPECT_EQ(cost.bytes, bytes);
  }
}

Attrs With(Attrs attrs, const Attrs& more) {
  for (const auto& [name, value] : more.entries()) attrs.Set(name, value);
  return attrs;
}

const Attrs kValid = {{"strides", Ints{1, 1, 1, 1}}, {"padding", "VALID"}};
const Attrs kHalved = {{"strides", Ints{1, 2, 2, 1}}, {"padding", "SAME"}};
const Attrs kValid3D = {{"strides", Ints{1, 1, 1, 1, 1}}, {"padding", "VALID"}};

TEST(CostTest, Convolutions) {
  // 576 elements. A 3x3 window fits in 2 * 4 * 6 = 48 places, and with a
  // stride of 2 and padding in 2 * 3 * 4 = 24.
  const Tensor image = Floats({2, 6, 8, 6});
  const Tensor filter = Floats({3, 3, 6, 10});
  const Tensor depthwise = Floats({3, 3, 6, 2});
  // 180 elements. A 2x3x3 window fits in 2 * 2 * 3 = 12 places.
  const Tensor volume = Floats({1, 3, 4, 5, 3});
  const Tensor filter_3d = Floats({2, 3, 3, 3, 7});
  ExpectCosts({
      {"Conv2D",
       kValid,
       {image, filter},
       2 * 48 * 10 * 9 * 6,
       4 * (576 + 540 + 480)},
      {"Conv2D",
       kHalved,
       {image, filter},
       2 * 24 * 10 * 9 * 6,
       4 * (576 + 540 + 240)},
      // The dilated window is 5x5, and fits in 2 * 2 * 4 places.
      {"Conv2D",
       With(kValid, {{"dilations", Ints{1, 2, 2, 1}}}),
       {image, filter},
       2 * 16 * 10 * 9 * 6,
       4 * (576 + 540 + 160)},
      // Two groups: each output sees 3 of the 6 channels.
      {"Conv2D",
       kValid,
       {image, Floats({3, 3, 3, 10})},
       2 * 48 * 10 * 9 * 3,
       4 * (576 + 270 + 480)},
      {"DepthwiseConv2dNative",
       kValid,
       {image, depthwise},
       2 * 48 * 12 * 9,
       4 * (576 + 108 + 576)},
      {"Conv3D",
       kValid3D,
       {volume, filter_3d},
       2 * 12 * 7 * 18 * 3,
       4 * (180 + 378 + 84)},
      // Each product of the forward op occurs once in each gradient.
      {"Conv2DBackpropInput",
       kHalved,
       {Sizes({2, 6, 8, 6}), filter, Floats({2, 3, 4, 10})},
       2 * 24 * 10 * 9 * 6,
       4 * (4 + 540 + 240 + 576)},
      {"Conv2DBackpropFilter",
       kHalved,
       {image, Sizes({3, 3, 6, 10}), Floats({2, 3, 4, 10})},
       2 * 24 * 10 * 9 * 6,
       4 * (576 + 4 + 240 + 540)},
      {"DepthwiseConv2dNativeBackpropInput",
       kValid,
       {Sizes({2, 6, 8, 6}), depthwise, Floats({2, 4, 6, 12})},
       2 * 48 * 12 * 9,
       4 * (4 + 108 + 576 + 576)},
      {"DepthwiseConv2dNativeBackpropFilter",
       kValid,
       {image, Sizes({3, 3, 6, 2}), Floats({2, 4, 6, 12})},
       2 * 48 * 12 * 9,
       4 * (576 + 4 + 576 + 108)},
      {"Conv3DBackpropInputV2",
       kValid3D,
       {Sizes({1, 3, 4, 5, 3}), filter_3d, Floats({1, 2, 2, 3, 7})},
       2 * 12 * 7 * 18 * 3,
       4 * (5 + 378 + 84 + 180)},
      {"Conv3DBackpropFilterV2",
       kValid3D,
       {volume, Sizes({2, 3, 3, 3, 7}), Floats({1, 2, 2, 3, 7})},
       2 * 12 * 7 * 18 * 3,
       4 * (180 + 5 + 84 + 378)},
      // Three steps, a residual and an activation for each output.
      {"_Conv2DWithEpilogue",
       With(kValid, {{"steps", "+*+"}, {"activation", "Relu"}}),
       {image, filter, Floats({30}), Floats({2, 4, 6, 10})},
       480 * (2 * 9 * 6 + 5),
       4 * (576 + 540 + 30 + 480 + 480)},
      {"_DepthwiseConv2dNativeWithEpilogue",
       kValid,
       {image, depthwise, Floats({12})},
       576 * (2 * 9 + 1),
       4 * (576 + 108 + 12 + 576)},
  });
}

TEST(CostTest, MatMuls) {
  const auto equation = [](const char* text) {
    return Attrs{{"equation", text}};
  };
  const Tensor a = Floats({3, 5});
  const Tensor b = Floats({5, 7});
  ExpectCosts({
      {"MatMul", {}, {a, b}, 2 * 3 * 5 * 7, 4 * (15 + 35 + 21)},
      {"MatMul",
       {{"transpose_a", true}, {"transpose_b", true}},
       {Floats({5, 3}), Floats({7, 5})},
       2 * 3 * 5 * 7,
       4 * (15 + 35 + 21)},
      {"MatMul",
       {},
       {Iota<Float16>({3, 5}), Iota<Float16>({5, 7})},
       2 * 3 * 5 * 7,
       2 * (15 + 35 + 21)},
      {"MatMul",
       {},
       {Iota<Complex64>({3, 5}), Iota<Complex64>({5, 7})},
       8 * 3 * 5 * 7,
       8 * (15 + 35 + 21)},
      {"BatchMatMul",
       {{"adj_x", true}},
       {Floats({4, 5, 3}), Floats({4, 5, 7})},
       4 * 2 * 3 * 5 * 7,
       4 * (60 + 140 + 84)},
      {"BatchMatMulV2",
       {},
       {Floats({2, 1, 3, 5}), Floats({4, 5, 7})},
       8 * 2 * 3 * 5 * 7,
       4 * (30 + 140 + 168)},
      {"BatchMatMulV3",
       {{"Tout", DType::kInt32}},
       {Iota<int8_t>({3, 5}), Iota<int8_t>({5, 7})},
       2 * 3 * 5 * 7,
       15 + 35 + 4 * 21},
      {"_MatMulWithEpilogue",
       {{"activation", "Relu"}},
       {a, b, Floats({7})},
       21 * (2 * 5 + 2),
       4 * (15 + 35 + 7 + 21)},
      // The residual broadcasts one row, which is computed only once.
      {"_MatMulWithEpilogue",
       {},
       {Floats({1, 5}), b, Floats({7}), Floats({3, 7})},
       7 * (2 * 5 + 1) + 21,
       4 * (5 + 35 + 7 + 21 + 21)},
      {"Einsum",
       equation("bij,bkj->bki"),
       {Floats({4, 3, 5}), Floats({4, 7, 5})},
       4 * 2 * 3 * 5 * 7,
       4 * (60 + 140 + 84)},
      {"Einsum",
       equation("...ij,jk->...ik"),
       {Floats({2, 3, 5}), b},
       2 * 2 * 3 * 5 * 7,
       4 * (30 + 35 + 42)},
      // The axis s is summed away first, with 3 additions for each 4 terms.
      {"Einsum",
       equation("ijs,jk->ik"),
       {Floats({3, 5, 4}), b},
       15 * 3 + 2 * 3 * 5 * 7,
       4 * (60 + 35 + 21)},
      {"Einsum",
       equation("ij,jk->ik"),
       {Iota<Complex64>({3, 5}), Iota<Complex64>({5, 7})},
       8 * 3 * 5 * 7,
       8 * (15 + 35 + 21)},
      {"Einsum", equation("ij->ji"), {a}, 0, 4 * (15 + 15)},
      // Two stored values, each of which scales a row of 7.
      {"SparseTensorDenseMatMul",
       {},
       {Tensor::Of<int64_t>({2, 2}, {0, 1, 2, 4}), Floats({2}),
        Tensor::Vector<int64_t>({3, 5}), b},
       2 * 2 * 7,
       8 * (4 + 2) + 4 * (2 + 35 + 21)},
  });
}

TEST(CostTest, PoolingAndNormalisation) {
  // 144 elements, and 36 after pooling.
  const Tensor image = Floats({1, 6, 8, 3});
  const Tensor pooled = Floats({1, 3, 4, 3});
  const Attrs pool = With(kHalved, {{"ksize", Ints{1, 3, 3, 1}}});
  const Tensor ones = Tensor::Vector<float>({1, 1, 1});
  ExpectCosts({
      {"MaxPool", pool, {image}, 36 * 9, 4 * (144 + 36)},
      {"AvgPool", pool, {image}, 36 * 9, 4 * (144 + 36)},
      {"MaxPool3D",
       With(kValid3D, {{"ksize", Ints{1, 2, 2, 2, 1}}}),
       {Floats({1, 3, 3, 3, 5})},
       40 * 8,
       4 * (135 + 40)},
      {"MaxPoolGrad",
       pool,
       {image, pooled, pooled},
       36 * 9,
       4 * (144 + 36 + 36 + 144)},
      {"AvgPoolGrad",
       pool,
       {Sizes({1, 6, 8, 3}), pooled},
       36 * 9,
       4 * (4 + 36 + 144)},
      // Centre, scale and shift. There are four vectors in, and four out.
      {"FusedBatchNorm",
       {{"is_training", false}},
       {image, ones, ones, ones, ones},
       144 * 3,
       4 * (2 * 144 + 8 * 3)},
      // Training adds 1 for the mean and 3 for the variance.
      {"FusedBatchNorm",
       {},
       {image, ones, ones, ones, ones},
       144 * 7,
       4 * (2 * 144 + 8 * 3)},
      // Compare, shift, exponentiate, add and divide.
      {"Softmax", {}, {Floats({4, 10})}, 40 * 5, 4 * (40 + 40)},
      {"Sum", {}, {Floats({4, 10}), Sizes({1})}, 40, 4 * (40 + 1 + 4)},
  });
}

TEST(CostTest, AttentionAndRecurrentCells) {
  // Two heads with 3 queries and 5 keys of depth 4, so 30 scores.
  const std::vector<Tensor> attended = {Floats({2, 3, 4}), Floats({2, 5, 4}),
                                        Floats({2, 5, 6}), Floats({3, 5})};
  const Attrs attention = {
      {"scale", 0.5F},
      {"axes", Ints{0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 1, 2}},
      {"shapes", std::vector<Shape>{{2, 3, 4}, {2, 5, 4}, {2, 5, 6}, {3, 5}}}};
  // A batch of 2, with 3 inputs and 5 cells.
  const Tensor x = Floats({2, 3});
  const Tensor state = Floats({2, 5});
  const Tensor weights = Floats({8, 20});
  const Tensor peephole = Floats({5});
  const Tensor bias = Floats({20});
  ExpectCosts({
      // Each score: two products, the scale, the mask and a softmax.
      {"_Attention", attention, attended, 30 * (2 * 4 + 2 * 6 + 1 + 1 + 5),
       4 * (24 + 40 + 60 + 15 + 36)},
      // Each cell: 5 biases, 5 activations, 3 for the state, 1 for the output.
      {"LSTMBlockCell",
       {},
       {x, state, state, weights, peephole, peephole, peephole, bias},
       2 * 2 * 8 * 20 + 10 * 14,
       4 * (6 + 20 + 160 + 15 + 20 + 7 * 10)},
      {"BlockLSTM",
       {},
       {Tensor::Scalar<int64_t>(4), Floats({4, 2, 3}), state, state, weights,
        peephole, peephole, peephole, bias},
       4 * (2 * 2 * 8 * 20 + 10 * 14),
       8 + 4 * (24 + 20 + 160 + 15 + 20 + 7 * 40)},
      // Each cell: 3 biases, 3 activations, 1 for the reset, 3 for the update.
      {"GRUBlockCell",
       {},
       {x, state, Floats({8, 10}), Floats({8, 5}), Floats({10}), Floats({5})},
       2 * 2 * 8 * 15 + 10 * 10,
       4 * (6 + 10 + 120 + 15 + 4 * 10)},
  });
}

// By custom, 5 n log2(n) for n complex points, and half of that for real ones.
TEST(CostTest, FourierTransforms) {
  ExpectCosts({
      {"FFT", {}, {Iota<Complex64>({3, 16})}, 3 * 5 * 16 * 4, 8 * (48 + 48)},
      {"IFFT2D",
       {},
       {Iota<Complex64>({3, 4, 8})},
       3 * 5 * 32 * 5,
       8 * (96 + 96)},
      {"RFFT",
       {},
       {Floats({3, 16}), Sizes({16})},
       3 * 5 * 16 * 4 / 2,
       4 * (48 + 1) + 8 * 27},
      {"IRFFT",
       {},
       {Iota<Complex64>({3, 9}), Sizes({16})},
       3 * 5 * 16 * 4 / 2,
       8 * 27 + 4 * (1 + 48)},
      {"RFFT2D",
       {},
       {Floats({3, 4, 8}), Sizes({4, 8})},
       3 * 5 * 32 * 5 / 2,
       4 * (96 + 2) + 8 * 60},
      {"RFFT3D",
       {},
       {Floats({3, 2, 2, 8}), Sizes({2, 2, 8})},
       3 * 5 * 32 * 5 / 2,
       4 * (96 + 3) + 8 * 60},
      {"IRFFT3D",
       {},
       {Iota<Complex64>({3, 2, 2, 5}), Sizes({2, 2, 8})},
       3 * 5 * 32 * 5 / 2,
       8 * 60 + 4 * (3 + 96)},
      {"IRFFT2D",
       {},
       {Iota<Complex64>({3, 4, 5}), Sizes({4, 8})},
       3 * 5 * 32 * 5 / 2,
       8 * 60 + 4 * (2 + 96)},
  });
}

// The leading terms in Golub and Van Loan's "Matrix Computations", for matrices
// of m rows and n columns.
TEST(CostTest, Decompositions) {
  // n^3 is 216.
  const Tensor square = Floats({6, 6});
  const Tensor tall = Floats({9, 6});
  ExpectCosts({
      {"Cholesky", {}, {Floats({2, 6, 6})}, 2 * 216 / 3, 4 * (72 + 72)},
      {"MatrixDeterminant", {}, {square}, 2 * 216 / 3, 4 * (36 + 1)},
      {"MatrixInverse", {}, {square}, 2 * 216, 4 * (36 + 36)},
      // An LU decomposition, and two triangular solves for each column.
      {"MatrixSolve",
       {},
       {square, Floats({6, 4})},
       2 * 216 / 3 + 4 * 2 * 36,
       4 * (36 + 24 + 24)},
      // The batches broadcast to 2 * 3 systems.
      {"MatrixTriangularSolve",
       {},
       {Floats({2, 1, 6, 6}), Floats({3, 6, 4})},
       6 * 4 * 36,
       4 * (72 + 72 + 144)},
      // 2 m n^2 - 2 n^3 / 3 for R, and as much for the first columns of Q.
      {"Qr", {}, {tall}, 2 * (648 - 144), 4 * (54 + 54 + 36)},
      // All of Q takes 4 (m^2 n - m n^2 + n^3 / 3).
      {"Qr",
       {{"full_matrices", true}},
       {tall},
       648 - 144 + 4 * (486 - 324 + 72),
       4 * (54 + 81 + 54)},
      // 4 m n^2 - 4 n^3 / 3. The op gives an unused scalar for U and for V.
      {"Svd", {{"compute_uv", false}}, {tall}, 1296 - 288, 4 * (54 + 6 + 2)},
      // 14 m n^2 + 8 n^3.
      {"Svd", {}, {tall}, 14 * 324 + 8 * 216, 4 * (54 + 6 + 54 + 36)},
      {"SelfAdjointEigV2",
       {{"compute_v", false}},
       {square},
       4 * 216 / 3,
       4 * (36 + 6 + 1)},
      {"SelfAdjointEigV2", {}, {square}, 9 * 216, 4 * (36 + 6 + 36)},
  });
}

}  // namespace
}  // namespace stepscope
