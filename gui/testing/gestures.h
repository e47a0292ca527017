// What a user does to a window, as real key and mouse events.

#ifndef STEPSCOPE_GUI_TESTING_GESTURES_H_
#define STEPSCOPE_GUI_TESTING_GESTURES_H_

#include <QtCore/QPointer>
#include <QtTest/QTest>
#include <QtWidgets/QAbstractItemView>
#include <QtWidgets/QApplication>
#include <QtWidgets/QComboBox>
#include <QtWidgets/QMenu>
#include <algorithm>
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

// Presses the right button, and asks for a menu as the platform would.
inline void RightClick(QWidget& widget, QPoint position) {
  QTest::mousePress(&widget, Qt::RightButton, {}, position);
  QContextMenuEvent event(QContextMenuEvent::Mouse, position,
                          widget.mapToGlobal(position));
  QApplication::sendEvent(&widget, &event);
  QTest::mouseRelease(&widget, Qt::RightButton, {}, position);
}

inline void DoubleClick(QWidget& widget, QPoint position) {
  Click(widget, position);
  QTest::mouseDClick(&widget, Qt::LeftButton, {}, position);
}

// Chooses an entry of a combo box with the arrow keys.
inline void Choose(const QWidget& parent, const char* name,
                   const QString& text) {
  auto& choice = Find<QComboBox>(parent, name);
  const int wanted = choice.findText(text);
  CHECK(wanted >= 0) << text.toStdString();
  while (choice.currentIndex() != wanted)
    QTest::keyClick(&choice,
                    choice.currentIndex() < wanted ? Qt::Key_Down : Qt::Key_Up);
}

// Clicks an entry of the menu that is open.
inline void ClickEntry(const QString& text) {
  const QPointer<QMenu> menu =
      qobject_cast<QMenu*>(QApplication::activePopupWidget());
  CHECK(menu != nullptr);
  const QList<QAction*> actions = menu->actions();
  const auto found = std::ranges::find_if(actions, [&](const QAction* action) {
    return action->text().remove('&').startsWith(text);
  });
  CHECK(found != actions.end()) << text.toStdString();
  Click(*menu, menu->actionGeometry(*found).center());
  QApplication::processEvents();
  // A submenu opens after a delay.
  CHECK(WaitUntil(
      [&] { return !menu || QApplication::activePopupWidget() != menu; }));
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
