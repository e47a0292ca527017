// Adds steps of one graph to a trace, and keeps its tables free of repeats:
//
//   TraceBuilder builder(trace);
//   const int node = builder.AddNode("conv", "Conv2D", device);
//   builder.BeginStep();
//   builder.AddSpan({.start_unix_ns = start, .duration_ns = 900, .node = node,
//                    .lane = builder.LaneOf(device, "", 0, "caller")});
//   builder.EndStep();
//   builder.Finish();

#ifndef STEPSCOPE_RUNTIME_TRACE_TRACE_BUILDER_H_
#define STEPSCOPE_RUNTIME_TRACE_TRACE_BUILDER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "runtime/trace/spans.h"

namespace stepscope {

// Not thread-safe. Nothing else may change the trace until Finish.
class TraceBuilder {
 public:
  // The trace may already hold steps.
  explicit TraceBuilder(proto::Trace& trace);

  const proto::Trace& trace() const { return trace_; }
  proto::TraceGraph& graph() { return graph_; }

  // These three find an entry in a table of the trace, or else add it, and
  // return its position.
  int NameOf(std::string_view name);
  int LaneOf(std::string_view device, std::string_view stream,
             uint32_t thread_id = 0, std::string_view thread_name = {});
  int DetailOf(const proto::SpanDetail& detail);

  // Returns the node's position in graph().
  int AddNode(std::string_view name, std::string_view op,
              std::string_view device);
  void AddInput(int node, int producer, int port);

  // `spans` is a guess at the step's size, which saves growing the columns.
  proto::TraceStep& BeginStep(int spans = 0);

  // Returns a value for TraceSpan::first_address.
  int AddAddresses(absl::Span<const uint64_t> addresses);
  // Returns the span's row. Times are clamped to the limits in spans.h.
  int AddSpan(const TraceSpan& span);
  // These two come after the step's first span.
  void AddChange(const CounterChange& change);
  void SetRange(TimeRange range);

  // Turns the SPAN_OP spans of each node that has work on a GPU stream into
  // launches. If such a node was launched only once, that launch becomes the
  // cause of all of its work.
  void EndStep();

  // Drops the graph if the steps before this builder's had an equal graph.
  void Finish();

 private:
  using LaneKey = std::tuple<std::string_view, std::string_view, uint32_t,
                             std::string_view>;

  void IndexLane(int position);

  proto::Trace& trace_;
  proto::TraceGraph& graph_;
  const int first_step_;
  proto::TraceStep* step_ = nullptr;
  int expected_spans_ = 0;
  bool has_gpu_work_ = false;

  // The views point into the trace, whose strings never move.
  absl::flat_hash_map<std::string_view, int> names_;
  absl::flat_hash_map<LaneKey, int> lanes_;
  // By their serialized bytes.
  absl::flat_hash_map<std::string, int> details_;
  std::string serialized_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_TRACE_BUILDER_H_
