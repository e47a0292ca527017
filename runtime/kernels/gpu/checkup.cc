#include "runtime/kernels/gpu/checkup.h"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "absl/strings/str_join.h"
#include "runtime/core/denormal_mode.h"
#include "runtime/kernels/gpu/checkup_cases.h"
#include "runtime/kernels/gpu/edge_cases.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/variable.h"

namespace stepscope {
namespace {

// Returns the handle of a tensor array whose elements are the tensor's rows.
absl::StatusOr<Tensor> ArrayOfRows(const Tensor& rows,
                                   const StepResources& resources) {
  std::vector<int32_t> indices(rows.dim(0));
  std::iota(indices.begin(), indices.end(), 0);
  ASSIGN_OR_RETURN(
      const std::vector<Tensor> array,
      Evaluate("TensorArrayV3", {{"dtype", rows.dtype()}},
               {Tensor::Scalar(static_cast<int32_t>(indices.size()))},
               resources));
  RETURN_IF_ERROR(Evaluate("TensorArrayScatterV3", {},
                           {array[0], Tensor::Vector(indices), rows, array[1]},
                           resources)
                      .status());
  return array[0];
}

// Makes new variables, arrays and lists of the values that stand for them.
absl::StatusOr<std::vector<Tensor>> InputsOf(const Op& op,
                                             const CheckupCase& each,
                                             const StepResources& resources) {
  std::vector<Tensor> inputs = each.inputs;
  for (size_t i = 0; i < std::min(inputs.size(), op.schema.inputs.size());
       ++i) {
    const ArgumentSchema& argument = op.schema.inputs[i];
    if (i == 0 && op.name.starts_with("TensorArray")) {
      ASSIGN_OR_RETURN(inputs[i], ArrayOfRows(inputs[i], resources));
    } else if (argument.is_reference || argument.dtype == DType::kResource) {
      const auto variable = std::make_shared<Variable>(argument.name);
      RETURN_IF_ERROR(variable->Write(inputs[i], /*must_keep_shape=*/false));
      ASSIGN_OR_RETURN(inputs[i], Tensor::OfObject(DType::kResource, variable));
    } else if (argument.dtype == DType::kVariant) {
      ASSIGN_OR_RETURN(
          const std::vector<Tensor> list,
          Evaluate("TensorListFromTensor", {},
                   {inputs[i], Tensor::Scalar<int32_t>(-1)}, resources));
      inputs[i] = list[0];
    }
  }
  return inputs;
}

// A list cannot enter or leave a compiled program.
bool CanBeCompiled(absl::Span<const Tensor> tensors) {
  return std::ranges::count(tensors, DType::kVariant, &Tensor::dtype) == 0;
}

// The outputs, and then the values of the variables. With no GPU, on the CPU.
absl::StatusOr<std::vector<Tensor>> ResultsOf(
    const std::shared_ptr<Gpu>& gpu, const Op& op, const CheckupCase& each,
    const StepResources& resources, CompiledEvaluator compiled,
    std::vector<std::string>& fallbacks) {
  // Kernels run in this mode during a step.
  const DenormalMode mode(/*flush=*/true);
  ResourceStore store;
  const FileAccess no_files;
  const KernelHost host{store, store, no_files};
  ASSIGN_OR_RETURN(const std::vector<Tensor> inputs,
                   InputsOf(op, each, resources));
  ASSIGN_OR_RETURN(
      std::vector<Tensor> results,
      compiled != nullptr
          ? compiled(gpu, op, each.attrs, inputs, resources, &host, fallbacks)
          : EvaluateOnGpu(gpu, op, each.attrs, inputs, resources, &host));
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (const auto* variable =
            dynamic_cast<const Variable*>(inputs[i].object())) {
      ASSIGN_OR_RETURN(results.emplace_back(),
                       variable->Read(each.inputs[i].dtype()));
    }
  }
  return results;
}

// A float64 kernel that rounded to float32 on its way would pass the usual
// tolerance.
TwinComparison Compare(absl::Span<const Tensor> got,
                       absl::Span<const Tensor> want, const CheckupCase& each,
                       const Gpu& gpu) {
  const auto is_narrow = [](const Tensor& tensor) {
    return tensor.dtype() != DType::kFloat64 &&
           (kFloatTypes + kComplexTypes).Contains(tensor.dtype());
  };
  return std::ranges::any_of(want, is_narrow) ||
                 std::ranges::any_of(each.inputs, is_narrow)
             ? CompareTwins(got, want, gpu.settings().precision)
             : CompareTwins(got, want, kFloat64Tolerance);
}

}  // namespace

std::vector<TwinComparison> CheckGpuKernels(const std::shared_ptr<Gpu>& gpu,
                                            const StepResources& resources,
                                            CompiledEvaluator compiled,
                                            absl::Span<const DType> dtypes) {
  std::vector<TwinComparison> comparisons;
  for (const DType dtype : dtypes) {
    std::vector<CheckupCase> cases = CheckupCases(dtype);
    if (dtype != DType::kFloat64)
      std::ranges::move(EdgeCases(dtype), std::back_inserter(cases));
    for (const CheckupCase& each : cases) {
      const Op& op = *FindOp(each.op);
      const auto inputs = InputsOf(op, each, resources);
      if (resources.cancellation.cancelled() ||
          (inputs.ok() && !HasGpuKernelFor(op, each.attrs, *inputs)))
        continue;
      std::vector<std::string> fallbacks;
      const auto want =
          ResultsOf(nullptr, op, each, resources, nullptr, fallbacks);
      if (compiled != nullptr && want.ok() &&
          !(CanBeCompiled(*inputs) && CanBeCompiled(*want)))
        continue;
      const auto got =
          want.ok() ? ResultsOf(gpu, op, each, resources, compiled, fallbacks)
                    : want;
      TwinComparison& comparison = comparisons.emplace_back(
          got.ok()
              ? Compare(*got, *want, each, *gpu)
              : TwinComparison{.difference = INFINITY,
                               .fault = std::string(got.status().message())});
      comparison.compiled = compiled != nullptr;
      comparison.fallbacks = std::move(fallbacks);
      comparison.op = each.op;
      comparison.name = absl::StrJoin(
          each.inputs, ", ", [](std::string* text, const Tensor& input) {
            text->append(input.Describe());
          });
    }
  }
  return comparisons;
}

}  // namespace stepscope
