#include "daemon/runner/default_outputs.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "runtime/ops/registry.h"

namespace stepscope {
namespace {

bool IsOneOf(const Node& node, std::initializer_list<std::string_view> ops) {
  return std::ranges::find(ops, node.op) != ops.end();
}

bool HoldsStoredValue(const Node& node) {
  return IsOneOf(node, {"Const", "Variable", "VariableV2", "VarHandleOp",
                        "PlaceholderWithDefault"});
}

bool PassesValueOn(const Node& node) {
  return IsOneOf(node, {"Identity", "ReadVariableOp"});
}

// Whatever reads one of these belongs to the same chore.
bool StartsChore(const Node& node) {
  return IsOneOf(node,
                 {"Save", "SaveV2", "SaveSlices", "MergeV2Checkpoints",
                  "ShardedFilename", "Restore", "RestoreV2", "RestoreSlice",
                  "IsVariableInitialized", "VarIsInitializedOp"});
}

bool RunsOnlyForItsEffect(const Node& node) {
  if (const Op* op = FindOp(node.op);
      op != nullptr && op->schema.outputs.empty())
    return true;
  return IsOneOf(node, {"Assert", "PrintV2", "Assign", "AssignVariableOp"}) ||
         node.op.starts_with("InitializeTable") ||
         node.op.starts_with("LookupTableImport") ||
         node.op.find("Summary") != std::string::npos;
}

// Marks the nodes that `starts` accepts, and their readers for as long as
// `follows` does.
std::vector<bool> Spread(const TypedGraph& typed,
                         absl::FunctionRef<bool(const Node&)> starts,
                         absl::FunctionRef<bool(const Node&)> follows) {
  const Graph& graph = typed.graph();
  std::vector<bool> marked(graph.size());
  std::vector<NodeId> pending;
  const auto mark = [&](NodeId id) {
    marked[id] = true;
    pending.push_back(id);
  };
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (starts(graph[id])) mark(id);
  }
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    for (const NodeId reader : typed.Readers(id)) {
      if (!marked[reader] && follows(graph[reader])) mark(reader);
    }
  }
  return marked;
}

}  // namespace

std::vector<Endpoint> DefaultOutputs(const TypedGraph& typed) {
  const Graph& graph = typed.graph();
  const std::vector<bool> stored =
      Spread(typed, HoldsStoredValue, PassesValueOn);
  const std::vector<bool> chore =
      Spread(typed, StartsChore, [](const Node&) { return true; });
  std::vector<bool> awaited(graph.size());
  for (const Node& node : graph.nodes()) {
    for (const NodeId control : node.control_inputs) awaited[control] = true;
  }

  std::vector<Endpoint> outputs;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!typed.Readers(id).empty() || awaited[id] || stored[id] || chore[id] ||
        NeedsFeed(graph[id]) || RunsOnlyForItsEffect(graph[id])) {
      continue;
    }
    // A node that we know nothing of is fetched, so that the step says why.
    for (int port = 0; port < std::max(typed.NumOutputs(id), 1); ++port)
      outputs.push_back({id, port});
  }
  return outputs;
}

}  // namespace stepscope
