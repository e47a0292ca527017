// A widget that paints itself from the current run, and has a tooltip for each
// of its points.

#ifndef STEPSCOPE_GUI_VIEWS_WIDGETS_CHART_H_
#define STEPSCOPE_GUI_VIEWS_WIDGETS_CHART_H_

#include <QtGui/QHelpEvent>
#include <QtGui/QPainter>
#include <QtWidgets/QToolTip>
#include <QtWidgets/QWidget>

#include "gui/models/text.h"
#include "gui/models/view_state.h"

namespace stepscope::gui {

class Chart : public QWidget {
 protected:
  Chart(ViewState& state, const QString& title) : state_(state) {
    setAccessibleName(title);
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    for (const auto signal :
         {&ViewState::RunChanged, &ViewState::StepChanged,
          &ViewState::SelectionChanged, &ViewState::FilterChanged})
      connect(&state, signal, this, [this] { update(); });
  }

  ViewState& state() const { return state_; }
  // The three below are called only while there is a run.
  const RunAnalysis& run() const { return *state_.run(); }

  virtual void Paint(QPainter& painter) const = 0;
  // Returns the tooltip as plain text, or "" for no tooltip.
  virtual QString TipAt(QPoint /*point*/) const { return {}; }
  virtual void Press(QPoint /*point*/) {}

  bool event(QEvent* event) override {
    if (state_.run() && event->type() == QEvent::ToolTip) {
      const auto& help = static_cast<const QHelpEvent&>(*event);
      QToolTip::showText(help.globalPos(), PlainToolTip(TipAt(help.pos())),
                         this, QRect(help.pos() - QPoint(4, 4), QSize(8, 8)));
      return true;
    }
    return QWidget::event(event);
  }

  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    if (state_.run()) Paint(painter);
  }

  void mousePressEvent(QMouseEvent* event) override {
    // The right button selects too, for the menu that follows.
    if (state_.run() && event->button() != Qt::MiddleButton)
      Press(event->pos());
  }

 private:
  ViewState& state_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WIDGETS_CHART_H_
