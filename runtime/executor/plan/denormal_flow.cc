#include "runtime/executor/plan/denormal_flow.h"

#include <algorithm>

#include "runtime/devices/work/device_array.h"
#include "runtime/passes/place/gpu_choice.h"

namespace stepscope {
namespace {

constexpr int kBits = 32;

enum class Role {
  kUnknown,
  // It only moves elements from its inputs to its outputs.
  kMover,
  kOwnArithmetic,
  kLibrary,
};

Role RoleOf(const StepGraph& graph, const StepNode& node) {
  if (node.op == nullptr || node.op->stateful || node.inputs.empty() ||
      !node.bodies.empty())
    return Role::kUnknown;
  const GpuKernelDefinition* kernel = ChooseGpuKernel(graph, node).kernel;
  if (kernel == nullptr) return Role::kUnknown;
  if (kernel->factory == nullptr) return Role::kMover;
  if (kernel->calls_library) return Role::kLibrary;
  return kernel->flushes != nullptr && kernel->flushes(node.attrs)
             ? Role::kOwnArithmetic
             : Role::kUnknown;
}

// The last bit stands for all later ports too.
uint32_t BitOf(Endpoint tensor) {
  return 1U << std::min(tensor.port, kBits - 1);
}

}  // namespace

DenormalFlow::DenormalFlow(const StepGraph& graph,
                           absl::Span<const Device> devices)
    : graph_(graph), is_flushed_(graph.size()), noticed_(graph.size()) {
  const auto is_flushed = [&](Endpoint tensor) {
    return is_flushed_[tensor.node] ||
           kGpuIntegerTypes.Contains(graph.TypeOf(tensor).dtype);
  };
  std::vector<Role> roles(graph.size(), Role::kUnknown);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const StepNode& node = graph.nodes[id];
    if (devices[node.placement.device].is_gpu())
      roles[id] = RoleOf(graph, node);
    is_flushed_[id] = roles[id] == Role::kMover
                          ? std::ranges::all_of(node.inputs, is_flushed)
                          : roles[id] != Role::kUnknown;
  }
  for (const Endpoint fetch : graph.fetches)
    noticed_[fetch.node] |= BitOf(fetch);
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (roles[id] == Role::kOwnArithmetic ||
        (roles[id] == Role::kMover && noticed_[id] == 0))
      continue;
    for (const Endpoint input : graph.nodes[id].inputs)
      noticed_[input.node] |= BitOf(input);
  }
}

void DenormalFlow::Describe(NodeId id, GpuChoice& choice) const {
  const std::vector<Endpoint>& inputs = graph_.nodes[id].inputs;
  for (int i = 0; i < std::ssize(inputs) && i < kBits; ++i) {
    if (is_flushed_[inputs[i].node]) choice.flushed_inputs |= 1U << i;
  }
  choice.tolerant_outputs = ~noticed_[id];
}

}  // namespace stepscope
