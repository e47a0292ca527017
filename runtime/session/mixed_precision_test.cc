// Which nodes mixed precision narrows, and that the answers stay close.

#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "runtime/session/gpu_testing.h"

namespace stepscope {
namespace {

using testing::Contains;
using testing::HasSubstr;

class MixedPrecisionTest : public GpuTest,
                           public testing::WithParamInterface<DType> {
 protected:
  MixedPrecisionTest() {
    AddPlaceholder(graph_, "x", {8, 8});
    AddConstant(graph_, "w", RandomFloats({8, 8}, 1));
    AddNode(graph_, "first", "MatMul", {"x", "w"});
  }

  static bool IsFloat16() { return GetParam() == DType::kFloat16; }

  // Without fusion, each of the user's nodes has notes of its own.
  std::unique_ptr<Session> OpenMixed(bool fuses = false) const {
    const std::string_view fusion = fuses ? "ON" : "OFF";
    return Open(
        graph_,
        {"graph_options.rewrite_options.auto_mixed_precision=ON",
         absl::StrCat("stepscope.mix_bfloat16=",
                      IsFloat16() ? "false" : "true"),
         absl::StrCat("graph_options.rewrite_options.remapping=", fusion),
         absl::StrCat("graph_options.optimizer_options.global_jit_level=",
                      fuses ? "DEFAULT" : "OFF")});
  }

  // The nodes that compute in 16 bits, sorted, as "a b c".
  std::string NarrowNodes(Session& session) const {
    const std::string note = absl::StrCat("it computes in ", GetParam());
    const Traced traced = Trace(session, x_);
    std::vector<std::string> names;
    for (const proto::PlannedNode& node : traced.plan.nodes()) {
      if (absl::StrContains(absl::StrJoin(node.notes(), ""), note))
        names.push_back(node.name());
    }
    std::ranges::sort(names);
    return absl::StrJoin(names, " ");
  }

  // The early steps run node by node, and the later ones compiled.
  void ExpectCloseToTheCpu(Session& session) const {
    const Tensor want = *Compute(*Open(graph_, {"device_count.GPU=0"}), x_);
    for (int step = 0; step < 4; ++step) {
      const Tensor got = Compute(session, x_).value();
      EXPECT_TRUE(TensorsNear(got, want, IsFloat16() ? 5e-3 : 4e-2));
      EXPECT_FALSE(AreIdentical(got, want));
    }
  }

  Graph graph_;
  const Tensor x_ = RandomFloats({8, 8}, 2);
};

INSTANTIATE_TEST_SUITE_P(, MixedPrecisionTest,
                         testing::Values(DType::kFloat16, DType::kBFloat16));

TEST_P(MixedPrecisionTest, TensorsStayNarrowBetweenContractions) {
  AddConstant(graph_, "bias", RandomFloats({8}, 3));
  AddConstant(graph_, "axes", Tensor::Vector<int32_t>({1}));
  AddNode(graph_, "biased", "BiasAdd", {"first", "bias"});
  AddNode(graph_, "tanh", "Tanh", {"biased"});
  AddNode(graph_, "turned", "ReverseV2", {"tanh", "axes"});
  AddNode(graph_, "second", "MatMul", {"turned", "w"});
  AddNode(graph_, "y", "Sigmoid", {"second"});
  const auto session = OpenMixed();
  EXPECT_EQ(NarrowNodes(*session), "biased first second tanh turned");
  ExpectCloseToTheCpu(*session);
  ExpectCloseToTheCpu(*OpenMixed(/*fuses=*/true));
}

TEST_P(MixedPrecisionTest, SumsSquaresAndSoftmaxKeepFloat32) {
  AddConstant(graph_, "last", Tensor::Scalar<int32_t>(1));
  AddNode(graph_, "square", "Mul", {"first", "first"});
  AddNode(graph_, "mean", "Mean", {"square", "last"}, {{"keep_dims", true}});
  AddNode(graph_, "centred", "Sub", {"first", "mean"});
  AddNode(graph_, "shares", "Softmax", {"centred"});
  AddNode(graph_, "y", "MatMul", {"shares", "w"});
  const auto session = OpenMixed();
  EXPECT_EQ(NarrowNodes(*session), "first y");
  ExpectCloseToTheCpu(*session);
}

TEST_P(MixedPrecisionTest, ConstantsBeyondFloat16KeepTheirReadersWide) {
  AddConstant(graph_, "tiny", Tensor::Scalar(1e-10F));
  AddConstant(graph_, "huge", Tensor::Of<float>({8, 1}, std::vector(8, 1e9F)));
  AddNode(graph_, "scaled", "Mul", {"first", "tiny"});
  AddNode(graph_, "y", "MatMul", {"scaled", "huge"});
  const auto session = OpenMixed();
  EXPECT_EQ(NarrowNodes(*session), IsFloat16() ? "first" : "first scaled y");
  if (IsFloat16())
    EXPECT_THAT(Trace(*session, x_).Node("y").notes(),
                Contains(HasSubstr("beyond float16's range")));
  ExpectCloseToTheCpu(*session);
}

TEST_P(MixedPrecisionTest, AVariableTakesStepsThatAreTooSmallFor16Bits) {
  AddNode(graph_, "v", "VarHandleOp", {},
          {{"dtype", DType::kFloat32}, {"shape", Shape{8, 8}}});
  AddNode(graph_, "set", "AssignVariableOp", {"v", "w"});
  AddNode(graph_, "old", "ReadVariableOp", {"v"}, {{"dtype", DType::kFloat32}});
  AddNode(graph_, "error", "MatMul", {"x", "old"});
  AddNode(graph_, "gradient", "MatMul", {"x", "error"},
          {{"transpose_a", true}});
  AddConstant(graph_, "rate", Tensor::Scalar(1e-4F));
  AddNode(graph_, "step", "Mul", {"gradient", "rate"});
  AddNode(graph_, "new", "Sub", {"old", "step"});
  AddNode(graph_, "train", "AssignVariableOp", {"v", "new"});
  AddNode(graph_, "after", "MatMul", {"x", "new"});
  AddNode(graph_, "y", "ReadVariableOp", {"v", "^train", "^after"},
          {{"dtype", DType::kFloat32}});
  const auto trained = [&](Session& session) {
    EXPECT_TRUE(session.Prepare({{}, {}, {"set"}}).value()->Run({}).ok());
    for (int step = 0; step < 9; ++step) EXPECT_TRUE(Compute(session, x_).ok());
    return Compute(session, x_).value();
  };
  const auto session = OpenMixed();
  const Tensor got = trained(*session);
  EXPECT_FALSE(TensorsNear(got, RandomFloats({8, 8}, 1), 1e-3));
  EXPECT_TRUE(
      TensorsNear(got, trained(*Open(graph_, {"device_count.GPU=0"})), 1e-4));
  EXPECT_THAT(NarrowNodes(*session), testing::EndsWith("error gradient"));
}

}  // namespace
}  // namespace stepscope
