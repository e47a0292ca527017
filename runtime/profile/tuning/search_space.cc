#include "runtime/profile/tuning/search_space.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "runtime/profile/advice/advice.h"
#include "runtime/profile/analysis/activity.h"

namespace stepscope {
namespace {

constexpr char kIntraOp[] = "intra_op_parallelism_threads";
constexpr char kInterOp[] = "inter_op_parallelism_threads";
constexpr char kPools[] = "session_inter_op_thread_pool";
constexpr char kChosenPool[] = "run_options.inter_op_thread_pool";
constexpr int kMaxInterOpThreads = 8;

std::string Rewrite(std::string_view field) {
  return absl::StrCat("graph_options.rewrite_options.", field);
}

std::string Optimizer(std::string_view field) {
  return absl::StrCat("graph_options.optimizer_options.", field);
}

// A field with one value worth trying beside its default.
struct Switch {
  std::string path;
  std::string value;
  bool acts_through_plan = true;
};

struct StartFacts {
  bool has_convolutions = false;
  bool has_matmuls = false;
  // Whether a node ran on a GPU, and whether the session had one at all.
  bool has_gpu = false;
  bool could_use_gpu = false;
};

StartFacts Examine(const Activity& activity) {
  StartFacts facts;
  for (const ActiveNode& node : activity.nodes) {
    facts.has_convolutions |= absl::StrContains(node.op, "Conv2");
    facts.has_matmuls |= absl::StrContains(node.op, "MatMul");
    facts.has_gpu |= node.ran && absl::StrContains(node.device, "GPU:");
  }
  return facts;
}

std::vector<Switch> ListSwitches(const StartFacts& facts) {
  std::vector<Switch> switches = {
      {"experimental.disable_thread_spinning", "true", false}};
  if (facts.could_use_gpu)
    switches.push_back({"stepscope.prefer_gpu", "true", false});
  if (facts.has_gpu) {
    switches.push_back({"device_count.GPU", "0", false});
    switches.push_back({"stepscope.disable_gpu_replay", "true", false});
  }
  // A plan's report does not show which method a contraction uses.
  if (facts.has_convolutions || facts.has_matmuls)
    switches.push_back({"stepscope.disable_tiled_kernels", "true", false});
  if (facts.has_convolutions)
    switches.push_back({"stepscope.disable_winograd", "true", false});
  switches.push_back({Optimizer("global_jit_level"), "OFF"});
  for (const char* pass :
       {"remapping", "constant_folding", "common_subgraph_elimination",
        "arithmetic_optimization", "layout_optimizer", "function_optimization"})
    switches.push_back({Rewrite(pass), "OFF"});
  switches.push_back({Rewrite("disable_meta_optimizer"), "true"});
  for (const char* pass :
       {"small_op_fusion", "shape_specialisation", "attention_fusion",
        "layer_norm_fusion", "product_flattening", "pad_folding"})
    switches.push_back({absl::StrCat("stepscope.disable_", pass), "true"});
  return switches;
}

// Settings often hurt together, so undoing them one by one could stall.
Move BackToDefaults(const std::vector<Switch>& switches) {
  Move move{{{kIntraOp},
             {kInterOp},
             {kPools},
             {kChosenPool},
             {"placement_period"},
             {"stepscope.disable_scale_folding"},
             {Optimizer("opt_level")},
             {Optimizer("do_constant_folding")},
             {Optimizer("do_common_subexpression_elimination")},
             {Rewrite("dependency_optimization")},
             {Rewrite("shape_optimization")},
             {Rewrite("loop_optimization")}}};
  for (const Switch& each : switches) move.changes.push_back({each.path});
  return move;
}

// Ways to divide the cores between the two pools. 0 is the default.
std::vector<std::pair<int, int>> ThreadCounts(int cores) {
  std::vector<std::pair<int, int>> counts = {{0, 0}, {cores, 1}};
  for (int inter_op = 2; inter_op <= std::min(cores, kMaxInterOpThreads);
       inter_op *= 2)
    counts.emplace_back(cores / inter_op, inter_op);
  for (int intra_op = cores / 2; intra_op > 0; intra_op /= 2)
    counts.emplace_back(intra_op, 1);
  if (cores > kMaxInterOpThreads) counts.emplace_back(1, cores);
  if (cores > 1) counts.emplace_back(cores, 2);
  return counts;
}

std::optional<std::string> CountText(int count) {
  if (count == 0) return std::nullopt;
  return absl::StrCat(count);
}

}  // namespace

std::vector<Move> ListMoves(const proto::Run& start,
                            const proto::TuneSettings& settings, int cores) {
  const Activity activity = ReadActivity(start);
  StartFacts facts = Examine(activity);
  facts.could_use_gpu = start.settings().gpu_devices() > 0;
  const std::vector<Switch> switches = ListSwitches(facts);
  std::vector<Move> moves = {BackToDefaults(switches)};
  for (const int64_t batch_size : settings.batch_sizes())
    moves.push_back({.batch_size = batch_size});
  for (const auto& [intra_op, inter_op] : ThreadCounts(cores)) {
    moves.push_back({{{kIntraOp, CountText(intra_op)},
                      {kInterOp, CountText(inter_op)},
                      {kPools},
                      {kChosenPool}}});
  }
  for (Finding& finding : Advise(start, activity).findings) {
    // That changes the outputs, so the search tries it only if it is asked to.
    if (finding.kind == "lower_precision") continue;
    if (finding.share > 0) moves.push_back({std::move(finding.changes)});
  }
  if (settings.lower_precision()) {
    if (facts.has_gpu) {
      moves.push_back({{{"stepscope.allow_tf32", "true"}}});
      moves.push_back({{{Rewrite("auto_mixed_precision"), "ON"}}});
    }
    moves.push_back(
        {{{Rewrite("auto_mixed_precision_onednn_bfloat16"), "ON"}}, 0, true});
  }
  for (const auto& [path, value, acts_through_plan] : switches) {
    moves.push_back({{{path, value}}, 0, acts_through_plan});
    moves.push_back({{{path}}, 0, acts_through_plan});
  }
  return moves;
}

}  // namespace stepscope
