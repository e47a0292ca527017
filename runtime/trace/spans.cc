#include "runtime/trace/spans.h"

#include <algorithm>
#include <array>

namespace stepscope {
namespace {

template <typename T>
T Cell(const google::protobuf::RepeatedField<T>& column, int row) {
  return row < column.size() ? column[row] : 0;
}

template <typename Column>
bool AllWithin(const Column& column, int64_t least, int64_t most) {
  return std::ranges::all_of(
      column, [&](int64_t value) { return value >= least && value <= most; });
}

bool IsSound(const proto::TraceGraph& graph, int names) {
  return std::ranges::all_of(graph.nodes(), [&](const proto::TraceNode& node) {
    return AllWithin(std::initializer_list<int>{node.name(), node.op(),
                                                node.device()},
                     0, names - 1) &&
           node.input_nodes_size() == node.input_ports_size() &&
           AllWithin(node.input_nodes(), 0, graph.nodes_size() - 1) &&
           std::ranges::all_of(node.input_ports(),
                               [](int port) { return port >= kControlPort; });
  });
}

bool AreSpansSound(const proto::Trace& trace, const proto::TraceStep& step) {
  const int spans = CountSpans(step);
  const int nodes = trace.graphs(step.graph()).nodes_size();
  const int64_t origin = step.origin_unix_ns();
  if (spans == 0) return true;
  // The missing rows of a short column refer to the first entry of its table.
  if (nodes == 0 || trace.lanes().empty() || trace.details().empty())
    return false;
  if (!AllWithin(step.start_ns(), -origin, kLatestNanos - origin) ||
      !AllWithin(step.duration_ns(), 0, kLongestNanos) ||
      !AllWithin(step.queued_ns(), 0, kLongestNanos) ||
      !AllWithin(step.node(), 0, nodes - 1) ||
      !AllWithin(step.lane(), 0, trace.lanes_size() - 1) ||
      !AllWithin(step.parent(), 0, spans) ||
      !AllWithin(step.launch(), 0, spans) ||
      !AllWithin(step.detail(), 0, trace.details_size() - 1))
    return false;
  for (int row = 0; row < step.first_address_size(); ++row) {
    const int first = step.first_address(row);
    const int outputs = trace.details(Cell(step.detail(), row)).outputs_size();
    if (first < 0 || (first > 0 && first - 1 > step.addresses_size() - outputs))
      return false;
  }
  return true;
}

bool IsSound(const proto::Trace& trace, const proto::TraceStep& step) {
  const int64_t origin = step.origin_unix_ns();
  return step.graph() >= 0 && step.graph() < trace.graphs_size() &&
         origin >= 0 && origin <= kLatestNanos && !trace.names().empty() &&
         AreSpansSound(trace, step) &&
         AllWithin(std::array{step.begin_ns(), step.end_ns()}, -origin,
                   kLatestNanos - origin) &&
         step.begin_ns() <= step.end_ns() &&
         AllWithin(step.change_time_ns(), -origin, kLatestNanos - origin) &&
         AllWithin(step.change_counter(), 0, trace.names_size() - 1) &&
         AllWithin(step.change_span(), 0, CountSpans(step));
}

}  // namespace

absl::Status CheckTrace(const proto::Trace& trace) {
  for (const proto::TraceGraph& graph : trace.graphs()) {
    if (!IsSound(graph, trace.names_size()))
      return absl::DataLossError("a graph of its trace is inconsistent");
  }
  for (const proto::TraceStep& step : trace.steps()) {
    if (!IsSound(trace, step))
      return absl::DataLossError("a step of its trace is inconsistent");
  }
  return absl::OkStatus();
}

TraceSpan SpanAt(const proto::TraceStep& step, int row) {
  return {.start_unix_ns = step.origin_unix_ns() + step.start_ns(row),
          .duration_ns = Cell(step.duration_ns(), row),
          .queued_ns = Cell(step.queued_ns(), row),
          .node = Cell(step.node(), row),
          .lane = Cell(step.lane(), row),
          .kind = static_cast<proto::SpanKind>(Cell(step.kind(), row)),
          .detail = Cell(step.detail(), row),
          .first_address = Cell(step.first_address(), row) - 1,
          .parent = Cell(step.parent(), row) - 1,
          .launch = Cell(step.launch(), row) - 1,
          .is_resumed = Cell(step.is_resumed(), row)};
}

CounterChange ChangeAt(const proto::TraceStep& step, int row) {
  return {.time_unix_ns = step.origin_unix_ns() + step.change_time_ns(row),
          .counter = Cell(step.change_counter(), row),
          .amount = Cell(step.change_amount(), row),
          .span = Cell(step.change_span(), row) - 1,
          .address = Cell(step.change_address(), row)};
}

TimeRange RangeOf(const proto::TraceStep& step) {
  const int64_t origin = step.origin_unix_ns();
  if (step.has_end_ns())
    return {origin + step.begin_ns(), origin + step.end_ns()};
  TimeRange range = {kLatestNanos, 0};
  for (int row = 0; row < CountSpans(step); ++row) {
    const TraceSpan span = SpanAt(step, row);
    if (span.kind == proto::SPAN_SET_ASIDE) continue;
    range.begin_ns = std::min(range.begin_ns, span.start_unix_ns);
    range.end_ns =
        std::max(range.end_ns, span.start_unix_ns + span.duration_ns);
  }
  return range.duration_ns() >= 0 ? range : TimeRange{};
}

bool IsCopy(proto::SpanKind kind) {
  return kind == proto::SPAN_COPY_TO_GPU || kind == proto::SPAN_COPY_FROM_GPU ||
         kind == proto::SPAN_COPY_WITHIN_GPU;
}

bool IsGpuWork(proto::SpanKind kind) {
  return kind == proto::SPAN_GPU_KERNEL || IsCopy(kind);
}

bool IsNodeTime(proto::SpanKind kind) {
  return kind == proto::SPAN_OP || kind == proto::SPAN_INPUT_OP ||
         IsGpuWork(kind);
}

bool IsOfGraph(proto::SpanKind kind) {
  return IsNodeTime(kind) || kind == proto::SPAN_LAUNCH ||
         kind == proto::SPAN_TASK_WAIT || kind == proto::SPAN_INPUT_WAIT;
}

std::vector<int64_t> NodeNanos(const proto::Trace& trace,
                               const proto::TraceStep& step) {
  std::vector<int64_t> nanos(trace.graphs(step.graph()).nodes_size());
  for (int row = 0; row < CountSpans(step); ++row) {
    const TraceSpan span = SpanAt(step, row);
    if (IsNodeTime(span.kind))
      nanos[span.node] =
          std::min(nanos[span.node] + span.duration_ns, kLatestNanos);
  }
  return nanos;
}

bool IsOnTimeline(proto::SpanKind kind) {
  return IsOfGraph(kind) || kind == proto::SPAN_INPUT_STAGE ||
         kind == proto::SPAN_HOST || kind == proto::SPAN_TRACING;
}

}  // namespace stepscope
