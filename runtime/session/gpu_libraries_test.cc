// Steps whose calls a library refuses, and steps that would show it denormals.

#include <cmath>

#include "gmock/gmock.h"
#include "runtime/ops/registry.h"
#include "runtime/session/gpu_testing.h"

namespace stepscope {
namespace {

using testing::Each;

Tensor Filled(const Shape& shape, float value) {
  return Tensor::Of(shape, std::vector(shape.num_elements(), value));
}

Attrs Unpadded() {
  return {{"strides", Ints{1, 1, 1, 1}}, {"padding", "VALID"}};
}

class GpuLibrariesTest : public GpuTest {
 protected:
  // This takes enough steps for the last to be a replay, if any can be.
  static void ExpectEveryStep(Session& session, const Tensor& x,
                              const Tensor& want, double tolerance) {
    for (int step = 0; step < 4; ++step) {
      const absl::StatusOr<Tensor> got = Compute(session, x);
      ASSERT_EQ(got.status(), absl::OkStatus());
      EXPECT_TRUE(TensorsNear(*got, want, tolerance)) << "in step " << step;
    }
  }

  // A step that replays has no part on the CPU.
  static bool Replays(Session& session, const Tensor& x) {
    return Count(session, x).replayed;
  }
};

TEST_F(GpuLibrariesTest, BatchNormOf70000ImagesRunsOnTheGpu) {
  constexpr int kImages = 70'000;
  // The images are 1 and 5 in turn, so their mean is 3 and their variance 4.
  const auto in_turn = [](float even, float odd) {
    std::vector<float> values(kImages, even);
    for (int i = 1; i < kImages; i += 2) values[i] = odd;
    return Tensor::Of({kImages, 1, 1, 1}, values);
  };
  const auto normaliser = [](const std::string& op, bool training) {
    Graph graph;
    AddPlaceholder(graph, "x");
    for (const auto& [name, value] : {std::pair("scale", 8.F),
                                      {"offset", 1.F},
                                      {"mean", 3.F},
                                      {"variance", 4.F}})
      AddConstant(graph, name, Tensor::Vector<float>({value}));
    AddNode(graph, "y", op,
            {"x", op == "FusedBatchNorm" ? "scale" : "x",
             op == "FusedBatchNorm" ? "offset" : "scale", "mean", "variance"},
            {{"is_training", training}, {"epsilon", 12.F}});
    return graph;
  };
  // The deviation is sqrt(4 + 12), so the gain is 2. With x as its own
  // gradient, that of a batch is 2 * (x - 3) * (1 - 4 / 16).
  for (const auto& [graph, want] :
       {std::pair(normaliser("FusedBatchNorm", false), in_turn(-3, 5)),
        {normaliser("FusedBatchNorm", true), in_turn(-3, 5)},
        {normaliser("FusedBatchNormGrad", false), in_turn(2, 10)},
        {normaliser("FusedBatchNormGrad", true), in_turn(-3, 3)}}) {
    const auto session = Open(graph);
    ExpectEveryStep(*session, in_turn(1, 5), want, 1e-5);
    EXPECT_TRUE(Replays(*session, in_turn(1, 5)));
  }
}

TEST_F(GpuLibrariesTest, BFloat16RunsOnAGpuBeforeAmpere) {
  const auto machine = std::make_shared<SimulatedMachine>();
  machine->generation = 7;
  gpus_.Simulate(machine);
  for (const bool convolves : {false, true}) {
    const Shape shape = convolves ? Shape{1, 1, 4, 4} : Shape{4, 4};
    Graph graph;
    AddPlaceholder(graph, "x");
    AddNode(graph, "narrow", "Cast", {"x"}, {{"DstT", DType::kBFloat16}});
    AddNode(graph, "product", convolves ? "Conv2D" : "MatMul",
            {"narrow", "narrow"}, convolves ? Unpadded() : Attrs());
    AddNode(graph, "y", "Cast", {"product"}, {{"DstT", DType::kFloat32}});
    const auto session = Open(graph);
    ExpectEveryStep(*session, Filled(shape, 3), Filled(shape, 36), 0);
    EXPECT_TRUE(Replays(*session, Filled(shape, 3)));
  }
}

TEST_F(GpuLibrariesTest, AnyOtherRefusedCallRunsOnTheCpu) {
  using enum SimulatedMachine::Refusal;
  const Tensor x = RandomFloats({3, 8}, 1);
  const Tensor want =
      Compute(*Open(Layers(), {"device_count.GPU=0"}), x).value();
  for (const auto refusal : {kWhenPrepared, kWhenLaunched}) {
    gpus_.Simulate(1);
    gpus_.machine().library_refusal = refusal;
    const auto session = Open(Layers());
    ExpectEveryStep(*session, x, want, 1e-5);
    EXPECT_FALSE(Replays(*session, x));
    // The library is not asked again in each step.
    const int64_t asked = gpus_.machine().prepared_calls;
    ExpectEveryStep(*session, x, want, 1e-5);
    EXPECT_EQ(gpus_.machine().prepared_calls, asked);
  }
}

// `before` and `after` are ops of one input, around a product with a constant.
Graph MatMulBetween(const std::string& before, const std::string& op,
                    const Tensor& weights, const std::string& after) {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddConstant(graph, "w", weights);
  AddNode(graph, "before", before, {"x"});
  AddNode(graph, "product", op, {"before", "w"},
          op == "Conv2D" ? Unpadded() : Attrs());
  AddNode(graph, "y", after, {"product"});
  return graph;
}

TEST_F(GpuLibrariesTest, AMatMulTakesDenormalsForZeroAndGivesNone) {
  for (const auto& [op, shape] : {std::pair("MatMul", Shape{4, 4}),
                                  {"BatchMatMulV2", {2, 4, 4}},
                                  {"Conv2D", {1, 1, 4, 4}}}) {
    for (const auto& [x, w] :
         {std::pair(1e-39F, 1e38F), {1e38F, 1e-39F}, {1e-20F, 1e-20F}}) {
      for (const char* beside : {"Identity", "Abs", "Relu", "Snapshot"}) {
        SCOPED_TRACE(testing::Message() << op << " of " << x << " and " << w
                                        << " beside " << beside);
        const Graph graph = MatMulBetween(beside, op, Filled(shape, w), beside);
        for (const char* gpus : {"device_count.GPU=0", "device_count.GPU=1"})
          ExpectEveryStep(*Open(graph, {gpus}), Filled(shape, x),
                          Filled(shape, 0), 0);
      }
    }
  }
}

TEST_F(SimulatedGpuTest, AMatMulBetweenOurOwnKernelsNeedsNoFlushing) {
  const auto launches = [&](const std::string& beside) {
    const auto session =
        Open(MatMulBetween(beside, "MatMul", Filled({4, 4}, 1), beside));
    machine().launches = 0;
    EXPECT_TRUE(Compute(*session, Iota({4, 4})).ok());
    return machine().launches.load();
  };
  EXPECT_EQ(launches("Exp"), 3);
  EXPECT_EQ(launches("Abs"), 5);
}

TEST_F(GpuLibrariesTest, ElementwiseOpsTreatDenormalsAsTheCpuDoes) {
  const Tensor x =
      Tensor::Vector<float>({1e-39F, -1e-39F, 1e-20F, -88.5F, -100});
  for (const std::string op :
       {"Abs",     "Neg",        "Sign",    "Ceil",  "Floor",   "Square",
        "Sqrt",    "Reciprocal", "Exp",     "Relu",  "Relu6",   "LeakyRelu",
        "AddV2",   "Mul",        "RealDiv", "Elu",   "Selu",    "Sin",
        "Tan",     "Tanh",       "Log",     "Log1p", "EluGrad", "LeakyReluGrad",
        "Maximum", "Minimum"}) {
    SCOPED_TRACE(op);
    Graph graph;
    AddPlaceholder(graph, "x");
    AddNode(graph, "y", op,
            std::vector<std::string>(FindOp(op)->schema.inputs.size(), "x"));
    const Tensor want =
        Compute(*Open(graph, {"device_count.GPU=0"}), x).value();
    const Tensor got = Compute(*Open(graph), x).value();
    for (int i = 0; i < x.num_elements(); ++i)
      EXPECT_EQ(std::fpclassify(got.values<float>()[i]),
                std::fpclassify(want.values<float>()[i]))
          << "of " << x.values<float>()[i];
  }
}

TEST_F(GpuLibrariesTest, Float64DenormalsAreFlushedBesideAGpuToo) {
  Graph graph;
  AddNode(graph, "x", "Placeholder", {}, {{"dtype", DType::kFloat64}});
  AddConstant(graph, "w", Tensor::Vector<double>({1e300, 1e-10}));
  AddNode(graph, "y", "Mul", {"x", "w"});
  const Tensor y =
      Compute(*Open(graph), Tensor::Vector<double>({1e-310, 1e-300})).value();
  EXPECT_THAT(y.values<double>(), Each(0));
}

}  // namespace
}  // namespace stepscope
