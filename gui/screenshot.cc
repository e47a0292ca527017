// Regenerates the pictures in docs/images by following the walk-through of
// docs/inspector.md, in the real window and a daemon of its own.

#include <QtCore/QDir>
#include <QtWidgets/QTabWidget>
#include <QtWidgets/QTreeView>

#include "absl/log/log.h"
#include "gui/models/workbench.h"
#include "gui/testing/gestures.h"
#include "gui/views/graph/graph_canvas.h"
#include "gui/views/widgets/theme.h"
#include "gui/views/window/main_window.h"
#include "tests/harness/test_daemon.h"

namespace stepscope::gui {
namespace {

enum Tab { kOverview, kTimeline, kOps, kGraph, kMemory, kCompare, kTune };

class WalkThrough {
 public:
  explicit WalkThrough(const QDir& images) : images_(images) {
    QObject::connect(&workbench_, &Workbench::Failed,
                     [](const QString& what, const QString& why) {
                       LOG(QFATAL) << (what + ": " + why).toStdString();
                     });
    ApplyTheme(ThemeChoice::kLight);
    ShowAndActivate(window_);
    workbench_.OpenModel("examples/example.pb");
    CHECK(WaitUntil([&] { return workbench_.CanRun(); }));
  }

  void Follow() {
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
    auto& graph = Find<GraphCanvas>(window_, "graph");
    CHECK(WaitUntil([&] { return graph.graph() != nullptr; }));
    Save("graph.png");

    Show(kOverview);
    Press("apply_queued_branches");
    Choose(window_, "compare_by", "Timelines");
    Save("compare.png");
    Show(kTimeline);
    Save("timeline.png");

    Show(kTune);
    Press("start_tuning");
    Save("tune.png");

    ApplyTheme(ThemeChoice::kDark);
    Show(kMemory);
    Save("memory.png");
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
  TestDaemon daemon_;
  Workbench workbench_{daemon_.client_options()};
  MainWindow window_{workbench_};
};

}  // namespace

}  // namespace stepscope::gui

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  const QDir workspace(qEnvironmentVariable("BUILD_WORKSPACE_DIRECTORY", "."));
  CHECK(workspace.mkpath("docs/images"));
  stepscope::gui::WalkThrough(workspace.filePath("docs/images")).Follow();
}
