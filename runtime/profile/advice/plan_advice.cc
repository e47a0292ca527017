// Work that a better plan would not do, and kernels far below the roofline.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "runtime/profile/advice/evidence.h"
#include "runtime/profile/analysis/roofline.h"
#include "runtime/profile/analysis/what_if.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

// Of the machine's best rate.
constexpr double kFarBelowRoof = 0.25;
constexpr int64_t kMiB = 1 << 20;
// Keeps the sizes in a damaged trace from overflowing.
constexpr int64_t kMaxFoldedBytes = int64_t{1} << 40;

// Asks `marks` about each node in the plan's order, with the answers so far.
std::vector<bool> Spread(
    const Activity& activity,
    absl::FunctionRef<bool(const ActiveNode&, const std::vector<bool>&)>
        marks) {
  std::vector<bool> marked(activity.nodes.size());
  for (size_t i = 0; i < marked.size(); ++i)
    marked[i] = marks(activity.nodes[i], marked);
  return marked;
}

void FindSlowKernels(Evidence& evidence) {
  const proto::PeakSpeeds& peaks = evidence.run.peaks();
  if (peaks.flops_per_second() <= 0 || peaks.bytes_per_second() <= 0) return;
  const auto roof_us = [&](const NodeRow& row) {
    return 1e6 * static_cast<double>(row.flops) / peaks.flops_per_second();
  };
  // Only contractions have FLOP counts that can be held against the peak, and
  // only they do so much arithmetic for each byte.
  const NodeSet slow = evidence.NodesWhere([&](const NodeRow& row) {
    return !IsGpu(row.device) &&
           roof_us(row) > 1e6 * static_cast<double>(row.bytes_accessed) /
                              peaks.bytes_per_second() &&
           roof_us(row) < kFarBelowRoof * row.time_us &&
           row.time_us * 1e3 >= kLeastSharedCallNanos * row.calls;
  });
  if (slow.rows.empty()) return;
  double flops = 0;
  double stake_us = 0;
  for (const NodeRow* row : slow.rows) {
    flops += static_cast<double>(row->flops);
    stake_us += row->time_us - roof_us(*row);
  }
  Finding finding{
      .kind = "below_roofline",
      .title = "Kernels run far below the machine's rate",
      .evidence = absl::StrCat(
          slow.Subject(), " did ", FormatCount(flops / slow.time_us * 1e6),
          " FLOP/s where the machine does ",
          FormatCount(peaks.flops_per_second()), ", and took ",
          evidence.OfStep(slow.time_us), "."),
      .remedy = "Larger batches and more channels suit the kernels better."};
  const std::vector<std::string>& outputs = slow.rows[0]->outputs;
  constexpr char kUntiled[] = "stepscope.disable_tiled_kernels";
  if (!outputs.empty() && !outputs[0].starts_with("float32")) {
    finding.remedy = absl::StrCat("The slowest gives ", outputs[0],
                                  ". Only float32 has tuned kernels.");
  } else if (evidence.is_ours() &&
             !evidence.run.settings().passes().tiled_kernels()) {
    finding.remedy = "Allow the tiled kernels.";
    finding.changes = {{kUntiled}};
  }
  evidence.Add(std::move(finding), stake_us, slow);
}

void FindUnfusedNodes(Evidence& evidence) {
  std::vector<OptionChange> changes;
  for (const auto& [field, off] : {std::pair("disable_meta_optimizer", "true"),
                                   std::pair("remapping", "OFF")}) {
    std::string path = absl::StrCat("graph_options.rewrite_options.", field);
    if (OptionValue(evidence.run.options_report(), path) == off)
      changes.push_back({std::move(path)});
  }
  if (changes.empty() || !evidence.is_ours()) return;
  const auto has_role = [](const ActiveNode& node, proto::EpilogueRole role) {
    return node.planned != nullptr && node.planned->epilogue_role() == role;
  };
  const std::vector<ActiveNode>& nodes = evidence.activity.nodes;
  const std::vector<bool> fusable = Spread(
      evidence.activity,
      [&](const ActiveNode& node, const std::vector<bool>& marked) {
        return has_role(node, proto::EPILOGUE_ROLE_STEP) &&
               std::ranges::any_of(node.inputs, [&](NodeInput input) {
                 return marked[input.node] ||
                        has_role(nodes[input.node], proto::EPILOGUE_ROLE_HOST);
               });
      });
  const NodeSet unfused = evidence.NodesWhere(
      [&](const NodeRow& row) { return fusable[row.node]; });
  evidence.Add(
      {.kind = "unfused_nodes",
       .title = "Fusion is switched off",
       .evidence = absl::StrCat(
           unfused.Subject(),
           " could be part of the convolution or matmul before, and took ",
           evidence.OfStep(unfused.time_us), "."),
       .remedy = "Switch it on.",
       .changes = std::move(changes)},
      unfused.time_us, unfused);
}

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
  FindSlowKernels(evidence);
  FindUnfusedNodes(evidence);
  FindUnfoldedConstants(evidence);
  FindReplanning(evidence);
}

}  // namespace stepscope
