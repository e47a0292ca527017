#include "runtime/kernels/gpu/twins.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/kernels/gpu/gpu_node.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

struct Choice {
  BoundNode node;
  GpuChoice gpu;
};

absl::StatusOr<Choice> Choose(const Op& op, const Attrs& attrs,
                              absl::Span<const Tensor> inputs) {
  const std::vector<DType> types = DeclaredTypes(op, attrs, inputs);
  ASSIGN_OR_RETURN(BoundNode node, op.schema.Bind(attrs, types));
  GpuChoice gpu = ChooseGpuKernel(op, node.attrs, types, node.output_types);
  return Choice{std::move(node), std::move(gpu)};
}

template <typename T>
TwinComparison CompareElements(const Tensor& on_gpu, const Tensor& on_cpu,
                               double tolerance) {
  double scale = 0;
  double worst = 0;
  int64_t place = 0;
  const auto at = [](const Tensor& tensor, int64_t i) {
    return static_cast<long double>(tensor.data<T>()[i]);
  };
  for (int64_t i = 0; i < on_cpu.num_elements(); ++i) {
    const long double got = at(on_gpu, i);
    const long double want = at(on_cpu, i);
    if (std::isfinite(want)) scale = std::max<double>(scale, std::abs(want));
    if (got == want || (std::isnan(got) && std::isnan(want))) continue;
    // No tolerance excuses a denormal that the CPU has flushed.
    const bool is_unflushed =
        kDTypeOf<T> != DType::kFloat64 && want == 0 && std::abs(got) < FLT_MIN;
    const double gap = std::isfinite(got - want) && !is_unflushed
                           ? static_cast<double>(std::abs(got - want))
                           : INFINITY;
    if (gap <= worst) continue;
    worst = gap;
    place = i;
  }
  // Values that cancel to almost nothing keep the rounding errors of their
  // terms.
  constexpr double kSmallestScale = 1e-3;
  TwinComparison result{.difference = worst / std::max(scale, kSmallestScale),
                        .tolerance = tolerance};
  if (result.difference > tolerance) {
    result.fault =
        absl::StrCat("element ", place, " of ", on_cpu.Describe(), " is ",
                     static_cast<double>(at(on_gpu, place)), " on the GPU and ",
                     static_cast<double>(at(on_cpu, place)), " on the CPU");
  }
  return result;
}

using Tolerance = absl::FunctionRef<double(DType)>;

TwinComparison Compare(const Tensor& on_gpu, const Tensor& on_cpu,
                       Tolerance tolerance_of) {
  if (on_gpu.dtype() != on_cpu.dtype() || on_gpu.shape() != on_cpu.shape()) {
    return {
        .difference = INFINITY,
        .fault = absl::StrCat("it is ", on_gpu.Describe(), " on the GPU and ",
                              on_cpu.Describe(), " on the CPU")};
  }
  if (!on_cpu.has_value() || HoldsObject(on_cpu.dtype()) ||
      AreIdentical(on_gpu, on_cpu))
    return {.tolerance = tolerance_of(on_cpu.dtype())};
  // The parts of a complex number are compared one by one.
  if (kComplexTypes.Contains(on_cpu.dtype())) {
    const DType part =
        on_cpu.dtype() == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
    const Shape parts = {on_cpu.num_elements(), 2};
    return Compare(on_gpu.Reinterpreted(part, parts),
                   on_cpu.Reinterpreted(part, parts), tolerance_of);
  }
  return VisitDType(kRealTypes + Types<bool>(), on_cpu.dtype(),
                    [&]<typename T>() -> absl::StatusOr<TwinComparison> {
                      return CompareElements<T>(on_gpu, on_cpu,
                                                tolerance_of(on_cpu.dtype()));
                    })
      .value_or(TwinComparison{.difference = INFINITY,
                               .fault = "the strings differ"});
}

TwinComparison CompareAll(absl::Span<const Tensor> on_gpu,
                          absl::Span<const Tensor> on_cpu,
                          Tolerance tolerance_of) {
  TwinComparison worst;
  for (size_t port = 0; port < on_cpu.size(); ++port) {
    TwinComparison own = Compare(on_gpu[port], on_cpu[port], tolerance_of);
    if (!own.fault.empty() && on_cpu.size() > 1)
      own.fault = absl::StrCat("output ", port, ": ", own.fault);
    if (!own.fault.empty()) return own;
    if (port == 0 || own.difference > worst.difference) worst = std::move(own);
  }
  return worst;
}

class AuditedKernel final : public Kernel {
 public:
  AuditedKernel(std::unique_ptr<Kernel> on_gpu, std::unique_ptr<Kernel> on_cpu,
                MatMulPrecision precision, TwinAudit audit)
      : on_gpu_(std::move(on_gpu)),
        on_cpu_(std::move(on_cpu)),
        precision_(precision),
        audit_(std::move(audit)) {}

