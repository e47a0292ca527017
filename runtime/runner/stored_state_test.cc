// Models that are more than a frozen graph. Their "restore" and "init" nodes
// keep the paths that they are fed in variables, where a step can fetch them.

#include <filesystem>

#include "runtime/runner/runner_testing.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

class StateTest : public RunnerTest {
 protected:
  void AddVariable(const std::string& name, const Shape& shape = {},
                   const std::string& dtype = "DT_FLOAT") {
    AddNode(name, "VariableV2", {},
            Attr("dtype", "type: " + dtype) +
                Attr("shape", "shape " + ShapeText(shape)));
  }

  // The weights "w" of shape [3,2], which the node "set" fills with 2.
  void AddWeights() {
    AddVariable("w", {3, 2});
    AddConst("twos", {3, 2});
    AddNode("set", "Assign", {"w", "twos"});
  }

  static std::string Entry(std::string_view side, std::string_view key,
                           std::string_view tensor) {
    return absl::StrCat(side, " { key: '", key, "' value { name: '", tensor,
                        "' dtype: DT_FLOAT } } ");
  }

  void AddSignature(std::string_view name, std::string_view entries) {
    absl::StrAppend(&meta_graph_, "signature_def { key: '", name, "' value { ",
                    entries, " } } ");
  }

  void SaveFolder() {
    fs::create_directories(folder_ / "variables");
    std::ofstream(folder_ / "variables/variables.index") << "index";
    std::ofstream(folder_ / "saved_model.pbtxt")
        << "meta_graphs { graph_def { " << text_ << " } " << meta_graph_
        << " }";
    spec_.model.path = folder_.native();
  }

  const fs::path folder_ = fs::path(testing::TempDir()) / "saved";
  std::string meta_graph_;
};

TEST_F(StateTest, RestoresThenInitialisesThenRunsInitNodes) {
  AddPlaceholder("prefix", {}, "DT_STRING");
  AddConst("asset", {}, "string_val: '/the/authors/words.txt'", "DT_STRING");
  for (const char* name : {"restored", "read", "restored_too", "read_too"})
    AddVariable(name, {}, "DT_STRING");
  AddNode("restore", "Assign", {"restored", "prefix"});
  AddNode("a", "Assign", {"read", "asset"});
  AddNode("b", "Assign", {"restored_too", "restored"});
  AddNode("main", "NoOp", {"^a", "^b"});
  AddNode("last", "Assign", {"read_too", "read"});
  meta_graph_ =
      "saver_def { filename_tensor_name: 'prefix:0' restore_op_name: 'restore' "
      "} asset_file_def { tensor_info { name: 'asset:0' } filename: 'words.txt'"
      "} collection_def { key: 'legacy_init_op' value { node_list { value: "
      "'main' } } }";
  SaveFolder();
  spec_.step.init_nodes.emplace_back("last");
  spec_.step.fetches.emplace_back("restored_too");
  spec_.step.fetches.emplace_back("read_too");
  ASSERT_TRUE(Runs());
  EXPECT_EQ(Output(0).values<std::string>()[0],
            folder_ / "variables/variables");
  EXPECT_EQ(Output(1).values<std::string>()[0], folder_ / "assets/words.txt");
  EXPECT_EQ(run().summary().model_name(), "saved");
}

TEST_F(StateTest, TakesKeysAndSortsOutputsByThem) {
  AddPlaceholder("in", {});
  AddNode("minus", "Neg", {"in"});
  AddNode("y", "Square", {"in"});
  AddSignature("call", Entry("inputs", "x", "in:0") +
                           Entry("outputs", "z", "y:0") +
                           Entry("outputs", "y", "minus:0"));
  SaveFolder();
  Feed("x", Tensor::Scalar(3.0F));
  ASSERT_TRUE(Runs());
  EXPECT_TRUE(AreIdentical(Output(0), Tensor::Scalar(-3.0F)));
  EXPECT_TRUE(AreIdentical(Output(1), Tensor::Scalar(9.0F)));
  EXPECT_EQ(run().inputs(0).tensor().key(), "x");
  EXPECT_EQ(run().outputs(1).key(), "z");
  EXPECT_EQ(run().summary().model_name(), "saved (call)");
  spec_.step.fetches.emplace_back("y:0");
  spec_.step.fetches.emplace_back("y");
  ASSERT_TRUE(Runs());
  EXPECT_EQ(run().outputs(0).name(), "y:0");
  EXPECT_EQ(run().outputs(1).name(), "minus:0");
}

