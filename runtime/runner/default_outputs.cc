#include "runtime/runner/default_outputs.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "runtime/ops/traits_of.h"
#include "runtime/runner/training_nodes.h"

namespace stepscope {
namespace {

bool HoldsStoredValue(const Node& node) {
  return TraitsOf(node.op).Has(op_traits::kVariable | op_traits::kConstant) ||
         HasDefault(node);
}

// Whatever reads one of these nodes belongs to the same chore.
bool StartsChore(const Node& node) {
  return TraitsOf(node.op).Has(op_traits::kCheckpoint |
                               op_traits::kTestsInitialisation);
}

// An initialiser's Assign has an output, but nobody wants it, nor a summary's.
// For an op that we lack, its name is all that there is to go by.
bool RunsOnlyForItsEffect(const Node& node) {
  if (TraitsOf(node.op).Has(op_traits::kSummary)) return true;
  if (const Op* op = FindOp(node.op))
    return op->schema.outputs.empty() || node.op == "Assign";
  return node.op.starts_with("InitializeTable") ||
         node.op.starts_with("LookupTableImport");
}

// Marks the nodes that no user would call a result, or could not fetch.
std::vector<bool> NoResults(const TypedGraph& typed) {
  const Graph& graph = typed.graph();
  const std::vector<bool> stored =
      typed.Spread([&](NodeId id) { return HoldsStoredValue(graph[id]); },
                   [&](NodeId id) { return PassesValueOn(graph[id]); });
  const std::vector<bool> in_branch_or_loop = typed.Spread(
      [&](NodeId id) {
        return TraitsOf(graph[id].op)
            .Has(op_traits::kSwitch | op_traits::kLoopEnter);
      },
      [&](NodeId id) {
        return !TraitsOf(graph[id].op)
                    .Has(op_traits::kMerge | op_traits::kLoopExit);
      });
  std::vector<bool> marked =
      typed.Downstream([&](NodeId id) { return StartsChore(graph[id]); });
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const NodeId control : graph[id].control_inputs)
      marked[control] = true;
    if (stored[id] || in_branch_or_loop[id] || NeedsFeed(graph[id]) ||
        RunsOnlyForItsEffect(graph[id]) ||
        HoldsObject(typed.TypeOf({id, 0}).dtype)) {
      marked[id] = true;
    }
  }
  return marked;
}

// The nodes that only training reads, and that come after weights and inputs.
std::vector<NodeId> Predictions(const TypedGraph& typed,
                                const Training& training) {
  const Graph& graph = typed.graph();
  const std::vector<bool> after_input =
      typed.Downstream([&](NodeId id) { return NeedsFeed(graph[id]); });
  const std::vector<bool> after_weights =
      typed.Downstream([&](NodeId id) { return IsVariable(graph[id]); });
  const auto trains = [&](NodeId id) -> bool { return training.all[id]; };
  std::vector<NodeId> predictions;
  for (NodeId id = 0; id < graph.size(); ++id) {
    // A loss also reads the shapes of the predictions.
    if (!trains(id) && after_input[id] && after_weights[id] &&
        !TraitsOf(graph[id].op).Has(op_traits::kReadsOnlyShape) &&
        std::ranges::all_of(typed.Readers(id), trains)) {
      predictions.push_back(id);
    }
  }
  // What only an update reads, such as a moving average's new value, is no
  // prediction. Unless nothing else is left.
  const auto is_for_update = [&](NodeId id) {
    const std::vector<NodeId>& readers = typed.Readers(id);
    return !readers.empty() &&
           std::ranges::all_of(readers, [&](NodeId reader) -> bool {
             return training.backward[reader];
           });
  };
  if (!std::ranges::all_of(predictions, is_for_update))
    std::erase_if(predictions, is_for_update);
  return predictions;
}

std::vector<NodeId> ResultNodes(const TypedGraph& typed) {
  const Graph& graph = typed.graph();
  const std::vector<bool> no_results = NoResults(typed);
  std::vector<NodeId> nodes;
  if (const auto training = TrainingNodes(typed))
    nodes = Predictions(typed, *training);
  std::erase_if(nodes, [&](NodeId id) { return no_results[id]; });
  if (nodes.empty()) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (typed.Readers(id).empty() && !no_results[id]) nodes.push_back(id);
    }
  }
  // Each loop variable has an Exit, whether or not its author wanted it.
  const auto is_exit = [&](NodeId id) {
    return TraitsOf(graph[id].op).Has(op_traits::kLoopExit) &&
           typed.Readers(id).empty();
  };
  if (!std::ranges::all_of(nodes, is_exit)) std::erase_if(nodes, is_exit);
  return nodes;
}

}  // namespace

std::vector<Endpoint> DefaultOutputs(const TypedGraph& typed) {
  std::vector<Endpoint> outputs;
  const Model& model = typed.model();
  if (const Signature* signature = model.signature()) {
    for (const Signature::Entry& output : signature->outputs)
      outputs.push_back(output.tensor);
  }
  if (!model.signatures.empty()) return outputs;
  for (const NodeId id : ResultNodes(typed)) {
    // A node that we know nothing of is fetched, so that the step says why.
    for (int port = 0; port < std::max(typed.NumOutputs(id), 1); ++port)
      outputs.push_back({id, port});
  }
  return outputs;
}

}  // namespace stepscope
