#include "runtime/trace/import/xplane_import.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/trace/import/tensorflow_spans.h"

namespace stepscope {
namespace {

using tensorflow::profiler::XEvent;
using tensorflow::profiler::XLine;
using tensorflow::profiler::XPlane;
using tensorflow::profiler::XStat;

template <typename Metadata>
std::string_view NameOf(const Metadata& by_id, int64_t id) {
  const auto found = by_id.find(id);
  if (found == by_id.end()) return {};
  return found->second.name();
}

const XStat* FindStat(const XPlane& plane, const XEvent& event,
                      std::string_view name) {
  const auto found =
      std::ranges::find_if(event.stats(), [&](const XStat& stat) {
        return NameOf(plane.stat_metadata(), stat.metadata_id()) == name;
      });
  return found != event.stats().end() ? &*found : nullptr;
}

// A kernel that no op launched, such as a copy, stands for itself.
void NameKernel(const XPlane& plane, const XEvent& event, TimedOp& op) {
  if (const XStat* stat = FindStat(plane, event, "tf_op")) {
    if (SplitOpName(stat->has_ref_value()
                        ? NameOf(plane.stat_metadata(), stat->ref_value())
                        : stat->str_value(),
                    op))
      return;
  }
  op.node = NameOf(plane.event_metadata(), event.metadata_id());
  std::ranges::replace(op.node, ':', '_');
  op.op = op.node.starts_with("Memcpy") ? op.node : "Kernel";
}

struct LineOp {
  const XPlane* plane;
  const XLine* line;
  TimedOp op;
};

bool IsHost(const XPlane& plane) { return plane.name() == "/host:CPU"; }

}  // namespace

void ImportXSpace(const tensorflow::profiler::XSpace& space, proto::Run& run) {
  std::vector<LineOp> ops;
  std::vector<int64_t> step_starts;
  for (const XPlane& plane : space.planes()) {
    for (const XLine& line : plane.lines()) {
      // A device's other lines are derived from its streams.
      if (!IsHost(plane) && !line.name().starts_with("Stream")) continue;
      for (const XEvent& event : line.events()) {
        TimedOp op = {
            .begin_ns = ChooseNanos(line.timestamp_ns(), 0, kLatestNanos) +
                        ChooseNanos(event.offset_ps() / 1000, 0, kLongestNanos),
            .duration_ns =
                ChooseNanos(event.duration_ps() / 1000, 0, kLongestNanos)};
        if (!IsHost(plane)) {
          NameKernel(plane, event, op);
        } else if (!SplitOpName(
                       NameOf(plane.event_metadata(), event.metadata_id()),
                       op)) {
          if (FindStat(plane, event, "step_num"))
            step_starts.push_back(op.begin_ns);
          continue;
        }
        ops.push_back({&plane, &line, std::move(op)});
      }
    }
  }
  std::ranges::stable_sort(ops, {},
                           [](const LineOp& op) { return op.op.begin_ns; });
  std::ranges::sort(step_starts);

  NamedTraceBuilder builder(*run.mutable_trace());
  int64_t last_step = -1;
  for (const auto& [plane, line, op] : ops) {
    const int64_t step = std::ranges::upper_bound(step_starts, op.begin_ns) -
                         step_starts.begin();
    if (step != last_step) {
      if (std::exchange(last_step, step) >= 0) builder.EndStep();
      builder.BeginStep();
    }
    const std::string thread = absl::StrCat(line->id());
    const std::string device =
        IsHost(*plane) ? "/device:CPU:0"
                       : absl::StrCat(plane->name(), "/stream:", thread);
    builder.AddSpan(
        builder.SpanOf(op, ListedDevice(device), thread,
                       line->name().substr(0, line->name().find('/'))));
  }
  if (!ops.empty()) builder.EndStep();
  builder.ResolveAndFinish();
  if (!space.hostnames().empty())
    run.mutable_machine()->set_host_name(space.hostnames(0));
}

}  // namespace stepscope
