#include "runtime/passes/build/alias_variables.h"

#include <algorithm>
#include <bitset>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "runtime/ops/op_traits.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

bool TakesVariableIntoLoop(const StepNode& node) {
  return node.Has(op_traits::kLoopEnter) && IsReference(node.outputs[0].dtype);
}

// Whether the node gives the same value to every iteration of a loop.
bool EntersEveryIteration(const StepNode& node) {
  return node.Has(op_traits::kLoopEnter) && !TakesVariableIntoLoop(node) &&
         node.attrs.Bool("is_constant");
}

// The input whose memory, or whose variable, this output has.
std::optional<Endpoint> SourceOf(const StepNode& node, int port) {
  if (node.inputs.empty()) return std::nullopt;
  if (node.Has(op_traits::kView))
    return node.inputs[node.Has(op_traits::kIdentity) ? port : 0];
  const bool shares =
      IsReference(node.outputs[port].dtype) || EntersEveryIteration(node) ||
      (node.Has(op_traits::kViewOfSoleInput) && node.inputs.size() == 1) ||
      (node.Is(op_names::kCast) &&
       node.attrs.Type("SrcT") == node.attrs.Type("DstT"));
  return shares ? std::optional(node.inputs[0]) : std::nullopt;
}

// Which tensors are variables or share their memory, and which nodes come after
// an update. All ids are those of the graph as it was.
class Aliases {
 public:
  struct Variable {
    NodeId origin;
    std::vector<NodeId> writers;
    // Whether a loop updates it, or waits for an update of it.
    bool changes_for_loops = false;
  };

  Aliases(const StepGraph& graph, bool is_partial)
      : graph_(graph), is_partial_(is_partial) {
    for (NodeId id = 0; id < graph.size(); ++id) Follow(id);
    for (size_t first = 0; first < variables_.size(); first += kBatch)
      FindLateReads(first);
  }

  bool has_updates() const {
    return std::ranges::any_of(
        variables_, [](const Variable& each) { return !each.writers.empty(); });
  }

  // Null unless the step updates it.
  const Variable* VariableOf(Endpoint tensor) const {
    const auto found = aliases_.find(tensor);
    if (found == aliases_.end()) return nullptr;
    const Variable& variable = variables_[found->second.variable];
    return variable.writers.empty() ? nullptr : &variable;
  }

  // Whether the node waits for an update that this input may be older than.
  bool IsLate(NodeId id, size_t input) const {
    return late_.contains({id, input});
  }

 private:
  // The variables that one sweep over the graph follows.
  static constexpr size_t kBatch = 256;
  using Batch = std::bitset<kBatch>;

  struct Alias {
    size_t variable;
    bool is_in_loop = false;
  };

  void Follow(NodeId id) {
    const StepNode& node = graph_.nodes[id];
    if (node.op == nullptr) return;
    if (node.Has(op_traits::kVariable) && IsReference(node.outputs[0].dtype)) {
      const std::string& shared_name = node.attrs.String("shared_name");
      const auto [named, is_new] =
          by_name_.try_emplace({node.attrs.String("container"),
                                shared_name.empty() ? node.name : shared_name},
                               variables_.size());
      if (is_new) variables_.push_back({node.origin});
      aliases_[{id, 0}] = {named->second};
      return;
    }
    if (aliases_.empty()) return;
    const std::vector<ArgumentSchema>& arguments = node.op->schema.inputs;
    for (size_t i = 0; i < std::min(arguments.size(), node.inputs.size());
         ++i) {
      const auto alias = arguments[i].is_reference
                             ? aliases_.find(node.inputs[i])
                             : aliases_.end();
      if (alias == aliases_.end() || !node.Has(op_traits::kUpdatesVariable))
        continue;
      Variable& variable = variables_[alias->second.variable];
      variable.writers.push_back(id);
      variable.changes_for_loops |= alias->second.is_in_loop;
    }
    for (int port = 0; port < std::ssize(node.outputs); ++port) {
      const std::optional<Endpoint> source = SourceOf(node, port);
      if (!source || !aliases_.contains(*source)) continue;
      Alias alias = aliases_[*source];
      alias.is_in_loop |= TakesVariableIntoLoop(node);
      aliases_[{id, port}] = alias;
    }
  }

  // The updates that reach a node by no edge that leads forward.
  struct Carried {
    // A loop's next iteration, and its Exit, wait for all that is in it.
    Batch by_loops;
    Batch by_queues;
  };

