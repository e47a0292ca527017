#include "runtime/executor/tracing/stage_spans.h"

#include <algorithm>
#include <map>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"

namespace stepscope {
namespace {

// Above the numbers of all inter-op and intra-op threads.
constexpr uint32_t kFirstThreadId = 1 << 20;

}  // namespace

void AddStageCalls(const TraceBuffers& recorded, std::string_view device,
                   TraceBuilder& builder) {
  // Nodes go in the order of their paths, so that steps share one graph.
  std::map<std::string, std::pair<std::string_view, int>> by_path;
  absl::flat_hash_map<const Stage*, const int*> node_of;
  for (const StageCall& call : recorded.stage_calls) {
    const int*& node = node_of[call.stage.get()];
    if (node == nullptr)
      node = &by_path.try_emplace(call.stage->Path(), call.stage->name, 0)
                  .first->second.second;
  }
  for (auto& [path, stage] : by_path)
    stage.second = builder.AddNode(path, stage.first, device);

  std::map<std::thread::id, int> lanes;
  for (const StageCall& call : recorded.stage_calls) {
    const int64_t start = std::max(call.start_nanos, recorded.begin_nanos);
    if (call.end_nanos < start) continue;
    const auto [lane, is_new] = lanes.try_emplace(call.thread);
    if (is_new)
      lane->second = builder.LaneOf(device, "", kFirstThreadId + lanes.size(),
                                    absl::StrCat("input-", lanes.size()));
    builder.AddSpan({.start_unix_ns = start + recorded.unix_offset_nanos,
                     .duration_ns = call.end_nanos - start,
                     .node = *node_of[call.stage.get()],
                     .lane = lane->second,
                     .kind = proto::SPAN_INPUT_STAGE});
  }
}

}  // namespace stepscope
