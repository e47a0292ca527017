// Setting up a run in the window: its model, its inputs and its settings.

#include <zip.h>

#include <QtWidgets/QFileDialog>
#include <QtWidgets/QLabel>
#include <QtWidgets/QLineEdit>
#include <QtWidgets/QProgressBar>
#include <QtWidgets/QScrollBar>

#include "gui/views/compare/sweep_chart.h"
#include "gui/window_fixture.h"
#include "runtime/formats/checkpoint/checkpoint_writer.h"
#include "runtime/formats/tensor_file.h"

namespace stepscope::gui {
namespace {

constexpr const char* kSum = R"(
  node { name: "a" op: "Placeholder"
         attr { key: "dtype" value { type: DT_INT32 } }
         attr { key: "shape" value { shape { dim { size: -1 } } } } }
  node { name: "in/b" op: "Placeholder"
         attr { key: "dtype" value { type: DT_INT32 } }
         attr { key: "shape" value { shape { dim { size: -1 } } } } }
  node { name: "sum" op: "AddV2" input: "a" input: "in/b" }
  node { name: "twice" op: "AddV2" input: "sum" input: "sum" })";

Tensor Filled(const Shape& shape, int32_t value) {
  Tensor tensor = Tensor::Create(DType::kInt32, shape).value();
  std::ranges::fill(tensor.mutable_values<int32_t>(), value);
  return tensor;
}

class RunningTest : public WindowTest {
 protected:
  // Writes STEM.npy with one element, and returns its path.
  QString Array(const QString& stem, int32_t value) {
    const QString path = Written(stem + ".npy", "");
    CHECK_OK(DraftTensorFile(path.chopped(4).toStdString(), Filled({1}, value))
                 .value()
                 .Publish());
    return path;
  }

  std::string OutputOfARun() {
    const std::string error = PressRun();
    return error.empty() ? shown().outputs.at(0).section('\n', 1).toStdString()
                         : error;
  }

  void ClickHistory(int64_t run_id, Qt::MouseButton button = Qt::LeftButton) {
    const HistoryModel& list = workbench_.history().list();
    CHECK(WaitUntil([&] { return list.IndexOf(run_id).isValid(); }));
    auto& table = Find<QTreeView>(window_, "history");
    const QModelIndex cell =
        list.IndexOf(run_id).siblingAtColumn(HistoryModel::kModel);
    if (button == Qt::RightButton)
      return RightClick(*table.viewport(), table.visualRect(cell).center());
    ClickCell(table, cell);
    CHECK(WaitUntil([&] { return state_.run() && shown().run_id == run_id; }));
  }
};

TEST_F(RunningTest, AFolderFeedsAllInputsWhichAreRememberedForTheModel) {
  const QString model = Written("sum.pbtxt", kSum);
  DropAndOpen(model);
  Array("feeds/a", 3);
  Array("feeds/in_b", 4);
  ChooseValues(0, "All inputs from a folder");
  Answer(folder_.filePath("feeds"));
  EXPECT_EQ(OutputOfARun(), "14");

  DropAndOpen(QFileInfo("examples/example.pb").absoluteFilePath());
  EXPECT_EQ(workbench_.inputs().inputs().at(0).file, "");
  DropAndOpen(model);
  EXPECT_EQ(OutputOfARun(), "14");
}

TEST_F(RunningTest, ADroppedArchiveFeedsTheInputsOfItsNames) {
  DropAndOpen(Written("sum.pbtxt", kSum));
  const QString path = folder_.filePath("feeds.npz");
  zip_t* archive = zip_open(path.toStdString().c_str(), ZIP_CREATE, nullptr);
  for (const auto& [name, file] : {std::pair("a.npy", Array("1", 1)),
                                   std::pair("in/b:0.npy", Array("5", 5))})
    zip_file_add(archive, name,
                 zip_source_file(archive, file.toStdString().c_str(), 0,
                                 ZIP_LENGTH_TO_END),
                 0);
  ASSERT_EQ(zip_close(archive), 0);
  DropAndOpen(path);
  EXPECT_EQ(OutputOfARun(), "12");

  DropAndOpen(QFileInfo("examples/example.pb").absoluteFilePath());
  Drop(path);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "The inputs are image:0", Finish());
}

TEST_F(RunningTest, AValueIsCheckedWhileItIsTyped) {
  DropAndOpen(Written("sum.pbtxt", kSum));
  ClickCell(Find<QTreeView>(window_, "inputs"),
            workbench_.inputs().index(0, InputsModel::kShape));
  Type("2,3");
  EXPECT_TRUE(
      Find<QLabel>(window_, "input_error").text().contains("does not fit"));
  Type("2");
  EXPECT_FALSE(Find(window_, "input_error").isVisible());
  PressReturn();

  ChooseValues(0, "A constant");
  QWidget& dialog = *QApplication::activeModalWidget();
  ShowAndActivate(dialog);
  Type("1.5");
  EXPECT_TRUE(Find<QLabel>(dialog, "constant_error").text().contains("int32"));
  PressReturn();
  EXPECT_TRUE(dialog.isVisible());
  EXPECT_EQ(workbench_.inputs().inputs().at(0).constant, "");
}