TEST_F(StateTest, GuessesASignatureIfNoneIsObvious) {
  AddPlaceholder("in", {});
  AddNode("minus", "Neg", {"in"});
  for (const char* name : {"right", "left"}) {
    AddSignature(name,
                 Entry("inputs", "x", "in") + Entry("outputs", "y", "minus"));
  }
  SaveFolder();
  ASSERT_TRUE(Runs());
  EXPECT_TRUE(Has(Notes(), "--signature"));
  EXPECT_EQ(run().summary().model_name(), "saved (left)");
  EXPECT_EQ(Inspect(spec_.model)->signatures_size(), 2);
  spec_.step.fetches.emplace_back("minus");
  EXPECT_TRUE(Runs());
}

TEST_F(StateTest, InventsAnInnerInputUnlessItsSourceIsFed) {
  AddPlaceholder("raw", {2});
  AddNode("parsed", "Neg", {"raw"}, Attr("T", "type: DT_FLOAT"));
  AddNode("out", "Neg", {"parsed"}, Attr("T", "type: DT_FLOAT"));
  AddSignature("serving_default",
               Entry("inputs", "x", "parsed") + Entry("outputs", "y", "out"));
  SaveFolder();
  ASSERT_TRUE(Runs());
  EXPECT_EQ(Input(0), "parsed:0 float32[2]");
  Feed("raw", Tensor::Vector<float>({1, 2}));
  ASSERT_TRUE(Runs());
  EXPECT_TRUE(AreIdentical(Output(0), Tensor::Vector<float>({1, 2})));
}

TEST_F(StateTest, ShapeTrialsLeaveTheStateAlone) {
  AddWeights();
  AddPlaceholder("x", Shape::UnknownRank());
  AddNode("y", "MatMul", {"x", "w"});
  AddNode("grown", "AssignAdd", {"w", "twos", "^y"});
  spec_.step.fetches.emplace_back("grown");
  EXPECT_TRUE(Has(Error(), "--init NODE"));
  spec_.step.init_nodes.emplace_back("set");
  ASSERT_TRUE(Runs());
  EXPECT_EQ(Input(0), "x:0 float32[1,3]");
  EXPECT_EQ(Output(0).values<float>()[0], 4);
  spec_.step.init_nodes[0] = "sett";
  EXPECT_TRUE(Has(Error(), "cannot run the init node 'sett'"));
}

TEST_F(StateTest, ATrainingGraphGivesItsPredictions) {
  AddWeights();
  AddNode("init", "NoOp", {"^set"});
  AddNode("batch", "IteratorGetNext", {},
          Attr("output_types", "list { type: [DT_FLOAT, DT_FLOAT] }") +
              Attr("output_shapes", "list { shape " + ShapeText({1, 3}) +
                                        " shape " + ShapeText({1, 2}) + " }"));
  AddNode("logits", "MatMul", {"batch", "w"}, Attr("T", "type: DT_FLOAT"));
  AddNode("error", "Sub", {"logits", "batch:1"});
  AddNode("loss", "Square", {"error"});
  AddNode("train/gradients/w", "Imaginary", {"logits"});
  AddNode("update", "ApplyImaginary", {"w", "train/gradients/w"});
  ASSERT_TRUE(Runs());
  ASSERT_EQ(run().outputs_size(), 1);
  EXPECT_EQ(Describe(run().outputs(0)), "logits:0 float32[1,2]");
  ASSERT_EQ(run().inputs_size(), 1);
  EXPECT_EQ(Input(0), "batch:0 float32[1,3]");
  EXPECT_TRUE(Has(Notes(), "its node 'init' was run first"));
}

TEST_F(StateTest, CountsTheOpsInsideFunctionsButNotTheCalls) {
  AddPlaceholder("x", {});
  AddNode("y", "flip", {"x"});
  text_ +=
      "library { function { signature { name: 'flip' input_arg { name: 'a' "
      "type: DT_FLOAT } output_arg { name: 'b' type: DT_FLOAT } } node_def { "
      "name: 'n' op: 'Neg' input: 'a' } ret { key: 'b' value: 'n:y:0' } } }";
  const absl::StatusOr<proto::ModelInfo> info = Inspect(SaveModel());
  ASSERT_TRUE(info.ok()) << info.status();
  EXPECT_EQ(info->function_nodes(), 1);
  ASSERT_EQ(info->ops_size(), 2);
  EXPECT_EQ(info->ops(0).op(), "Neg");
  EXPECT_EQ(info->ops(1).op(), "Placeholder");
}

}  // namespace
}  // namespace stepscope
