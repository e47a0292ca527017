#include <algorithm>

#include "runtime/runner/runner_testing.h"

namespace stepscope {
namespace {

class InputsTest : public RunnerTest {
 protected:
  // The node called "echo" gives the value of the input "x".
  void AddEcho(const Shape& shape, const std::string& dtype = "DT_FLOAT") {
    AddPlaceholder("x", shape, dtype);
    AddNode("echo", "Identity", {"x"});
  }

  void AddConv(const std::string& name, const std::string& input,
               const Shape& filter) {
    AddConst(name + "/filter", filter);
    AddNode(name + "/read", "Identity", {name + "/filter"});
    AddNode(name, "Conv2D", {input, name + "/read"},
            Attr("strides", "list { i: [1, 1, 1, 1] }") +
                Attr("padding", "s: 'VALID'"));
  }

  void AddDense(const std::string& name, const std::string& input,
                int64_t features) {
    AddConst(name + "/weights", {features, 2});
    AddNode(name, "MatMul", {input, name + "/weights"});
  }
};

TEST_F(InputsTest, NarrowsDoublesWithANote) {
  AddEcho({2});
  Feed("x", Tensor::Vector<double>({0.5, -2}));
  ASSERT_TRUE(Runs());
  EXPECT_TRUE(AreIdentical(Output(0), Tensor::Vector<float>({0.5, -2})));
  EXPECT_TRUE(Has(Notes(), "'in.npy' was converted from float64 to float32"));
}

TEST_F(InputsTest, NarrowsIntegersThatFit) {
  AddEcho({2}, "DT_INT32");
  Feed("x", Tensor::Vector<int64_t>({INT32_MIN, INT32_MAX}));
  ASSERT_TRUE(Runs());
  EXPECT_TRUE(
      AreIdentical(Output(0), Tensor::Vector<int32_t>({INT32_MIN, INT32_MAX})));
  spec_.step.inputs.clear();
  Feed("x", Tensor::Vector<int64_t>({0, int64_t{1} << 31}));
  EXPECT_TRUE(Has(Error(), "element 1 is 2147483648, which does not fit"));
}

TEST_F(InputsTest, ExplainsOtherMismatches) {
  AddEcho({kUnknownDim, 2});
  Feed("x", Tensor::Of<int32_t>({1, 2}, {1, 2}));
  EXPECT_EQ(Error(),
            "cannot feed 'x' with 'in.npy': it holds int32[1,2], but the model "
            "takes float32[?,2]");
  spec_.step.inputs.clear();
  Feed("x", Tensor::Vector<double>({1, 2}));
  EXPECT_TRUE(
      Has(Error(), "holds float64[2], but the model takes float32[?,2]"));
  spec_.step.inputs.clear();
  FeedShape("x", {4, 3});
  EXPECT_EQ(Error(), "cannot use --shape x=4,3: the model takes float32[?,2]");
  spec_.step.inputs.clear();
  FeedShape("x", {int64_t{1} << 50, 2});
  EXPECT_TRUE(Has(Error(), "cannot make a value of shape"));
}

TEST_F(InputsTest, NamesEachInputThatItCannotInvent) {
  AddPlaceholder("other", {});
  AddNode("is_inf", "IsInf", {"other"}, Attr("T", "type: DT_FLOAT"));
  AddNode("repeats", "LoopCond", {"is_inf"});
  AddPlaceholder("limit", {});
  const std::string of_floats = Attr("T", "type: DT_FLOAT");
  AddNode("is_nan", "IsNan", {"limit"}, of_floats);
  AddNode("goes_on", "LoopCond", {"is_nan"});
  const std::string error = Error();
  EXPECT_TRUE(Has(error, "give one with --feed other=FILE"));
  EXPECT_TRUE(
      Has(error, "how long a loop runs; give one with --feed limit=FILE"));
}

TEST_F(InputsTest, AFailedStepSaysWhatWasFed) {
  AddPlaceholder("x", Shape::UnknownRank());
  AddDense("dense", "x", 7);
  FeedShape("x", {1, 5});
  const std::string error = Error();
  EXPECT_TRUE(Has(error, "node 'dense'"));
  EXPECT_TRUE(Has(error, "'x:0' = float32[1,5] (random)"));
}

TEST_F(InputsTest, RandomValuesAreSafeAndRepeat) {
  AddEcho({1000});
  AddPlaceholder("ids", {1000}, "DT_INT64");
  AddNode("echo_ids", "Identity", {"ids"});
  AddPlaceholder("training", {}, "DT_BOOL");
  AddNode("echo_training", "Identity", {"training"});
  ASSERT_TRUE(Runs());
  const Tensor floats = Output(0);
  const auto [low, high] = std::ranges::minmax(floats.values<float>());
  EXPECT_TRUE(low > 0 && low < 0.1 && high > 0.9 && high < 1);
  const Tensor ids = Output(1);
  EXPECT_EQ(std::ranges::min(ids.values<int64_t>()), 0);
  EXPECT_EQ(std::ranges::max(ids.values<int64_t>()), 1);
  EXPECT_TRUE(AreIdentical(Output(2), Tensor::Scalar(false)));
  EXPECT_EQ(run().inputs(0).source(), "random");
  EXPECT_TRUE(Has(Notes(), "random values were used for 'x' (float32[1000])"));
  EXPECT_FALSE(Has(Notes(), "guessed"));
  ASSERT_TRUE(Runs());
  EXPECT_TRUE(AreIdentical(Output(0), floats));
}

TEST_F(InputsTest, InventsNothingBehindAFedTensor) {
  AddPlaceholder("wav", {}, "DT_STRING");
  AddNode("features", "Imaginary", {"wav"});
  AddNode("y", "Neg", {"features"}, Attr("T", "type: DT_FLOAT"));
  AddPlaceholder("spare", {});
  Feed("features", Tensor::Scalar(3.0F));
  Feed("spare", Tensor::Scalar(3.0F));
  ASSERT_TRUE(Runs());
  EXPECT_EQ(run().inputs_size(), 2);
  EXPECT_TRUE(AreIdentical(Output(0), Tensor::Scalar(-3.0F)));
  EXPECT_EQ(Notes(),
            "The input 'spare' has no effect: the step does not read it.");
}

TEST_F(InputsTest, InventsStrings) {
  AddEcho({}, "DT_STRING");
  ASSERT_TRUE(Runs());
  EXPECT_EQ(Input(0), "x:0 string[]");
}

TEST_F(InputsTest, InventedInputsShareTheGivenBatch) {
  AddEcho({kUnknownDim, 2});
  AddPlaceholder("mask", {kUnknownDim});
  AddNode("y", "Neg", {"mask"});
  FeedShape("x", {6, 2});
  ASSERT_TRUE(Runs());
  EXPECT_EQ(Input(0), "x:0 float32[6,2]");
  EXPECT_EQ(Input(1), "mask:0 float32[6]");
}

TEST_F(InputsTest, GuessesAnImageOfUnknownRank) {
  AddPlaceholder("image", Shape::UnknownRank());
  AddConv("conv", "image", {3, 3, 5, 2});
  ASSERT_TRUE(Runs());
  EXPECT_EQ(Input(0), "image:0 float32[1,224,224,5]");
  EXPECT_TRUE(Has(Notes(), "guessed"));
  EXPECT_TRUE(Has(Notes(), "--shape image=1,224,224,5"));
}

TEST_F(InputsTest, GuessesASequenceWithoutABatch) {
  AddPlaceholder("frames", Shape::UnknownRank());
  AddConst("zero", {}, "int_val: 0", "DT_INT32");
  AddConst("two", {}, "int_val: 2", "DT_INT32");
  AddNode("batched", "ExpandDims", {"frames", "zero"});
  AddNode("image", "ExpandDims", {"batched", "two"});
  // With one frame, the result is empty.
  AddConv("conv", "image", {2, 1, 13, 2});
  ASSERT_TRUE(Runs());
  EXPECT_EQ(Input(0), "frames:0 float32[128,13]");
}

TEST_F(InputsTest, GuessesTheSizeThatALaterLayerNeeds) {
  AddPlaceholder("image", {kUnknownDim, kUnknownDim, kUnknownDim, 1});
  AddConv("conv", "image", {3, 3, 1, 2});
  AddConst("flat_shape", {2}, "int_val: [1, -1]", "DT_INT32");
  AddNode("flat", "Reshape", {"conv", "flat_shape"});
  AddDense("dense", "flat", 26 * 26 * 2);
  ASSERT_TRUE(Runs());
  EXPECT_EQ(Input(0), "image:0 float32[1,28,28,1]");
}

TEST_F(InputsTest, GuessesFeaturesFromAReshape) {
  AddPlaceholder("x", {kUnknownDim, kUnknownDim});
  AddConst("shape", {3}, "int_val: [-1, 7, 11]", "DT_INT32");
  AddNode("y", "Reshape", {"x", "shape"});
  ASSERT_TRUE(Runs());
  EXPECT_EQ(Input(0), "x:0 float32[1,77]");
}

// Their combinations far outnumber the trials that are allowed.
TEST_F(InputsTest, GuessesManyInputsAtOnce) {
  for (int i = 0; i < 6; ++i) {
    AddPlaceholder(absl::StrCat("x", i), Shape::UnknownRank());
    AddDense(absl::StrCat("dense", i), absl::StrCat("x", i), 10 + i);
  }
  AddPlaceholder("keep", Shape::UnknownRank());
  AddNode("dropped", "Mul", {"dense5", "keep"});
  ASSERT_TRUE(Runs());
  for (int i = 0; i < 6; ++i)
    EXPECT_EQ(Input(i), absl::StrCat("x", i, ":0 float32[1,", 10 + i, "]"));
  EXPECT_EQ(Input(6), "keep:0 float32[]");
}

TEST_F(InputsTest, AsksForAShapeThatItCannotGuess) {
  AddPlaceholder("x", Shape::UnknownRank());
  AddDense("first", "x", 7);
  AddConst("shape", {2}, "int_val: [37, 2]", "DT_INT32");
  AddNode("later", "Reshape", {"first", "shape"});
  const std::string error = Error();
  EXPECT_TRUE(Has(error, "--shape x="));
  EXPECT_TRUE(Has(error, "[1,7]: node 'later'"));
  FeedShape("x", {37, 7});
  EXPECT_TRUE(Runs());
}

TEST_F(InputsTest, DoesNotBlameAShapeForAnotherFault) {
  AddEcho(Shape::UnknownRank());
  AddPlaceholder("ids", {8}, "DT_INT32");
  AddConst("table", {0});
  AddNode("lookup", "Gather", {"table", "ids"});
  const std::string error = Error();
  EXPECT_TRUE(Has(error, "node 'lookup'"));
  EXPECT_FALSE(Has(error, "--shape x="));
}

}  // namespace
}  // namespace stepscope
