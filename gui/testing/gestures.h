// What a user does to a window, as real key and mouse events.

#ifndef STEPSCOPE_GUI_TESTING_GESTURES_H_
#define STEPSCOPE_GUI_TESTING_GESTURES_H_

#include <QtTest/QTest>
#include <QtWidgets/QAbstractItemView>
#include <QtWidgets/QApplication>
#include <functional>

#include "absl/log/check.h"

namespace stepscope::gui {

// Runs the event loop. The limit only ends a test that would hang.
inline bool WaitUntil(const std::function<bool()>& done) {
  return QTest::qWaitFor(done, 60'000);
}

inline void ShowAndActivate(QWidget& window) {
  window.show();
  window.activateWindow();
  CHECK(WaitUntil([&] { return QApplication::activeWindow() == &window; }));
}

template <typename Widget = QWidget>
Widget& Find(const QWidget& parent, const char* name) {
  auto* found = dynamic_cast<Widget*>(parent.findChild<QWidget*>(name));
  CHECK(found != nullptr) << name;
  return *found;
}

inline void Click(QWidget& widget, QPoint position = {}) {
  QTest::mouseClick(&widget, Qt::LeftButton, {}, position);
}

inline void ClickCell(QAbstractItemView& view, const QModelIndex& index) {
  view.scrollTo(index);
  Click(*view.viewport(), view.visualRect(index).center());
}

// Replaces the text of the widget that has the focus.
inline void Type(const QString& text) {
  QWidget* editor = QApplication::focusWidget();
  QTest::keyClick(editor, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(editor, Qt::Key_Backspace);
  QTest::keyClicks(editor, text);
}

inline void PressReturn() {
  QTest::keyClick(QApplication::focusWidget(), Qt::Key_Return);
  QApplication::processEvents();
}

inline void Drag(QWidget& widget, QPoint from, QPoint to) {
  QTest::mousePress(&widget, Qt::LeftButton, {}, from);
  QTest::mouseMove(&widget, to);
  QTest::mouseRelease(&widget, Qt::LeftButton, {}, to);
}

inline void TurnWheel(QWidget& widget, QPointF position, int notches) {
  QWheelEvent event(position, widget.mapToGlobal(position), {},
                    {0, 120 * notches}, {}, {}, Qt::NoScrollPhase, false);
  QApplication::sendEvent(&widget, &event);
}

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_TESTING_GESTURES_H_
