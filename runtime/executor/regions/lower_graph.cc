#include "runtime/executor/regions/lower_graph.h"

#include <algorithm>
#include <utility>

#include "runtime/core/denormal_mode.h"
#include "runtime/executor/regions/lower/graph_walker.h"
#include "runtime/executor/regions/lower/program_edits.h"
#include "runtime/kernels/list/tensor_list.h"

namespace stepscope {
namespace {

using Binding = LoweredGraph::Binding;

// Returns the tensor that stands for a feed during the walk.
absl::StatusOr<Tensor> BindFeed(GraphWalker& walker, int index,
                                const Tensor& feed) {
  const DType dtype = feed.dtype();
  if (!feed.has_value() || (feed.num_elements() == 0 && IsPlainData(dtype)))
    return feed;
  const bool is_on_host = feed.device() == nullptr;
  if (IsProgramType(dtype)) {
    ASSIGN_OR_RETURN(Tensor tensor, walker.state().Bind({.input = index}, dtype,
                                                        feed.shape()));
    if (is_on_host) walker.tensors().SetPreview(tensor, feed, {index});
    return tensor;
  }
  if (IsTensorArray(feed))
    return Unimplemented("a tensor array comes from other nodes");
  if (!is_on_host || (!IsPlainData(dtype) && dtype != DType::kResource))
    return Unimplemented("a ", dtype, " tensor comes from other nodes");
  walker.tensors().Fix(index);
  return feed;
}

absl::Status CheckKnownFetch(const Tensor& fetch) {
  if (IsTensorArray(fetch))
    return Unimplemented("other nodes use a tensor array that it makes");
  const auto* list = dynamic_cast<const TensorList*>(fetch.object());
  if (list == nullptr || !list->may_be_on_device()) return absl::OkStatus();
  return Unimplemented("other nodes read a tensor list that it fills");
}

}  // namespace

bool CanLower(const StepGraph& graph, const StepNode& node) {
  if (node.kind != StepNode::Kind::kKernel) return true;
  if (FormOf(graph, node).kind == NodeForm::Kind::kNone) return false;
  for (const StepGraph& body : node.bodies) {
    for (const StepNode& inner : body.nodes) {
      if (inner.kind != StepNode::Kind::kKernel || inner.is_transfer) continue;
      // Counters aside, a node that is placed elsewhere must run there.
      const bool may_move = inner.placement.device == node.placement.device ||
                            FormOf(body, inner).choice.only_integers;
      if (!may_move || !CanLower(body, inner)) return false;
    }
  }
  return true;
}

absl::StatusOr<LoweredGraph> LowerGraph(const Executor& executor,
                                        absl::Span<const Tensor> inputs,
                                        MatMulPrecision precision,
                                        const StepResources& resources) {
  // The host then computes the values that a step would.
  const DenormalMode mode(/*flush=*/true);
  const StepGraph& graph = executor.plan().graph();
  GraphWalker walker(precision, resources);
  SymbolicTensors& tensors = walker.tensors();
  Tensors feeds;
  absl::flat_hash_map<Symbol, int> feed_indices;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    tensors.set_node(&graph.nodes[graph.feeds[i]]);
    ASSIGN_OR_RETURN(feeds.emplace_back(), BindFeed(walker, i, inputs[i]));
    if (tensors.IsSymbolic(feeds[i]))
      feed_indices[tensors.SymbolOf(feeds[i])] = i;
  }
  ASSIGN_OR_RETURN(const Tensors fetches, walker.Walk(executor, feeds));

  LoweredGraph lowered;
  std::vector<ProgramOutput> outputs;
  for (size_t i = 0; i < fetches.size(); ++i) {
    LoweredGraph::Fetch& fetch = lowered.fetches.emplace_back();
    if (!tensors.IsSymbolic(fetches[i])) {
      RETURN_IF_ERROR(CheckKnownFetch(fetches[i]));
      fetch.known = fetches[i];
      continue;
    }
    const Symbol symbol = tensors.SymbolOf(fetches[i]);
    if (const auto feed = feed_indices.find(symbol);
        feed != feed_indices.end()) {
      fetch.input = feed->second;
      continue;
    }
    tensors.set_node(&graph.nodes[graph.fetches[i].node]);
    fetch.output = static_cast<int>(outputs.size());
    outputs.push_back({tensors.ValueOf(symbol)});
  }
  std::vector<Binding> bindings = walker.state().Finish(outputs);
  lowered.program = std::move(tensors.builder()).Finish(std::move(outputs));
  // A variable stays even if only its shape was read, so that this is checked.
  const auto is_feed = [&](int index) {
    return bindings[index].kind == Binding::Kind::kInput;
  };
  for (const int index : DropUnreadParameters(lowered.program, is_feed))
    lowered.bindings.push_back(std::move(bindings[index]));
  lowered.fixed_inputs.assign(tensors.fixed_feeds().begin(),
                              tensors.fixed_feeds().end());
  return lowered;
}

}  // namespace stepscope
