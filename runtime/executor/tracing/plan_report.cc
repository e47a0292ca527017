#include "runtime/executor/tracing/plan_report.h"

#include <algorithm>

#include "proto/stepscope/plan.pb.h"
#include "runtime/executor/tracing/compiled_nodes.h"
#include "runtime/executor/tracing/epilogue_role.h"

namespace stepscope {
namespace {

void AddNames(const StepNode& node, proto::PlannedNode& host) {
  if (node.fused_nodes.empty()) host.add_fused_nodes(node.name);
  for (const std::string& fused : node.fused_nodes) host.add_fused_nodes(fused);
}

// Ties each node that was compiled into another's kernel to that node.
void AddHosts(const Listing& listing, const CompiledLaunches& launches,
              proto::PlanReport& report) {
  const std::vector<CompiledNode> compiled = CompiledNodes(listing, launches);
  for (NodeId id = 0; id < std::ssize(compiled); ++id) {
    const NodeId host = compiled[id].host;
    if (host < 0 || host == id || listing[id].op == nullptr) continue;
    proto::PlannedNode& guest = *report.mutable_nodes(id);
    guest.set_computed_by(listing[host].name);
    guest.add_notes(absl::StrCat("it is compiled into the GPU kernel of '",
                                 listing[host].name, "', which has its time"));
    proto::PlannedNode& planned = *report.mutable_nodes(host);
    if (planned.fused_nodes().empty()) planned.add_fused_nodes(planned.name());
    AddNames(listing[id], planned);
  }
}

}  // namespace

void WritePlanReport(const Listing& listing, const TraceBuffers& recorded,
                     absl::Span<const Device> devices,
                     absl::Span<const Cost> work, proto::PlanReport& report) {
  report.Clear();
  const bool is_cut_short =
      std::ranges::any_of(recorded.threads, &ThreadTrace::is_full);
  for (NodeId id = 0; id < std::ssize(work); ++id) {
    const StepNode& node = listing[id];
    proto::PlannedNode& planned = *report.add_nodes();
    planned.set_name(node.name);
    planned.set_op(node.shown_op);
    planned.set_device(devices[node.placement.device].name);
    planned.set_placement_reason(node.placement.reason);
    planned.set_placed_softly(node.placement.soft);
    planned.set_epilogue_role(EpilogueRoleOf(node.shown_op));
    planned.set_flops(work[id].flops);
    planned.set_bytes_accessed(work[id].bytes);
    for (const std::string& input : listing.InputNames(id))
      planned.add_inputs(input);
    for (const std::string& fused : node.fused_nodes)
      planned.add_fused_nodes(fused);
    for (const std::string& note : node.notes) planned.add_notes(note);
    if (is_cut_short && node.op != nullptr) {
      planned.add_notes(
          absl::StrCat("its times may be incomplete: a trace ends after ",
                       kMaxRecordsPerThread, " nodes on a thread"));
    }
  }
  AddHosts(listing, recorded.compiled, report);
  for (const auto& [plan, positions] : listing.positions()) {
    for (const RemovedNode& node : plan->graph().removed) {
      proto::RemovedNode& removed = *report.add_removed();
      removed.set_name(node.name);
      removed.set_op(node.op);
      removed.set_reason(node.reason);
    }
  }
}

}  // namespace stepscope
