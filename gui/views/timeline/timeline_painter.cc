#include "gui/views/timeline/timeline_painter.h"

#include <QtGui/QPainterPath>
#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "gui/models/text.h"
#include "gui/views/timeline/timeline_header.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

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
        timeline_(run_.timeline),
        geometry_(scene.geometry),
        plot_(geometry_.PlotRect()),
        width_(geometry_.LegendRect().width()) {
    for (int i = 0; i <= kCategoryColors; ++i) {
      colors_[i] = CategoryColor(i);
      faded_[i] = Faded(colors_[i]);
    }
    const auto coloured =
        scene.palette.op_types | std::views::take(kCategoryColors);
    for (const OpTypeProfile& op_type : run_.op_types) {
      const auto found =
          std::ranges::find(coloured, op_type.op, &OpTypeProfile::op);
      categories_.push_back(found == coloured.end()
                                ? kCategoryColors
                                : static_cast<int>(found - coloured.begin()));
    }
  }

  void PaintAll() {
    PaintTimelineHeader(painter_, scene_);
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
      for (const Span* span : timeline_.lane(lane).Visible(
               geometry_.begin_ns(), geometry_.end_ns(), plot_.width())) {
        if (span->begin_ns < scene_.shown.end_ns ||
            span->end_ns == scene_.shown.end_ns)
          PaintSpan(*span);
      }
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
  void PaintCounter() {
    const QRect area = geometry_.CounterRect();
    if (area.isEmpty() || scene_.memory == nullptr) return;
    const int64_t peak_bytes = std::max<int64_t>(scene_.memory->peak_bytes, 1);
    for (int x = area.left(); x <= area.right(); ++x) {
      const int64_t bytes =
          MostBytesBetween(*scene_.memory, timeline_, geometry_.TimeAt(x),
                           geometry_.TimeAt(x + 1));
      const int length = qRound((area.height() - 5.0) * bytes / peak_bytes);
      if (length > 0)
        painter_.fillRect(x, area.bottom() + 1 - length, 1, length,
                          Mix(Theme().accent, Theme().base, 0.6));
    }
    painter_.setPen(Theme().border);
    painter_.drawLine(0, area.top(), width_, area.top());
    painter_.setPen(Theme().text);
    PaintCaption(
        painter_, QRect(10, area.top(), area.left() - 14, area.height()),
        "Memory", "to " + ToQt(FormatBytes(peak_bytes)), Theme().muted);
  }

  void PaintLegend() {
    QStringList labels;
    for (const OpTypeProfile& op_type :
         scene_.palette.op_types | std::views::take(kCategoryColors + 1))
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
    // The lanes of inner calls hang under their thread's, without a line.
    if (lane + 1 == geometry_.lane_count() ||
        timeline_.lanes[lane + 1].depth() == 0) {
      painter_.setPen(Faded(Theme().muted));
      painter_.drawLine(row.bottomLeft(), row.bottomRight());
    }
    if (source.depth() > 0) return;
    painter_.setPen(Theme().text);
    PaintCaption(
        painter_, QRect(10, row.top(), plot_.left() - 14, row.height()),
        FirstThatFits(
            painter_.fontMetrics(),
            {source.thread(), source.thread().section('<', -1).remove('>')},
            plot_.left() - 14),
        BusyText(lane), Theme().muted);
  }

  QString BusyText(int lane) const {
    int64_t busy_ns = timeline_.lane(lane).busy_ns();
    const std::vector<int64_t>& paths_ns = timeline_.summary().critical_path_ns;
    if (lane == Timeline::kCriticalLane && paths_ns.empty()) return {};
    if (scene_.shown.duration_ns() < timeline_.duration_ns) {
      if (lane > timeline_.thread_count) return {};
      busy_ns = lane == Timeline::kCriticalLane
                    ? paths_ns[state_.step_index()]
                    : state_.step().busy_ns[lane - 1];
    }
    return ToQt(FormatShare(busy_ns /
                            std::max<double>(scene_.shown.duration_ns(), 1))) +
           (lane == Timeline::kCriticalLane ? " of step" : " busy");
  }

  // Many short spans would make a mostly idle lane look full, so each column of
  // pixels is only as high as the lane is busy in it.
  void PaintColumns(int lane, const QRect& rect, const QColor& color) {
    constexpr int kLeastHeight = 3;
    for (int x = rect.left(); x <= rect.right(); ++x) {
      if (std::exchange(last_column_, {lane, x}) == std::pair(lane, x))
        continue;
      const double share = timeline_.lane(lane).BusyShare(
          geometry_.TimeAt(x), geometry_.TimeAt(x + 1));
      const int height = std::max(qRound(share * rect.height()), kLeastHeight);
      painter_.fillRect(x, rect.bottom() + 1 - height, 1, height, color);
    }
  }

  void PaintSpan(const Span& span) {
    const NodeProfile& node = run_.nodes[span.node];
    const int category =
        node.ran() ? categories_[node.op_type] : kCategoryColors;
    QColor color =
        state_.Matches(span.node) ? colors_[category] : faded_[category];
    if (span.is_uncounted) color = Mix(color, Theme().base, 0.5);
    if (&span == scene_.hovered) color = color.lighter(112);
    QRect rect = geometry_.SpanRect(span.lane, span).toAlignedRect();
    const bool is_wide = rect.width() > 4;
    // A gap tells neighbours of one colour apart.
    if (is_wide) rect.adjust(0, 0, -2, 0);
    if (rect.width() > 2 || &span == scene_.picked) {
      painter_.fillRect(rect, color);
    } else {
      PaintColumns(span.lane, rect, color);
    }
    if (rect.width() > kMinCaptionWidth) {
      painter_.setPen(TextColorOn(color));
      // What is no node of the graph has only its name to go by.
      const bool is_node = run_.activity.nodes[span.node].is_in_graph;
      PaintCaption(
          painter_, rect.adjusted(4, 0, -2, 0),
          is_node ? node.op : node.name.section("Iterator::", -1),
          is_node ? FirstThatFits(painter_.fontMetrics(),
                                  run_.NameForms(node.name), rect.width() - 6)
                  : node.op,
          TextColorOn(color));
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
    // A kernel may start before its launch has returned.
    const QPointF start = point(
        from.end_ns <= to.begin_ns ? from.end_ns : from.begin_ns, from.lane);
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
          timeline_.transfers, [&](const SpanLink& transfer) {
            return static_cast<double>(transfer.to->begin_ns) < time_ns;
          });
    };
    const std::span visible(
        first_from(geometry_.begin_ns()),
        first_from(std::min<double>(geometry_.end_ns(), scene_.shown.end_ns)));
    if (visible.size() > kMaxArrows) {
      painter_.setPen(Theme().warning);
      painter_.drawText(
          plot_.adjusted(0, 2, -4, 0), Qt::AlignRight,
          QString("%1 transfers between devices; zoom in to see them")
              .arg(visible.size()));
      return;
    }
    for (const SpanLink& transfer : visible)
      PaintArrow(*transfer.from, *transfer.to, Theme().warning, Qt::DashLine);
  }

  void PaintDependencies(const Span& span) {
    if (const Span* launch = timeline_.LaunchOf(span))
      PaintArrow(*launch, span, Theme().accent, Qt::SolidLine);
    const std::vector<const Span*> launched = timeline_.WorkOf(span);
    for (const Span* work : launched | std::views::take(kMaxArrows))
      PaintArrow(span, *work, Theme().accent, Qt::SolidLine);
    const NodeProfile& node = run_.nodes[span.node];
    const int step = timeline_.StepAt(span.begin_ns);
    const auto link = [&](const Span* from, const Span* to) {
      if (from != nullptr && to != nullptr &&
          timeline_.StepAt(from->begin_ns) == step &&
          timeline_.StepAt(to->begin_ns) == step)
        PaintArrow(*from, *to, Theme().text, Qt::SolidLine);
    };
    for (const int input : node.inputs | std::views::take(kMaxArrows))
      link(timeline_.LastSpanBy(input, span.begin_ns), &span);
    for (const int consumer : node.consumers | std::views::take(kMaxArrows))
      link(&span,
           timeline_.FirstSpanFrom(
               consumer, span.is_uncounted ? span.begin_ns : span.end_ns));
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
  // The index of the colour of each of the run's op types.
  std::vector<int> categories_;
  // The lane and the x of the column that was painted last.
  std::pair<int, int> last_column_ = {-1, -1};
};

}  // namespace

void PaintTimeline(QPainter& painter, const TimelineScene& scene) {
  Painter(painter, scene).PaintAll();
}

}  // namespace stepscope::gui