  void FindLateReads(size_t first) {
    const size_t end = std::min(first + kBatch, variables_.size());
    Carried carried;
    for (size_t i = first; i < end; ++i)
      carried.by_loops[i - first] = variables_[i].changes_for_loops;
    // The first sweep finds what is carried, and the second where it arrives.
    Sweep(first, carried);
    if ((carried.by_loops | carried.by_queues).any()) Sweep(first, carried);
    for (size_t i = first; i < end; ++i)
      variables_[i].changes_for_loops = carried.by_loops[i - first];
  }

  void Sweep(size_t first, Carried& carried) {
    // For each node, the variables that may have been updated once it has run.
    std::vector<Batch> updated(graph_.size());
    for (size_t i = first; i < std::min(first + kBatch, variables_.size());
         ++i) {
      for (const NodeId writer : variables_[i].writers)
        updated[writer].set(i - first);
    }
    const Batch written =
        std::accumulate(updated.begin(), updated.end(), Batch(), std::bit_or());
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const StepNode& node = graph_.nodes[id];
      Batch before;
      // A client may give the feed of a partial run after any update.
      if (is_partial_ && node.kind == StepNode::Kind::kFeed) before = written;
      if (node.Has(op_traits::kLoopExit)) before = carried.by_loops;
      if (node.Has(op_traits::kDequeue)) before = carried.by_queues;
      for (const Endpoint input : node.inputs) {
        if (input.node < id) before |= updated[input.node];
      }
      for (const NodeId control : node.control_inputs)
        before |= updated[control];
      updated[id] |= before;
      if (node.Has(op_traits::kLoopEnter)) carried.by_loops |= before;
      if (node.Has(op_traits::kEnqueue)) carried.by_queues |= before;
      // A Merge does not wait for all its inputs.
      if (before.none() || node.Has(op_traits::kMerge)) continue;
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        const auto alias = aliases_.find(node.inputs[i]);
        // Prune has already put the read of a reference as late as it can be.
        if (alias == aliases_.end() ||
            IsReference(graph_.TypeOf(alias->first).dtype) ||
            graph_.nodes[alias->first.node].Has(op_traits::kReadsVariable))
          continue;
        if (const size_t bit = alias->second.variable - first;
            bit < kBatch && before[bit])
          late_.insert({id, i});
      }
    }
  }

  const StepGraph& graph_;
  const bool is_partial_;
  std::vector<Variable> variables_;
  std::map<std::pair<std::string, std::string>, size_t> by_name_;
  absl::flat_hash_map<Endpoint, Alias> aliases_;
  absl::flat_hash_set<std::pair<NodeId, size_t>> late_;
};

// Copies the nodes in order, with the new reads between them.
class Rewriter {
 public:
  Rewriter(const Aliases& aliases, StepGraph& graph)
      : aliases_(aliases),
        graph_(graph),
        old_(std::exchange(graph.nodes, {})),
        new_ids_(old_.size()) {}

  void Run(bool rereads_fetches) {
    for (NodeId id = 0; id < std::ssize(old_); ++id) Move(id);
    for (const auto [merge, input] : back_edges_) {
      NodeId& next = graph_.nodes[merge].inputs[input].node;
      next = new_ids_[next];
    }
    for (NodeId& feed : graph_.feeds) feed = new_ids_[feed];
    for (NodeId& target : graph_.targets) target = new_ids_[target];
    const std::vector<Endpoint> fetched = graph_.fetches;
    std::vector<NodeId> last = graph_.targets;
    for (Endpoint& fetch : graph_.fetches)
      last.push_back(fetch.node = new_ids_[fetch.node]);
    // A fetch that is all that the step runs has waited for every update.
    if (!rereads_fetches || last.size() == 1) return;
    std::optional<NodeId> end;
    for (size_t i = 0; i < fetched.size(); ++i) {
      if (aliases_.VariableOf(fetched[i]) == nullptr) continue;
      // A fetched reference is read by a node that is already named for that
      // fetch.
      const StepNode& producer = graph_.nodes[graph_.fetches[i].node];
      const std::string name = absl::StrCat(
          producer.name,
          producer.Has(op_traits::kReadsVariable) ? "_final_" : "/_final_", i);
      // Unlike a NoOp, it runs even if a target is on a branch that is not
      // taken.
      if (!end)
        end = Add(fetched[i], name + "_trigger", "ControlTrigger", {}, {}, {},
                  last)
                  .node;
      graph_.fetches[i] =
          ReadAgain(fetched[i], graph_.fetches[i], name, {*end});
    }
  }