TEST_F(RunningTest, ARunReopensWholeEvenIfItsFeedHasChanged) {
  DropAndOpen(Written("sum.pbtxt", kSum));
  ChooseValues(0, "From a file");
  Answer(Array("a", 3));
  ChooseValues(1, "A constant");
  Answer("10");
  Enter("fetches", "sum, ^twice");
  TypeSetting(kInterOp, "3");
  ASSERT_EQ(OutputOfARun(), "13");

  Array("a", 500);
  QSettings().clear();
  ClickMenu({"Config", "Reset all"});
  DropAndOpen(QFileInfo("examples/example.pb").absoluteFilePath());
  ClickHistory(1);
  Click(Find(window_, "reopen"));
  ASSERT_EQ(Finish(), "");
  EXPECT_EQ(Find<QLineEdit>(window_, "fetches").text(), "sum:0, ^twice");
  EXPECT_EQ(Setting(kInterOp).data(), "3");
  EXPECT_EQ(OutputOfARun(), "13");
  EXPECT_EQ(shown().run_id, 2);
}

TEST_F(RunningTest, TagsAndACheckpointCanBeChosen) {
  Written("saved/saved_model.pbtxt", R"(
    meta_graphs { meta_info_def { tags: "eval" } graph_def { node { name: "nothing" op: "NoOp" } } }
    meta_graphs { meta_info_def { tags: "train" } graph_def {
      node { name: "v" op: "VariableV2"
             attr { key: "dtype" value { type: DT_INT32 } } attr { key: "shape" value { shape {} } } }
      node { name: "minus" op: "Neg" input: "v" }
      node { name: "save/Const" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
             attr { key: "value" value { tensor { dtype: DT_STRING string_val: "" } } } }
      node { name: "save/names" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
             attr { key: "value" value { tensor { dtype: DT_STRING tensor_shape { dim { size: 1 } } string_val: "stored" } } } }
      node { name: "save/slices" op: "Const" attr { key: "dtype" value { type: DT_STRING } }
             attr { key: "value" value { tensor { dtype: DT_STRING tensor_shape { dim { size: 1 } } string_val: "" } } } }
      node { name: "save/read" op: "RestoreV2" input: ["save/Const", "save/names", "save/slices"]
             attr { key: "dtypes" value { list { type: DT_INT32 } } } }
      node { name: "save/restore_all" op: "Assign" input: ["v", "save/read"] } } })");
  FileAccess files;
  ASSERT_EQ(files.Allow(folder_.path().toStdString()), absl::OkStatus());
  ASSERT_EQ(WriteCheckpoint(folder_.filePath("epoch-7").toStdString(),
                            {{"stored", Filled({}, 42)}}, files),
            absl::OkStatus());
  DropAndOpen(folder_.filePath("saved"));
  EXPECT_EQ(Find<QComboBox>(window_, "tags").currentText(), "eval");
  Choose(window_, "tags", "train");
  ASSERT_EQ(Finish(), "");
  Click(Find(window_, "checkpoint"));
  Answer(folder_.filePath("epoch-7.index"));
  ASSERT_EQ(Finish(), "");
  state_.Select({.node = "minus"});
  EXPECT_TRUE(DetailsSay("int32[] 4 B\n42"))
      << "the weight is read from the checkpoint";
  Enter("fetches", "minus");
  EXPECT_EQ(OutputOfARun(), "-42");
}

