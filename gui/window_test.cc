// Drives the real window against a real daemon.

#include <gtest/gtest.h>

#include <QtCore/QFile>
#include <QtCore/QMimeData>
#include <QtCore/QTemporaryDir>
#include <QtWidgets/QComboBox>
#include <QtWidgets/QProgressBar>
#include <QtWidgets/QTabBar>
#include <QtWidgets/QTabWidget>
#include <QtWidgets/QTreeView>

#include "gui/models/workbench.h"
#include "gui/testing/gestures.h"
#include "gui/views/main_window.h"
#include "gui/views/message_banner.h"
#include "gui/views/theme.h"
#include "gui/views/timeline_view.h"
#include "tests/harness/test_daemon.h"

namespace stepscope::gui {
namespace {

constexpr const char* kInterOp = "inter_op_parallelism_threads";

class WindowTest : public testing::Test {
 protected:
  static void SetUpTestSuite() { ApplyTheme(); }

  void SetUp() override {
    ShowAndActivate(window_);
    workbench_.OpenModel("examples/example.pb");
    ASSERT_EQ(Finish(), "");
    Enter("steps", "2");
  }

  // Waits until the window is idle, and returns the error that it shows.
  std::string Finish() {
    CHECK(WaitUntil([&] { return !workbench_.busy(); }));
    return banner_.isVisible() ? banner_.message().toStdString() : "";
  }

  std::string PressRun() {
    Click(Find(window_, "run"));
    return Finish();
  }

  void Enter(const char* field, const QString& text) {
    Find(window_, field).setFocus();
    Type(text);
  }

  QModelIndex Setting(const char* path, int column = OptionsModel::kValue) {
    return workbench_.options().IndexOf(path, column);
  }

  void TypeSetting(const char* path, const QString& text) {
    ClickCell(Find<QTreeView>(window_, "settings"), Setting(path));
    Type(text);
  }

  void Drop(const QString& path) {
    QMimeData dragged;
    dragged.setUrls({QUrl::fromLocalFile(path)});
    QDragEnterEvent enter(QPointF(600, 300), Qt::CopyAction, &dragged,
                          Qt::LeftButton, {});
    QApplication::sendEvent(&window_, &enter);
    QDropEvent drop(QPointF(600, 300), Qt::CopyAction, &dragged, Qt::LeftButton,
                    {});
    QApplication::sendEvent(&window_, &drop);
  }

  void WaitForHistory(int runs) {
    CHECK(WaitUntil([&] { return workbench_.history().rowCount({}) == runs; }));
  }

  const RunAnalysis& shown() { return *workbench_.view_state().run(); }

