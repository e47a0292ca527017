// Drives the real window against a real daemon.

#include <gtest/gtest.h>

#include <QtCore/QFile>
#include <QtGui/QClipboard>
#include <QtTest/QAbstractItemModelTester>
#include <QtWidgets/QAbstractSpinBox>
#include <QtWidgets/QComboBox>
#include <QtWidgets/QFileDialog>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLabel>
#include <QtWidgets/QProgressBar>
#include <QtWidgets/QScrollBar>
#include <QtWidgets/QSpinBox>
#include <QtWidgets/QTabBar>
#include <QtWidgets/QTabWidget>

#include "daemon/client/client.h"
#include "gui/views/tune/trial_plot.h"
#include "gui/views/widgets/theme.h"
#include "gui/window_fixture.h"

namespace stepscope::gui {
namespace {

TEST_F(WindowTest, TheThreadCountInTheFormShowsInTheTimeline) {
  TypeSetting(kInterOp, "1");
  PressReturn();
  EXPECT_TRUE(WaitUntil([&] {
    return Setting(kInterOp, OptionsModel::kOutcome).data() == "honoured";
  }));
  ASSERT_EQ(PressRun(), "");
  QTabBar& tabs = *Find<QTabWidget>(window_, "views").tabBar();
  Click(tabs, tabs.tabRect(1).center());
  ASSERT_TRUE(timeline_.isVisible());
  EXPECT_EQ(ThreadCount(), 1);

  // Left open: Run must take what is in the editor.
  TypeSetting(kInterOp, "4");
  // On a busy machine a step may end before a second thread gets a core.
  int runs = 1;
  for (; runs < 50 && ThreadCount() == 1; ++runs) {
    ASSERT_EQ(PressRun(), "");
  }
  EXPECT_GT(ThreadCount(), 1);
  EXPECT_LE(ThreadCount(), 4);

  QApplication::processEvents();
  const Span span = std::ranges::max(shown().timeline.threads()[1].spans(), {},
                                     &Span::duration_ns);
  Click(*timeline_.viewport(),
        timeline_.plot().SpanRect(span.lane, span).center().toPoint());
  ASSERT_NE(timeline_.picked(), nullptr);
  EXPECT_EQ(timeline_.picked()->lane, span.lane);
  EXPECT_EQ(window_.size(), QSize(1280, 720)) << "the window had to grow";

  WaitForHistory(runs);
  ClickCell(Find<QTreeView>(window_, "history"),
            workbench_.history().list().index(runs - 1, 0));
  ASSERT_TRUE(WaitUntil([&] { return shown().run_id == 1; }));
  EXPECT_EQ(ThreadCount(), 1);
  Click(Find(window_, "load_settings"));
  EXPECT_EQ(Setting(kInterOp).data(), "1");
}

TEST_F(WindowTest, CompareShowsTheRunBeforeAndRepeatsBoth) {
  ASSERT_EQ(PressRun(), "");
  TypeSetting(kInterOp, "1");
  ASSERT_EQ(PressRun(), "");
  ClickMenu({"View", "Compare"});
  const auto& facts = Find<QLabel>(window_, "comparison");
  ASSERT_TRUE(WaitUntil([&] { return facts.text().contains(kInterOp); }));
  EXPECT_EQ(Find<QLabel>(window_, "headline").text(),
            "Too few steps for a verdict on runs 1 and 2");

  Choose(window_, "compare_by", "By node");
  auto& changes = Find<QTreeView>(window_, "changes");
  const QAbstractItemModelTester tester(changes.model());
  ClickCell(changes, changes.model()->index(0, 0));
  EXPECT_EQ(state_.selection().node, changes.model()->index(0, 0).data());

  Choose(window_, "compare_by", "Timelines");
  auto& first = Find<TimelineView>(window_, "first_timeline");
  const auto& second = Find<TimelineView>(window_, "second_timeline");
  QApplication::processEvents();
  EXPECT_NE(first.picked(), nullptr);
  EXPECT_EQ(first.plot().extent().duration_ns(),
            second.plot().extent().duration_ns());
  TurnWheel(*first.viewport(), first.plot().PlotRect().center(), 3);
  const auto offset = [](const TimelineView& view) {
    return view.plot().begin_ns() - view.plot().extent().begin_ns;
  };
  EXPECT_GT(offset(second), 0);
  EXPECT_NEAR(offset(first), offset(second), 1);
  EXPECT_EQ(window_.size(), QSize(1280, 720)) << "the window had to grow";

  Click(Find(window_, "rerun"));
  ASSERT_EQ(Finish(), "");
  EXPECT_EQ(shown().run_id, 4);
  EXPECT_TRUE(WaitUntil([&] { return facts.text().contains("interleaved"); }));
  EXPECT_TRUE(facts.text().contains(
      QRegularExpression("The outputs (agree|are equal)")));
}

TEST_F(WindowTest, AdviceLinksToItsNodesAndOneClickTestsIt) {
  ASSERT_TRUE(
      workbench_.options()
          .SetText(OptionsPart::kConfig, "intra_op_parallelism_threads: 1000")
          .ok());
  ASSERT_EQ(PressRun(), "");
  constexpr const char* kApply = "apply_oversubscribed_threads";
  ASSERT_TRUE(WaitUntil([&] { return window_.findChild<QWidget*>(kApply); }));
  auto& links = Find(window_, "advice_nodes");
  QApplication::processEvents();
  Click(links, {4, links.fontMetrics().height() / 2});
  EXPECT_GE(state_.selected_node(), 0);

  Find<QDoubleSpinBox>(window_, "what_if_factor").setValue(100);
  const auto& prediction = Find<QLabel>(window_, "prediction");
  EXPECT_TRUE(WaitUntil(
      [&] { return prediction.text().startsWith("Predicted, not measured"); }));

  Click(Find(window_, kApply));
  ASSERT_EQ(Finish(), "");
  EXPECT_EQ(workbench_.options().Text(OptionsPart::kConfig), "");
  const auto& facts = Find<QLabel>(window_, "comparison");
  EXPECT_TRUE(facts.isVisible());
  EXPECT_TRUE(WaitUntil([&] { return facts.text().contains("1000"); }));
}

TEST_F(WindowTest, TuningShowsItsTrialsAndCanBeCancelled) {
  ClickMenu({"Run", "Tune"});
  auto& trials = Find<QTreeView>(window_, "trials");
  ASSERT_TRUE(trials.isVisible());
  Enter("budget", "3000");
  Click(Find(window_, "start_tuning"));
  ASSERT_TRUE(WaitUntil([&] { return trials.model()->rowCount() > 0; }));
  Click(Find(window_, "cancel"));
  const auto& summary = Find<QLabel>(window_, "tuning_summary");
  EXPECT_TRUE(summary.text().startsWith("Stopped"));
  EXPECT_FALSE(Find(window_, "use_tuned").isVisible());

  Enter("budget", "1");
  Click(Find(window_, "start_tuning"));
  ASSERT_EQ(Finish(), "");
  auto& plot = Find<TrialPlot>(window_, "trial_plot");
  QApplication::processEvents();
  Click(plot, plot.PointOf(0).toPoint());
  ASSERT_TRUE(WaitUntil([&] { return state_.run() != nullptr; }));
  EXPECT_EQ(shown().run_id, workbench_.tuning()
                                .result()
                                .trials(trials.currentIndex().row())
                                .run_id());
  EXPECT_TRUE(trials.isVisible());
  const HistoryModel& history = workbench_.history().list();
  ASSERT_TRUE(
      WaitUntil([&] { return history.IndexOf(shown().run_id).isValid(); }));
  const QModelIndex stored = history.IndexOf(shown().run_id);
  EXPECT_EQ(history.rowCount(), 2) << "one row for each search";
  EXPECT_EQ(stored.siblingAtColumn(HistoryModel::kMedian).data(),
            trials.currentIndex().siblingAtColumn(1).data());
  Click(Find(window_, "copy_tuned"));
  EXPECT_TRUE(QApplication::clipboard()->text().startsWith("# Measured on"));

  state_.Select({.op_type = "Conv2D"});
  DropAndOpen(Written("other.pbtxt", "node { name: 'x' op: 'NoOp' }"));
  EXPECT_EQ(trials.model()->rowCount(), 0);
  EXPECT_TRUE(Find(window_, "use_tuned").parentWidget()->isHidden());
  EXPECT_EQ(state_.run(), nullptr);
  EXPECT_EQ(state_.selection(), Selection());
  EXPECT_EQ(window_.size(), QSize(1280, 720)) << "the window had to grow";
}

TEST_F(WindowTest, CancelStopsARunAndStoresNothing) {
  Enter("steps", QString::number(Launch::kMaxTimedSteps));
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
  EXPECT_EQ(shown().outcomes.at(0).value, "3");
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
  EXPECT_EQ(Find<QTreeView>(window_, "settings").currentIndex(),
            Setting(kInterOp, OptionsModel::kName));
  TypeSetting(kInterOp, "");

  ClickCell(Find<QTreeView>(window_, "inputs"),
            workbench_.inputs().index(0, InputsModel::kShape));
  Type("5,5");
  const std::string error = PressRun();
  EXPECT_NE(error.find("5,5"), std::string::npos);
  EXPECT_EQ(error.find("--"), std::string::npos)
      << "the window has no flags: " << error;
  EXPECT_TRUE(
      Find<QTreeView>(window_, "inputs").selectionModel()->isRowSelected(0));
}

TEST_F(WindowTest, AnErrorSelectsItsNode) {
  const QTemporaryDir directory;
  const QString path = directory.filePath("divide.pbtxt");
  ASSERT_EQ(WriteFile(path.toStdString(), R"(
      node { name: "x" op: "Placeholder"
             attr { key: "dtype" value { type: DT_INT32 } }
             attr { key: "shape" value { shape {} } } }
      node { name: "ratio" op: "Div" input: "x" input: "x" })"),
            absl::OkStatus());
  Drop(path);
  ASSERT_EQ(Finish(), "");
  const auto run_with = [&](const QString& value) {
    ChooseValues(0, "A constant");
    Answer(value);
    return PressRun();
  };
  ASSERT_EQ(run_with("7"), "");
  EXPECT_EQ(shown().outputs.at(0).toStdString(), "ratio:0  int32[]\n1");
  EXPECT_NE(run_with("0"), "");
  EXPECT_EQ(state_.selected_node(), shown().node_by_name["ratio"]);
}

TEST_F(WindowTest, SavesAndOpensRunOptionsByThemselves) {
  const QTemporaryDir directory;
  const QString path = directory.filePath("timeout.json");
  OptionsModel& form = workbench_.options();
  ASSERT_EQ(form.SetText(OptionsPart::kRunOptions, "timeout_in_ms: 300"),
            absl::OkStatus());
  ClickMenu({"File", "Other options", "Save run options"});
  Answer(path);
  EXPECT_EQ(ReadFile(path.toStdString()).value(),
            "{\n \"timeout_in_ms\": \"300\"\n}\n");

  form.Reset({});
  ClickMenu({"File", "Other options", "Open run options"});
  Answer(path);
  EXPECT_EQ(form.options().run_options().timeout_in_ms(), 300);
}

TEST_F(WindowTest, NoSaveReplacesTheOpenModel) {
  const QTemporaryDir directory;
  const QString model = directory.filePath("model.pb");
  ASSERT_TRUE(QFile::copy("examples/example.pb", model));
  ASSERT_TRUE(
      QFile::setPermissions(model, QFile::ReadOwner | QFile::WriteOwner));
  workbench_.Open(model);
  ASSERT_EQ(Finish(), "");
  ClickMenu({"File", "Save config"});
  auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget());
  ASSERT_NE(dialog, nullptr);
  dialog->setOption(QFileDialog::DontConfirmOverwrite);
  Answer(model);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "is a file of the model", Finish());
  EXPECT_TRUE(ReadFile(model.toStdString()).value() ==
              ReadFile("examples/example.pb").value());
}

