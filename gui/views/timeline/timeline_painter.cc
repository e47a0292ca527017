#include "gui/views/timeline/timeline_painter.h"

#include <QtGui/QPainterPath>
#include <algorithm>
#include <array>
#include <ranges>

#include "gui/models/text.h"
#include "gui/views/memory/memory_plot.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

constexpr int kBusynessParts = 512;
// More arrows would hide the spans, and be slow to draw.
constexpr int kMaxArrows = 60;
constexpr int kMinCaptionWidth = 40;

class Painter {
 public:
  Painter(QPainter& painter, const TimelineScene& scene)
      : painter_(painter),
        scene_(scene),
        state_(scene.state),
        run_(*state_.run()),
        timeline_(state_.step().timeline),
        geometry_(scene.geometry),
        plot_(geometry_.PlotRect()),
        width_(geometry_.LegendRect().width()) {
    for (int i = 0; i <= kCategoryColors; ++i) {
      colors_[i] = CategoryColor(i);
      faded_[i] = Faded(colors_[i]);
    }
  }

  void PaintAll() {
    PaintMinimap();
    PaintRuler();
    PaintCounter();
    PaintLegend();
    for (int lane = std::max(geometry_.LaneFrom(plot_.top()), 0);
         lane < geometry_.lane_count() &&
         geometry_.LaneRect(lane).top() - TimelineGeometry::kDeviceHeight <
             plot_.bottom();
         ++lane) {
      painter_.setClipRect(0, plot_.top(), width_, plot_.height());
      PaintLaneLabel(lane);
      painter_.setClipRect(plot_);
      for (const Span* span : timeline_.lanes[lane].Visible(
               geometry_.begin_ns(), geometry_.end_ns(), plot_.width()))
        PaintSpan(*span);
    }
    // The picked span is drawn separately, because a longer neighbour may have
    // taken its pixel.
    if (const Span* span = scene_.picked;
        span != nullptr && span->end_ns >= geometry_.begin_ns() &&
        span->begin_ns <= geometry_.end_ns())
      PaintSpan(*span);
    painter_.setRenderHint(QPainter::Antialiasing);
    PaintTransfers();
    if (scene_.picked != nullptr) PaintDependencies(*scene_.picked);
    if (scene_.range.is_range()) PaintRange();
  }

 private:
  void PaintMinimap() {
    const QRect area = geometry_.MinimapRect();
    painter_.fillRect(0, area.top(), width_, area.height(), Theme().panel);
    const double duration =
        std::max(geometry_.duration_ns(), geometry_.end_ns());
    const double left =
        area.left() + area.width() * geometry_.begin_ns() / duration;
    const double right =
        area.left() + area.width() * geometry_.end_ns() / duration;
    const QRect window(qRound(left), area.top() + 1,
                       std::max(qRound(right - left), 2), area.height() - 3);
    painter_.fillRect(window, Theme().selection);
    const QColor color = Mix(Theme().muted, Theme().panel, 0.45);
    for (int x = 0; x < area.width(); ++x) {
      const int length =
          qRound(scene_.busyness[x * scene_.busyness.size() / area.width()] *
                 (area.height() - 8));
      if (length > 0)
        painter_.fillRect(area.left() + x, area.bottom() - 2 - length, 1,
                          length, color);
    }
    painter_.setPen(Theme().accent);
    painter_.drawRect(window);
    painter_.setPen(Theme().muted);
    painter_.drawText(QRect(10, area.top(), area.left(), area.height()),
                      Qt::AlignVCenter, "Whole step");
  }

  void PaintRuler() {
    const QRect ruler = geometry_.RulerRect();
    for (const auto& [x, label] : geometry_.Ticks()) {
      painter_.setPen(Faded(Theme().muted));
      painter_.drawLine(x, ruler.top() + 6, x, plot_.bottom());
      if (x + 4 + painter_.fontMetrics().horizontalAdvance(label) > width_)
        break;
      painter_.setPen(Theme().muted);
      painter_.drawText(x + 4, ruler.bottom() - 6, label);
    }
    painter_.setPen(Theme().border);
    painter_.drawLine(0, ruler.bottom(), width_, ruler.bottom());
  }