  TestDaemon daemon_;
  Workbench workbench_{daemon_.client_options()};
  MainWindow window_{workbench_};
  MessageBanner& banner_ = Find<MessageBanner>(window_, "banner");
  TimelineView& timeline_ = Find<TimelineView>(window_, "timeline");
};

TEST_F(WindowTest, TheThreadCountInTheFormShowsInTheTimeline) {
  TypeSetting(kInterOp, "1");
  PressReturn();
  EXPECT_TRUE(WaitUntil([&] {
    return Setting(kInterOp, OptionsModel::kVerdict).data() == "honoured";
  }));
  ASSERT_EQ(PressRun(), "");
  QTabBar& tabs = *Find<QTabWidget>(window_, "views").tabBar();
  Click(tabs, tabs.tabRect(1).center());
  ASSERT_TRUE(timeline_.isVisible());
  EXPECT_EQ(timeline_.plot().lane_count(), 1);

  // Left open: Run must take what is in the editor.
  TypeSetting(kInterOp, "4");
  // On a busy machine a step may end before a second thread gets a core.
  int runs = 1;
  for (; runs < 50 && timeline_.plot().lane_count() == 1; ++runs) {
    ASSERT_EQ(PressRun(), "");
  }
  EXPECT_GT(timeline_.plot().lane_count(), 1);
  EXPECT_LE(timeline_.plot().lane_count(), 4);

  QApplication::processEvents();
  const Span span = std::ranges::max(shown().timeline.lanes[1].spans(), {},
                                     &Span::duration_ns);
  Click(*timeline_.viewport(),
        timeline_.plot().SpanRect(1, span).center().toPoint());
  const NodeProfile* selected = workbench_.view_state().selected_node();
  ASSERT_NE(selected, nullptr);
  EXPECT_EQ(selected->lane, 1);
  EXPECT_EQ(window_.size(), QSize(1280, 720)) << "the window had to grow";

  WaitForHistory(runs);
  ClickCell(Find<QTreeView>(window_, "history"),
            workbench_.history().index(runs - 1, 0));
  ASSERT_TRUE(WaitUntil([&] { return shown().run_id == 1; }));
  EXPECT_EQ(timeline_.plot().lane_count(), 1);
  Click(Find(window_, "load_settings"));
  EXPECT_EQ(Setting(kInterOp).data(), "1");
}

TEST_F(WindowTest, CancelStopsARunAndStoresNothing) {
  Enter("steps", QString::number(Workbench::kMaxSteps));
  Click(Find(window_, "run"));
  EXPECT_FALSE(Find(window_, "run").isEnabled());
  const auto& progress = *window_.findChild<QProgressBar*>();
  ASSERT_TRUE(WaitUntil([&] { return progress.value() > 0; }));
  Click(Find(window_, "cancel"));
  EXPECT_EQ(Finish(), "");
  EXPECT_FALSE(progress.isVisible());

  Enter("steps", "3");
  ASSERT_EQ(PressRun(), "");
  EXPECT_EQ(shown().run_id, 1);
  EXPECT_EQ(shown().step_ms.size(), 3);
}

TEST_F(WindowTest, ADroppedFileThatIsNoModelLosesNothing) {
  TypeSetting(kInterOp, "3");
  PressReturn();
  const QTemporaryDir directory;
  QFile file(directory.filePath("<b>notes.pb"));
  ASSERT_TRUE(file.open(QIODevice::WriteOnly));
  file.write("These are not the bytes of a model.");
  file.close();

  Drop(file.fileName());
  EXPECT_NE(Finish().find("<b>notes.pb"), std::string::npos);

  ASSERT_EQ(PressRun(), "");
  EXPECT_EQ(shown().model_name, "example.pb");
  EXPECT_EQ(shown().verdicts.at(0).value, "3");
}

TEST_F(WindowTest, ADroppedSavedModelRunsEachOfItsSignatures) {
  const QTemporaryDir directory;
  QFile file(directory.filePath("saved_model.pbtxt"));
  ASSERT_TRUE(file.open(QIODevice::WriteOnly));
  file.write(R"(meta_graphs {
    graph_def {
      node { name: "x" op: "Placeholder"
             attr { key: "dtype" value { type: DT_FLOAT } } }
      node { name: "minus" op: "Neg" input: "x" }
      node { name: "square" op: "Square" input: "x" } }
    signature_def { key: "serving_default" value {
      inputs { key: "number" value { name: "x:0" } }
      outputs { key: "negated" value { name: "minus:0" } } } }
    signature_def { key: "squaring" value {
      inputs { key: "side" value { name: "x:0" } }
      outputs { key: "area" value { name: "square:0" } } } } })");
  file.close();

  Drop(directory.path() + "/");
  ASSERT_EQ(Finish(), "");
  auto& signatures = Find<QComboBox>(window_, "signature");
  EXPECT_TRUE(signatures.isVisible());
  EXPECT_EQ(signatures.currentText(), "serving_default");
  ASSERT_EQ(PressRun(), "");
  EXPECT_EQ(shown().model_name, QDir(directory.path()).dirName());

  QTest::keyClick(&signatures, Qt::Key_Down);
  ASSERT_EQ(Finish(), "");
  EXPECT_EQ(workbench_.inputs().inputs().at(0).name, "side");
  ASSERT_EQ(PressRun(), "");
  EXPECT_TRUE(shown().model_name.endsWith("(squaring)"));
}

TEST_F(WindowTest, AFailedRunNamesItsCause) {
  Enter("fetches", "no_such_node");
  EXPECT_NE(PressRun().find("no_such_node"), std::string::npos);
  Enter("fetches", "");

  TypeSetting(kInterOp, "99999999999");
  EXPECT_NE(PressRun().find(kInterOp), std::string::npos);
  EXPECT_EQ(Setting(kInterOp).data(), "99999999999");
  TypeSetting(kInterOp, "");

  ClickCell(Find<QTreeView>(window_, "inputs"),
            workbench_.inputs().index(0, InputsModel::kShape));
  Type("5,5");
  EXPECT_NE(PressRun().find("5,5"), std::string::npos);
}

TEST_F(WindowTest, SaysSoWhenTheDaemonIsGone) {
  daemon_.Stop(SIGKILL);
  EXPECT_NE(PressRun().find("daemon"), std::string::npos);
  EXPECT_TRUE(Find(window_, "run").isEnabled());
}

}  // namespace

}  // namespace stepscope::gui