 private:
  void Move(NodeId id) {
    StepNode& node = old_[id];
    std::vector<std::optional<Endpoint>> sources(node.outputs.size());
    for (int port = 0; port < std::ssize(sources); ++port) {
      if (aliases_.VariableOf({id, port}) != nullptr)
        sources[port] = SourceOf(node, port);
    }
    const std::vector<Endpoint> inputs = node.inputs;
    for (NodeId& control : node.control_inputs) control = new_ids_[control];
    for (Endpoint& input : node.inputs) {
      if (input.node < id) input.node = new_ids_[input.node];
    }
    std::vector<NodeId> waits = node.control_inputs;
    for (const Endpoint input : node.inputs) waits.push_back(input.node);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!aliases_.IsLate(id, i)) continue;
      node.inputs[i] = ReadAgain(inputs[i], node.inputs[i],
                                 absl::StrCat(node.name, "/_again_", i), waits);
      // One read stands for all that it waits for, which keeps the edges few.
      waits = {node.inputs[i].node};
    }
    new_ids_[id] = graph_.size();
    for (int32_t i = 0; i < std::ssize(inputs); ++i) {
      if (inputs[i].node >= id) back_edges_.push_back({new_ids_[id], i});
    }
    graph_.nodes.push_back(std::move(node));

    for (int port = 0; port < std::ssize(sources); ++port) {
      const Endpoint moved = {new_ids_[id], port};
      if (IsReference(graph_.TypeOf(moved).dtype)) {
        handles_[{id, port}] = moved;
      } else if (const std::optional<Endpoint> source = sources[port]) {
        const Endpoint handle = handles_.at(*source);
        handles_[{id, port}] = handle;
      }
    }
    if (EntersEveryIteration(graph_.nodes.back()) && sources[0])
      EnterLoop({id, 0});
  }

  // Takes the variable itself into the loop, beside its value.
  void EnterLoop(Endpoint entered) {
    const StepNode enter = graph_.nodes.back();
    Endpoint& handle = handles_[entered];
    handle = Add(entered, enter.name + "/_variable", "RefEnter", enter.attrs,
                 {handle}, {graph_.TypeOf(handle)});
    if (aliases_.VariableOf(entered)->changes_for_loops)
      new_ids_[entered.node] = ReadAgain(entered, {new_ids_[entered.node], 0},
                                         enter.name + "/_again", {})
                                   .node;
  }

  // `alias` is the tensor's name in the old graph, and `earlier` in the new
  // one.
  Endpoint ReadAgain(Endpoint alias, Endpoint earlier, const std::string& name,
                     std::vector<NodeId> after) {
    const TensorType type = graph_.TypeOf(earlier);
    const Endpoint current =
        Add(alias, name + "_read", "ReadVariableOp", {{"dtype", type.dtype}},
            {handles_.at(alias)}, {type}, std::move(after));
    const Endpoint aliased = Add(alias, name, "_Aliased", {{"T", type.dtype}},
                                 {earlier, current}, {type});
    graph_.nodes[aliased.node].shown_op = "Identity";
    return aliased;
  }

  // The node is placed as the alias's variable is.
  Endpoint Add(Endpoint alias, std::string name, std::string_view op,
               Attrs attrs, std::vector<Endpoint> inputs,
               std::vector<TensorType> outputs,
               std::vector<NodeId> after = {}) {
    graph_.nodes.push_back({.name = std::move(name),
                            .shown_op = std::string(op),
                            .origin = aliases_.VariableOf(alias)->origin,
                            .outputs = std::move(outputs),
                            .op = FindOp(op),
                            .attrs = std::move(attrs),
                            .inputs = std::move(inputs),
                            .control_inputs = std::move(after)});
    return {graph_.size() - 1, 0};
  }

  const Aliases& aliases_;
  StepGraph& graph_;
  std::vector<StepNode> old_;
  std::vector<NodeId> new_ids_;
  // From an alias in the old graph to its variable in the new, in the same
  // loop.
  absl::flat_hash_map<Endpoint, Endpoint> handles_;
  // Each is a new Merge and one of its inputs, which still has an old id.
  std::vector<Endpoint> back_edges_;
};

}  // namespace

void AliasVariables(bool is_partial, StepGraph& graph) {
  const Aliases aliases(graph, is_partial);
  if (!aliases.has_updates()) return;
  // A task's targets may be inside loops, where nothing outside can wait for
  // them.
  const bool has_peers = graph.AnyNodeHas(op_traits::kTransfer);
  Rewriter(aliases, graph).Run(/*rereads_fetches=*/!is_partial && !has_peers);
}

}  // namespace stepscope
