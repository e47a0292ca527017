#include "runtime/passes/simplify/merge_duplicates.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// Graphs repeat small constants, such as axes, for each reader. Larger ones are
// the same only if they share their memory.
constexpr int64_t kMaxComparedBytes = 256;

// Of nodes that differ only in their attributes. Keeps the pass linear.
constexpr size_t kMaxCandidates = 8;

std::string KeyOf(const Tensor& constant) {
  const bool by_value = IsPlainData(constant.dtype()) &&
                        constant.num_bytes() <= kMaxComparedBytes;
  if (!by_value)
    return absl::StrCat("@", constant.Describe(), absl::Hex(constant.bytes()));
  return absl::StrCat(
      constant.Describe(),
      std::string_view(reinterpret_cast<const char*>(constant.bytes()),
                       constant.num_bytes()));
}

bool MayBeShared(const StepNode& node) {
  // A list with two readers could no longer be changed in place.
  const auto is_object = [](const TensorType& output) {
    return HoldsObject(output.dtype) || IsReference(output.dtype);
  };
  return node.kind == StepNode::Kind::kKernel &&
         (!node.op->stateful || node.Has(op_traits::kReadsVariable)) &&
         !node.outputs.empty() && std::ranges::none_of(node.outputs, is_object);
}

}  // namespace

void MergeDuplicates(StepGraph& graph) {
  using Key =
      std::tuple<const Op*, int, std::vector<Endpoint>, std::vector<NodeId>>;
  absl::flat_hash_map<Key, std::vector<NodeId>> candidates;
  absl::flat_hash_map<std::string, NodeId> constants;
  // The first node with the same value.
  std::vector<NodeId> first(graph.size());
  std::iota(first.begin(), first.end(), 0);
  // Constants cost nothing, so each keeps its readers.
  const auto redirect = [&](NodeId& id) {
    if (graph.nodes[id].kind == StepNode::Kind::kKernel) id = first[id];
  };

  for (NodeId id = 0; id < graph.size(); ++id) {
    StepNode& node = graph.nodes[id];
    for (Endpoint& input : node.inputs) redirect(input.node);
    std::ranges::for_each(node.control_inputs, redirect);
    if (node.kind == StepNode::Kind::kConstant)
      first[id] = constants.try_emplace(KeyOf(node.value), id).first->second;
    if (!MayBeShared(node)) continue;

    std::vector<Endpoint> values = node.inputs;
    for (Endpoint& value : values) value.node = first[value.node];
    std::vector<NodeId>& alike =
        candidates[Key(node.op, node.placement.device, std::move(values),
                       node.control_inputs)];
    const auto twin = std::ranges::find_if(alike, [&](NodeId other) {
      return graph.nodes[other].attrs == node.attrs;
    });
    if (twin != alike.end()) {
      first[id] = *twin;
      node.removal_reason = absl::StrCat("it computes the same as '",
                                         graph.nodes[*twin].name, "'");
    } else if (alike.size() < kMaxCandidates) {
      alike.push_back(id);
    }
  }
  for (Endpoint& fetch : graph.fetches) redirect(fetch.node);
  std::ranges::for_each(graph.targets, redirect);
  graph.Compact();
}

}  // namespace stepscope
