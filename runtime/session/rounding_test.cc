// Optimisation does not change answers. On random graphs with awkward inputs,
// each element stays within a small multiple of its own rounding bound, a sum
// of zeros is zero, and NaN and infinity are where the unoptimised graph has
// them.
//
// STEPSCOPE_GRAPHS is the number of graphs, and STEPSCOPE_FIRST_SEED picks
// others.

#include <cmath>
#include <cstdlib>
#include <random>

#include "absl/strings/numbers.h"
#include "gtest/gtest.h"
#include "proto/stepscope/options.pb.h"
#include "runtime/graph/graph_testing.h"
#include "runtime/ops/op_testing.h"
#include "runtime/session/rounding_bounds.h"
#include "runtime/session/session.h"
#include "runtime/session/session_testing.h"

namespace stepscope {
namespace {

constexpr double kSmallMultiple = 2;

struct Value {
  std::string name;
  Bounds bounds;

  int64_t channels() const { return bounds.dims[3]; }
  Shape shape() const { return Shape(absl::MakeConstSpan(bounds.dims)); }
};

// One or two layers that passes rewrite, each with a tail of arithmetic.
class AwkwardGraph {
 public:
  explicit AwkwardGraph(uint32_t seed) : random_(seed) {
    // Winograd's method needs many channels and pixels.
    const bool is_large = OneIn(4);
    const int64_t side = is_large ? 6 : 1;
    Value x =
        Feed({1 + Below(2), side + Below(7), side + Below(is_large ? 8 : 20),
              is_large ? 32 + Below(4) : 1 + Below(12)});
    x = Tail(is_large ? Convolution(x, {3, 3, x.channels(), 32 + Below(4)})
                      : Layer(x));
    result_ = OneIn(3) ? Tail(Layer(x)) : x;
    signature_.fetches = {result_.name};
  }

  const Bounds& bounds() const { return result_.bounds; }

  // The first step, and the one that is planned for its shapes.
  std::vector<Tensor> Run(const std::vector<std::string>& settings) const {
    const auto session = Session::Create(graph_, OptionsOf(settings)).value();
    const auto step = session->Prepare(signature_).value();
    return {step->Run(feeds_).value()[0], step->Run(feeds_).value()[0]};
  }

  std::string Describe() const {
    std::string text;
    for (const Node& node : graph_.nodes())
      absl::StrAppend(&text, node.op == "Const" ? "" : node.op + " ");
    return text;
  }

 private:
  int64_t Below(int64_t limit) {
    return static_cast<int64_t>(random_() % limit);
  }
  bool OneIn(int64_t times) { return Below(times) == 0; }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(std::ssize(choices))];
  }
  float Normal() { return std::normal_distribution<float>()(random_); }

  template <typename Draw>
  static Tensor Floats(const Shape& shape, Draw draw) {
    Tensor tensor = Tensor::Create(DType::kFloat32, shape).value();
    std::ranges::generate(tensor.mutable_values<float>(), draw);
    return tensor;
  }

  // Ordinary values, activations or a mask, with some of the faults of real
  // data.
  Tensor Image(const Shape& shape) {
    const int64_t kind = Below(4);
    Tensor image = Floats(shape, [&] {
      if (kind == 0) return OneIn(3) ? 0.F : 1.F;
      return kind == 1 ? std::max(Normal(), 0.F) : Normal();
    });
    const auto change_region = [&](float factor) {
      const int64_t top = Below(shape[1]);
      const int64_t left = Below(shape[2]);
      const int64_t channels = OneIn(2) ? shape[3] : 1 + Below(shape[3]);
      for (int64_t i = 0; float& value : image.mutable_values<float>()) {
        const int64_t pixel = i / shape[3];
        if (i++ % shape[3] < channels && pixel % shape[2] >= left &&
            pixel / shape[2] % shape[1] >= top)
          value = factor == 0 ? 0 : value * factor;
      }
    };
    if (OneIn(2)) change_region(0);
    if (OneIn(5)) change_region(OneOf({1e-6F, 1e-2F, 1e2F, 1e6F}));
    for (const float fault : {1e9F, -1e9F, 1e35F, NAN, INFINITY, -INFINITY}) {
      if (OneIn(7))
        image.mutable_data<float>()[Below(image.num_elements())] = fault;
    }
    return image;
  }

  Tensor Weights(const Shape& shape) {
    const int64_t kind = Below(8);
    const float size = OneIn(5) ? OneOf({1e-12F, 1e3F}) : 0.1F;
    return Floats(shape, [&] {
      if (kind == 0) return static_cast<float>(Below(3) - 1);
      if (kind == 1) return size;
      if (kind == 2) return OneIn(20) ? size * Normal() : 0.F;
      return kind == 3 ? size * std::exp(4 * Normal()) : size * Normal();
    });
  }

  std::string Add(const std::string& op, const std::vector<std::string>& inputs,
                  const Attrs& attrs = {}) {
    const std::string name = absl::StrCat(op, graph_.size());
    AddNode(graph_, name, op, inputs, attrs);
    return name;
  }

