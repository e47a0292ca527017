// Draws an allocator's use over time, for the timeline and the memory view.

#ifndef STEPSCOPE_GUI_VIEWS_MEMORY_MEMORY_PLOT_H_
#define STEPSCOPE_GUI_VIEWS_MEMORY_MEMORY_PLOT_H_

#include <QtCore/QRect>
#include <QtGui/QPainter>

#include "gui/models/step_analysis.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {

// The top of `area` is the peak. Each column of pixels shows the greatest use
// during the time that it covers.
inline void PaintMemoryCurve(QPainter& painter, const QRect& area,
                             const MemoryCurve& curve, double begin_ns,
                             double end_ns) {
  const double column_ns = (end_ns - begin_ns) / std::max(area.width(), 1);
  const double scale =
      area.height() / std::max<double>(curve.use().peak.bytes, 1);
  const QColor fill = Mix(Theme().accent, Theme().base, 0.6);
  for (int x = 0; x < area.width(); ++x) {
    const double from = begin_ns + x * column_ns;
    const int length =
        qRound(scale * curve.MostBetween(from, from + column_ns).bytes);
    if (length > 0)
      painter.fillRect(area.left() + x, area.bottom() + 1 - length, 1, length,
                       fill);
  }
}

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_MEMORY_MEMORY_PLOT_H_
