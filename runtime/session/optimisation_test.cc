// Optimising never changes a result beyond rounding.

#include <random>

#include "gtest/gtest.h"
#include "proto/stepscope/options.pb.h"
#include "runtime/graph/graph_testing.h"
#include "runtime/ops/op_testing.h"
#include "runtime/session/session.h"
#include "runtime/session/session_testing.h"

namespace stepscope {
namespace {

constexpr int64_t kChannels = 6;

// Layers that keep the shape: of an image, or of a batch of vectors.
class RandomNetwork {
 public:
  RandomNetwork(uint32_t seed, bool of_images)
      : random_(seed), of_images_(of_images) {
    AddPlaceholder(graph_, "x");
    // Smaller or larger than a layer's output, so that adding it may broadcast.
    AddPlaceholder(graph_, "other");
    for (int i = 0; i < 14; ++i) layers_.push_back(AddLayer(layers_.back()));
  }

  const Graph& graph() const { return graph_; }
  StepSignature Signature() {
    return {{"x", "other"},
            {layers_.back(), layers_[1 + Below(layers_.size() - 1)]}};
  }

 private:
  size_t Below(size_t limit) { return random_() % limit; }

  std::string Add(const std::string& op, const std::vector<std::string>& inputs,
                  const Attrs& attrs = {}) {
    const std::string name = absl::StrCat(op, graph_.size());
    AddNode(graph_, name, op, inputs, attrs, Below(8) == 0 ? "/cpu:1" : "");
    return name;
  }

  std::string Constant(const Tensor& value) {
    return Add("Const", {},
               {{"dtype", value.dtype()}, {"value", Literal(value)}});
  }

  // Small enough that errors do not grow from layer to layer.
  std::string Weights(const Shape& shape) {
    return Add("Identity",
               {Add("Mul", {Constant(RandomFloats(shape, random_())),
                            Constant(Tensor::Scalar(0.3F))})});
  }

  std::string Positive(const Shape& shape) {
    return Add("Exp", {Weights(shape)});
  }

  std::string AddContraction(const std::string& x) {
    if (!of_images_)
      return Add("MatMul", {x, Weights({kChannels, kChannels})},
                 {{"transpose_b", Below(2) == 0}});
    const bool padded = Below(2) == 0;
    const std::string input =
        padded ? Add("Pad", {x, Constant(Tensor::Of<int32_t>(
                                    {4, 2}, {0, 0, 2, 0, 1, 1, 0, 0}))})
               : x;
    const Attrs attrs = {{"strides", Ints{1, 1, 1, 1}},
                         {"padding", padded ? "VALID" : "SAME"}};
    if (Below(2) == 0)
      return Add("DepthwiseConv2dNative",
                 {input, Weights({3, 3, kChannels, 1})}, attrs);
    return Add("Conv2D", {input, Weights({3, 3, kChannels, kChannels})}, attrs);
  }

  std::string Integers(const std::vector<int32_t>& values) {
    return Constant(Tensor::Vector(values));
  }

  std::string AddChannelsFirst(const std::string& x) {
    const Attrs layout = {{"data_format", "NCHW"}};
    Attrs window = {{"strides", Ints{1, 1, 1, 1}},
                    {"padding", "SAME"},
                    {"data_format", "NCHW"}};
    std::string y = Add("Transpose", {x, Integers({0, 3, 1, 2})});
    y = Add("Conv2D", {y, Weights({3, 1, kChannels, kChannels})}, window);
    y = Add("Relu", {Add("BiasAdd", {y, Weights({kChannels})}, layout)});
    window.Set("ksize", Ints{1, 1, 2, 3});
    return Add("Transpose",
               {Add("AvgPool", {y}, window), Integers({0, 2, 3, 1})});
  }

  // What the other passes look for.
  std::string AddDetour(const std::string& x) {
    const std::string one = Constant(Tensor::Scalar(1.F));
    switch (Below(7)) {
      case 0:
        return Add("Mul", {Add("Neg", {Add("Neg", {x})}), one});
      case 1:
        return Add("AddV2", {Add("Tanh", {x}), Add("Tanh", {x})});
      case 2:
        return Add("Reshape",
                   {Add("Reshape", {x, Integers({-1})}), Add("Shape", {x})});
      case 3:
        return Add("StopGradient",
                   {Add("CheckNumerics", {x}, {{"message", "x"}})});
      case 4: {
        const std::string choice =
            Add("Switch", {x, Constant(Tensor::Scalar(Below(2) == 0))});
        return Add("Merge",
                   {Add("Sigmoid", {choice}), Add("Tanh", {choice + ":1"})});
      }
      case 5:
        return Add("Mul", {x, Add("Sigmoid", {Add("Sub", {x, one})})});
      default:
        return of_images_ ? AddChannelsFirst(x) : Add("Abs", {x});
    }
  }

