// Work that a better plan would not do.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "runtime/profile/advice/evidence.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

constexpr int64_t kMiB = 1 << 20;
// Keeps the sizes in a damaged trace from overflowing.
constexpr int64_t kMaxFoldedBytes = int64_t{1} << 40;

void FindUnfoldedConstants(Evidence& evidence) {
  constexpr char kLimit[] = "max_folded_constant_in_bytes";
  const std::vector<ActiveNode>& nodes = evidence.activity.nodes;
  const std::vector<bool> constant = Spread(
      evidence.activity,
      [&](const ActiveNode& node, const std::vector<bool>& marked) {
        if (node.planned == nullptr) return false;
        const auto is_marked = [&](NodeInput input) {
          return marked[input.node];
        };
        const auto is_known = [&](NodeInput input) {
          return is_marked(input) || nodes[input.node].op == "Const";
        };
        return std::ranges::any_of(node.planned->notes(),
                                   [&](std::string_view note) {
                                     return absl::StrContains(note, kLimit);
                                   }) ||
               (std::ranges::any_of(node.inputs, is_marked) &&
                std::ranges::all_of(node.inputs, is_known));
      });
  const NodeSet unfolded = evidence.NodesWhere(
      [&](const NodeRow& row) { return constant[row.node]; });
  int64_t largest = 0;
  for (const NodeRow* row : unfolded.rows) {
    if (nodes[row->node].costs == nullptr) continue;
    for (const auto& output : nodes[row->node].costs->outputs())
      largest = std::max(largest, std::min(output.bytes(), kMaxFoldedBytes));
  }
  if (largest == 0) return;
  evidence.Add(
      {.kind = "unfolded_constants",
       .title = "Constants are computed again in every step",
       .evidence = absl::StrCat(
           unfolded.Subject(), " gave the same values as in every step, in ",
           evidence.OfStep(unfolded.time_us), ". At up to ",
           FormatBytes(largest), ", they are too large to be folded."),
       .remedy = "Raise the limit. The session then holds them between steps.",
       .changes = {{absl::StrCat("graph_options.optimizer_options.", kLimit),
                    absl::StrCat((largest + kMiB - 1) / kMiB * kMiB)}}},
      unfolded.time_us, unfolded);
}

void FindReplanning(Evidence& evidence) {
  const proto::Replanning& replanning = evidence.run.plan().replanning();
  if (replanning.steps_with_other_shapes() == 0 || replanning.steps() == 0)
    return;
  const double each_ms =
      replanning.planning_ms() / static_cast<double>(replanning.steps());
  evidence.Add(
      {.kind = "replanning",
       .title = "Changing shapes make the step be planned again",
       .evidence = absl::StrCat(
           "The feeds did not fit the latest plan in ",
           replanning.steps_with_other_shapes(), " of ", replanning.steps(),
           " steps. That took ", replanning.plans(), " more plans and ",
           FormatMillis(replanning.planning_ms()), ", or ",
           FormatMillis(each_ms), " for each step so far."),
       .remedy = "Keep one plan for all shapes, or pad the feeds to one shape.",
       .changes = {{"stepscope.disable_shape_specialisation", "true"}}},
      1e3 * each_ms, {});
}

}  // namespace

void AdviseOnPlan(Evidence& evidence) {
  FindUnfoldedConstants(evidence);
  FindReplanning(evidence);
}

}  // namespace stepscope
