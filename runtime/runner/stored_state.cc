#include "runtime/runner/stored_state.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"
#include "runtime/ops/traits_of.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

bool IsTable(const Node& node) {
  return TraitsOf(node.op).Has(op_traits::kStaticTable);
}

// What TensorFlow's global_variables_initializer and tables_initializer call
// their nodes.
constexpr std::string_view kVariablesInitialiser = "init";
constexpr std::pair<bool (*)(const Node&), std::string_view>
    kUsualInitialisers[] = {{IsVariable, kVariablesInitialiser},
                            {IsTable, "init_all_tables"}};

LoadStep InitStep(const Model& model, const std::string& node) {
  return {absl::StrCat("run the init node '", node, "'"), node, model.assets};
}

std::string_view Advice(const Model& model) {
  if (!model.checkpoint.empty() ||
      (model.format == "saved_model" && !model.has_saver))
    return "if a node of the model initialises it, name that with --init NODE";
  if (model.format == "saved_model") {
    return "the model's folder has no variables/variables.index; copy the "
           "whole folder, or name a checkpoint with --checkpoint PREFIX";
  }
  return "no checkpoint was found for the model; name one with --checkpoint "
         "PREFIX, or an initialiser with --init NODE";
}

}  // namespace

absl::StatusOr<StoredState> StoredState::Create(const Model& model,
                                                const RequestedStep& step,
                                                const StepSpec& spec) {
  const Graph& graph = model.graph;
  StoredState state;
  state.steps_ = model.load_steps;
  state.advice_ = Advice(model);
  const auto step_has = [&](bool (*is_wanted)(const Node&)) {
    return std::ranges::any_of(step.nodes, is_wanted,
                               [&](NodeId id) -> auto& { return graph[id]; });
  };
  if (step_has(IsTable) && spec.init_nodes.empty()) {
    for (const std::string& node : model.table_initialisers)
      state.steps_.push_back(InitStep(model, node));
  }
  for (const std::string& node : spec.init_nodes) {
    state.steps_.push_back(InitStep(model, node));
    RETURN_IF_ERROR(
        WithContext(graph.ResolveTensor(node).status(),
                    absl::StrCat("cannot ", state.steps_.back().purpose)));
  }
  if (!state.empty() || !model.format.starts_with("graphdef")) return state;

  std::vector<std::string_view> needed;
  for (const auto& [holds_state, name] : kUsualInitialisers) {
    const std::optional<NodeId> id = graph.FindNode(name);
    if (!id || graph[*id].op != op_names::kNoOp || !step_has(holds_state)) {
      continue;
    }
    needed.push_back(name);
    state.steps_.push_back(InitStep(model, graph[*id].name));
    state.notes_.push_back(
        absl::StrCat("The graph stores no state, so its node '", name,
                     "' was run first; --checkpoint or --init replaces that."));
  }
  // A table's contents are in the graph, but weights are usually random.
  if (spec.refuse_invented_weights &&
      std::ranges::count(needed, kVariablesInitialiser) > 0) {
    return FailedPrecondition(
        "the step reads variables, but the model stores no values for them; "
        "restore some with --checkpoint PREFIX, or ask for untrained ones with "
        "--init ",
        absl::StrJoin(needed, " "));
  }
  return state;
}

absl::Status StoredState::Load(Engine& engine) const {
  for (const LoadStep& step : steps_) {
    StepSignature signature{.targets = {step.node}};
    std::vector<Tensor> feeds;
    for (const auto& [tensor, path] : step.paths) {
      signature.feeds.push_back(tensor);
      feeds.push_back(Tensor::Scalar(path));
    }
    absl::Status status = engine.RunOnce(signature, feeds);
    if (status.ok() && step.restores_checkpoint)
      status = engine.CheckRestoredShapes();
    RETURN_IF_ERROR(WithContext(status, absl::StrCat("cannot ", step.purpose)));
  }
  return absl::OkStatus();
}

absl::Status StoredState::Explain(const absl::Status& status) const {
  if (!absl::IsFailedPrecondition(status)) return status;
  return FailedPrecondition(status.message(), "; ", advice_);
}

}  // namespace stepscope
