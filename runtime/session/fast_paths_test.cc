// Each way to a faster step is taken where it should be, has a switch, and
// keeps the results.

#include <cmath>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proto/stepscope/options.pb.h"
#include "proto/stepscope/plan.pb.h"
#include "runtime/devices/cpu/instruction_set.h"
#include "runtime/graph/graph_testing.h"
#include "runtime/ops/op_testing.h"
#include "runtime/session/session.h"
#include "runtime/session/session_testing.h"
#include "tools/bench/heap_counter.h"

namespace stepscope {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Not;
using Names = std::vector<std::string>;

const Names kPlain = {
    "graph_options.rewrite_options.disable_meta_optimizer=true",
    "graph_options.optimizer_options.global_jit_level=OFF",
    "stepscope.disable_tiled_kernels=true"};

// A graph whose last node is fetched.
class FastPathsTest : public testing::Test {
 protected:
  std::string Feed(const Shape& shape, bool declared = true) {
    const std::string name = absl::StrCat("x", feeds_.size());
    AddPlaceholder(graph_, name, declared ? shape : Shape::UnknownRank());
    feeds_.push_back(RandomFloats(shape, graph_.size()));
    return signature_.feeds.emplace_back(name);
  }

  std::string Add(const std::string& op, const Names& inputs,
                  const Attrs& attrs = {}) {
    signature_.fetches = {absl::StrCat(op, graph_.size())};
    AddNode(graph_, signature_.fetches[0], op, inputs, attrs);
    return signature_.fetches[0];
  }

  std::string Constant(const Tensor& value) {
    return Add("Const", {},
               {{"dtype", value.dtype()}, {"value", Literal(value)}});
  }
  std::string Weights(const Shape& shape) {
    return Constant(RandomFloats(shape, graph_.size()));
  }
  std::string Integers(const std::vector<int32_t>& values) {
    return Constant(Tensor::Vector(values));
  }
  std::string Einsum(const char* equation, const Names& inputs) {
    return Add("Einsum", inputs, {{"equation", equation}});
  }
  std::string Convolve(const std::string& x, const Shape& filter,
                       const char* op = "Conv2D") {
    return Add(op, {x, Weights(filter)},
               {{"strides", Ints{1, 1, 1, 1}}, {"padding", "SAME"}});
  }

  void Open(const Names& settings = {}) {
    step_ = nullptr;
    session_ = Session::Create(graph_, OptionsOf(settings)).value();
    step_ = session_->Prepare(signature_).value();
  }

  // Runs a step, and lists its kernels as "OP" or "OP*MEMBERS".
  Names Step() {
    tensorflow::RunOptions traced;
    traced.set_trace_level(tensorflow::RunOptions::SOFTWARE_TRACE);
    proto::PlanReport report;
    result_ =
        step_->Run(feeds_, {.run_options = &traced, .plan_report = &report})
            .value()[0];
    Names kernels;
    for (const proto::PlannedNode& node : report.nodes()) {
      if (node.op() == "Const" || node.op() == "_Arg") continue;
      kernels.push_back(
          node.fused_nodes().empty()
              ? node.op()
              : absl::StrCat(node.op(), "*", node.fused_nodes_size()));
    }
    return kernels;
  }

  // Also checks the result against that of the plain graph on oneDNN.
  Names KernelsWith(const Names& settings = {}, double tolerance = 2e-5) {
    Open(kPlain);
    Step();
    const Tensor want = result_;
    Open(settings);
    const Names kernels = Step();
    EXPECT_TRUE(TensorsNear(result_, want, tolerance));
    return kernels;
  }

