// What the window shows of a model, with and without a run.

#include <QtWidgets/QLabel>

#include "gui/views/graph/graph_canvas.h"
#include "gui/window_fixture.h"

namespace stepscope::gui {
namespace {

class ModelViewerTest : public WindowTest {
 protected:
  QPoint Box(const QString& name) {
    CHECK(WaitUntil([&] { return !graph_.RectOf(name).isEmpty(); }))
        << name.toStdString();
    return graph_.RectOf(name).center().toPoint();
  }

  GraphCanvas& graph_ = Find<GraphCanvas>(window_, "graph");
};

constexpr const char* kModelWithAMissingOp = R"(
  node { name: "x" op: "Placeholder"
         attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "shape" value { shape { dim { size: -1 } dim { size: 4 } } } } }
  node { name: "w" op: "Const"
         attr { key: "dtype" value { type: DT_FLOAT } }
         attr { key: "value" value { tensor {
           dtype: DT_FLOAT tensor_shape { dim { size: 4 } dim { size: 2 } }
           float_val: [-3, 0, 0, 1, 1, 2, 2, 5] } } } }
  node { name: "dense" op: "MatMul" input: "x" input: "w"
         attr { key: "transpose_a" value { b: false } } }
  node { name: "odd" op: "NoSuchOp" input: "dense" })";

TEST_F(ModelViewerTest, ShowsAModelBeforeAnyRunEvenIfItHasAnOpThatWeLack) {
  DropAndOpen(Written("model.pbtxt", kModelWithAMissingOp));
  const QPoint dense = Box("dense");
  ASSERT_TRUE(graph_.isVisible());
  EXPECT_EQ(state_.run(), nullptr);
  EXPECT_TRUE(DetailsSay("Ops that Stepscope lacks\nNoSuchOp"));
  EXPECT_EQ(graph_.Scene().Figure(graph_.graph()->FindNodeItem("odd")),
            "unsupported");
  EXPECT_EQ(graph_.arrangement().edges.at(1).shape, "float32[?,2]");

  Click(graph_, dense);
  for (const char* fact :
       {"x\nfloat32[?,4]", "transpose_a false", "float32[4,2] 32 B",
        "-3 to 5, mean 1", "25.0% are zero"})
    EXPECT_TRUE(DetailsSay(fact)) << fact;
  EXPECT_TRUE(Find<QTextBrowser>(window_, "details").toHtml().contains("<img"));
}

TEST_F(ModelViewerTest, SearchCountsItsMatchesBeforeAndAfterARun) {
  const auto& matches = Find<QLabel>(window_, "matches");
  Enter("filter", "concatv2");
  EXPECT_EQ(matches.text(), "2 matches");
  PressReturn();
  EXPECT_EQ(matches.text(), "1 of 2 matches");
  Box(state_.selection().node);
  ASSERT_EQ(PressRun(), "");
  Enter("filter", "nothing like it");
  EXPECT_EQ(matches.text(), "0 matches");
}

TEST_F(ModelViewerTest, ARightClickFetchesWatchesAndPinsANode) {
  DropAndOpen(Written("model.pbtxt", R"(
      node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
      node { name: "minus" op: "Neg" input: "x" }
      node { name: "square" op: "Square" input: "minus" })"));
  ChooseValues(0, "A constant");
  Answer("3");
  for (const QStringList& entries :
       {QStringList{"Fetch"}, {"Watch"}, {"Pin to", "CPU:1"}}) {
    RightClick(graph_, Box("minus"));
    for (const QString& entry : entries) ClickEntry(entry);
  }
  ASSERT_EQ(PressRun(), "");
  EXPECT_EQ(shown().outputs,
            (QStringList{"square:0  float32[]\n9", "minus:0  float32[]\n-3"}));
  EXPECT_TRUE(
      DetailsSay("Watched in the first step\n-3 to -3, mean -3, 0 NaNs"));
  EXPECT_TRUE(DetailsSay("Device\nCPU:1"));
}

TEST_F(ModelViewerTest, ARunShowsPackedWeightsAndTheMemoryOfEachNode) {
  ASSERT_EQ(PressRun(), "");
  const auto& blocks = state_.memory()->steps[0].at(0).use().blocks;
  EXPECT_GT(
      std::ranges::count(blocks, MemoryBlock::kPacked, &MemoryBlock::port), 0);
  Enter("filter", "5x5/conv");
  PressReturn();
  EXPECT_TRUE(DetailsSay("KiB persistent"));
}

}  // namespace
}  // namespace stepscope::gui