  absl::Status Run(KernelContext& context) const override {
    const StepResources& resources = context.resources();
    std::vector<Tensor> given;
    std::vector<Tensor> copies;
    for (int i = 0; i < context.num_inputs(); ++i) {
      given.push_back(context.input(i));
      ASSIGN_OR_RETURN(copies.emplace_back(),
                       ValueOnHost(context.input(i), resources));
    }
    ASSIGN_OR_RETURN(
        std::vector<Tensor> got,
        RunKernel(*on_gpu_, given, context.num_outputs(), resources));
    for (int port = 0; port < context.num_outputs(); ++port) {
      context.SetOutput(port, got[port]);
      ASSIGN_OR_RETURN(got[port], got[port].OnHost(resources.allocator,
                                                   resources.device_observer));
    }
    const auto want =
        RunKernel(*on_cpu_, copies, context.num_outputs(), resources);
    audit_(want.ok() ? CompareTwins(got, *want, precision_)
                     : TwinComparison{
                           .difference = INFINITY,
                           .fault = absl::StrCat("the CPU refuses it: ",
                                                 want.status().message())});
    return absl::OkStatus();
  }

 private:
  const std::unique_ptr<Kernel> on_gpu_;
  const std::unique_ptr<Kernel> on_cpu_;
  const MatMulPrecision precision_;
  const TwinAudit audit_;
};

}  // namespace

double ToleranceOf(DType dtype, MatMulPrecision precision) {
  if (dtype == DType::kBFloat16) return 2e-2;
  if (dtype == DType::kComplex64) dtype = DType::kFloat32;
  if (!kFloatTypes.Contains(dtype)) return 0;
  return dtype == DType::kFloat16 || precision != MatMulPrecision::kFloat32
             ? 5e-3
             : 1e-4;
}

TwinComparison CompareTwins(absl::Span<const Tensor> on_gpu,
                            absl::Span<const Tensor> on_cpu,
                            MatMulPrecision precision) {
  return CompareAll(on_gpu, on_cpu,
                    [&](DType dtype) { return ToleranceOf(dtype, precision); });
}

TwinComparison CompareTwins(absl::Span<const Tensor> on_gpu,
                            absl::Span<const Tensor> on_cpu, double tolerance) {
  return CompareAll(on_gpu, on_cpu, [&](DType dtype) {
    return kFloatTypes.Contains(dtype) ? tolerance : 0;
  });
}

std::vector<DType> DeclaredTypes(const Op& op, const Attrs& attrs,
                                 absl::Span<const Tensor> inputs) {
  std::vector<DType> types;
  for (const Tensor& input : inputs) types.push_back(input.dtype());
  for (size_t i = 0; i < std::min(types.size(), op.schema.inputs.size()); ++i) {
    if (op.schema.inputs[i].is_reference && attrs.Find("T") != nullptr)
      types[i] = ReferenceTo(attrs.Type("T"));
  }
  return types;
}

bool HasGpuKernelFor(const Op& op, const Attrs& attrs,
                     absl::Span<const Tensor> inputs) {
  const absl::StatusOr<Choice> choice = Choose(op, attrs, inputs);
  return choice.ok() && choice->gpu.kernel != nullptr;
}

absl::StatusOr<std::vector<Tensor>> EvaluateOnGpu(
    const std::shared_ptr<Gpu>& gpu, const Op& op, const Attrs& attrs,
    absl::Span<const Tensor> inputs, const StepResources& resources,
    const KernelHost* host) {
  ASSIGN_OR_RETURN(Choice choice, Choose(op, attrs, inputs));
  choice.gpu.only_integers = false;
  if (gpu != nullptr) RETURN_IF_ERROR(gpu->Open());
  const std::vector<const Tensor*> no_constants(inputs.size());
  const KernelSpec spec{choice.node.attrs, no_constants, op.name, host};
  ASSIGN_OR_RETURN(
      const auto kernel,
      gpu != nullptr ? MakeGpuNode(gpu, op, choice.gpu, spec) : op.cpu(spec));
  ASSIGN_OR_RETURN(
      std::vector<Tensor> outputs,
      RunKernel(*kernel, {inputs.begin(), inputs.end()},
                static_cast<int>(choice.node.output_types.size()), resources));
  if (gpu != nullptr) RETURN_IF_ERROR(gpu->streams().Drain());
  for (Tensor& output : outputs) {
    ASSIGN_OR_RETURN(output, ValueOnHost(output, resources));
  }
  return outputs;
}

std::unique_ptr<Kernel> MakeAuditedKernel(std::unique_ptr<Kernel> on_gpu,
                                          std::unique_ptr<Kernel> on_cpu,
                                          MatMulPrecision precision,
                                          TwinAudit audit) {
  return std::make_unique<AuditedKernel>(std::move(on_gpu), std::move(on_cpu),
                                         precision, std::move(audit));
}

}  // namespace stepscope
