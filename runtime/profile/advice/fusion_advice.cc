// Nodes that make a pass of their own over a tensor, and need not.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"
#include "runtime/profile/advice/evidence.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

// Of the step, for an imported trace, where no plan says what could fuse.
constexpr double kLeastElementwiseShare = 0.3;
constexpr size_t kLeastElementwiseCalls = 4;

// The changes that would switch fusion on.
std::vector<OptionChange> FusionSwitches(const Evidence& evidence) {
  std::vector<OptionChange> changes;
  for (const auto& [field, off] : {std::pair("disable_meta_optimizer", "true"),
                                   std::pair("remapping", "OFF")}) {
    std::string path = absl::StrCat("graph_options.rewrite_options.", field);
    if (OptionValue(evidence.run.options_report(), path) == off)
      changes.push_back({std::move(path)});
  }
  return changes;
}

bool HasRole(const ActiveNode& node, proto::EpilogueRole role) {
  return node.planned != nullptr && node.planned->epilogue_role() == role;
}

// The nodes that could be part of the convolution or matmul before them.
NodeSet FusableNodes(const Evidence& evidence) {
  const std::vector<ActiveNode>& nodes = evidence.activity.nodes;
  const std::vector<bool> fusable = Spread(
      evidence.activity,
      [&](const ActiveNode& node, const std::vector<bool>& marked) {
        return HasRole(node, proto::EPILOGUE_ROLE_STEP) &&
               std::ranges::any_of(node.inputs, [&](NodeInput input) {
                 return marked[input.node] ||
                        HasRole(nodes[input.node], proto::EPILOGUE_ROLE_HOST);
               });
      });
  return evidence.NodesWhere(
      [&](const NodeRow& row) { return fusable[row.node]; });
}

// Follows the node's inputs to its convolution or matmul, whose notes say what
// ended its fusion. Returns "" if they do not.
std::string WhatBlocked(const Activity& activity, int start) {
  // A damaged trace may have a cycle.
  for (int index = start, steps = 0; steps < 100; ++steps) {
    const ActiveNode& node = activity.nodes[index];
    if (HasRole(node, proto::EPILOGUE_ROLE_HOST)) {
      for (std::string_view note : node.planned->notes()) {
        if (absl::ConsumePrefix(&note, "nothing fused: ") ||
            absl::ConsumePrefix(&note, "nothing more fused: "))
          return absl::StrCat(" Fusion into ", Quoted(node.name, node.op),
                              " stopped, because ", note, ".");
      }
      break;
    }
    const auto input = std::ranges::find_if(node.inputs, [&](NodeInput each) {
      return HasRole(activity.nodes[each.node], proto::EPILOGUE_ROLE_HOST) ||
             HasRole(activity.nodes[each.node], proto::EPILOGUE_ROLE_STEP);
    });
    if (input == node.inputs.end()) break;
    index = input->node;
  }
  return "";
}

void FindUnfusedInPlan(Evidence& evidence) {
  const NodeSet unfused = FusableNodes(evidence);
  if (unfused.rows.empty()) return;
  Finding finding{
      .kind = "unfused_nodes",
      .title = "Fusion is switched off",
      .evidence = absl::StrCat(
          unfused.Subject(),
          " could be part of the convolution or matmul before, and took ",
          evidence.OfStep(unfused.time_us), "."),
      .remedy = "Switch it on.",
      .changes = FusionSwitches(evidence)};
  if (finding.changes.empty()) {
    const std::string blocker =
        WhatBlocked(evidence.activity, unfused.rows[0]->node);
    if (blocker.empty() || unfused.time_us < 0.1 * evidence.span_us) return;
    finding.kind = "missed_fusion";
    finding.title = "Something keeps nodes from being fused";
    finding.evidence += blocker;
    finding.remedy =
        "Change the graph or the fetches so that this no longer holds.";
  }
  evidence.Add(std::move(finding), unfused.time_us, unfused);
}

bool IsElementwiseName(std::string_view op) {
  static const LazyRE2 kNames = {
      "(?i)(_Mkl(Native)?|aten::)?(add(v2|n)?|sub|mul|(real)?div|neg|square|"
      "r?sqrt|exp|log|tanh|sigmoid|relu6?|erf|pow|maximum|minimum|abs|biasadd|"
      "cast|select(v2)?|squareddifference|(relu|tanh|sigmoid)grad|gelu|silu|"
      "softplus|sin|cos)_?"};
  return RE2::FullMatch(op, *kNames);
}

void FindUnfusedInTrace(Evidence& evidence) {
  // XLA has fused what it can, and names a fusion after one of its ops.
  if (evidence.run.ran_xla()) return;
  std::vector<bool> computes(evidence.activity.nodes.size());
  for (size_t i = 0; i < evidence.step.calls.size(); ++i) {
    if (evidence.parts[i] == StepPart::kCompute)
      computes[evidence.step.calls[i].node] = true;
  }
  const NodeSet passes = evidence.NodesWhere([&](const NodeRow& row) {
    return computes[row.node] && IsElementwiseName(row.op);
  });
  size_t calls = 0;
  for (const NodeRow* row : passes.rows) calls += row->calls;
  const double time_us =
      std::min(passes.time_us, 1e3 * evidence.breakdown.ms(StepPart::kCompute));
  if (calls < kLeastElementwiseCalls ||
      time_us < kLeastElementwiseShare * evidence.span_us)
    return;
  // Fused, the ops still make some passes over their tensors.
  evidence.Add(
      {.kind = "missed_fusion",
       .title = "Element-wise ops each pass over their tensors",
       .evidence = absl::StrCat(
           calls, " calls of element-wise ops take ",
           evidence.OfStep(passes.time_us),
           ". They are not fused, because the step is not compiled."),
       .remedy = "Compile the step, with jit_compile=True or torch.compile."},
      time_us * (1 - 1.0 / kLeastElementwiseCalls), passes);
}

}  // namespace

void AdviseOnFusion(Evidence& evidence) {
  if (evidence.is_ours()) {
    FindUnfusedInPlan(evidence);
  } else {
    FindUnfusedInTrace(evidence);
  }
}

}  // namespace stepscope
