#include "runtime/session/doctor/graph_cases.h"

#include <utility>

#include "runtime/kernels/gpu/twins.h"

namespace stepscope {
namespace {

using Ints = std::vector<int64_t>;
using Tensors = CaseBuilder::Tensors;

constexpr DType kFloat = DType::kFloat32;

Attrs Window(int64_t stride) {
  return {{"strides", Ints{1, stride, stride, 1}}, {"padding", "SAME"}};
}

GraphCase Chain() {
  CaseBuilder g("a chain with broadcasts and views", {5, 33, 12});
  const Endpoint scaled = g.Op("Mul", {g.x(), g.Weights({12}, 2)});
  const Endpoint swish = g.Op("Mul", {scaled, g.Op("Sigmoid", {scaled})});
  const Endpoint turned = g.Op("Transpose", {swish, g.List({0, 2, 1})});
  const Endpoint shifted = g.Op("Sub", {turned, g.Weights({5, 1, 33})});
  const Endpoint joined =
      g.Op("ConcatV2", {shifted, g.Op("Tanh", {turned}), g.Int(1)});
  return g.Finish({g.Op("Relu6", {joined}), swish});
}

GraphCase Softmax() {
  CaseBuilder g("softmax and its gradient", {37, 300});
  const Endpoint y = g.Op("Softmax", {g.Op("Mul", {g.x(), g.Float(3)})});
  const Endpoint dy = g.Weights({37, 300}, 1);
  const Endpoint dot = g.Reduce("Sum", g.Op("Mul", {dy, y}), {1});
  return g.Finish({y, g.Op("Mul", {g.Op("Sub", {dy, dot}), y})});
}

// A norm as Keras spells it, with the gradients of its input and of its scale.
// It has one scale for each element of the last axis.
GraphCase Norm(std::string name, const Shape& shape,
               const std::vector<int32_t>& axes) {
  CaseBuilder g(std::move(name), shape);
  const Shape channels = {shape[shape.rank() - 1]};
  const Endpoint mean = g.Reduce("Mean", g.x(), axes);
  const Endpoint variance =
      g.Reduce("Mean", g.Op("SquaredDifference", {g.x(), mean}), axes);
  const Endpoint gain =
      g.Op("Rsqrt", {g.Op("AddV2", {variance, g.Float(1e-3F)})});
  const Endpoint unit = g.Op("Mul", {g.Op("Sub", {g.x(), mean}), gain});
  const Endpoint scale = g.Weights(channels, 2);
  const Endpoint y =
      g.Op("AddV2", {g.Op("Mul", {unit, scale}), g.Weights(channels)});

  const Endpoint dy = g.Op("Sin", {y});
  const Endpoint d_unit = g.Op("Mul", {dy, scale});
  const Endpoint along = g.Reduce("Mean", g.Op("Mul", {d_unit, unit}), axes);
  const Endpoint centred =
      g.Op("Sub", {d_unit, g.Reduce("Mean", d_unit, axes)});
  const Endpoint dx =
      g.Op("Mul", {g.Op("Sub", {centred, g.Op("Mul", {unit, along})}), gain});
  return g.Finish({y, dx, g.Reduce("Sum", g.Op("Mul", {dy, unit}), {0, 1})});
}

GraphCase Convolutions() {
  CaseBuilder g("convolutions with bias, residual and ReLU", {2, 10, 10, 8});
  const auto layer = [&](Endpoint x, const Shape& filter, int64_t stride) {
    return g.Op("BiasAdd",
                {g.Op("Conv2D", {x, g.Weights(filter)}, Window(stride)),
                 g.Weights({filter[3]})});
  };
  const Endpoint first = g.Op("Relu", {layer(g.x(), {3, 3, 8, 16}, 2)});
  const Endpoint second = layer(first, {1, 1, 16, 16}, 1);
  return g.Finish({g.Op("Relu", {g.Op("AddV2", {second, first})})});
}

GraphCase ConvolutionGradients(std::string name, const std::string& op,
                               const std::vector<int32_t>& filter_sizes) {
  CaseBuilder g(std::move(name), {2, 9, 9, 8});
  const Endpoint filter =
      g.Weights(Shape(Ints(filter_sizes.begin(), filter_sizes.end())));
  const Endpoint y = g.Op("Tanh", {g.Op(op, {g.x(), filter}, Window(2))});
  return g.Finish(
      {y,
       g.Op(op + "BackpropInput", {g.List({2, 9, 9, 8}), filter, y}, Window(2)),
       g.Op(op + "BackpropFilter", {g.x(), g.List(filter_sizes), y},
            Window(2))},
      std::nullopt);
}

GraphCase Attention() {
  CaseBuilder g("attention", {24, 32});
  const auto heads = [&] {
    const Endpoint flat =
        g.Op("BiasAdd",
             {g.Op("MatMul", {g.x(), g.Weights({32, 32})}), g.Weights({32})});
    return g.Op("Transpose", {g.Op("Reshape", {flat, g.List({2, 12, 4, 8})}),
                              g.List({0, 2, 1, 3})});
  };
  const Endpoint scores =
      g.Op("BatchMatMulV2", {heads(), heads()}, {{"adj_y", true}});
  const Endpoint weights =
      g.Op("Softmax", {g.Op("Mul", {scores, g.Float(0.35F)})});
  return g.Finish({g.Op("BatchMatMulV2", {weights, heads()})});
}

GraphCase Training() {
  CaseBuilder g("a training step with dropout", {16, 24});
  const Endpoint w = g.Variable({24, 10}, 0.3F);
  const Endpoint velocity = g.Variable({24, 10}, 0);
  const Endpoint bias = g.Variable({10}, 0.1F);
  const Endpoint draws = g.Op("RandomUniform", {g.List({16, 24})},
                              {{"dtype", kFloat}, {"seed", 1}, {"seed2", 2}});
  const Endpoint kept =
      g.Op("SelectV2",
           {g.Op("GreaterEqual", {draws, g.Float(0.2F)}), g.x(), g.Float(0)});
  const Endpoint y = g.Op(
      "Tanh",
      {g.Op("BiasAdd", {g.Op("MatMul", {kept, g.Read(w)}), g.Read(bias)})});
  const Endpoint error = g.Op("Sub", {y, g.Weights({16, 10}, 1)});
  const Endpoint dy = g.Op("TanhGrad", {y, error});
  const Endpoint dw = g.Op("MatMul", {kept, dy}, {{"transpose_a", true}});
  const Endpoint step_w =
      g.Op("ResourceApplyMomentum",
           {w, velocity, g.Float(0.05F), dw, g.Float(0.9F)});
  const Endpoint step_bias =
      g.Op("ResourceApplyGradientDescent",
           {bias, g.Float(0.05F), g.Op("BiasAddGrad", {dy})});
  return g.Finish({g.Reduce("Mean", g.Op("Square", {error}), {0, 1}),
                   g.Read(w, {step_w.node}), g.Read(bias, {step_bias.node})},
                  std::nullopt);
}

GraphCase Lstm() {
  CaseBuilder g("an LSTM", {20, 3, 8});
  const Endpoint zeros = g.Weights({3, 16}, 0);
  const auto cell = [&](const Tensors& state) -> Tensors {
    const Endpoint input =
        g.Op("GatherV2", {g.Invariant(g.x()), state[0], g.Invariant(g.Int(0))});
    const auto product = [&](Endpoint x, int64_t rows) {
      return g.Op("MatMul", {x, g.Invariant(g.Weights({rows, 64}))});
    };
    const Endpoint sums = g.Op(
        "BiasAdd", {g.Op("AddV2", {product(input, 8), product(state[1], 16)}),
                    g.Invariant(g.Weights({64}))});
    const NodeId gates =
        g.Op("Split", {g.Invariant(g.Int(1)), sums}, {{"num_split", 4}}).node;
    const auto gate = [&](int32_t port) {
      return g.Op("Sigmoid", {{gates, port}});
    };
    const Endpoint memory =
        g.Op("AddV2", {g.Op("Mul", {gate(1), state[2]}),
                       g.Op("Mul", {gate(0), g.Op("Tanh", {{gates, 2}})})});
    return {g.Op("AddV2", {state[0], g.Invariant(g.Int(1))}),
            g.Op("Mul", {gate(3), g.Op("Tanh", {memory})}), memory};
  };
  const auto has_steps_left = [&](const Tensors& state) {
    return g.Op("Less", {state[0], g.Invariant(g.Int(20))});
  };
  const Tensors last = g.Loop({g.Int(0), zeros, zeros}, has_steps_left, cell);
  return g.Finish({last[1], last[2]});
}

GraphCase SteeredLoop() {
  CaseBuilder g("a loop whose count the GPU decides", {50});
  const auto is_small = [&](const Tensors& state) {
    const Endpoint largest = g.Op("Max", {state[0], g.Invariant(g.Int(0))});
    return g.Op("Less", {largest, g.Invariant(g.Float(100))});
  };
  const auto grow = [&](const Tensors& state) -> Tensors {
    return {g.Op("AddV2", {state[0], state[0]})};
  };
  // Squaring spreads the counts, and the offset bounds them.
  const Endpoint head = g.Op("Slice", {g.x(), g.List({0}), g.List({1})});
  const Endpoint start = g.Op(
      "AddV2", {g.Op("Square", {g.Op("Mul", {g.x(), head})}), g.Float(0.01F)});
  return g.Finish(g.Loop({start}, is_small, grow), std::nullopt);
}

GraphCase SteeredBranch() {
  CaseBuilder g("a branch that the GPU chooses", {50});
  const Endpoint is_negative =
      g.Op("Less", {g.Op("Sum", {g.x(), g.Int(0)}), g.Float(0)});
  const auto choose = [&](Endpoint condition, Endpoint x) {
    return g.Op("StatelessIf", {condition, x},
                {{"then_branch", g.WithItself("Mul")},
                 {"else_branch", g.WithItself("AddV2")},
                 {"Tout", std::vector{kFloat}}});
  };
  // Each step takes both sides.
  return g.Finish({choose(is_negative, g.x()),
                   choose(g.Op("LogicalNot", {is_negative}), g.x())});
}

GraphCase Pooling() {
  CaseBuilder g("padding, pooling and a gather", {3, 11, 9, 12});
  const Endpoint margins =
      g.Constant(Tensor::Of<int32_t>({4, 2}, {0, 0, 1, 2, 0, 1, 0, 0}));
  const Endpoint padded = g.Op("Pad", {g.Op("Exp", {g.x()}), margins});
  Attrs window = Window(2);
  window.Set("ksize", Ints{1, 3, 3, 1});
  const Endpoint sum = g.Op("AddV2", {g.Op("MaxPool", {padded}, window),
                                      g.Op("AvgPool", {padded}, window)});
  return g.Finish({g.Op("GatherV2", {sum, g.List({6, 0, 0, 3}), g.Int(1)})},
                  std::nullopt);
}

// The operands are large enough to be split. Rounding them to TF32 once would
// be about ten times outside the tolerance.
GraphCase SplitContractions() {
  CaseBuilder g("float32 split in two TF32 parts", {2, 16, 16, 128});
  const Endpoint rows = g.Op("Reshape", {g.x(), g.List({256, 256})});
  GraphCase each = g.Finish(
      {g.Op("MatMul", {rows, g.Weights({256, 256})}),
       g.Op("Conv2D", {g.x(), g.Weights({2, 2, 128, 128})}, Window(1))},
      INFINITY);
  each.tolerance = 3e-5;
  return each;
}

GraphCase Float64() {
  CaseBuilder g("a matmul and a softmax in float64", {19, 40});
  const auto wide = [&](Endpoint x) {
    return g.Op("Cast", {x}, {{"DstT", DType::kFloat64}});
  };
  const Endpoint y = g.Op("MatMul", {wide(g.x()), wide(g.Weights({40, 70}))});
  GraphCase each = g.Finish({g.Op("Softmax", {g.Op("Tanh", {y})})});
  each.tolerance = kFloat64Tolerance;
  return each;
}

GraphCase Resizing() {
  CaseBuilder g("resizing", {2, 7, 11, 4});
  const Endpoint large = g.Op("ResizeBilinear", {g.x(), g.List({17, 20})},
                              {{"half_pixel_centers", true}});
  return g.Finish(
      {g.Op("ResizeNearestNeighbor", {g.Op("Tanh", {large}), g.List({5, 6})})},
      std::nullopt);
}

GraphCase Spectrum() {
  CaseBuilder g("a Fourier transform", {5, 64});
  const Endpoint windowed = g.Op("Mul", {g.x(), g.Weights({64}, 1)});
  const Endpoint sizes =
      g.Op("ComplexAbs", {g.Op("RFFT", {windowed, g.List({64})})});
  return g.Finish({g.Op("Log1p", {sizes})}, std::nullopt);
}

GraphCase Traced(GraphCase each) {
  each.name += ", traced";
  each.is_traced = true;
  return each;
}

GraphCase InTf32(GraphCase each) {
  each.name += ", in TF32";
  each.options = {{"stepscope.allow_tf32", "true"}};
  each.tolerance = ToleranceOf(kFloat, MatMulPrecision::kTf32);
  return each;
}

GraphCase Mixed(DType dtype, GraphCase each) {
  const bool is_bfloat16 = dtype == DType::kBFloat16;
  each.name += is_bfloat16 ? ", in mixed bfloat16" : ", in mixed float16";
  each.options = {{"graph_options.rewrite_options.auto_mixed_precision", "ON"},
                  {"stepscope.mix_bfloat16", is_bfloat16 ? "true" : "false"}};
  each.tolerance = ToleranceOf(dtype, MatMulPrecision::kFloat32);
  return each;
}

}  // namespace

std::vector<GraphCase> GraphCases() {
  std::vector<GraphCase> cases = {
      Chain(),
      Softmax(),
      Norm("layer norm and its gradients", {3, 11, 96}, {2}),
      Norm("batch norm and its gradients", {9, 35, 24}, {0, 1}),
      Pooling(),
      ConvolutionGradients("a convolution and its gradients", "Conv2D",
                           {3, 3, 8, 16}),
      ConvolutionGradients("a depthwise convolution and its gradients",
                           "DepthwiseConv2dNative", {3, 3, 8, 1}),
      SplitContractions(),
      Float64(),
      Resizing(),
      Spectrum(),
      Lstm(),
      SteeredLoop(),
      SteeredBranch()};
  for (const GraphCase& each : {Convolutions(), Attention(), Training()}) {
    cases.insert(cases.end(),
                 {Traced(each), InTf32(each), Mixed(DType::kFloat16, each),
                  Mixed(DType::kBFloat16, each)});
  }
  return cases;
}

}  // namespace stepscope