  std::string AddLayer(const std::string& x) {
    if (Below(3) == 0) return AddDetour(x);
    const Shape vector = {kChannels};
    const auto pick = [&](const std::vector<std::string>& ops) {
      return ops[Below(ops.size())];
    };
    switch (Below(10)) {
      case 0:
        return Add("BiasAdd", {x, Weights(vector)});
      case 1:
        return Add(pick({"Mul", "RealDiv", "Sub", "Add"}),
                   {x, Positive(Below(2) == 0 ? vector : Shape())});
      case 2:
        return Add(pick({"Mul", "Sub", "AddV2"}), {Weights({1, kChannels}), x});
      case 3:
        return Add("AddV2", {layers_[Below(layers_.size())], x});
      case 4:
        return Add("AddV2", {x, "other"});
      case 5:
        return Add(
            pick({"Relu", "Relu6", "LeakyRelu", "Elu", "Tanh", "Sigmoid"}),
            {x});
      case 6:
        if (!of_images_) return Add("Identity", {x});
        return Add("FusedBatchNormV3",
                   {x, Weights(vector), Weights(vector), Weights(vector),
                    Positive(vector)},
                   {{"is_training", false}});
      default:
        return AddContraction(x);
    }
  }

  std::mt19937 random_;
  const bool of_images_;
  Graph graph_;
  std::vector<std::string> layers_ = {"x"};
};

// Sets each pass on or off, by a bit of `mask`.
proto::Options WithPasses(uint32_t mask) {
  const auto next = [&] { return (std::exchange(mask, mask >> 1) & 1) != 0; };
  std::vector<std::string> assignments = {"device_count.CPU=2"};
  for (const char* toggle :
       {"constant_folding", "common_subgraph_elimination",
        "arithmetic_optimization", "dependency_optimization",
        "layout_optimizer", "remapping", "function_optimization",
        "loop_optimization", "shape_optimization", "debug_stripper"}) {
    assignments.push_back(absl::StrCat("graph_options.rewrite_options.", toggle,
                                       next() ? "=ON" : "=OFF"));
  }
  assignments.push_back(absl::StrCat(
      "graph_options.rewrite_options.disable_model_pruning=", next() ? 0 : 1));
  assignments.push_back(
      absl::StrCat("graph_options.optimizer_options.global_jit_level=",
                   next() ? "ON_1" : "OFF"));
  return OptionsOf(assignments);
}

// None, all, one alone, all but one, and any mixture.
std::vector<uint32_t> MasksFor(uint32_t seed) {
  constexpr int kPasses = 12;
  const uint32_t one = 1U << (seed / 2 % kPasses);
  return {0, ~0U, one, ~one, static_cast<uint32_t>(std::mt19937(seed)())};
}

TEST(Optimisation, KeepsTheValuesOfRandomNetworks) {
  for (uint32_t seed = 0; seed < 96; ++seed) {
    const bool of_images = seed % 2 == 0;
    RandomNetwork network(seed, of_images);
    const StepSignature signature = network.Signature();
    std::vector<std::unique_ptr<Session>> sessions;
    for (const uint32_t mask : MasksFor(seed))
      sessions.push_back(
          Session::Create(network.graph(), WithPasses(mask)).value());
    for (const auto& [batch, other_batch] :
         {std::pair(2, 2), {2, 1}, {1, 3}, {0, 1}, {2, 2}}) {
      const auto shape = [&](int size) {
        return of_images ? Shape{size, 5, 4, kChannels}
                         : Shape{size, kChannels};
      };
      const std::vector<Tensor> feeds = {
          RandomFloats(shape(batch), seed),
          RandomFloats(shape(other_batch), seed + 1)};
      const auto run = [&](Session& session) {
        return session.Prepare(signature).value()->Run(feeds).value();
      };
      const std::vector<Tensor> want = run(*sessions[0]);
      for (size_t mask = 1; mask < sessions.size(); ++mask) {
        const std::vector<Tensor> got = run(*sessions[mask]);
        for (size_t i = 0; i < want.size(); ++i)
          ASSERT_TRUE(TensorsNear(got[i], want[i], 2e-5))
              << "seed " << seed << ", batch " << batch << ", mask " << mask;
      }
    }
  }
}

}  // namespace
}  // namespace stepscope
