// The strip of controls above a view, and what goes into it.

#ifndef STEPSCOPE_GUI_VIEWS_WIDGETS_CONTROLS_H_
#define STEPSCOPE_GUI_VIEWS_WIDGETS_CONTROLS_H_

#include <QtCore/QList>
#include <QtCore/QString>
#include <QtCore/QStringList>

#include "gui/models/view_state.h"

class QComboBox;
class QLayout;
class QToolButton;
class QWidget;

namespace stepscope::gui {

// `name` is the object's name, and `title` what a screen reader says.
QComboBox* Choice(const char* name, const QString& title,
                  const QStringList& items);
QToolButton* Button(const char* name, const QString& text, const QString& tip);

// Chooses among the traced steps.
QWidget* StepPicker(ViewState& state);

// A null entry takes the spare room.
QLayout* ControlBar(const QList<QWidget*>& controls);

// Lays out `page` with the bar on top and `body` in the rest.
void FillPage(QWidget& page, QLayout* bar, QWidget* body);

// Stacks two widgets, with a draggable handle between them. `name` is the key
// under which the window remembers their heights.
QWidget* Stacked(const char* name, QWidget* top, QWidget* bottom,
                 int top_percent);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WIDGETS_CONTROLS_H_
