#include "runtime/passes/simplify/fold_variables.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/op_traits.h"
#include "runtime/ops/variable.h"
#include "runtime/passes/ir/op_names.h"
#include "runtime/passes/simplify/variable_handles.h"

namespace stepscope {
namespace {

bool BodiesNameVariables(const StepNode& node) {
  return std::ranges::any_of(node.bodies, [](const StepGraph& body) {
    return std::ranges::any_of(body.nodes, [](const StepNode& inner) {
      return inner.Has(op_traits::kVariable) || BodiesNameVariables(inner);
    });
  });
}

// Whether any node of the graph or of its bodies has one of the traits.
bool Contains(const StepGraph& graph, OpTraits any) {
  return std::ranges::any_of(graph.nodes, [&](const StepNode& node) {
    return node.Has(any) ||
           std::ranges::any_of(node.bodies, [&](const StepGraph& body) {
             return Contains(body, any);
           });
  });
}

void CompactAll(StepGraph& graph) {
  for (StepNode& node : graph.nodes)
    std::ranges::for_each(node.bodies, CompactAll);
  graph.Compact();
}

class Folder {
 public:
  Folder(const VariableHandles& handles, VariableUse use, StepGraph& step)
      : handles_(handles),
        use_(use),
        step_(step),
        meets_other_steps_(
            Contains(step, op_traits::kDequeue | op_traits::kReceive)) {}

  // Where a read is.
  enum class Place { kTop, kBody, kLoop, kWaitingBody };

  void Fold(StepGraph& graph, Place place) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      StepNode& node = graph.nodes[id];
      std::erase_if(node.control_inputs, [&](NodeId control) {
        return graph.ConstantOf({control, 0}) != nullptr;
      });
      for (StepGraph& body : node.bodies) Fold(body, PlaceIn(node, place));
      if (!node.Is(op_names::kReadVariable) &&
          !node.Is(op_names::kResourceGather))
        continue;
      const Tensor handle = handles_.Of(graph, node.inputs[0]);
      const auto* variable = dynamic_cast<const Variable*>(handle.object());
      if (variable == nullptr || handles_.MayBeWritten(handle)) {
        node.notes.emplace_back("not folded: the step may write the variable");
      } else if (place == Place::kWaitingBody || !node.control_inputs.empty() ||
                 !graph.nodes[node.inputs[0].node].control_inputs.empty()) {
        node.notes.emplace_back("not folded: it waits for another node");
        continue;
      } else if (use_ == VariableUse::kValues &&
                 TakeValue(graph, id, handle, place)) {
        continue;
      }
      if (variable != nullptr && !handles_.MayBeReshaped(handle) &&
          !meets_other_steps_ && node.Is(op_names::kReadVariable))
        TakeShape(node, handle);
    }
  }

  // This comes last, so that Fold sees each graph with the nodes that it had.
  void AddGathers() {
    for (Gather& gather : gathers_) {
      StepGraph& graph = *gather.graph;
      const int64_t axis = graph.nodes[gather.node].attrs.Int("batch_dims");
      const Endpoint table =
          graph.AddConstant(gather.node, "table", std::move(gather.table));
      const Endpoint along =
          graph.AddConstant(gather.node, "axis", Tensor::Scalar(axis));
      StepNode& node = graph.nodes[gather.node];
      node.op = FindOp(op_names::kGather);
      node.inputs = {table, node.inputs[1], along};
      node.attrs = {{"batch_dims", axis},
                    {"Tparams", node.outputs[0].dtype},
                    {"Tindices", node.attrs.Type("Tindices")},
                    {"Taxis", DType::kInt64}};
    }
  }

 private:
  struct Gather {
    StepGraph* graph;
    NodeId node;
    Tensor table;
  };

  // A loop that computes no product may be there only to wait for a write.
  Place PlaceIn(const StepNode& node, Place outer) const {
    if (outer == Place::kWaitingBody || meets_other_steps_ ||
        !node.control_inputs.empty())
      return Place::kWaitingBody;
    if (!node.Has(op_traits::kWhile)) return std::max(outer, Place::kBody);
    return Contains(node.bodies[1], op_traits::kContraction)
               ? Place::kLoop
               : Place::kWaitingBody;
  }

  bool TakeValue(StepGraph& graph, NodeId id, const Tensor& handle,
                 Place place) {
    StepNode& node = graph.nodes[id];
    const auto* variable = static_cast<const Variable*>(handle.object());
    // Taken first, so that a write in between makes the plan stale, not wrong.
    const uint64_t version = variable->version();
    absl::StatusOr<Tensor> value = variable->Read(node.outputs[0].dtype);
    // Another step may stop a loop through a flag or a number.
    if (!value.ok() ||
        (place == Place::kLoop &&
         (value->num_elements() <= 1 || !kFloatTypes.Contains(value->dtype()))))
      return false;
    step_.folded_variables.push_back({handle, version});
    node.notes.emplace_back("folded: the step only reads this variable");
    if (node.Is(op_names::kResourceGather)) {
      gathers_.push_back({&graph, id, *std::move(value)});
      return true;
    }
    node.removal_reason =
        "the step only reads this variable, so it was folded into its readers";
    MakeConstant(node, *std::move(value));
    return true;
  }

  void TakeShape(StepNode& read, const Tensor& handle) {
    const auto [known, is_new] = shapes_.try_emplace(handle.object());
    if (is_new) {
      known->second = static_cast<const Variable*>(handle.object())
                          ->ReadShape()
                          .value_or(Shape::UnknownRank());
    }
    if (!known->second.has_rank()) return;
    if (is_new) step_.folded_variables.push_back({handle, 0, known->second});
    read.attrs.Set("_shape", known->second);
  }

  const VariableHandles& handles_;
  const VariableUse use_;
  StepGraph& step_;
  // A write of another step may then be meant to come before a read.
  const bool meets_other_steps_;
  absl::flat_hash_map<const Object*, Shape> shapes_;
  std::vector<Gather> gathers_;
};

}  // namespace

absl::StatusOr<Tensor> HandleOfVariable(const StepNode& node,
                                        const KernelHost& host,
                                        const StepResources& resources) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Kernel> kernel,
                   node.op->cpu({node.attrs, {}, node.name, &host}));
  ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                   RunKernel(*kernel, {}, 1, resources));
  return std::move(outputs[0]);
}

void FoldVariables(const KernelHost& host, VariableUse use,
                   const StepResources& resources, StepGraph& graph) {
  if (std::ranges::any_of(graph.nodes, BodiesNameVariables)) return;
  const VariableHandles handles(graph, [&](const StepNode& node) {
    return HandleOfVariable(node, host, resources).value_or(Tensor());
  });
  Folder folder(handles, use, graph);
  folder.Fold(graph, Folder::Place::kTop);
  folder.AddGathers();
  CompactAll(graph);
}

}  // namespace stepscope