  std::string Literally(const Tensor& value) {
    return Add("Const", {},
               {{"dtype", value.dtype()}, {"value", Literal(value)}});
  }
  Value Constant(const Tensor& floats) {
    return {Literally(floats), Bounds::Of(floats)};
  }

  Value Feed(const Tensor& value) {
    const std::string& name =
        signature_.feeds.emplace_back(absl::StrCat("x", feeds_.size()));
    AddPlaceholder(graph_, name,
                   OneIn(3) ? Shape::UnknownDims(value.rank()) : value.shape());
    return {name, Bounds::Of(feeds_.emplace_back(value))};
  }
  Value Feed(std::initializer_list<int64_t> dims) {
    return Feed(Image(Shape(dims)));
  }

  Value PerChannel(const Value& x) {
    if (OneIn(2))
      return Constant(Floats({x.channels()}, [&] { return Normal(); }));
    const float value = OneOf(
        {0.F, 1.F, -1.F, 3.F, 9.F, 1e-9F, 1e-3F, 1e3F, 1e9F, 1e-30F, 1e36F});
    return Constant(Floats(OneIn(2) ? Shape() : Shape{x.channels()},
                           [&] { return value; }));
  }

  Value Apply(const char* op, const Value& x) {
    return {Add(op, {x.name}), Unary(op, x.bounds)};
  }
  Value Apply(const char* op, const Value& x, const Value& y) {
    return {Add(op, {x.name, y.name}), Binary(op, x.bounds, y.bounds)};
  }

  Value Convolution(const Value& x, const Shape& shape,
                    bool is_depthwise = false) {
    const Value filter =
        OneIn(6) ? Feed(Weights(shape)) : Constant(Weights(shape));
    const auto before = [&](int axis) {
      return static_cast<int32_t>(shape[axis] - 1) / 2;
    };
    const auto after = [&](int axis) {
      return static_cast<int32_t>(shape[axis]) / 2;
    };
    const bool is_padded = OneIn(4);
    const std::string input =
        is_padded
            ? Add("Pad", {x.name, Literally(Tensor::Of<int32_t>(
                                      {4, 2}, {0, 0, before(0), after(0),
                                               before(1), after(1), 0, 0}))})
            : x.name;
    return {Add(is_depthwise ? "DepthwiseConv2dNative" : "Conv2D",
                {input, filter.name},
                {{"strides", Ints{1, 1, 1, 1}},
                 {"padding", is_padded ? "VALID" : "SAME"}}),
            Convolve(x.bounds, filter.bounds, is_depthwise)};
  }

  Value MatMulKernel(const Value& x, const Value& y, bool transposes_y) {
    return {Add("BatchMatMulV2", {x.name, y.name}, {{"adj_y", transposes_y}}),
            MatMul(x.bounds, y.bounds, transposes_y)};
  }

  Value Attention(const Value& x) {
    const auto [batch, heads, length, depth] = x.bounds.dims;
    Value scores = MatMulKernel(x, Feed({batch, heads, length, depth}), true);
    scores = Apply(OneOf({"Mul", "RealDiv"}), scores,
                   Constant(Tensor::Scalar(OneOf({0.125F, 3.F, 1e-6F, 1e6F}))));
    const float hidden = OneOf({-1e9F, -INFINITY});
    if (OneIn(2))
      scores = Apply("AddV2", scores, Constant(Floats({length, length}, [&] {
                       return OneIn(2) ? hidden : 0;
                     })));
    return MatMulKernel({Add("Softmax", {scores.name}), Softmax(scores.bounds)},
                        Feed({batch, heads, length, 1 + Below(9)}), false);
  }

  Value LayerNorm(const Value& x) {
    const auto mean_of = [&](const Value& y) -> Value {
      return {Add("Mean", {y.name, Literally(Tensor::Scalar(-1))},
                  {{"keep_dims", true}}),
              Mean(y.bounds)};
    };
    const Value mean = mean_of(x);
    const Value inverse = Apply(
        "Rsqrt", Apply("AddV2", mean_of(Apply("SquaredDifference", x, mean)),
                       Constant(Tensor::Scalar(OneOf({0.F, 1e-12F, 1e-3F})))));
    if (OneIn(2)) return Apply("Mul", Apply("Sub", x, mean), inverse);
    // As Keras spells it.
    const Value scale =
        Apply("Mul", inverse,
              Constant(Floats({x.channels()}, [&] { return Normal(); })));
    return Apply("AddV2", Apply("Mul", x, scale),
                 Apply("Sub", PerChannel(x), Apply("Mul", mean, scale)));
  }

