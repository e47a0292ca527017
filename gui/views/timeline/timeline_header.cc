#include "gui/views/timeline/timeline_header.h"

#include <algorithm>
#include <cmath>

#include "gui/models/text.h"
#include "gui/views/widgets/part_color.h"

namespace stepscope::gui {
namespace {

class Painter {
 public:
  Painter(QPainter& painter, const TimelineScene& scene)
      : painter_(painter),
        state_(scene.state),
        timeline_(state_.run()->timeline),
        geometry_(scene.geometry),
        width_(geometry_.LegendRect().width()),
        shown_end_ns_(scene.shown.end_ns) {}

  void PaintMinimap() {
    const QRect area = geometry_.MinimapRect();
    if (area.isEmpty()) return;
    painter_.fillRect(0, area.top(), width_, area.height(), Theme().panel);
    const auto origin = static_cast<double>(geometry_.extent().begin_ns);
    const double column_ns = std::max<double>(geometry_.extent().duration_ns(),
                                              geometry_.end_ns() - origin) /
                             area.width();
    const double left =
        area.left() + (geometry_.begin_ns() - origin) / column_ns;
    const double right =
        area.left() + (geometry_.end_ns() - origin) / column_ns;
    const QRect window(qRound(left), area.top() + 1,
                       std::max(qRound(right - left), 2), area.height() - 3);
    painter_.fillRect(window, Theme().selection);
    const QColor color = Mix(Theme().muted, Theme().panel, 0.45);
    for (int x = 0; x < area.width(); ++x) {
      const double time = origin + x * column_ns;
      if (time >= static_cast<double>(shown_end_ns_)) break;
      const auto share = static_cast<size_t>(time / timeline_.duration_ns *
                                             (timeline_.busyness.size() - 1));
      const int length =
          qRound(timeline_.busyness[share] * (area.height() - 8));
      if (length > 0)
        painter_.fillRect(area.left() + x, area.bottom() - 2 - length, 1,
                          length, color);
    }
    painter_.setPen(Theme().accent);
    painter_.drawRect(window);
    painter_.setPen(Theme().muted);
    painter_.drawText(QRect(10, area.top(), area.left(), area.height()),
                      Qt::AlignVCenter, "Overview");
  }

  void PaintRuler() {
    const QRect ruler = geometry_.RulerRect();
    for (const auto& [x, label] : geometry_.Ticks()) {
      painter_.setPen(Faded(Theme().muted));
      painter_.drawLine(x, ruler.top() + 6, x, geometry_.PlotRect().bottom());
      if (x + 4 + painter_.fontMetrics().horizontalAdvance(label) > width_)
        break;
      painter_.setPen(Theme().muted);
      painter_.drawText(x + 4, ruler.bottom() - 6, label);
    }
    painter_.setPen(Theme().border);
    painter_.drawLine(0, ruler.bottom(), width_, ruler.bottom());
  }

  void PaintSteps() {
    const QRect area = geometry_.StepsRect();
    if (area.isEmpty()) return;
    painter_.fillRect(0, area.top(), width_, area.height(), Theme().panel);
    PaintLabel(area, "Steps");
    const int last = timeline_.StepAt(
        std::min<double>(geometry_.end_ns(), shown_end_ns_ - 1));
    for (int step = timeline_.StepAt(geometry_.begin_ns()); step <= last;
         ++step) {
      const TimeRange range = timeline_.steps[step];
      const QRectF box(
          QPointF(std::max<double>(geometry_.XAt(range.begin_ns), area.left()),
                  area.top()),
          QPointF(
              std::min<double>(geometry_.XAt(range.end_ns), area.right() + 1),
              area.bottom() + 1));
      const bool is_current = step == state_.step_index();
      if (is_current) painter_.fillRect(box, Theme().selection);
      if (box.width() < 4) continue;
      if (box.left() > area.left()) {
        painter_.setPen(Theme().muted);
        painter_.drawLine(QLineF(
            box.topLeft(), QPointF(box.left(), geometry_.PlotRect().bottom())));
      }
      if (box.width() < 20) continue;
      const QString number = QString::number(step + 1);
      const QString time = ToQt(FormatNanos(range.duration_ns()));
      painter_.setPen(is_current ? Theme().accent : Theme().text);
      painter_.drawText(box.adjusted(4, 0, 0, 0), Qt::AlignVCenter,
                        FirstThatFits(painter_.fontMetrics(),
                                      {number + "  ·  " + time, number},
                                      qRound(box.width()) - 6));
    }
  }

  // Each column of pixels is divided among the parts of its time.
  void PaintParts() {
    const QRect area = geometry_.PartsRect().adjusted(0, 1, 0, -1);
    PaintLabel(area, "Breakdown");
    const PartStrip& parts = timeline_.summary().parts;
    const auto time_at = [&](int x) {
      return std::llround(std::floor(geometry_.TimeAt(x)));
    };
    for (int x = area.left(); x <= area.right(); ++x) {
      const int64_t from = time_at(x);
      if (from >= shown_end_ns_) break;
      const int64_t to = std::max<int64_t>(time_at(x + 1), from + 1);
      const PartStrip::Totals before = parts.Until(from);
      const PartStrip::Totals after = parts.Until(to);
      int64_t sum = 0;
      int bottom = area.bottom() + 1;
      for (const StepPartName& name : kStepParts) {
        const auto part = static_cast<size_t>(name.part);
        sum += after[part] - before[part];
        const int top =
            area.bottom() + 1 -
            qRound(area.height() * static_cast<double>(sum) / (to - from));
        if (top < bottom)
          painter_.fillRect(x, top, 1, bottom - top, PartColor(name.part));
        bottom = top;
      }
    }
  }

 private:
  void PaintLabel(const QRect& area, const QString& text) {
    painter_.setPen(Theme().muted);
    painter_.drawText(QRect(10, area.center().y() - 10, area.left(), 21),
                      Qt::AlignVCenter, text);
  }

  QPainter& painter_;
  const ViewState& state_;
  const Timeline& timeline_;
  const TimelineGeometry& geometry_;
  const int width_;
  const int64_t shown_end_ns_;
};

}  // namespace

void PaintTimelineHeader(QPainter& painter, const TimelineScene& scene) {
  Painter header(painter, scene);
  header.PaintMinimap();
  header.PaintRuler();
  header.PaintSteps();
  header.PaintParts();
}

}  // namespace stepscope::gui
