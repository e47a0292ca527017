// The real window on the example model, against a real daemon.

#ifndef STEPSCOPE_GUI_WINDOW_FIXTURE_H_
#define STEPSCOPE_GUI_WINDOW_FIXTURE_H_

#include <gtest/gtest.h>

#include <QtCore/QMimeData>
#include <QtCore/QSettings>
#include <QtCore/QTemporaryDir>
#include <QtWidgets/QDialog>
#include <QtWidgets/QMenuBar>
#include <QtWidgets/QStatusBar>
#include <QtWidgets/QTextBrowser>
#include <QtWidgets/QTreeView>

#include "gui/models/workbench.h"
#include "gui/testing/gestures.h"
#include "gui/views/timeline/timeline_view.h"
#include "gui/views/widgets/message_banner.h"
#include "gui/views/window/main_window.h"
#include "runtime/formats/file.h"
#include "tests/harness/test_daemon.h"

namespace stepscope::gui {

inline constexpr const char* kInterOp = "inter_op_parallelism_threads";

class WindowTest : public testing::Test {
 protected:
  explicit WindowTest(std::vector<std::string> flags = {})
      : daemon_(std::move(flags)) {}
  ~WindowTest() override { QSettings().clear(); }

  void SetUp() override {
    window_.resize(1280, 720);
    ShowAndActivate(window_);
    workbench_.Open("examples/example.pb");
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
    CHECK(WaitUntil(
        [&] { return workbench_.history().list().rowCount() == runs; }));
  }

  // Through the menu bar, as in {"File", "Export", "Op table"}.
  void ClickMenu(const QStringList& path) {
    QMenuBar& bar = *window_.menuBar();
    for (QAction* menu : bar.actions()) {
      if (menu->text().remove('&') == path.first())
        Click(bar, bar.actionGeometry(menu).center());
    }
    for (const QString& entry : path.mid(1)) ClickEntry(entry);
  }

  // Types into the dialog that has just opened, and confirms it.
  void Answer(const QString& text) {
    auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    CHECK(dialog != nullptr);
    ShowAndActivate(*dialog);
    Type(text);
    if (QWidget* completions = QApplication::activePopupWidget())
      completions->close();
    QTest::keyClick(dialog->focusWidget(), Qt::Key_Return);
    ShowAndActivate(window_);
  }

  std::string Exported(const QString& entry, const QString& path) {
    ClickMenu({"File", "Export", entry});
    Answer(path);
    CHECK(WaitUntil([&] {
      return window_.statusBar()->currentMessage() == "Exported " + path;
    }));
    return ReadFile(path.toStdString()).value();
  }

  int ThreadCount() const { return state_.run()->timeline.thread_count; }

  // Writes a file into a folder of the test's own, and returns its path.
  QString Written(const QString& name, const std::string& contents) {
    const QString path = folder_.filePath(name);
    CHECK(QDir().mkpath(QFileInfo(path).path()));
    CHECK_OK(WriteFile(path.toStdString(), contents));
    return path;
  }

  void DropAndOpen(const QString& path) {
    Drop(path);
    ASSERT_EQ(Finish(), "");
  }

  void ChooseValues(int row, const QString& entry) {
    ClickCell(Find<QTreeView>(window_, "inputs"),
              workbench_.inputs().index(row, InputsModel::kValues));
    ClickEntry(entry);
  }

  // Waits for the text, since some of it comes from the daemon.
  testing::AssertionResult DetailsSay(const QString& text) {
    const auto& details = Find<QTextBrowser>(window_, "details");
    if (QTest::qWaitFor([&] { return details.toPlainText().contains(text); },
                        20'000))
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << details.toPlainText().toStdString();
  }

  const RunAnalysis& shown() { return *workbench_.view_state().run(); }

  QTemporaryDir folder_;
  TestDaemon daemon_;
  Workbench workbench_{daemon_.client_options()};
  ViewState& state_ = workbench_.view_state();
  MainWindow window_{workbench_};
  MessageBanner& banner_ = Find<MessageBanner>(window_, "banner");
  TimelineView& timeline_ = Find<TimelineView>(window_, "timeline");
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_WINDOW_FIXTURE_H_
