#include "gui/models/timeline_geometry.h"

#include <QtCore/QStringList>
#include <algorithm>
#include <cmath>

namespace stepscope::gui {
namespace {

// In pixels.
constexpr int kLabelWidth = 110;
constexpr int kRightMargin = 10;
constexpr int kMinimapHeight = 24;
constexpr int kRulerHeight = 24;
constexpr int kStepsHeight = 19;
constexpr int kPartsHeight = 14;

constexpr int kCounterHeight = 44;
constexpr int kLegendHeight = 28;
constexpr int kMinTickSpacing = 64;
constexpr int kClickSlack = 3;

// With more lanes than this, each has one line of text instead of two.
constexpr int kMaxTallLanes = 5;
constexpr double kMinRangeNs = 100;

// The least of 1, 2, 5, 10, 20 ... that is at least `least`.
double RoundStep(double least) {
  const double power =
      std::pow(10, std::floor(std::log10(std::max(least, 1.0))));
  for (const int factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

// In the unit that suits `end_ns`, with the digits that tell ticks apart.
QString TickLabel(double time_ns, double step_ns, double end_ns) {
  const int thousands =
      std::clamp(static_cast<int>(std::log10(end_ns) / 3), 0, 3);
  const double unit = std::pow(1000, thousands);
  const int decimals = std::max(
      0, static_cast<int>(std::ceil(std::log10(unit / step_ns) - 1e-9)));
  return QString::number(time_ns / unit, 'f', decimals) +
         QStringList{" ns", " µs", " ms", " s"}.at(thousands);
}

}  // namespace

void TimelineGeometry::SetTimeline(const Timeline& timeline, int text_height,
                                   bool has_counter) {
  counter_height_ = has_counter ? kCounterHeight : 0;
  timeline_ = &timeline;
  extent_ = {0, timeline.duration_ns};
  const int lines =
      !is_compact_ && timeline.lanes.size() <= kMaxTallLanes ? 2 : 1;
  lane_height_ = lines * (text_height + 2) + (lines == 1 ? 2 : 6);
  lane_tops_.clear();
  for (int lane = 0, y = 0; lane < timeline.lanes.size(); ++lane) {
    if (BeginsDevice(lane)) y += kDeviceHeight;
    lane_tops_.push_back(y);
    y += lane_height_;
  }
  ZoomToAll();
}

int TimelineGeometry::Top() const {
  return kRulerHeight + kPartsHeight +
         (is_compact_ ? 0 : kMinimapHeight + kStepsHeight);
}

bool TimelineGeometry::BeginsDevice(int lane) const {
  const std::vector<Lane>& lanes = timeline_->lanes;
  return lane == 0 || lanes[lane].device() != lanes[lane - 1].device();
}

int TimelineGeometry::FullHeight() const {
  const int last_top = lane_tops_.empty() ? 0 : lane_tops_.back();
  return Top() + last_top + lane_height_ + counter_height_ + kLegendHeight;
}

void TimelineGeometry::Pan(double pixels) {
  SetRange(TimeAt(kLabelWidth + pixels), length_ns_);
}

void TimelineGeometry::PanTo(const Span& span) {
  if (span.end_ns < begin_ns() || span.begin_ns > end_ns()) {
    SetRange(span.begin_ns - length_ns_ / 4, length_ns_);
  }
}

std::vector<TimelineGeometry::Tick> TimelineGeometry::Ticks() const {
  const double first = begin_ns_ - extent_.begin_ns;
  const double last = first + length_ns_;
  // Labels grow by a digit with each tenfold zoom.
  const double spacing = kMinTickSpacing + 8 * std::log10(last / length_ns_);
  const double step = RoundStep(TimeAt(kLabelWidth + spacing) - begin_ns_);
  std::vector<Tick> ticks;
  // At a deep zoom far into a long trace, adding a step might change nothing.
  const double start = std::ceil(first / step) * step;
  for (int i = 0; i * step <= last - start; ++i) {
    const double time = start + i * step;
    ticks.push_back(
        {qRound(XAt(extent_.begin_ns + time)), TickLabel(time, step, last)});
  }
  return ticks;
}

QRectF TimelineGeometry::SpanRect(int lane, const Span& span) const {
  // Clamped, because the raster engine's coordinates overflow at a deep zoom.
  const double left = std::max(XAt(span.begin_ns), kLabelWidth - 2.0);
  const double right = std::min(XAt(span.end_ns), size_.width() + 2.0);
  const QRect row = LaneRect(lane);
  return {left, row.top() + 1.0, std::max(right - left, 1.0),
          row.height() - 2.0};
}

void TimelineGeometry::SetRange(double begin_ns, double length_ns) {
  const double whole = std::max<double>(extent_.duration_ns(), kMinRangeNs);
  length_ns_ = std::clamp(length_ns, kMinRangeNs, whole);
  begin_ns_ = extent_.begin_ns +
              std::clamp(begin_ns - extent_.begin_ns, 0.0, whole - length_ns_);
}

void TimelineGeometry::ZoomAt(double x, double factor) {
  const double anchor = std::clamp(TimeAt(x), begin_ns(), end_ns());
  const double length = std::max(length_ns_ / factor, kMinRangeNs);
  SetRange(anchor - (anchor - begin_ns_) * length / length_ns_, length);
}

void TimelineGeometry::ZoomTo(const Span& span) {
  const auto duration = static_cast<double>(span.duration_ns());
  SetRange(span.begin_ns - duration / 2, 2 * duration);
}

void TimelineGeometry::CenterOnMinimap(double x) {
  const double fraction = (x - kLabelWidth) / std::max(PlotRect().width(), 1);
  SetRange(extent_.begin_ns + fraction * extent_.duration_ns() - length_ns_ / 2,
           length_ns_);
}

QRect TimelineGeometry::MinimapRect() const {
  return {kLabelWidth, 0, PlotRect().width(), is_compact_ ? 0 : kMinimapHeight};
}

QRect TimelineGeometry::RulerRect() const {
  return {kLabelWidth, MinimapRect().height(), PlotRect().width(),
          kRulerHeight};
}

QRect TimelineGeometry::StepsRect() const {
  return {kLabelWidth, RulerRect().bottom() + 1, PlotRect().width(),
          is_compact_ ? 0 : kStepsHeight};
}

QRect TimelineGeometry::PartsRect() const {
  return {kLabelWidth, Top() - kPartsHeight, PlotRect().width(), kPartsHeight};
}

QRect TimelineGeometry::PlotRect() const {
  return QRect({}, size_).adjusted(kLabelWidth, Top(), -kRightMargin,
                                   -counter_height_ - kLegendHeight);
}

QRect TimelineGeometry::CounterRect() const {
  return {kLabelWidth, PlotRect().bottom() + 1, PlotRect().width(),
          counter_height_};
}

QRect TimelineGeometry::LegendRect() const {
  return {0, size_.height() - kLegendHeight, size_.width(), kLegendHeight};
}

double TimelineGeometry::TimeAt(double x) const {
  return begin_ns_ +
         (x - kLabelWidth) * length_ns_ / std::max(PlotRect().width(), 1);
}

double TimelineGeometry::XAt(double time_ns) const {
  return kLabelWidth + (time_ns - begin_ns_) / length_ns_ * PlotRect().width();
}

QRect TimelineGeometry::LaneRect(int lane) const {
  return {0, Top() + lane_tops_[lane] - scroll_, size_.width(), lane_height_};
}

int TimelineGeometry::LaneFrom(double y) const {
  const int offset = qRound(y) - Top() + scroll_;
  return static_cast<int>(std::ranges::upper_bound(lane_tops_, offset) -
                          lane_tops_.begin()) -
         1;
}

int TimelineGeometry::LaneAt(QPointF point) const {
  const int lane = LaneFrom(point.y());
  return lane >= 0 && (LaneRect(lane) & PlotRect()).contains(point.toPoint())
             ? lane
             : -1;
}

const Span* TimelineGeometry::SpanAt(QPointF point) const {
  const int lane = LaneAt(point);
  if (lane < 0) return nullptr;
  const double time = TimeAt(point.x());
  return timeline_->lane(lane).At(time, TimeAt(point.x() + kClickSlack) - time);
}

}  // namespace stepscope::gui
