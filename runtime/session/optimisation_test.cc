// Optimising never changes a result beyond rounding.

#include <random>

#include "gtest/gtest.h"
#include "proto/stepscope/options.pb.h"
#include "runtime/graph/graph_testing.h"
#include "runtime/ops/op_testing.h"
#include "runtime/session/session.h"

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
    AddNode(graph_, name, op, inputs, attrs);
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

  std::string AddLayer(const std::string& x) {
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

TEST(Optimisation, KeepsTheValuesOfRandomNetworks) {
  proto::Options plain;
  tensorflow::GraphOptions& switches =
      *plain.mutable_config()->mutable_graph_options();
  switches.mutable_rewrite_options()->set_disable_meta_optimizer(true);
  switches.mutable_optimizer_options()->set_opt_level(
      tensorflow::OptimizerOptions::L0);

  for (uint32_t seed = 0; seed < 80; ++seed) {
    const bool of_images = seed % 2 == 0;
    RandomNetwork network(seed, of_images);
    const StepSignature signature = network.Signature();
    const auto reference = Session::Create(network.graph(), plain).value();
    const auto optimised = Session::Create(network.graph(), {}).value();
    for (const auto& [batch, other_batch] :
         {std::pair(2, 2), {2, 1}, {1, 3}, {0, 1}, {2, 2}}) {
      const auto shape = [&](int size) {
        return of_images ? Shape{size, 5, 4, kChannels}
                         : Shape{size, kChannels};
      };
      const std::vector<Tensor> feeds = {
          RandomFloats(shape(batch), seed),
          RandomFloats(shape(other_batch), seed + 1)};
      const std::vector<Tensor> want =
          reference->Run(*reference->Prepare(signature).value(), feeds).value();
      const std::vector<Tensor> got =
          optimised->Run(*optimised->Prepare(signature).value(), feeds).value();
      for (size_t i = 0; i < want.size(); ++i)
        ASSERT_TRUE(TensorsNear(got[i], want[i], 2e-5))
            << "seed " << seed << ", batch " << batch;
    }
  }
}

}  // namespace
}  // namespace stepscope
