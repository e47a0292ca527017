// Regenerates docs/images/inspector.png from real runs of the example, in the
// real window and a daemon of its own.

#include <QtCore/QDir>
#include <QtWidgets/QTabWidget>
#include <QtWidgets/QTreeView>

#include "absl/log/log.h"
#include "gui/models/workbench.h"
#include "gui/testing/gestures.h"
#include "gui/views/main_window.h"
#include "gui/views/theme.h"
#include "tests/harness/test_daemon.h"

namespace stepscope::gui {
namespace {

void TakeScreenshot(const QString& path) {
  ApplyTheme();
  const TestDaemon daemon;
  Workbench workbench(daemon.client_options());
  MainWindow window(workbench);
  QObject::connect(&workbench, &Workbench::Failed,
                   [](const QString& what, const QString& why) {
                     LOG(QFATAL) << (what + ": " + why).toStdString();
                   });
  ShowAndActivate(window);
  workbench.OpenModel("examples/example.pb");
  CHECK(WaitUntil([&] { return workbench.CanRun(); }));

  const auto set = [&](const char* field, const char* value) {
    ClickCell(Find<QTreeView>(window, "settings"),
              workbench.options().IndexOf(field, OptionsModel::kValue));
    Type(value);
    PressReturn();
  };
  set("intra_op_parallelism_threads", "1");
  int runs = 0;
  for (const char* threads : {"1", "2"}) {
    set("inter_op_parallelism_threads", threads);
    workbench.Run();
    ++runs;
    CHECK(WaitUntil([&] { return workbench.history().rowCount({}) == runs; }));
  }

  Find<QTabWidget>(window, "views").setCurrentIndex(1);
  const RunAnalysis& run = *workbench.view_state().run();
  workbench.view_state().Select({.node = run.nodes[run.nodes_by_cost[0]].name});
  QApplication::processEvents();
  CHECK(window.grab().save(path)) << "cannot write " << path.toStdString();
}

}  // namespace

}  // namespace stepscope::gui

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  const QDir workspace(qEnvironmentVariable("BUILD_WORKSPACE_DIRECTORY", "."));
  CHECK(workspace.mkpath("docs/images"));
  stepscope::gui::TakeScreenshot(
      workspace.filePath("docs/images/inspector.png"));
}
