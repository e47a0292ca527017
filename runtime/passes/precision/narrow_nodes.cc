#include "runtime/passes/precision/narrow_nodes.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/contraction.h"
#include "runtime/ops/op_traits.h"
#include "runtime/passes/place/gpu_choice.h"

namespace stepscope {
namespace {

enum class Role {
  kKeepsFloat32,
  // A weight, which loses no more by rounding than a contraction's operand.
  kWeight,
  kContraction,
  // It follows its neighbours, and only copies or picks elements.
  kMoves,
  // It follows its neighbours, and computes.
  kComputes,
};

// Whether moderate operands may give a result beyond float16's range, or
// whether the program's use depends on its last digits.
bool NeedsFloat32(const ScalarProgram& program) {
  using enum ScalarOp;
  return std::ranges::any_of(program, [](const ScalarStep& step) {
    constexpr std::array kSteep = {
        kExp, kExpm1, kLog, kLog1p, kPow,  kSqrt,  kSinh,     kCosh,
        kTan, kAtanh, kMod, kFloor, kCeil, kRound, kTruncate, kFloorDiv};
    const bool is_square =
        step.op == kMul && step.operands[0] == step.operands[1];
    return is_square || std::ranges::count(kSteep, step.op) > 0;
  });
}

// Whether float16 holds the constant's largest finite element as a normal
// number. A mask of -1e9 or an epsilon of 1e-12 does not fit.
bool FitsFloat16(const Tensor& constant) {
  if (constant.device() != nullptr) return true;
  float largest = 0;
  for (const float element : constant.values<float>()) {
    if (std::isfinite(element)) largest = std::max(largest, std::abs(element));
  }
  return largest == 0 || (largest >= 0x1p-14F && largest <= 65504);
}

class Chooser {
 public:
  Chooser(const StepGraph& graph, absl::Span<const Device> devices,
          DType narrow)
      : graph_(graph),
        devices_(devices),
        narrow_(narrow),
        roles_(graph.size()),
        choices_(graph.size()),
        readers_(graph.size()) {}

  std::vector<NarrowChoice> Choose() && {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      roles_[id] = RoleOf(id);
      for (const Endpoint input : graph_.nodes[id].inputs)
        readers_[input.node].push_back(id);
    }
    KeepUpdatesWide();
    for (NodeId id = 0; id < graph_.size(); ++id) FollowInputs(id);
    for (NodeId id = graph_.size() - 1; id >= 0; --id) FollowReaders(id);
    return std::move(choices_);
  }

 private:
  bool Follows(NodeId id) const {
    return roles_[id] == Role::kMoves || roles_[id] == Role::kComputes;
  }

  // The nodes that give the inputs which the node would take in 16 bits.
  std::vector<NodeId> SourcesOf(NodeId id) const {
    const StepNode& node = graph_.nodes[id];
    std::vector<NodeId> sources;
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      if (IsNarrowedInput(graph_, node, i))
        sources.push_back(node.inputs[i].node);
    }
    return sources;
  }

  bool IsFloat32OnGpu(const StepNode& node) const {
    const auto is_plain = [&](Endpoint input) {
      const DType dtype = graph_.TypeOf(input).dtype;
      return IsPlainData(dtype) && Dereferenced(dtype) == dtype;
    };
    return node.op != nullptr && !node.op->stateful &&
           devices_[node.placement.device].is_gpu() && !node.outputs.empty() &&
           std::ranges::count(node.outputs, DType::kFloat32,
                              &TensorType::dtype) == std::ssize(node.outputs) &&
           std::ranges::all_of(node.inputs, is_plain) &&
           ChooseGpuKernel(graph_, node).kernel != nullptr;
  }

  Role RoleOf(NodeId id) {
    using namespace op_traits;  // NOLINT(google-build-using-namespace)
    const StepNode& node = graph_.nodes[id];
    if (node.kind == StepNode::Kind::kConstant) {
      const bool fits = node.value.dtype() == DType::kFloat32 &&
                        (narrow_ != DType::kFloat16 || FitsFloat16(node.value));
      return fits ? Role::kWeight : Role::kKeepsFloat32;
    }
    if (node.Has(kReadsVariable)) return Role::kWeight;
    if (!IsFloat32OnGpu(node) || SourcesOf(id).empty())
      return Role::kKeepsFloat32;
    if (node.Has(kContraction)) return RoleOfContraction(id);
    if (const ScalarExpression* expression = node.op->expression) {
      const bool squares = node.Has(kMultiplication) &&
                           node.inputs.front() == node.inputs.back();
      // A divisor is often a tiny epsilon, unless it is a known constant.
      const bool divides =
          node.Has(kDivision) && graph_.ConstantOf(node.inputs[1]) == nullptr;
      return squares || divides || NeedsFloat32(expression->program())
                 ? Role::kKeepsFloat32
                 : Role::kComputes;
    }
    const GpuKernelDefinition& kernel = *FindGpuKernel(node.op->name);
    const bool is_layout =
        kernel.factory == nullptr && kernel.allocates_on_device;
    if (is_layout || node.Has(kView | kMovesElements)) return Role::kMoves;
    const bool is_pooling = node.attrs.Find("ksize") != nullptr;
    return is_pooling || node.Has(kViewOfSoleInput) ? Role::kComputes
                                                    : Role::kKeepsFloat32;
  }

