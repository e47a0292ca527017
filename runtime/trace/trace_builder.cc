#include "runtime/trace/trace_builder.h"

#include <algorithm>
#include <type_traits>
#include <vector>

namespace stepscope {
namespace {

// Leaves the column short for as long as its rows are 0.
template <typename T>
void SetCell(google::protobuf::RepeatedField<T>* column, int row,
             std::type_identity_t<T> value, int expected_rows = 0) {
  if (value == 0) return;
  if (column->size() == row && row < column->Capacity())
    return column->AddAlreadyReserved(value);
  column->Reserve(expected_rows);
  if (column->size() <= row) column->Resize(row + 1, 0);
  column->Set(row, value);
}

}  // namespace

TraceBuilder::TraceBuilder(proto::Trace& trace)
    : trace_(trace),
      graph_(*trace.add_graphs()),
      first_step_(trace.steps_size()) {
  if (trace.names().empty()) trace.add_names();
  if (trace.details().empty()) trace.add_details();
  names_.reserve(trace.names_size());
  for (int i = 0; i < trace.names_size(); ++i) names_[trace.names(i)] = i;
  for (int i = 0; i < trace.lanes_size(); ++i) IndexLane(i);
  for (int i = 0; i < trace.details_size(); ++i)
    details_[trace.details(i).SerializeAsString()] = i;
}

int TraceBuilder::NameOf(std::string_view name) {
  if (const auto known = names_.find(name); known != names_.end())
    return known->second;
  const int position = trace_.names_size();
  trace_.add_names(name);
  return names_[trace_.names(position)] = position;
}

void TraceBuilder::IndexLane(int position) {
  const proto::TraceLane& lane = trace_.lanes(position);
  lanes_[LaneKey(lane.device(), lane.stream(), lane.thread_id(),
                 lane.thread_name())] = position;
}

int TraceBuilder::LaneOf(std::string_view device, std::string_view stream,
                         uint32_t thread_id, std::string_view thread_name) {
  if (const auto known =
          lanes_.find(LaneKey(device, stream, thread_id, thread_name));
      known != lanes_.end())
    return known->second;
  proto::TraceLane& lane = *trace_.add_lanes();
  lane.set_device(device);
  lane.set_stream(stream);
  lane.set_thread_id(thread_id);
  lane.set_thread_name(thread_name);
  IndexLane(trace_.lanes_size() - 1);
  return trace_.lanes_size() - 1;
}

int TraceBuilder::DetailOf(const proto::SpanDetail& detail) {
  std::ignore = detail.SerializeToString(&serialized_);
  const auto [known, is_new] =
      details_.try_emplace(serialized_, trace_.details_size());
  if (is_new) *trace_.add_details() = detail;
  return known->second;
}

int TraceBuilder::AddNode(std::string_view name, std::string_view op,
                          std::string_view device) {
  proto::TraceNode& node = *graph_.add_nodes();
  node.set_name(NameOf(name));
  node.set_op(NameOf(op));
  node.set_device(NameOf(device));
  return graph_.nodes_size() - 1;
}

void TraceBuilder::AddInput(int node, int producer, int port) {
  graph_.mutable_nodes(node)->add_input_nodes(producer);
  graph_.mutable_nodes(node)->add_input_ports(std::max(port, kControlPort));
}

proto::TraceStep& TraceBuilder::BeginStep(int spans) {
  step_ = trace_.add_steps();
  step_->set_graph(trace_.graphs_size() - 1);
  step_->mutable_start_ns()->Reserve(spans);
  expected_spans_ = spans;
  has_gpu_work_ = false;
  return *step_;
}

int TraceBuilder::AddAddresses(absl::Span<const uint64_t> addresses) {
  if (std::ranges::all_of(addresses, [](uint64_t each) { return each == 0; }))
    return kNoRow;
  const int first = step_->addresses_size();
  step_->mutable_addresses()->Add(addresses.begin(), addresses.end());
  return first;
}

int TraceBuilder::AddSpan(const TraceSpan& span) {
  proto::TraceStep& step = *step_;
  const int row = CountSpans(step);
  const int64_t start =
      std::clamp<int64_t>(span.start_unix_ns, 0, kLatestNanos);
  if (row == 0) step.set_origin_unix_ns(start);
  step.add_start_ns(start - step.origin_unix_ns());
  const auto set = [&](auto* column, auto value) {
    SetCell(column, row, value, expected_spans_);
  };
  set(step.mutable_duration_ns(),
      std::clamp<int64_t>(span.duration_ns, 0, kLongestNanos));
  set(step.mutable_queued_ns(),
      std::clamp<int64_t>(span.queued_ns, 0, kLongestNanos));
  set(step.mutable_node(), span.node);
  set(step.mutable_lane(), span.lane);
  set(step.mutable_kind(), span.kind);
  set(step.mutable_detail(), span.detail);
  set(step.mutable_first_address(), span.first_address + 1);
  set(step.mutable_parent(), span.parent + 1);
  set(step.mutable_launch(), span.launch + 1);
  set(step.mutable_is_resumed(), span.is_resumed);
  if (span.kind != proto::SPAN_OP) has_gpu_work_ |= IsGpuWork(span.kind);
  return row;
}

void TraceBuilder::AddChange(const CounterChange& change) {
  proto::TraceStep& step = *step_;
  const int row = CountChanges(step);
  step.add_change_time_ns(
      std::clamp<int64_t>(change.time_unix_ns, 0, kLatestNanos) -
      step.origin_unix_ns());
  SetCell(step.mutable_change_counter(), row, change.counter);
  SetCell(step.mutable_change_amount(), row, change.amount);
  SetCell(step.mutable_change_span(), row, change.span + 1);
  SetCell(step.mutable_change_address(), row, change.address);
}

void TraceBuilder::SetRange(TimeRange range) {
  const int64_t origin = step_->origin_unix_ns();
  const int64_t begin = std::clamp<int64_t>(range.begin_ns, 0, kLatestNanos);
  step_->set_begin_ns(begin - origin);
  step_->set_end_ns(std::clamp(range.end_ns, begin, kLatestNanos) - origin);
}

void TraceBuilder::EndStep() {
  if (!has_gpu_work_) return;
  struct NodeSpans {
    bool has_gpu_work = false;
    int launches = 0;
    int last_launch = kNoRow;
  };
  std::vector<NodeSpans> nodes(graph_.nodes_size());
  for (int row = 0; row < CountSpans(*step_); ++row) {
    const TraceSpan span = SpanAt(*step_, row);
    NodeSpans& node = nodes[span.node];
    node.has_gpu_work |= IsGpuWork(span.kind);
    if (span.kind != proto::SPAN_OP && span.kind != proto::SPAN_LAUNCH)
      continue;
    ++node.launches;
    node.last_launch = row;
  }
  for (int row = 0; row < CountSpans(*step_); ++row) {
    const TraceSpan span = SpanAt(*step_, row);
    const NodeSpans& node = nodes[span.node];
    if (span.kind == proto::SPAN_OP && node.has_gpu_work)
      SetCell(step_->mutable_kind(), row, proto::SPAN_LAUNCH);
    if (IsGpuWork(span.kind) && span.launch == kNoRow && node.launches == 1)
      SetCell(step_->mutable_launch(), row, node.last_launch + 1);
  }
}

void TraceBuilder::Finish() {
  const int previous = trace_.graphs_size() - 2;
  if (previous < 0 ||
      trace_.graphs(previous).SerializeAsString() != graph_.SerializeAsString())
    return;
  for (int i = first_step_; i < trace_.steps_size(); ++i)
    trace_.mutable_steps(i)->set_graph(previous);
  trace_.mutable_graphs()->RemoveLast();
}

}  // namespace stepscope
