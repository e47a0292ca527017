#include "runtime/kernels/gpu/substitutes.h"

#include <utility>

#include "absl/log/absl_log.h"
#include "runtime/kernels/gpu/gpu_math.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

bool IsHalf(DType dtype) {
  return dtype == DType::kFloat16 || dtype == DType::kBFloat16;
}

}  // namespace

Substitutes::Substitutes(const Op& op, const GpuKernelDefinition& definition,
                         const KernelSpec& spec)
    : op_(op),
      factory_(definition.factory),
      attrs_(spec.attrs),
      node_name_(spec.node_name),
      no_constants_(spec.constant_inputs.size()) {}

absl::Status Substitutes::Run(const absl::Status& refusal,
                              KernelContext& context,
                              const StepResources& host) const {
  Outputs outputs = refusal;
  if (attrs_.Find("T") != nullptr && IsHalf(attrs_.Type("T")))
    outputs = RunInFloat32(context);
  if (absl::IsUnimplemented(outputs.status()))
    outputs = RunOnCpu(refusal, context, host);
  RETURN_IF_ERROR(outputs.status());
  for (int port = 0; port < context.num_outputs(); ++port)
    context.SetOutput(port, std::move((*outputs)[port]));
  return absl::OkStatus();
}

Substitutes::Outputs Substitutes::RunInFloat32(
    const KernelContext& context) const {
  if (const std::lock_guard lock(mutex_); in_float32_ == nullptr) {
    Attrs wide = attrs_;
    wide.Set("T", DType::kFloat32);
    ASSIGN_OR_RETURN(in_float32_,
                     factory_(op_, {wide, no_constants_, node_name_}));
  }
  GpuQueue& gpu = *context.resources().gpu;
  std::vector<Tensor> inputs;
  for (int i = 0; i < context.num_inputs(); ++i) {
    Tensor& input = inputs.emplace_back(context.input(i));
    if (!IsHalf(input.dtype())) continue;
    ASSIGN_OR_RETURN(input, gpu.OnDevice(input));
    ASSIGN_OR_RETURN(input, CastOnGpu(gpu, input, DType::kFloat32));
  }
  ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                   RunKernel(*in_float32_, std::move(inputs),
                             context.num_outputs(), context.resources()));
  ASSIGN_OR_RETURN(const std::vector<DType> types,
                   op_.schema.OutputTypes(attrs_));
  for (int port = 0; port < context.num_outputs(); ++port) {
    ASSIGN_OR_RETURN(outputs[port], CastOnGpu(gpu, outputs[port], types[port]));
  }
  return outputs;
}

Substitutes::Outputs Substitutes::RunOnCpu(const absl::Status& refusal,
                                           const KernelContext& context,
                                           const StepResources& host) const {
  if (const std::lock_guard lock(mutex_); on_cpu_ == nullptr) {
    ASSIGN_OR_RETURN(on_cpu_, op_.cpu({attrs_, no_constants_, node_name_}));
    ABSL_LOG(INFO) << "node '" << node_name_ << "' (" << op_.name
                   << ") computes on the CPU: " << refusal.message();
  }
  std::vector<Tensor> inputs;
  for (int i = 0; i < context.num_inputs(); ++i) {
    ASSIGN_OR_RETURN(
        inputs.emplace_back(),
        context.input(i).OnHost(host.allocator, host.device_observer));
  }
  return RunKernel(*on_cpu_, std::move(inputs), context.num_outputs(), host);
}

}  // namespace stepscope