  Role RoleOfContraction(NodeId id) {
    const auto descriptor =
        ContractionDescriptor::Parse(graph_.nodes[id].attrs);
    std::string_view& why_not = choices_[id].reason;
    if (descriptor.ok() && descriptor->epilogue &&
        descriptor->epilogue->activation &&
        NeedsFloat32(descriptor->epilogue->activation->Program()))
      why_not = "its activation needs float32";
    for (const NodeId source : SourcesOf(id)) {
      if (graph_.nodes[source].kind == StepNode::Kind::kConstant &&
          roles_[source] != Role::kWeight)
        why_not = "a constant that it reads is beyond float16's range";
    }
    return why_not.empty() ? Role::kContraction : Role::kKeepsFloat32;
  }

  // A step of training is often smaller than the variable's last 16-bit digit.
  void KeepUpdatesWide() {
    std::vector<bool> updates(graph_.size());
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      updates[id] =
          graph_.nodes[id].Has(op_traits::kUpdatesVariable) ||
          (Follows(id) && std::ranges::any_of(readers_[id], [&](NodeId reader) {
             return updates[reader];
           }));
      if (updates[id]) roles_[id] = Role::kKeepsFloat32;
    }
  }

  // Marks contractions, and the followers after them that meet only weights.
  void FollowInputs(NodeId id) {
    if (roles_[id] == Role::kContraction)
      choices_[id] = {true, "it is a convolution or a matmul"};
    if (!Follows(id)) return;
    const std::vector<NodeId> sources = SourcesOf(id);
    const auto is_weight = [&](NodeId source) {
      return roles_[source] == Role::kWeight;
    };
    const auto is_ready = [&](NodeId source) {
      return choices_[source].is_narrow || is_weight(source);
    };
    if (roles_[id] == Role::kMoves && std::ranges::all_of(sources, is_weight)) {
      roles_[id] = Role::kWeight;
    } else if (std::ranges::all_of(sources, is_ready) &&
               !std::ranges::all_of(sources, is_weight)) {
      choices_[id] = {true, "it lies between convolutions or matmuls"};
    }
  }

  // Unmarks the followers that lead to no contraction, and marks those that
  // give their readers the same values if their input is rounded first.
  void FollowReaders(NodeId id) {
    if (!Follows(id)) return;
    const StepNode& node = graph_.nodes[id];
    const auto narrow_readers = std::ranges::count_if(
        readers_[id],
        [&](NodeId reader) { return choices_[reader].is_narrow; });
    if (narrow_readers == 0) choices_[id] = {};
    if (narrow_readers == 0 || choices_[id].is_narrow ||
        std::ranges::count(graph_.fetches, id, &Endpoint::node) > 0)
      return;
    // A network keeps its activations for the gradients, so they are the
    // tensors that are most worth halving.
    const bool is_clamp =
        node.Has(op_traits::kActivation) && node.op->expression != nullptr &&
        AsClamp(node.op->expression->Bind(node.attrs).Program());
    const bool moves_for_narrow = roles_[id] == Role::kMoves &&
                                  !node.Has(op_traits::kSelectsElements) &&
                                  narrow_readers == std::ssize(readers_[id]);
    if (is_clamp || moves_for_narrow)
      choices_[id] = {true, "a 16-bit node reads its result"};
  }

  const StepGraph& graph_;
  const absl::Span<const Device> devices_;
  const DType narrow_;
  std::vector<Role> roles_;
  std::vector<NarrowChoice> choices_;
  std::vector<std::vector<NodeId>> readers_;
};

}  // namespace

std::vector<NarrowChoice> ChooseNarrowNodes(const StepGraph& graph,
                                            absl::Span<const Device> devices,
                                            DType narrow) {
  return Chooser(graph, devices, narrow).Choose();
}

bool IsNarrowedInput(const StepGraph& graph, const StepNode& node, int index) {
  const bool is_of_sum_type =
      index == Epilogue::kOperandsInput && node.attrs.Find("Tsum") != nullptr;
  return graph.TypeOf(node.inputs[index]).dtype == DType::kFloat32 &&
         !is_of_sum_type;
}

}  // namespace stepscope
