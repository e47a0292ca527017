#include "runtime/trace/export/export_size.h"

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "runtime/trace/spans.h"

namespace stepscope {
namespace {

// What an entry takes apart from its text and its outputs: mostly its times.
constexpr int64_t kBytesPerEntry = 60;
constexpr int64_t kBytesPerAllocation = 14;

// An entry has the node's name, and the label "name = Op(input, input)".
int64_t TextBytes(const proto::Trace& trace, const proto::TraceGraph& graph,
                  const proto::TraceNode& node) {
  int64_t bytes = 2 * std::ssize(trace.names(node.name())) +
                  std::ssize(trace.names(node.op()));
  for (const int input : node.input_nodes())
    bytes += std::ssize(trace.names(graph.nodes(input).name())) + 2;
  return bytes;
}

}  // namespace

int64_t EstimateStepStatsBytes(const proto::Trace& trace,
                               const proto::TraceStep& step) {
  const proto::TraceGraph& graph = trace.graphs(step.graph());
  std::vector<int64_t> text_bytes;
  text_bytes.reserve(graph.nodes_size());
  for (const proto::TraceNode& node : graph.nodes())
    text_bytes.push_back(TextBytes(trace, graph, node));
  absl::flat_hash_map<int, int64_t> detail_bytes;

  int64_t bytes = kBytesPerAllocation * CountChanges(step);
  for (int row = 0; row < CountSpans(step); ++row) {
    const TraceSpan span = SpanAt(step, row);
    if (!IsOfGraph(span.kind)) continue;
    const auto [detail, is_new] = detail_bytes.try_emplace(span.detail);
    if (is_new)
      detail->second =
          static_cast<int64_t>(trace.details(span.detail).ByteSizeLong());
    // GPU work is listed twice.
    const int entries = trace.lanes(span.lane).stream().empty() ? 1 : 2;
    bytes +=
        entries * (kBytesPerEntry + text_bytes[span.node] + detail->second);
  }
  return bytes;
}

}  // namespace stepscope
