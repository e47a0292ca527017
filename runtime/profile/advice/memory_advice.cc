// Tensors that only wait while memory peaks.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "runtime/profile/advice/evidence.h"
#include "runtime/profile/analysis/memory_use.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

// Of the step, and of the peak.
constexpr double kLongWait = 0.25;
constexpr double kLeastShare = 0.2;
constexpr int64_t kLeastBytes = 1 << 20;

// Such a node only hands on a tensor that is there all the time.
bool GivesWeights(const ActiveNode& node) {
  return !node.ran || node.op == "Const" || node.op == "ReadVariableOp" ||
         node.op.starts_with("Variable") || node.op == "_Arg";
}

bool ReplacedADuplicate(const proto::Run& run, std::string_view node) {
  const std::string reason =
      absl::StrCat("it computes the same as '", node, "'");
  return std::ranges::any_of(run.plan().removed(),
                             [&](const proto::RemovedNode& removed) {
                               return removed.reason().starts_with(reason);
                             });
}

}  // namespace

void AdviseOnMemory(Evidence& evidence) {
  std::vector<AllocatorUse> uses =
      TraceMemory(evidence.activity, evidence.step);
  if (uses.empty()) return;
  const MemorySample peak = uses.front().peak;
  std::vector<MemoryBlock>& held = uses.front().blocks;
  const auto wait_ns = [](const MemoryBlock& block) {
    return static_cast<double>(block.idle_end_ns - block.idle_begin_ns);
  };
  std::erase_if(held, [&](const MemoryBlock& block) {
    return GivesWeights(evidence.activity.nodes[block.node]) ||
           peak.time_ns < block.idle_begin_ns ||
           peak.time_ns >= block.idle_end_ns ||
           wait_ns(block) <
               kLongWait * static_cast<double>(evidence.step.duration_ns);
  });
  std::ranges::stable_sort(held, std::greater<>(), &MemoryBlock::bytes);

  Finding finding{.kind = "held_across_peak",
                  .title = "Tensors wait unread while memory peaks",
                  .remedy = "Compute them later, or again when needed."};
  for (const MemoryBlock& block : held) {
    finding.stake_bytes += block.bytes;
    if (finding.nodes.size() < kMaxNodesInFinding)
      finding.nodes.emplace_back(evidence.activity.nodes[block.node].name);
  }
  finding.share = static_cast<double>(finding.stake_bytes) /
                  static_cast<double>(peak.bytes);
  if (finding.stake_bytes < kLeastBytes || finding.share < kLeastShare) return;
  finding.evidence = absl::StrCat(
      "Of the ", FormatBytes(peak.bytes), " at the peak, ",
      FormatBytes(finding.stake_bytes), " are not in use. The most is the ",
      FormatBytes(held[0].bytes), " of '", finding.nodes[0],
      "', which waits for ", evidence.OfStep(wait_ns(held[0]) / 1e3), ".");
  if (ReplacedADuplicate(evidence.run, finding.nodes[0])) {
    finding.remedy =
        "That node stands in for a later duplicate. Keeping both takes more "
        "time and less memory.";
    finding.changes = {
        {"graph_options.rewrite_options.common_subgraph_elimination", "OFF"}};
  }
  evidence.findings.push_back(std::move(finding));
}

}  // namespace stepscope
