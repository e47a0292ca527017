#include "runtime/ops/op_testing.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "absl/strings/match.h"
#include "runtime/core/denormal_mode.h"
#include "runtime/devices/simulated/simulated_platform.h"
#include "runtime/kernels/gpu/twins.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/registry.h"

namespace stepscope {
namespace {

Tensor DeepCopy(const Tensor& tensor) {
  if (HoldsObject(tensor.dtype())) return tensor;
  return *VisitDType(
      kAllTypes, tensor.dtype(), [&]<typename T>() -> absl::StatusOr<Tensor> {
        return Tensor::Of<T>(tensor.shape(),
                             std::vector<T>(tensor.values<T>().begin(),
                                            tensor.values<T>().end()));
      });
}

// Lets the shape function forget more and more of its inputs.
void CheckShapeFunction(const Op& op, const Attrs& attrs,
                        const std::vector<Tensor>& inputs,
                        const std::vector<Tensor>& outputs) {
  enum Knowledge {
    kEverything,
    kShapes,
    kValuesButNoBatch,
    kRanks,
    kValuesButNoFirstInput,
    kNothing
  };
  for (int known = kEverything; known <= kNothing; ++known) {
    std::vector<Shape> shapes;
    std::vector<const Tensor*> constants;
    for (const Tensor& input : inputs) {
      const bool is_first = shapes.empty();
      Shape& shape = shapes.emplace_back(input.shape());
      if (known == kValuesButNoBatch && is_first && shape.rank() > 0)
        shape[0] = kUnknownDim;
      if (known == kRanks) shape = Shape::UnknownDims(shape.rank());
      if (known == kNothing || (known == kValuesButNoFirstInput && is_first))
        shape = Shape::UnknownRank();
      const bool has_value = known == kEverything ||
                             (!is_first && (known == kValuesButNoBatch ||
                                            known == kValuesButNoFirstInput));
      constants.push_back(has_value ? &input : nullptr);
    }
    std::vector<Shape> inferred(outputs.size(), Shape::UnknownRank());
    const absl::Status status =
        op.shape({attrs, shapes, constants, absl::MakeSpan(inferred)});
    ASSERT_TRUE(status.ok())
        << "shape function at level " << known << ": " << status;
    for (size_t i = 0; i < outputs.size(); ++i) {
      EXPECT_TRUE(MergeShapes(inferred[i], outputs[i].shape()).ok())
          << "at level " << known << " the shape function gives "
          << inferred[i].ToString() << " for " << outputs[i].Describe();
    }
  }
}

void CheckCostFunction(const Op& op, const Attrs& attrs,
                       const std::vector<Tensor>& inputs,
                       const std::vector<Tensor>& outputs) {
  const auto types_of = [](const std::vector<Tensor>& tensors) {
    std::vector<TensorType> types;
    types.reserve(tensors.size());
    for (const Tensor& tensor : tensors)
      types.push_back({tensor.dtype(), tensor.shape()});
    return types;
  };
  const Cost cost = op.cost({attrs, types_of(inputs), types_of(outputs)});
  EXPECT_GE(cost.flops, 0);
  EXPECT_GE(cost.bytes, 0);
}

void CheckGpuKernel(std::string_view name, const Attrs& attrs,
                    const std::vector<Tensor>& inputs,
                    const absl::StatusOr<std::vector<Tensor>>& on_cpu,
                    const StepResources& resources) {
  static auto* const gpus = new InstalledGpus(
      NewSimulatedPlatform(std::make_shared<SimulatedMachine>()));
  const Op* op = FindOp(name);
  if (op == nullptr || op->stateful || !HasGpuKernelFor(*op, attrs, inputs))
    return;
  const auto on_gpu =
      EvaluateOnGpu(Gpu::Create(*gpus, {}, /*shares_variables=*/false).value(),
                    *op, attrs, inputs, resources);
  if (!on_cpu.ok()) {
    // A GPU does not stop for an index that is out of range.
    const std::string_view why = on_cpu.status().message();
    if (!absl::StrContains(why, "outside") &&
        !absl::StrContains(why, "but num_segments is")) {
      EXPECT_EQ(on_gpu.status().code(), on_cpu.status().code())
          << "on the GPU, for: " << why;
    }
    return;
  }
  ASSERT_EQ(on_gpu.status(), absl::OkStatus()) << "on the GPU";
  // A GPU always flushes denormals, and the CPU does so only during a step.
  const DenormalMode as_in_a_step(/*flush=*/true);
  const std::vector<Tensor> flushed =
      Evaluate(name, attrs, inputs, resources).value();
  for (size_t i = 0; i < flushed.size(); ++i) {
    const Tensor& want = flushed[i];
    if (HoldsObject(want.dtype())) continue;
    EXPECT_TRUE(
        TensorsNear((*on_gpu)[i], want,
                    ToleranceOf(want.dtype(), MatMulPrecision::kFloat32)))
        << "output " << i << " on the GPU";
  }
}

template <typename T>
bool Near(const T& got, const T& want, double tolerance) {
  if constexpr (kComplexTypes.Contains(kDTypeOf<T>)) {
    return Near(got.real(), want.real(), tolerance) &&
           Near(got.imag(), want.imag(), tolerance);
  } else if constexpr (kFloatTypes.Contains(kDTypeOf<T>)) {
    const auto a = static_cast<double>(got);
    const auto b = static_cast<double>(want);
    if (!std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
    return std::abs(a - b) <= tolerance * (1 + std::abs(b));
  } else {
    return got == want;
  }
}

template <typename T>
std::string Print(const T& value) {
  if constexpr (kRealTypes.Contains(kDTypeOf<T>)) {
    return testing::PrintToString(static_cast<long double>(value));
  } else {
    return testing::PrintToString(value);
  }
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> RunOp(std::string_view op,
                                          const Attrs& attrs,
                                          const std::vector<Tensor>& inputs) {
  static IntraOpPool* const pool = IntraOpPool::Create(3)->release();
  Cancellation cancellation;
  const StepResources resources{DefaultAllocator(), *pool, cancellation};

  ResourceStore store;
  FileAccess files;
  RETURN_IF_ERROR(files.Allow(testing::TempDir()));
  const KernelHost host{store, store, files};

  std::vector<Tensor> disposable;
  std::vector<DType> types;
  std::vector<const Tensor*> constants;
  for (const Tensor& input : inputs) {
    disposable.push_back(DeepCopy(input));
    types.push_back(input.dtype());
    constants.push_back(&input);
  }
  const auto on_cpu = Evaluate(op, attrs, inputs, resources, &host);
  CheckGpuKernel(op, attrs, inputs, on_cpu, resources);
  ASSIGN_OR_RETURN(std::vector<Tensor> outputs, on_cpu);
  for (size_t i = 0; i < inputs.size(); ++i)
    EXPECT_TRUE(AreIdentical(inputs[i], disposable[i]))
        << "input " << i << " was changed";

  const Op& definition = *FindOp(op);
  ASSIGN_OR_RETURN(const BoundNode node, definition.schema.Bind(attrs, types));
  for (size_t i = 0; i < outputs.size(); ++i)
    EXPECT_EQ(outputs[i].dtype(), node.output_types[i]);
  CheckShapeFunction(definition, node.attrs, inputs, outputs);
  CheckCostFunction(definition, node.attrs, inputs, outputs);
  if (definition.stateful ||
      std::ranges::any_of(node.output_types, HoldsObject))
    return outputs;

  ASSIGN_OR_RETURN(const std::unique_ptr<Kernel> kernel,
                   definition.cpu({node.attrs, constants}));
  ASSIGN_OR_RETURN(const std::vector<Tensor> again,
                   RunKernel(*kernel, std::move(disposable),
                             static_cast<int>(outputs.size()), resources));
  for (size_t i = 0; i < outputs.size(); ++i) {
    EXPECT_TRUE(TensorsNear(again[i], outputs[i], 1e-5))
        << "in place, with constant inputs";
  }
  return outputs;
}

testing::AssertionResult TensorsNear(const Tensor& got, const Tensor& want,
                                     double tolerance) {
  if (got.dtype() != want.dtype() || got.shape() != want.shape()) {
    return testing::AssertionFailure()
           << "got " << got.Describe() << ", want " << want.Describe();
  }
  const absl::Status status =
      VisitDType(kAllTypes, got.dtype(), [&]<typename T>() {
        for (int64_t i = 0; i < got.num_elements(); ++i) {
          const T& a = got.data<T>()[i];
          const T& b = want.data<T>()[i];
          if (!Near(a, b, tolerance))
            return InvalidArgument("element ", i, " of ", got.Describe(),
                                   " is ", Print(a), ", not ", Print(b));
        }
        return absl::OkStatus();
      });
  return status.ok() ? testing::AssertionSuccess()
                     : testing::AssertionFailure() << status.message();
}

void ExpectOutputs(std::string_view op, const Attrs& attrs,
                   const std::vector<Tensor>& inputs,
                   const std::vector<Tensor>& outputs, double tolerance,
                   std::source_location where) {
  const testing::ScopedTrace trace(where.file_name(),
                                   static_cast<int>(where.line()), op);
  const absl::StatusOr<std::vector<Tensor>> got = RunOp(op, attrs, inputs);
  ASSERT_TRUE(got.ok()) << got.status();
  ASSERT_EQ(got->size(), outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i)
    EXPECT_TRUE(TensorsNear((*got)[i], outputs[i], tolerance))
        << "output " << i;
}

void ExpectInvalid(std::string_view op, const Attrs& attrs,
                   const std::vector<Tensor>& inputs, std::string_view message,
                   std::source_location where) {
  const testing::ScopedTrace trace(where.file_name(),
                                   static_cast<int>(where.line()), op);
  const absl::Status status = RunOp(op, attrs, inputs).status();
  EXPECT_TRUE(absl::IsInvalidArgument(status) &&
              absl::StrContains(status.message(), message))
      << "got " << status << ", want INVALID_ARGUMENT with '" << message << "'";
}

Tensor RandomFloats(const Shape& shape, uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<float> values(shape.num_elements());
  for (float& value : values)
    value = std::uniform_real_distribution<float>(-1, 1)(random);
  return Tensor::Of(shape, values);
}

}  // namespace stepscope
