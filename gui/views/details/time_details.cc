#include "gui/views/details/time_details.h"

#include <algorithm>
#include <ranges>

#include "gui/models/idle_gap.h"
#include "gui/models/range_totals.h"
#include "gui/models/text.h"
#include "gui/views/details/details_html.h"
#include "runtime/profile/analysis/step_times.h"

namespace stepscope::gui {
namespace {

QString Nanos(int64_t nanos) {
  return ToQt(FormatNanos(static_cast<double>(nanos)));
}

QString LaneName(const Timeline& timeline, int lane) {
  return timeline.lanes[lane].device() + ", " + timeline.lanes[lane].thread();
}

QString Moment(const Timeline& timeline, int64_t time_ns) {
  const int step = timeline.StepAt(time_ns);
  return Nanos(time_ns - timeline.steps[step].begin_ns) +
         QString(" into step %1").arg(step + 1);
}

// The calls that are like this one: of the same node and kind, and on a GPU of
// the same kernel.
QString Likes(const RunAnalysis& run, const Span& span, const Call& call) {
  std::vector<double> times;
  for (const Span* other : run.timeline.SpansOf(span.node)) {
    const Call* like = run.CallOf(*other);
    if (like != nullptr && like->kind == call.kind &&
        like->detail->kernel() == call.detail->kernel())
      times.push_back(static_cast<double>(other->duration_ns()));
  }
  if (times.size() < 2) return Muted("It is the only such call.");
  const auto [least, most] = std::ranges::minmax(times);
  return Lines(
      {ToQt("Median " + FormatNanos(Median(times)) + " of ") +
           Counted(std::ssize(times), "call"),
       ToQt("Range " + FormatNanos(least) + " to " + FormatNanos(most))});
}

QString KernelHtml(const RunAnalysis& run, const Span& span,
                   const proto::SpanDetail& detail) {
  QStringList lines;
  if (!detail.kernel().empty()) lines.append(ToQt(detail.kernel()));
  if (const auto& grid = detail.grid(); grid.size() == 6) {
    const QString sizes = "%1 × %2 × %3";
    lines.append("Grid " + sizes.arg(grid[0]).arg(grid[1]).arg(grid[2]));
    lines.append("Block " + sizes.arg(grid[3]).arg(grid[4]).arg(grid[5]));
  }
  if (detail.has_copied_bytes())
    lines.append(BytesText(detail.copied_bytes()) + " copied");
  if (const Span* launch = run.timeline.LaunchOf(span))
    lines.append("Started " +
                 Nanos(std::max<int64_t>(span.begin_ns - launch->begin_ns, 0)) +
                 " after its launch");
  return Lines(lines);
}

QString PartsHtml(const Timeline& timeline, const Selection& range) {
  const PartStrip::Totals before =
      timeline.summary().parts.Until(range.begin_ns);
  const PartStrip::Totals after = timeline.summary().parts.Until(range.end_ns);
  QString html;
  for (const StepPartName& name : kStepParts) {
    const auto part = static_cast<size_t>(name.part);
    if (after[part] > before[part])
      html += Remarked(ToQt(name.title), Nanos(after[part] - before[part]));
  }
  return html;
}

QString AwaitedHtml(const RunAnalysis& run, const IdleGap& gap) {
  if (gap.next == nullptr)
    return Lines({"Nothing more runs here in this step."});
  if (gap.awaited == nullptr) {
    return Lines(
        {run.nodes[gap.next->node].inputs.empty()
             ? "The trace names no input of the next call."
             : "No input: those of the next call were ready before the gap."});
  }
  const bool is_launch = gap.awaited == run.timeline.LaunchOf(*gap.next);
  return Lines({is_launch ? "The host, to launch it:" : "An input:"}) +
         Link(run.nodes[gap.awaited->node].name, {}) +
         Muted("On " + LaneName(run.timeline, gap.awaited->lane) + ", until " +
               Moment(run.timeline, gap.awaited->end_ns));
}

QString GapHtml(const RunAnalysis& run, const Selection& range) {
  constexpr int kListed = 5;
  const IdleGap gap =
      ExplainIdleGap(run, {range.begin_ns, range.end_ns}, range.gap_lane);
  QString host;
  for (const GapCause& cause : gap.host | std::views::take(kListed)) {
    const QString time =
        (cause.is_launch ? "launch, " : "") + Nanos(cause.nanos);
    host += cause.node == kNoRow ? Remarked("Nothing that was traced", time)
                                 : Link(run.nodes[cause.node].name, time);
  }
  return Title("A gap of " + Nanos(range.end_ns - range.begin_ns),
               (range.gap_lane < 0 ? "In all computing"
                                   : LaneName(run.timeline, range.gap_lane)) +
                   ", from " + Moment(run.timeline, range.begin_ns)) +
         Section("Ended by", gap.next != nullptr
                                 ? Link(run.nodes[gap.next->node].name, {})
                                 : QString()) +
         Section("Waited for", AwaitedHtml(run, gap)) +
         Section("Meanwhile on the host", host) +
         Section("Breakdown", PartsHtml(run.timeline, range));
}

}  // namespace

QString CallHtml(const RunAnalysis& run, const Span& span) {
  const Call* call = run.CallOf(span);
  if (call == nullptr) return {};
  return Section(call->kind == proto::SPAN_LAUNCH ? "This launch" : "This call",
                 Lines({Nanos(span.duration_ns())}) + Likes(run, span, *call) +
                     Muted(Moment(run.timeline, span.begin_ns) + ", on " +
                           LaneName(run.timeline, span.lane))) +
         Section(IsCopy(call->kind) ? "Copy" : "GPU kernel",
                 KernelHtml(run, span, *call->detail));
}

QString RangeHtml(const ViewState& state) {
  constexpr int kListed = 10;
  const RunAnalysis& run = *state.run();
  const Selection& range = state.selection();
  if (range.is_gap) return GapHtml(run, range);
  const RangeTotals totals =
      SumRange(run, run.timeline, range.begin_ns, range.end_ns);
  QString op_types;
  for (const auto& [index, time_ns] :
       totals.op_types | std::views::take(kListed))
    op_types +=
        Remarked(ToHtml(run.op_types[index].op), ToQt(FormatNanos(time_ns)));
  QString nodes;
  for (const auto& [index, time_ns] : totals.nodes | std::views::take(kListed))
    nodes += Link(run.nodes[index].name, ToQt(FormatNanos(time_ns)));
  const auto length = static_cast<double>(range.end_ns - range.begin_ns);
  return Title(ToQt(FormatNanos(length)),
               ToQt("From " + FormatNanos(range.begin_ns) + " to " +
                    FormatNanos(range.end_ns))) +
         Section("Totals",
                 Lines({QString("%1 calls").arg(totals.calls),
                        ToQt(FormatNanos(totals.busy_ns)) + " of node time",
                        QString::number(totals.busy_ns / length, 'f', 2) +
                            " threads busy on average"})) +
         Section("Breakdown", PartsHtml(run.timeline, range)) +
         Section("By op type", op_types) + Section("By node", nodes);
}

}  // namespace stepscope::gui
