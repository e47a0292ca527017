#include "gui/views/overview/breakdown_bar.h"

#include "gui/views/widgets/part_color.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

constexpr int kBarHeight = 22;
constexpr int kSpacing = 5;

QString Describe(const Breakdown& breakdown, const StepPartName& name) {
  return ToQt(name.title) + "  " + ToQt(FormatMillis(breakdown.ms(name.part)));
}

}  // namespace

BreakdownBar::BreakdownBar(ViewState& state)
    : Chart(state, "Where the step goes") {
  setObjectName("breakdown");
  setFixedHeight(kBarHeight + kSpacing + fontMetrics().height());
}

QRectF BreakdownBar::RectOf(const Breakdown& breakdown, StepPart part) const {
  double left = 0;
  for (const StepPartName& before : kStepParts) {
    if (before.part < part) left += breakdown.share(before.part);
  }
  return {left * width(), 0, breakdown.share(part) * width(), kBarHeight};
}

void BreakdownBar::Paint(QPainter& painter) const {
  const std::optional<Breakdown>& breakdown = run().breakdown;
  if (!breakdown)
    return PaintEmptyState(painter, rect(), "No step was traced.");
  const int key = fontMetrics().ascent() - 3;
  QRect legend(0, kBarHeight + kSpacing, width(), fontMetrics().height());
  for (const StepPartName& name : kStepParts) {
    if (!(breakdown->share(name.part) > 0)) continue;
    painter.fillRect(RectOf(*breakdown, name.part), PartColor(name.part));
    painter.fillRect(legend.left(), legend.center().y() - key / 2, key, key,
                     PartColor(name.part));
    legend.setLeft(legend.left() + key + kSpacing);
    const QString text = Describe(*breakdown, name);
    painter.setPen(Theme().text);
    painter.drawText(legend, Qt::AlignVCenter, text);
    legend.setLeft(legend.left() + fontMetrics().horizontalAdvance(text) +
                   3 * kSpacing);
  }
}

QString BreakdownBar::TipAt(QPoint point) const {
  const std::optional<Breakdown>& breakdown = run().breakdown;
  if (!breakdown) return {};
  for (const StepPartName& name : kStepParts) {
    if (RectOf(*breakdown, name.part).contains(point))
      return Describe(*breakdown, name) + ", " +
             ToQt(FormatShare(breakdown->share(name.part))) + '\n' +
             ToQt(name.meaning);
  }
  return {};
}

}  // namespace stepscope::gui