  Graph graph_;
  StepSignature signature_;
  std::vector<Tensor> feeds_;
  std::unique_ptr<Session> session_;
  std::shared_ptr<const StepPlan> step_;
  Tensor result_;
};

TEST_F(FastPathsTest, AnEinsumWithWeightsAbsorbsItsBiasResidualAndActivation) {
  const std::string product =
      Einsum("abc,dce->abde", {Feed({2, 5, 7}), Weights({3, 7, 4})});
  Add("Relu", {Add("AddV2", {Add("AddV2", {product, Weights({3, 4})}),
                             Feed({2, 5, 3, 4})})});
  EXPECT_THAT(KernelsWith(),
              ElementsAre("Reshape", "Reshape", "Einsum*4", "Reshape"));
  EXPECT_THAT(KernelsWith({"stepscope.disable_product_flattening=true"}),
              ElementsAre("Einsum", "Relu*3"));
}

TEST_F(FastPathsTest, ABiasOverOtherAxesStaysOutOfTheMatMul) {
  const std::string product = Add("MatMul", {Feed({40, 7}), Weights({7, 6})});
  Add("AddV2",
      {Add("Reshape", {product, Integers({20, 6, 2})}), Weights({6, 1})});
  EXPECT_THAT(KernelsWith(), ElementsAre("MatMul", "Reshape", "AddV2"));
}

TEST_F(FastPathsTest, MatMulsThatAreNoPlainMatMulStay) {
  const std::string x = Feed({4, 4, 5});
  Add("AddN", {Einsum("abc,acd->abd", {x, Weights({4, 5, 5})}),
               Einsum("abc,cd->bad", {x, Weights({5, 5})}),
               Einsum("abc,de->abd", {x, Weights({5, 2})})});
  EXPECT_THAT(KernelsWith(),
              ElementsAre("Einsum", "Einsum", "Einsum", "AddN*2"));
}

TEST_F(FastPathsTest, AttentionByEinsumsIsOneKernel) {
  const std::string scores =
      Einsum("aecd,abcd->acbe", {Feed({2, 70, 3, 5}), Feed({2, 61, 3, 5})});
  const std::string masked =
      Add("AddV2", {Feed({2, 1, 1, 70}),
                    Add("Mul", {scores, Constant(Tensor::Scalar(0.4F))})});
  Einsum("acbe,aecd->abcd", {Add("Softmax", {masked}), Feed({2, 70, 3, 19})});
  EXPECT_THAT(KernelsWith(), ElementsAre("Attention*5"));
  EXPECT_THAT(KernelsWith({"stepscope.disable_attention_fusion=true"}),
              Contains("Softmax"));
}

TEST_F(FastPathsTest, AttentionByBatchedMatMulsIsOneKernel) {
  std::string x = Feed({3, 9, 8});
  for (const bool is_adjoint : {false, true}) {
    const std::string scores =
        Add("BatchMatMulV2",
            {x, Feed(is_adjoint ? Shape{3, 11, 8} : Shape{3, 8, 11})},
            {{"adj_y", is_adjoint}});
    const std::string scaled =
        Add("RealDiv", {scores, Constant(Tensor::Scalar(3.F))});
    x = Add("BatchMatMulV2",
            {Add("Softmax",
                 {Add("AddV2", {scaled, Weights({9, is_adjoint ? 1 : 11})})}),
             Feed({3, 11, 8})});
  }
  EXPECT_THAT(KernelsWith(), ElementsAre("Attention*5", "Attention*5"));
}

TEST_F(FastPathsTest, AttentionTakesInItsTransposesAndSeveralMasks) {
  const auto turned = [&](const std::string& x) {
    return Add("Transpose", {x, Integers({0, 2, 1, 3})});
  };
  const auto heads = [&] { return turned(Feed({2, 21, 3, 8})); };
  const std::string scores =
      Add("BatchMatMulV2", {heads(), heads()}, {{"adj_y", true}});
  const std::string is_seen =
      Add("Greater", {Weights({21, 21}), Constant(Tensor::Scalar(0.F))});
  const std::string causal =
      Add("SelectV2", {is_seen, scores, Constant(Tensor::Scalar(-1e4F))});
  const std::string weights =
      Add("Softmax", {Add("AddV2", {causal, Feed({2, 1, 1, 21})})});
  turned(Add("BatchMatMulV2",
             {Add("Mul", {weights, Feed({2, 1, 21, 1})}), heads()}));
  EXPECT_THAT(KernelsWith(), testing::AllOf(Contains("Attention*10"),
                                            Not(Contains("Transpose"))));
}

TEST_F(FastPathsTest, ASoftmaxOverTheQueriesOrWithOtherReadersIsNoAttention) {
  const std::string x = Feed({2, 9, 9});
  const std::string over_queries = Einsum(
      "bkq,bkd->bqd", {Add("Softmax", {Einsum("bqd,bkd->bkq", {x, x})}), x});
  const std::string shared =
      Add("Softmax", {Einsum("bqd,bkd->bqk", {over_queries, x})});
  Add("AddV2", {shared, Einsum("bqk,bkd->bqd", {shared, x})});
  EXPECT_THAT(KernelsWith(), Contains("Softmax").Times(2));
}

TEST_F(FastPathsTest, ALayerNormOverflowsWhereItsNodesWould) {
  const std::string x = Feed({2, 128});
  std::fill_n(feeds_[0].mutable_data<float>(), 128, 0x1p110F);
  const auto mean_of = [&](const std::string& y) {
    return Add("Mean", {y, Integers({1})}, {{"keep_dims", true}});
  };
  const std::string mean = mean_of(x);
  const std::string inverse =
      Add("Rsqrt", {Add("AddV2", {mean_of(Add("SquaredDifference", {x, mean})),
                                  Constant(Tensor::Scalar(1e-12F))})});
  Add("AddV2", {Add("Mul", {x, inverse}),
                Add("Sub", {Weights({128}), Add("Mul", {mean, inverse})})});
  EXPECT_THAT(KernelsWith(), ElementsAre("LayerNorm*9"));
  EXPECT_TRUE(std::isnan(result_.data<float>()[0]));
}

TEST_F(FastPathsTest, NodesOnTinyTensorsAreOneKernel) {
  std::string x = Feed({2, 3});
  for (int i = 0; i < 40; ++i) {
    const std::string turned = Add(
        "Reshape", {Add("Transpose", {x, Integers({1, 0})}), Integers({2, 3})});
    const std::string both =
        Add("ConcatV2", {turned, x, Constant(Tensor::Scalar(1))});
    x = Add(
        "Tanh",
        {Add("Sub", {Add("Slice", {both, Integers({0, 2}), Integers({2, 3})}),
                     Weights({3})})});
  }
  const Names kernels = KernelsWith();
  EXPECT_LE(kernels.size(), 5);
  EXPECT_THAT(kernels, Contains(testing::EndsWith("*128")));
  EXPECT_THAT(KernelsWith({"stepscope.disable_small_op_fusion=true"}),
              Contains("Slice").Times(40));
}

TEST_F(FastPathsTest, ConvolutionsAgreeOnEveryKindOfKernel) {
  const std::string x =
      Add("Mul", {Feed({2, 13, 17, 40}), Constant(Tensor::Scalar(0.1F))});
  const std::string y =
      Add("LeakyRelu", {Add("AddV2", {Convolve(x, {3, 3, 40, 40}), x})});
  const std::string back = Add(
      "Conv2DBackpropInput",
      {Integers({2, 13, 17, 33}), Weights({3, 3, 33, 40}), Add("Tanh", {y})},
      {{"strides", Ints{1, 1, 1, 1}}, {"padding", "SAME"}});
  const std::string last = Convolve(
      Add("Sigmoid", {Convolve(back, {3, 2, 33, 1}, "DepthwiseConv2dNative")}),
      {2, 5, 33, 1});
  // oneDNN adds a short sum in our order, but a long one in parts.
  Add("AddV2", {last, Add("MatMul", {Add("Reshape", {x, Integers({1, -1})}),
                                     Weights({2L * 13 * 17 * 40, 1})})});
  std::vector<Tensor> results;
  for (const char* setting :
       {"stepscope.disable_winograd=false", "stepscope.disable_winograd=true",
        "stepscope.disable_tiled_kernels=true"}) {
    KernelsWith({setting}, 1e-4);
    // Each rounds in its own way, which shows that it ran.
    for (const Tensor& other : results)
      EXPECT_FALSE(AreIdentical(result_, other)) << setting;
    results.push_back(result_);
  }
}

TEST_F(FastPathsTest, BFloat16IsAnOptIn) {
  if (!HasBFloat16Arithmetic())
    GTEST_SKIP() << "this processor has no bfloat16 arithmetic";
  const std::string image =
      Add("Relu", {Convolve(Feed({1, 4, 4, 3}), {1, 2, 3, 2})});
  const std::string rows = Add(
      "MatMul", {Add("Reshape", {image, Integers({8, 4})}), Weights({4, 5})});
  Add("BatchMatMulV2", {rows, Feed({2, 5, 3})});
  KernelsWith();
  const Tensor exact = result_;
  KernelsWith(
      {"graph_options.rewrite_options.auto_mixed_precision_onednn_bfloat16=ON"},
      2e-2);
  EXPECT_FALSE(TensorsNear(result_, exact, 1e-4));
}

TEST_F(FastPathsTest, ShapesThatRepeatGetAPlanOfTheirOwn) {
  const std::string x = Feed({3, 40}, /*declared=*/false);
  Add("Tile", {x, Add("Shape", {x})});
  Open();
  EXPECT_THAT(Step(), Contains("Shape"));
  EXPECT_THAT(Step(), ElementsAre("Tile"));
  EXPECT_EQ(result_.shape(), (Shape{9, 1600}));

  const Tensor first = std::exchange(feeds_[0], Iota({2}));
  for (int i = 0; i < 5; ++i) EXPECT_THAT(Step(), Contains("Shape"));
  EXPECT_TRUE(TensorsNear(result_, Tensor::Vector<float>({0, 1, 0, 1})));
  feeds_[0] = first;
  EXPECT_THAT(Step(), ElementsAre("Tile"));

  Open({"stepscope.disable_shape_specialisation=true"});
  for (int i = 0; i < 5; ++i) EXPECT_THAT(Step(), Contains("Shape"));
}

TEST_F(FastPathsTest, AFeedThatRepeatsIsStillChecked) {
  AddPlaceholder(graph_, "x", {kUnknownDim, 2});
  signature_.feeds = {"x"};
  Add("Neg", {"x"});
  Open();
  for (int i = 0; i < 5; ++i)
    EXPECT_TRUE(absl::IsInvalidArgument(step_->Run({Iota({1, 3})}).status()));
}

TEST_F(FastPathsTest, KernelsThatFillEveryCoreRunInTurnByDefault) {
  const std::string x = Feed({2048, 256});
  Add("AddN", {Add("MatMul", {x, Weights({256, 256})}),
               Add("MatMul", {x, Weights({256, 256})})});
  Open();
  tensorflow::RunOptions traced;
  traced.set_trace_level(tensorflow::RunOptions::SOFTWARE_TRACE);
  Step();
  for (int i = 0; i < 10; ++i) {
    tensorflow::RunMetadata metadata;
    ASSERT_TRUE(
        step_->Run(feeds_, {.run_options = &traced, .metadata = &metadata})
            .ok());
    for (const auto& node : metadata.step_stats().dev_stats(0).node_stats())
      EXPECT_EQ(node.thread_id(), 0);
  }
}

TEST_F(FastPathsTest, AWarmStepAllocatesOnlyItsListOfFetches) {
  std::string x =
      Add("Relu", {Convolve(Feed({1, 16, 16, 32}), {3, 3, 32, 32})});
  x = Convolve(Convolve(x, {3, 3, 32, 1}, "DepthwiseConv2dNative"),
               {5, 5, 32, 8});
  x = Add("MaxPool", {x},
          {{"ksize", Ints{1, 2, 2, 1}},
           {"strides", Ints{1, 2, 2, 1}},
           {"padding", "SAME"}});
  x = Einsum("bhqk,bhkd->bhqd",
             {Add("Softmax", {Einsum("bhqd,bhkd->bhqk", {x, x})}), x});
  x = Add("Mean", {Add("Mul", {x, Add("Sigmoid", {x})}), Integers({1, 2})});
  Add("Softmax",
      {Add("BiasAdd", {Add("MatMul", {x, Weights({8, 10})}), Weights({10})})});
  Open({"inter_op_parallelism_threads=1", "intra_op_parallelism_threads=2"});
  EXPECT_THAT(Step(), Not(Contains("Einsum")));
  const auto allocations = [&] {
    const int64_t before = HeapAllocations();
    EXPECT_TRUE(step_->Run(feeds_).ok());
    return HeapAllocations() - before;
  };
  allocations();
  for (int i = 0; i < 70; ++i) EXPECT_EQ(allocations(), 1);
}

}  // namespace
}  // namespace stepscope