TEST_F(WindowTest, OpensEditsRunsSelectsAndExports) {
  const QTemporaryDir directory;
  const QString model = directory.filePath("R&D.pb");
  ASSERT_TRUE(QFile::copy("examples/example.pb", model));
  ClickMenu({"File", "Open model or trace"});
  Answer(model);
  ASSERT_EQ(Finish(), "");
  TypeSetting(kInterOp, "1");
  ASSERT_EQ(PressRun(), "");
  EXPECT_EQ(shown().model_name, "R&D.pb");
  EXPECT_EQ(shown().notes.at(0).toStdString(),
            "Seeded random values were used for 'image' (float32[1,96,96,3]); "
            "change that under Model.");

  QTest::keyClick(&window_, Qt::Key_3, Qt::ControlModifier);
  auto& ops = Find<QTreeView>(window_, "ops");
  ASSERT_TRUE(ops.isVisible());
  ASSERT_TRUE(WaitUntil([&] { return ops.verticalScrollBar()->isVisible(); }));
  EXPECT_LE(ops.header()->length(), ops.viewport()->width());
  ClickCell(ops, ops.model()->index(0, 0));
  const QString costliest = state_.selection().node;
  EXPECT_EQ(costliest, shown().nodes[shown().nodes_by_cost[0]].name);

  const std::string csv = Exported("Op table", directory.filePath("ops.csv"));
  EXPECT_TRUE(csv.substr(csv.find('\n') + 1)
                  .starts_with(costliest.toStdString() + ','));
  EXPECT_NE(Exported("Picture", directory.filePath("ops.svg")).find("GFLOP/s"),
            std::string::npos);
  Exported("Trace", directory.filePath("trace.json"));

  const int64_t calls = shown().activity.CountCalls();
  Drop(directory.filePath("trace.json"));
  ASSERT_EQ(Finish(), "");
  EXPECT_EQ(shown().engine, "imported");
  EXPECT_EQ(shown().activity.CountCalls(), calls);
  EXPECT_GE(state_.selected_node(), 0) << "the selection outlives the run";

  workbench_.Open("examples/example.pb");
  ASSERT_EQ(Finish(), "");
  ClickMenu({"File", "Open recent", directory.filePath("R")});
  ASSERT_EQ(Finish(), "");
  EXPECT_EQ(workbench_.model()->choice.path, model);
}