  Value BatchNorm(const Value& x) {
    const auto vector = [&](float size) {
      return Constant(
          Floats({x.channels()}, [&] { return size * std::abs(Normal()); }));
    };
    const Value gamma = vector(1);
    const Value beta = vector(OneOf({1.F, 1e-9F}));
    const Value mean = vector(OneOf({1.F, 1e6F}));
    const Value variance = vector(OneOf({1.F, 0.F}));
    const float epsilon = OneOf({1e-3F, 1e-12F});
    const Bounds factor =
        Binary("RealDiv", gamma.bounds,
               Unary("Sqrt", Binary("AddV2", variance.bounds,
                                    Bounds::Of(Tensor::Scalar(epsilon)))));
    return {Add("FusedBatchNormV3",
                {x.name, gamma.name, beta.name, mean.name, variance.name},
                {{"is_training", false}, {"epsilon", epsilon}}),
            Binary("AddV2",
                   Binary("Mul", Binary("Sub", x.bounds, mean.bounds), factor),
                   beta.bounds)};
  }

  Value Layer(const Value& x) {
    const int64_t channels = x.channels();
    switch (Below(7)) {
      case 0:
        return Convolution(
            x, {1 + Below(3), 1 + Below(5), channels, 1 + Below(2)}, true);
      case 1:
        return MatMulKernel(x, Constant(Weights({channels, 1 + Below(20)})),
                            false);
      case 2:
        return Attention(x);
      case 3:
        return LayerNorm(x);
      case 4:
        return {Add("MaxPool", {x.name},
                    {{"ksize", Ints{1, 3, 3, 1}},
                     {"strides", Ints{1, 1, 1, 1}},
                     {"padding", "SAME"}}),
                MaxPool(x.bounds, 3)};
      default:
        // A filter with few outputs is widened.
        return Convolution(x, {1 + Below(3), 1 + Below(5), channels,
                               1 + Below(OneOf({3, 20}))});
    }
  }

  Value Tail(Value x) {
    for (int64_t steps = Below(4); steps > 0; --steps)
      x = OneIn(6) ? BatchNorm(x)
                   : Apply(OneOf({"AddV2", "AddV2", "Sub", "Mul", "RealDiv"}),
                           x, PerChannel(x));
    if (OneIn(4)) x = Apply("AddV2", x, Apply("Neg", Feed(Image(x.shape()))));
    if (OneIn(2))
      x = Apply(OneOf({"Relu", "Relu6", "LeakyRelu", "Elu", "Tanh", "Sigmoid"}),
                x);
    if (OneIn(5)) x = Apply(OneOf({"Log", "Sqrt"}), x);
    return x;
  }

  std::mt19937 random_;
  Graph graph_;
  StepSignature signature_;
  std::vector<Tensor> feeds_;
  Value result_;
};

uint32_t NumberFrom(const char* variable, uint32_t otherwise) {
  const char* text = std::getenv(variable);
  uint32_t number = otherwise;
  EXPECT_TRUE(text == nullptr || absl::SimpleAtoi(text, &number)) << variable;
  return number;
}

TEST(Rounding, EachElementStaysWithinItsOwnBound) {
  // The first holds the bounds themselves to the unoptimised graph.
  const std::vector<std::vector<std::string>> configs = {
      {"graph_options.rewrite_options.disable_meta_optimizer=true",
       "graph_options.optimizer_options.opt_level=L0",
       "graph_options.optimizer_options.global_jit_level=OFF",
       "stepscope.disable_tiled_kernels=true"},
      {},
      {"stepscope.disable_tiled_kernels=true"}};
  const uint32_t first = NumberFrom("STEPSCOPE_FIRST_SEED", 0);
  const uint32_t graphs = NumberFrom("STEPSCOPE_GRAPHS", 400);
  int64_t elements = 0;
  int64_t open = 0;
  int64_t not_finite = 0;
  for (uint32_t seed = first; seed < first + graphs; ++seed) {
    const AwkwardGraph graph(seed);
    const std::vector<Bound>& bounds = graph.bounds().elements;
    elements += std::ssize(bounds);
    open += std::ranges::count_if(bounds, &Bound::is_open);
    not_finite += std::ranges::count_if(
        bounds, [](const Bound& each) { return !std::isfinite(each.value); });
    for (size_t config = 0; config < configs.size(); ++config) {
      for (const Tensor& result : graph.Run(configs[config])) {
        const absl::Span<const float> got = result.values<float>();
        ASSERT_EQ(got.size(), bounds.size());
        const auto [bound, wrong] = std::ranges::mismatch(
            bounds, got, [](const Bound& each, float value) {
              return each.Admits(value, kSmallMultiple);
            });
        if (wrong == got.end()) continue;
        ADD_FAILURE() << "seed " << seed << ", config " << config
                      << ": element " << wrong - got.begin() << " is " << *wrong
                      << ", not " << bound->value << " +- " << bound->error
                      << ", in " << graph.Describe();
        break;
      }
    }
  }
  // The bounds decide nearly every element, and the awkward ones are among
  // them.
  EXPECT_LT(open, elements / 10);
  EXPECT_GT(not_finite, elements / 100);
}

}  // namespace
}  // namespace stepscope
