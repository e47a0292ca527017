#include "runtime/executor/plan/lowering.h"

#include <algorithm>

#include "runtime/devices/work/device_array.h"
#include "runtime/executor/plan/denormal_flow.h"
#include "runtime/executor/plan/region_node.h"
#include "runtime/kernels/gpu/gpu_node.h"
#include "runtime/kernels/gpu/transfers.h"
#include "runtime/kernels/gpu/twins.h"
#include "runtime/passes/ir/op_names.h"
#include "runtime/passes/place/gpu_choice.h"

namespace stepscope {
namespace {

bool Receives(const StepNode& node) {
  return node.is_transfer && node.shown_op == op_names::kReceive;
}

}  // namespace

Lowering::Lowering(const StepGraph& graph, const LoweringTarget& target,
                   bool is_body)
    : graph_(graph), target_(target) {
  if (std::ranges::none_of(target.devices, &Device::is_gpu)) return;
  FindHostReads(is_body);
  denormals_ = std::make_shared<DenormalFlow>(graph, target.devices);
}

absl::StatusOr<std::unique_ptr<Kernel>> Lowering::MakeKernel(
    NodeId id, KernelSpec spec) const {
  spec.shared_weights = target_.shared_weights;
  const StepNode& node = graph_.nodes[id];
  const std::shared_ptr<Gpu> gpu = GpuOf(id);
  if (node.Is(kRegionOp)) return target_.make_region(gpu, spec);
  if (Receives(node) && gpu != nullptr) {
    const bool stays =
        is_read_on_host_[id] || !kGpuTypes.Contains(node.outputs[0].dtype);
    return stays ? node.op->cpu(spec) : MakeUploadKernel(gpu);
  }
  if (const std::shared_ptr<Gpu> source =
          Receives(node) ? GpuOf(node.inputs[0].node) : nullptr)
    return MakeDownloadKernel(source);
  if (gpu == nullptr || node.is_transfer) return node.op->cpu(spec);

  GpuChoice choice = ChooseGpuKernel(graph_, node);
  denormals_->Describe(id, choice);
  ASSIGN_OR_RETURN(std::unique_ptr<Kernel> kernel,
                   MakeGpuNode(gpu, *node.op, choice, spec));
  if (!target_.audit || node.op->stateful || choice.kernel == nullptr ||
      !choice.kernel->allocates_on_device)
    return kernel;
  ASSIGN_OR_RETURN(std::unique_ptr<Kernel> twin, node.op->cpu(spec));
  return MakeAuditedKernel(
      std::move(kernel), std::move(twin), gpu->settings().precision,
      [audit = target_.audit, name = node.name, op = node.shown_op,
       device = target_.devices[node.placement.device].name](
          TwinComparison comparison) {
        comparison.name = name;
        comparison.op = op;
        comparison.device = device;
        audit(comparison);
      });
}

std::shared_ptr<Gpu> Lowering::GpuOf(NodeId id) const {
  return target_.devices.empty()
             ? nullptr
             : target_.devices[graph_.nodes[id].placement.device].gpu;
}

void Lowering::FindHostReads(bool is_body) {
  is_read_on_host_.resize(graph_.size());
  const auto is_integer = [&](Endpoint tensor) {
    return kGpuIntegerTypes.Contains(graph_.TypeOf(tensor).dtype);
  };
  for (const Endpoint fetch : graph_.fetches) {
    if (is_body && is_integer(fetch)) is_read_on_host_[fetch.node] = true;
  }
  for (NodeId id = graph_.size() - 1; id >= 0; --id) {
    const StepNode& node = graph_.nodes[id];
    if (node.op == nullptr || GpuOf(id) == nullptr) continue;
    const GpuChoice choice = ChooseGpuKernel(graph_, node);
    const int count = static_cast<int>(node.inputs.size());
    for (int i = 0; i < count; ++i) {
      const InputPlace place = choice.kernel != nullptr
                                   ? choice.kernel->inputs.Of(i, count)
                                   : InputPlace::kHost;
      const bool passes_on =
          place == InputPlace::kAnywhere && is_integer(node.inputs[i]);
      if (place == InputPlace::kHost || passes_on ||
          (choice.only_integers && is_read_on_host_[id]))
        is_read_on_host_[node.inputs[i].node] = true;
    }
  }
}

}  // namespace stepscope