TEST_F(WindowTest, APinnedScopeMovesInTheNextRun) {
  ASSERT_EQ(PressRun(), "");
  const ScopeTree::Item& scope = *std::find_if(
      shown().scopes.items().begin() + 1, shown().scopes.items().end(),
      [](const ScopeTree::Item& item) { return item.is_scope(); });
  state_.Select({.scope = scope.path});
  QTest::keyClick(&window_, Qt::Key_4, Qt::ControlModifier);
  Click(Find(window_, "pin"));
  EXPECT_EQ(state_.pin_targets(), (QStringList{"CPU:0", "CPU:1"}));
  ClickEntry("CPU:1");
  ASSERT_EQ(PressRun(), "");
  for (const int node : shown().nodes_by_cost)
    EXPECT_EQ(shown().devices[shown().nodes[node].device],
              state_.IsSelected(node) ? "CPU:1" : "CPU:0");
  EXPECT_FALSE(shown().timeline.transfers.empty());
}

TEST_F(WindowTest, TheFormHoldsAPinAgainstTheOpenModel) {
  ASSERT_EQ(workbench_.options().Pin("absent", "CPU:0"), absl::OkStatus());
  const QModelIndex outcome = Setting("stepscope.pin", OptionsModel::kOutcome);
  ASSERT_TRUE(WaitUntil([&] { return !outcome.data().toString().isEmpty(); }));
  EXPECT_EQ(outcome.data().toString().toStdString(), "no effect");
}