  void PaintCounter() {
    const QRect area = geometry_.CounterRect();
    if (area.isEmpty()) return;
    const MemoryCurve& curve = state_.step().memory.front();
    PaintMemoryCurve(painter_, area.adjusted(0, 5, 0, 0), curve,
                     geometry_.begin_ns(), geometry_.end_ns());
    painter_.setPen(Theme().border);
    painter_.drawLine(0, area.top(), width_, area.top());
    painter_.setPen(Theme().text);
    PaintCaption(painter_,
                 QRect(10, area.top(), area.left() - 14, area.height()),
                 "Memory", "to " + ToQt(FormatBytes(curve.use().peak.bytes)),
                 Theme().muted);
  }

  void PaintLegend() {
    QStringList labels;
    for (const OpTypeProfile& op_type :
         run_.op_types | std::views::take(kCategoryColors + 1))
      labels.append(op_type.op);
    painter_.fillRect(geometry_.LegendRect(), Theme().panel);
    PaintCategoryLegend(painter_, geometry_.LegendRect(), labels);
  }

  void PaintLaneLabel(int lane) {
    const Lane& source = timeline_.lanes[lane];
    const QRect row = geometry_.LaneRect(lane);
    painter_.setPen(Theme().text);
    if (geometry_.BeginsDevice(lane)) {
      const QRect heading(0, row.top() - TimelineGeometry::kDeviceHeight,
                          row.width(), TimelineGeometry::kDeviceHeight);
      const QFont font = painter_.font();
      painter_.fillRect(heading, Theme().panel);
      painter_.setFont(Bold(font));
      painter_.drawText(heading.adjusted(10, 0, 0, 0), Qt::AlignVCenter,
                        source.device());
      painter_.setFont(font);
    }
    const double busy = static_cast<double>(source.busy_ns()) /
                        std::max<double>(timeline_.duration_ns, 1);
    PaintCaption(painter_,
                 QRect(10, row.top(), plot_.left() - 14, row.height()),
                 source.thread(),
                 ToQt(FormatShare(busy)) +
                     (lane == Timeline::kCriticalLane ? " of step" : " busy"),
                 Theme().muted);
    painter_.setPen(Faded(Theme().muted));
    painter_.drawLine(row.bottomLeft(), row.bottomRight());
  }

