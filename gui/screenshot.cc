// Regenerates the pictures in docs/images by following the walk-through of
// docs/inspector.md, in the real window and a daemon of its own. The pictures
// of the GPU's bottleneck need a history with those runs, as the one argument.

#include <QtCore/QDir>
#include <QtWidgets/QTabWidget>
#include <QtWidgets/QTreeView>

#include "absl/log/log.h"
#include "gui/models/workbench.h"
#include "gui/testing/gestures.h"
#include "gui/views/graph/graph_canvas.h"
#include "gui/views/timeline/timeline_view.h"
#include "gui/views/widgets/theme.h"
#include "gui/views/window/main_window.h"
#include "tests/harness/test_daemon.h"

namespace stepscope::gui {
namespace {

enum Tab { kOverview, kTimeline, kOps, kGraph, kMemory, kCompare, kTune };

class WalkThrough {
 public:
  WalkThrough(const QDir& images, const TestDaemon& daemon)
      : images_(images), workbench_(daemon.client_options()) {
    QObject::connect(&workbench_, &Workbench::Failed,
                     [](const QString& what, const QString& why) {
                       LOG(QFATAL) << (what + ": " + why).toStdString();
                     });
    ApplyTheme(ThemeChoice::kLight);
    window_.resize(1280, 720);
    ShowAndActivate(window_);
  }

  void FollowOnCpu() {
    workbench_.Open("examples/example.pb");
    CHECK(WaitUntil([&] { return workbench_.CanRun(); }));
    workbench_.view_state().Select({.node = "block1/far/5x5/conv"});
    Save("model.png");
    workbench_.view_state().Select({});

    Set("intra_op_parallelism_threads", "1");
    Set("inter_op_parallelism_threads", "1");
    Run();
    Save("overview.png");

    Show(kOps);
    Choose(window_, "chart", "Roofline");
    const auto& ops = Find<QTreeView>(window_, "ops");
    ClickCell(Find<QTreeView>(window_, "ops"), ops.model()->index(0, 0));
    Save("ops.png");

    Show(kGraph);
    Choose(window_, "graph_kind", "Cost graph");
    auto& graph = Find<GraphCanvas>(window_, "graph");
    CHECK(WaitUntil([&] { return graph.graph() != nullptr; }));
    Save("graph.png");

    Show(kOverview);
    Press("apply_queued_branches");
    Choose(window_, "compare_by", "Timelines");
    Save("compare.png");

    Show(kTune);
    Press("start_tuning");
    Save("tune.png");

    ApplyTheme(ThemeChoice::kDark);
    Show(kMemory);
    Save("memory.png");
  }

  // Run 1 is a profile, and runs 3 and 4 are its advice being tested.
  void FollowOnGpu() {
    const ViewState& state = workbench_.view_state();
    const auto show_run = [&](int64_t run_id) {
      workbench_.history().Show(run_id);
      CHECK(WaitUntil(
          [&] { return state.run() && state.run()->run_id == run_id; }));
    };
    show_run(1);
    Save("gpu-overview.png");

    Show(kTimeline);
    auto& timeline = Find<TimelineView>(window_, "timeline");
    workbench_.view_state().Select(
        {.node = state.run()->nodes[state.run()->nodes_by_cost[0]].name});
    QTest::keyClicks(&timeline, "fssssss");
    const Span& kernel = *timeline.picked();
    Click(*timeline.viewport(),
          timeline.plot().SpanRect(kernel.lane, kernel).center().toPoint());
    Save("timeline.png");

    show_run(3);
    show_run(4);
    Show(kCompare);
    Choose(window_, "compare_by", "By node");
    Save("gpu-compare.png");
  }

 private:
  void Set(const char* field, const char* value) {
    ClickCell(Find<QTreeView>(window_, "settings"),
              workbench_.options().IndexOf(field, OptionsModel::kValue));
    Type(value);
    PressReturn();
  }

  void Run() {
    HistoryModel& history = workbench_.history().list();
    const int runs = history.rowCount({});
    workbench_.Run();
    CHECK(WaitUntil(
        [&] { return !workbench_.busy() && history.rowCount({}) > runs; }));
  }

  void Press(const char* button) {
    Click(Find(window_, button));
    CHECK(WaitUntil([&] { return !workbench_.busy(); }));
  }

  void Show(Tab tab) {
    Find<QTabWidget>(window_, "views").setCurrentIndex(tab);
    QApplication::processEvents();
  }

  void Save(const char* name) {
    // Outcomes and layouts arrive from other threads.
    QTest::qWait(500);
    CHECK(window_.grab().save(images_.filePath(name)))
        << "cannot write " << name;
  }

  const QDir images_;
  Workbench workbench_;
  MainWindow window_{workbench_};
};

}  // namespace

}  // namespace stepscope::gui

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  const QDir workspace(qEnvironmentVariable("BUILD_WORKSPACE_DIRECTORY", "."));
  CHECK(workspace.mkpath("docs/images"));
  const QDir images = workspace.filePath("docs/images");
  using stepscope::gui::WalkThrough;
  WalkThrough(images, stepscope::TestDaemon()).FollowOnCpu();
  if (argc < 2) return 0;
  stepscope::TestDaemon daemon;
  daemon.Stop();
  const QString history =
      QString::fromStdString(daemon.state_dir()) + "/history.sqlite";
  CHECK(QFile::remove(history) && QFile::copy(argv[1], history))
      << "cannot copy " << argv[1];
  daemon.Start();
  WalkThrough(images, daemon).FollowOnGpu();
}