TEST_F(RunningTest, NothingRunsWhileTheTextIsRefused) {
  Click(Find(window_, "as_text"));
  Enter("settings_text", "placment_period: 1");
  Click(Find(window_, "as_text"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "placment_period", PressRun());
  EXPECT_EQ(state_.run(), nullptr);
  EXPECT_TRUE(Find(window_, "settings_text").isVisible());
  Enter("settings_text", "");
  EXPECT_EQ(PressRun(), "");
}

TEST_F(RunningTest, TheHistoryShowsModelAndDateAndComparesWithARun) {
  for (int run = 0; run < 3; ++run) ASSERT_EQ(PressRun(), "");
  ClickHistory(1, Qt::RightButton);
  ClickEntry("Compare with");
  const auto& facts = Find<QLabel>(window_, "comparison");
  EXPECT_TRUE(facts.isVisible());
  EXPECT_TRUE(WaitUntil([&] {
    return Find<QLabel>(window_, "headline").text().endsWith("runs 1 and 3");
  }));
  EXPECT_TRUE(facts.text().contains("No setting differs"));
  EXPECT_TRUE(facts.text().contains("have not been compared"));
  const QModelIndex row = workbench_.history().list().IndexOf(1);
  EXPECT_EQ(row.siblingAtColumn(HistoryModel::kModel).data(), "example.pb");
  EXPECT_NE(row.siblingAtColumn(HistoryModel::kDate).data(), "");
  EXPECT_FALSE(
      Find<QTreeView>(window_, "history").horizontalScrollBar()->isVisible());
}

TEST_F(RunningTest, ABatchSweepHasItsChart) {
  DropAndOpen(Written("sum.pbtxt", kSum));
  ClickMenu({"Run", "Sweep batch sizes"});
  Answer("8, 2");
  ASSERT_EQ(Finish(), "");
  auto& chart = Find<SweepChart>(window_, "sweep");
  EXPECT_TRUE(chart.isVisible());
  EXPECT_FALSE(Find<QLabel>(window_, "comparison").isVisible());
  ASSERT_TRUE(WaitUntil([&] { return chart.Runs().size() == 2; }));
  EXPECT_EQ(workbench_.history().list().rowCount(), 1);
  Click(chart, chart.RowRect(1).center());
  ASSERT_TRUE(WaitUntil([&] { return shown().run_id == 1; }));
  EXPECT_TRUE(shown().inputs.at(0).contains("int32[8]"));
}

TEST_F(RunningTest, ARunThatDiesWithTheDaemonIsReported) {
  ASSERT_TRUE(WaitUntil([&] { return workbench_.link().connected(); }));
  Enter("steps", QString::number(Launch::kMaxTimedSteps));
  Click(Find(window_, "run"));
  const auto& progress = *window_.findChild<QProgressBar*>();
  ASSERT_TRUE(WaitUntil([&] { return progress.value() > 0; }));
  daemon_.Stop(SIGKILL);
  ASSERT_TRUE(WaitUntil(
      [&] { return !workbench_.busy() && !workbench_.link().connected(); }));
  EXPECT_TRUE(banner_.message().contains("not in the history"));
  daemon_.Start();
  ASSERT_TRUE(WaitUntil([&] { return banner_.message().contains("is back"); }));
  EXPECT_TRUE(banner_.message().contains("not in the history"));
}

TEST_F(RunningTest, HelpOpensTheManualAtTheGestures) {
  ClickMenu({"Help", "Keys and gestures"});
  const auto& manual = Find<QTextBrowser>(window_, "manual");
  EXPECT_TRUE(manual.toPlainText().startsWith("The inspector"));
  QApplication::processEvents();
  QTextCursor shown = manual.cursorForPosition({0, 0});
  shown.setPosition(
      manual.cursorForPosition(manual.viewport()->rect().bottomRight())
          .position(),
      QTextCursor::KeepAnchor);
  EXPECT_TRUE(shown.selectedText().contains("Ctrl+R"));
  EXPECT_EQ(manual.horizontalScrollBar()->maximum(), 0);
}

class GpuWindowTest : public WindowTest {
 protected:
  GpuWindowTest() : WindowTest(WithSimulatedGpu()) {}

  // A dry GPU takes generated kernels without compiling them.
  static std::vector<std::string> WithSimulatedGpu() {
    qputenv("STEPSCOPE_SIMULATED_DRY", "1");
    qputenv("STEPSCOPE_SIMULATED_TRACER", "1");
    return {"--gpu-plugin", "runtime/devices/simulated/libsimulated_gpu.so"};
  }
};

TEST_F(GpuWindowTest, ShowsTheGpusSettingsMemoryAndKernels) {
  const auto& status = Find<QLabel>(window_, "daemon");
  ASSERT_TRUE(WaitUntil([&] { return status.text().contains("GPU: 0 B of"); }));
  ClickCell(Find<QTreeView>(window_, "settings"),
            Setting("stepscope.prefer_gpu"));
  ASSERT_EQ(Setting("stepscope.prefer_gpu").data(), "true");
  ASSERT_EQ(PressRun(), "");
  const Timeline& timeline = shown().timeline;
  const auto launch =
      std::ranges::find_if(timeline.launches, [&](const SpanLink& link) {
        return shown().CallOf(*link.to)->detail->grid_size() == 6;
      });
  ASSERT_NE(launch, timeline.launches.end());
  state_.Select({.node = shown().nodes[launch->to->node].name}, launch->to);
  EXPECT_TRUE(DetailsSay("Grid "));
  const NodeProfile& feed = *shown().FindNode("image");
  EXPECT_TRUE(shown().devices[feed.device].startsWith("GPU") ||
              !feed.placement_reason.contains("GPU"))
      << feed.placement_reason.toStdString();
}

TEST_F(RunningTest, WithoutAGpuItsSettingsAreNoEssentials) {
  ASSERT_TRUE(WaitUntil([&] { return workbench_.link().connected(); }));
  EXPECT_TRUE(Find<QTreeView>(window_, "settings")
                  .visualRect(Setting("stepscope.prefer_gpu"))
                  .isEmpty());
}

}  // namespace
}  // namespace stepscope::gui