  void PaintSpan(const Span& span) {
    const NodeProfile& node = run_.nodes[span.node];
    const int category =
        node.ran() ? std::min(node.op_type, kCategoryColors) : kCategoryColors;
    QColor color =
        state_.Matches(span.node) ? colors_[category] : faded_[category];
    if (span.is_uncounted) color = Mix(color, Theme().base, 0.5);
    if (&span == scene_.hovered) color = color.lighter(112);
    QRect rect = geometry_.SpanRect(span.lane, span).toAlignedRect();
    const bool is_wide = rect.width() > 4;
    // A gap tells neighbours of one colour apart.
    if (is_wide) rect.adjust(0, 0, -2, 0);
    painter_.fillRect(rect, color);
    if (rect.width() > kMinCaptionWidth) {
      painter_.setPen(TextColorOn(color));
      PaintCaption(painter_, rect.adjusted(4, 0, -2, 0), node.op,
                   ShortName(node.name), TextColorOn(color));
    }
    if (!state_.IsSelected(span.node)) return;
    if (is_wide || &span == scene_.picked) {
      painter_.setPen(
          QPen(Theme().text, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
      painter_.drawRect(rect);
    } else {
      painter_.fillRect(rect.left(), rect.bottom() - 2, rect.width(), 4,
                        Theme().text);
    }
  }

  void PaintArrow(const Span& from, const Span& to, const QColor& color,
                  Qt::PenStyle style) {
    const auto point = [&](int64_t time_ns, int lane) {
      // Far outside the view, the raster engine's coordinates overflow.
      return QPointF(
          std::clamp(geometry_.XAt(time_ns), -2000.0, width_ + 2000.0),
          geometry_.LaneRect(lane).center().y());
    };
    const QPointF start = point(from.end_ns, from.lane);
    const QPointF end = point(to.begin_ns, to.lane);
    const double bow =
        from.lane == to.lane ? -geometry_.LaneRect(to.lane).height() / 2.0 : 0;
    const double reach = std::clamp((end.x() - start.x()) / 2, 8.0, 60.0);
    QPainterPath path(start);
    path.cubicTo(start + QPointF(reach, bow), end + QPointF(-reach, bow), end);
    painter_.strokePath(path, QPen(color, 1, style));
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(color);
    painter_.drawPolygon(
        QPolygonF({end, end + QPointF(-7, -4), end + QPointF(-7, 4)}));
  }

  void PaintTransfers() {
    const auto first_from = [this](double time_ns) {
      return std::ranges::partition_point(
          timeline_.transfers, [&](const Transfer& transfer) {
            return static_cast<double>(transfer.to->begin_ns) < time_ns;
          });
    };
    const std::span visible(first_from(geometry_.begin_ns()),
                            first_from(geometry_.end_ns()));
    if (visible.size() > kMaxArrows) {
      painter_.setPen(Theme().warning);
      painter_.drawText(
          plot_.adjusted(0, 2, -4, 0), Qt::AlignRight,
          QString("%1 transfers between devices; zoom in to see them")
              .arg(visible.size()));
      return;
    }
    for (const Transfer& transfer : visible)
      PaintArrow(*transfer.from, *transfer.to, Theme().warning, Qt::DashLine);
  }

  void PaintDependencies(const Span& span) {
    const NodeProfile& node = run_.nodes[span.node];
    for (const int input : node.inputs | std::views::take(kMaxArrows)) {
      if (const Span* from = timeline_.LastSpanBy(input, span.begin_ns))
        PaintArrow(*from, span, Theme().text, Qt::SolidLine);
    }
    for (const int consumer : node.consumers | std::views::take(kMaxArrows)) {
      if (const Span* to = timeline_.FirstSpanFrom(consumer, span.begin_ns))
        PaintArrow(span, *to, Theme().text, Qt::SolidLine);
    }
  }

  void PaintRange() {
    const auto x_at = [this](int64_t time_ns) {
      return std::clamp<double>(geometry_.XAt(time_ns), plot_.left() - 2,
                                plot_.right() + 2);
    };
    const QRect ruler = geometry_.RulerRect();
    const QRectF area(QPointF(x_at(scene_.range.begin_ns), ruler.top()),
                      QPointF(x_at(scene_.range.end_ns), plot_.bottom() + 2));
    QColor tint = Theme().accent;
    tint.setAlpha(45);
    painter_.setClipRect(ruler | plot_);
    painter_.setPen(Theme().accent);
    painter_.setBrush(tint);
    painter_.drawRect(area);
    const QString text =
        ToQt(FormatNanos(scene_.range.end_ns - scene_.range.begin_ns));
    QRectF label(0, 0, painter_.fontMetrics().horizontalAdvance(text) + 10,
                 ruler.height() - 6);
    label.moveCenter({area.center().x(), QRectF(ruler).center().y()});
    painter_.fillRect(label, Theme().accent);
    painter_.setPen(Theme().base);
    painter_.drawText(label, Qt::AlignCenter, text);
  }

  QPainter& painter_;
  const TimelineScene& scene_;
  const ViewState& state_;
  const RunAnalysis& run_;
  const Timeline& timeline_;
  const TimelineGeometry& geometry_;
  const QRect plot_;
  const int width_;
  std::array<QColor, kCategoryColors + 1> colors_;
  std::array<QColor, kCategoryColors + 1> faded_;
};

}  // namespace

std::vector<float> ThreadUtilisation(const Timeline& timeline,
                                     double duration_ns) {
  std::vector<float> parts(kBusynessParts);
  const double scale = kBusynessParts / std::max(duration_ns, 1.0);
  for (const Lane& lane : timeline.threads()) {
    for (const Span& span : lane.spans()) {
      const double begin = span.begin_ns * scale;
      const double end = span.end_ns * scale;
      for (int part = static_cast<int>(begin);
           part < end && part < kBusynessParts; ++part)
        parts[part] +=
            std::min<double>(end, part + 1) - std::max<double>(begin, part);
    }
  }
  const float most = std::max(std::ranges::max(parts), 1.0F);
  for (float& part : parts) part /= most;
  return parts;
}

void PaintTimeline(QPainter& painter, const TimelineScene& scene) {
  Painter(painter, scene).PaintAll();
}

}  // namespace stepscope::gui
