#include "runtime/executor/tracing/gpu_lanes.h"

#include <algorithm>
#include <map>

#include "proto/tensorflow/step_stats.pb.h"
#include "runtime/executor/tracing/node_times.h"

namespace stepscope {
namespace {

struct Lane {
  std::string_view stream;
  std::string_view label;
};

Lane LaneOf(CopyKind kind) {
  if (kind == CopyKind::kHostToDevice)
    return {"stream:1<MemcpyH2D>", "MemcpyH2D"};
  if (kind == CopyKind::kDeviceToHost)
    return {"stream:2<MemcpyD2H>", "MemcpyD2H"};
  return {"stream:0<MemcpyD2D>", "MemcpyD2D"};
}

}  // namespace

void AddGpuLanes(const Listing& listing, const Trace& trace,
                 absl::Span<const Device> devices,
                 tensorflow::StepStats& stats) {
  if (trace.gpu_spans.empty()) return;
  // A copy for a node on the CPU goes under the GPU that its input came from.
  absl::flat_hash_map<const void*, const Device*> gpus;
  for (const Listing::Entry& entry : listing.entries()) {
    const Device* device = &devices[entry.node->placement.device];
    if (!device->is_gpu() && !entry.inputs.empty())
      device = &devices[listing[entry.inputs[0].node].placement.device];
    gpus[entry.node] = device->is_gpu()
                           ? device
                           : &*std::ranges::find_if(devices, &Device::is_gpu);
  }
  std::map<std::string, tensorflow::DeviceStepStats> lanes;
  for (const GpuSpan& span : trace.gpu_spans) {
    const auto& node = *static_cast<const StepNode*>(span.node);
    const std::string_view device = gpus.at(&node)->name;
    const Lane lane =
        span.copy ? LaneOf(*span.copy) : Lane{"stream:0", span.name};
    for (const std::string_view name :
         {lane.stream, std::string_view(span.copy ? "memcpy" : "stream:all")}) {
      tensorflow::NodeExecStats& call =
          *lanes[absl::StrCat(device.substr(device.rfind('/')), "/", name)]
               .add_node_stats();
      call.set_node_name(absl::StrCat(node.name, ":", node.shown_op));
      call.set_timeline_label(
          span.copy ? absl::StrCat(lane.label, " ", span.bytes, " bytes")
                    : span.name);
      const int64_t start = span.start_nanos + trace.unix_offset_nanos;
      SetNodeTimes(start, start, span.end_nanos - span.start_nanos, call);
    }
  }
  for (auto& [name, lane] : lanes) {
    lane.set_device(name);
    *stats.add_dev_stats() = std::move(lane);
  }
}

}  // namespace stepscope
