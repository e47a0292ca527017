#include "runtime/trace/step_joiner.h"

#include <utility>

namespace stepscope {

std::vector<int> StepJoiner::AddNodes(const proto::Trace& trace,
                                      const proto::TraceStep& step) {
  const proto::TraceGraph& graph = trace.graphs(step.graph());
  std::vector<bool> has_span(graph.nodes_size());
  for (int row = 0; row < CountSpans(step); ++row)
    has_span[SpanAt(step, row).node] = true;

  std::vector<int> positions(graph.nodes_size(), kNoRow);
  for (int index = 0; index < graph.nodes_size(); ++index) {
    if (!has_span[index]) continue;
    const proto::TraceNode& node = graph.nodes(index);
    const auto [known, is_new] = nodes_.try_emplace(
        trace.names(node.name()), builder_.graph().nodes_size());
    positions[index] = known->second;
    if (!is_new) continue;
    builder_.AddNode(known->first, trace.names(node.op()),
                     trace.names(node.device()));
    for (int i = 0; i < node.input_nodes_size(); ++i) {
      if (const int producer = positions[node.input_nodes(i)];
          producer != kNoRow)
        builder_.AddInput(known->second, producer, node.input_ports(i));
    }
  }
  return positions;
}

void StepJoiner::Add(const proto::Trace& trace, const proto::TraceStep& step) {
  const std::vector<int> nodes = AddNodes(trace, step);
  const int first_row = std::exchange(rows_, rows_ + CountSpans(step));
  const auto moved = [&](int row) {
    return row == kNoRow ? kNoRow : first_row + row;
  };
  for (int row = 0; row < CountSpans(step); ++row) {
    TraceSpan span = SpanAt(step, row);
    const proto::TraceLane& lane = trace.lanes(span.lane);
    const proto::SpanDetail& detail = trace.details(span.detail);
    span.node = nodes[span.node];
    span.lane = builder_.LaneOf(lane.device(), lane.stream(), lane.thread_id(),
                                lane.thread_name());
    span.detail = builder_.DetailOf(detail);
    if (span.first_address != kNoRow)
      span.first_address = builder_.AddAddresses(
          absl::MakeConstSpan(step.addresses())
              .subspan(span.first_address, detail.outputs_size()));
    span.parent = moved(span.parent);
    span.launch = moved(span.launch);
    builder_.AddSpan(span);
  }
  for (int row = 0; row < CountChanges(step); ++row) {
    CounterChange change = ChangeAt(step, row);
    change.counter = builder_.NameOf(trace.names(change.counter));
    change.span = moved(change.span);
    builder_.AddChange(change);
  }
}

void StepJoiner::Finish() {
  builder_.EndStep();
  builder_.Finish();
}

}  // namespace stepscope
