#include "runtime/passes/fuse/fuse_small_ops.h"

#include <numeric>

#include "runtime/ops/evaluate.h"
#include "runtime/ops/fused_members.h"
#include "runtime/ops/op_traits.h"
#include "runtime/passes/fuse/fuse_elementwise.h"
#include "runtime/passes/ir/node_groups.h"

namespace stepscope {
namespace {

// Above this, moving elements one by one loses to a kernel.
constexpr int64_t kMaxElements = 64;
constexpr int kMaxMembers = 128;
// An element-wise loop does as well on fewer, or on arithmetic alone.
constexpr size_t kMinMembers = 8;

bool MovesElements(const StepNode& node) {
  return node.op->Has(op_traits::kMovesElements);
}

bool IsSmall(const TensorType& type) {
  const int64_t count = type.shape.num_elements();
  return kFloatTypes.Contains(type.dtype) && count > 0 && count <= kMaxElements;
}

// Writes a program for kernels/math/small_program_op.cc.
class Compiler {
 public:
  Compiler(const StepGraph& graph, const StepResources& resources)
      : graph_(graph), resources_(resources) {}

  // Fails if a node is sure to, which it then does by itself.
  absl::Status Compile(const std::vector<NodeId>& members) {
    for (const NodeId id : members) {
      for (const Endpoint input : graph_.nodes[id].inputs) {
        if (IsSmall(graph_.TypeOf(input)) &&
            !std::ranges::binary_search(members, input.node) &&
            places_.try_emplace(input, end_).second) {
          inputs_.push_back(input);
          end_ += graph_.TypeOf(input).shape.num_elements();
        }
      }
    }
    for (const NodeId id : members) {
      const StepNode& node = graph_.nodes[id];
      RETURN_IF_ERROR(MovesElements(node) ? AddMove(node)
                                          : AddArithmetic(node));
      places_[{id, 0}] = end_ - node.outputs[0].shape.num_elements();
    }
    return absl::OkStatus();
  }

  void Rewrite(StepNode& last) {
    last.op = FindOp("_SmallProgram");
    last.attrs = {{"N", std::ssize(inputs_)}, {"T", last.outputs[0].dtype},
                  {"sizes", sizes_},          {"operands", operands_},
                  {"elements", end_},         {"shape", last.outputs[0].shape}};
    writer_.WriteTo(last.attrs);
    last.inputs = inputs_;
  }

 private:
  // A float32 tensor that holds the place of each element. Moving it shows
  // where each element of an op's result comes from.
  Tensor PlacesOf(Endpoint tensor) const {
    const Shape& shape = graph_.TypeOf(tensor).shape;
    std::vector<float> places(shape.num_elements());
    std::iota(places.begin(), places.end(),
              static_cast<float>(places_.at(tensor)));
    return Tensor::Of(shape, places);
  }

  void AddResult(int64_t size) {
    sizes_.push_back(size);
    end_ += size;
  }

  absl::Status AddMoveLike(std::string_view op, const Attrs& attrs,
                           absl::Span<const Tensor> inputs) {
    ASSIGN_OR_RETURN(const std::vector<Tensor> moved,
                     Evaluate(op, attrs, inputs, resources_));
    for (const float place : moved[0].values<float>())
      operands_.push_back(static_cast<int64_t>(place));
    writer_.AddEmpty();
    AddResult(moved[0].num_elements());
    return absl::OkStatus();
  }

  absl::Status AddMove(const StepNode& node) {
    std::vector<Tensor> inputs;
    inputs.reserve(node.inputs.size());
    for (const Endpoint input : node.inputs)
      inputs.push_back(places_.contains(input) ? PlacesOf(input)
                                               : *graph_.ConstantOf(input));
    // The places are float32 whatever the node's dtype is.
    Attrs attrs = node.attrs;
    for (const ArgumentSchema& input : node.op->schema.inputs)
      attrs.Erase(input.type_attr);
    return AddMoveLike(node.op->name, attrs, inputs);
  }

  absl::Status AddArithmetic(const StepNode& node) {
    const Shape& shape = node.outputs[0].shape;
    std::vector<int64_t> operands;
    for (const Endpoint input : node.inputs) {
      const bool is_full =
          graph_.TypeOf(input).shape.num_elements() == shape.num_elements();
      operands.push_back(is_full ? places_.at(input) : end_);
      if (!is_full)
        RETURN_IF_ERROR(AddMoveLike(
            "BroadcastTo", {},
            {PlacesOf(input), Tensor::Vector(std::vector(
                                  shape.dims().begin(), shape.dims().end()))}));
    }
    operands_.insert(operands_.end(), operands.begin(), operands.end());
    writer_.Add(*node.op, node.attrs);
    AddResult(shape.num_elements());
    return absl::OkStatus();
  }

  const StepGraph& graph_;
  const StepResources& resources_;
  absl::flat_hash_map<Endpoint, int64_t> places_;
  int64_t end_ = 0;
  std::vector<Endpoint> inputs_;
  MemberWriter writer_;
  std::vector<int64_t> sizes_;
  std::vector<int64_t> operands_;
};

}  // namespace

void FuseSmallOps(absl::Span<const Device> devices,
                  const StepResources& resources, StepGraph& graph) {
  const auto may_join = [&](const StepNode& node) {
    const auto is_usable = [&](Endpoint input) {
      return IsSmall(graph.TypeOf(input)) ||
             (MovesElements(node) && graph.ConstantOf(input) != nullptr &&
              kIndexTypes.Contains(graph.TypeOf(input).dtype));
    };
    return IsSmall(node.outputs[0]) &&
           !devices[node.placement.device].is_gpu() &&
           std::ranges::all_of(node.inputs, is_usable) &&
           (MovesElements(node) || IsFusibleElementwise(node));
  };
  bool has_fused = false;
  for (const std::vector<NodeId>& members :
       GroupNodes(graph, kMaxMembers, may_join)) {
    const bool moves = std::ranges::any_of(
        members, [&](NodeId id) { return MovesElements(graph.nodes[id]); });
    if (members.size() < kMinMembers ||
        (!moves && members.size() <= kMaxFusedMembers))
      continue;
    Compiler compiler(graph, resources);
    if (!compiler.Compile(members).ok()) continue;
    compiler.Rewrite(MergeIntoLast(members, graph));
    has_fused = true;
  }
  if (has_fused) graph.Compact();
}

}  // namespace stepscope