TEST_F(WindowTest, PresetsCanBeUndoneAndCopiedAsPython) {
  ClickMenu({"Config", "Presets", "One node at a time"});
  EXPECT_EQ(Setting(kInterOp).data(), "1");
  ClickMenu({"Config", "Copy as Python"});
  EXPECT_TRUE(QApplication::clipboard()->text().contains(
      "inter_op_parallelism_threads"));
  ShowAndActivate(window_);
  Find(window_, "settings").setFocus();
  QTest::keyClick(&window_, Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(Setting(kInterOp).data(), "default");
  QTest::keyClick(&window_, Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
  EXPECT_EQ(Setting(kInterOp).data(), "1");
}

TEST_F(WindowTest, AnotherClientsRunArrivesAndCanBeNamedFilteredAndDeleted) {
  ASSERT_EQ(PressRun(), "");
  WaitForHistory(1);
  proto::RunModelRequest request;
  request.mutable_model()->set_path(
      workbench_.model()->choice.path.toStdString());
  ASSERT_EQ(Client::Connect(daemon_.client_options())
                .value()
                ->RunModel(request)
                .status(),
            absl::OkStatus());
  WaitForHistory(2);
  EXPECT_EQ(shown().run_id, 1);

  auto& table = Find<QTreeView>(window_, "history");
  const auto newest = [&] {
    return table.model()->index(0, HistoryModel::kName);
  };
  ClickCell(table, newest());
  ASSERT_TRUE(WaitUntil([&] { return shown().run_id == 2; }));
  QTest::keyClick(&table, Qt::Key_F2);
  Type("o'clock; DROP");
  PressReturn();
  ASSERT_TRUE(WaitUntil([&] { return newest().data() == "o'clock; DROP"; }));
  Enter("history_filter", "CLOCK");
  WaitForHistory(1);

  ClickCell(table, newest());
  QTest::keyClick(&table, Qt::Key_Delete);
  Click(Find(window_, "confirm"));
  WaitForHistory(0);
  EXPECT_EQ(state_.run(), nullptr);
}

TEST_F(WindowTest, SaysSoWhenTheDaemonIsGoneAndConnectsAgain) {
  TypeSetting(kInterOp, "3");
  PressReturn();
  daemon_.Stop(SIGKILL);
  ASSERT_TRUE(WaitUntil([&] { return banner_.isVisible(); }));
  EXPECT_TRUE(Find<QLabel>(window_, "daemon").text().startsWith("No daemon"));
  EXPECT_NE(PressRun().find("daemon"), std::string::npos);

  daemon_.Start();
  ASSERT_TRUE(WaitUntil([&] { return banner_.message().contains("is back"); }));
  EXPECT_TRUE(Find<QLabel>(window_, "daemon").text().contains("CPU:0"));
  PressRun();
  EXPECT_EQ(shown().outcomes.at(0).value, "3");
}

TEST_F(WindowTest, RecordingSaysHowToConnectAProgram) {
  ClickMenu({"Run", "Record an eager program", "For 1 s"});
  EXPECT_TRUE(workbench_.busy());
  EXPECT_NE(Finish().find("experimental_connect_to_host"), std::string::npos);
}

TEST_F(WindowTest, TheNextWindowHasTheSameThemeAndPanels) {
  ClickMenu({"View", "Theme", "Dark"});
  ClickMenu({"View", "Details"});
  EXPECT_LT(window_.grab().toImage().pixelColor(800, 600).lightness(), 60);
  window_.close();
  ApplyTheme(ThemeChoice::kLight);

  MainWindow next(workbench_);
  ShowAndActivate(next);
  EXPECT_TRUE(Theme().is_dark);
  EXPECT_FALSE(Find(next, "details").isVisible());
}

TEST_F(WindowTest, EveryViewFitsAndEveryControlHasAName) {
  ASSERT_EQ(PressRun(), "");
  EXPECT_LE(window_.minimumSizeHint().width(), 1000);
  EXPECT_LE(window_.minimumSizeHint().height(), 600);
  const MainWindow first(workbench_);
  EXPECT_LT(first.width(), first.screen()->availableSize().width());
  for (QWidget* widget : window_.findChildren<QWidget*>()) {
    const bool is_part =
        qobject_cast<QAbstractSpinBox*>(widget->parent()) != nullptr ||
        widget->window() != &window_ || widget->inherits("QTabBar") ||
        widget->inherits("QAbstractButton");
    if (is_part || (widget->focusPolicy() & Qt::TabFocus) == 0) continue;
    EXPECT_NE(widget->accessibleName(), "")
        << widget->metaObject()->className();
  }
}

}  // namespace

}  // namespace stepscope::gui
