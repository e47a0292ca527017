#include "runtime/kernels/gpu/gpu_contraction.h"

#include "absl/container/inlined_vector.h"
#include "runtime/kernels/gpu/fused_steps.h"

namespace stepscope {

bool GpuContraction::Flushes(const Attrs& attrs) {
  const auto descriptor = ContractionDescriptor::Parse(attrs);
  if (!descriptor.ok() || !descriptor->epilogue) return false;
  const Epilogue& epilogue = *descriptor->epilogue;
  if (epilogue.activation && !MayPassDenormals(epilogue.activation->Program()))
    return true;
  // cuBLASLt may add a lone bias itself.
  const bool is_matmul = attrs.Find("transpose_a") != nullptr;
  return !epilogue.steps.empty() && !(is_matmul && epilogue.steps == "+");
}

GpuContraction::GpuContraction(const Op& op, const KernelSpec& spec,
                               const ContractionDescriptor& descriptor)
    : GpuKernel(op, spec),
      descriptor_(descriptor),
      epilogue_program_(descriptor.epilogue
                            ? EpilogueProgram(*descriptor.epilogue)
                            : std::vector<ScalarStep>()),
      weights_store_(spec.constant_inputs[1] != nullptr ? WeightsStoreOf(spec)
                                                        : nullptr) {}

ContractionDescriptor GpuContraction::DescriptorOn(GpuQueue& gpu) const {
  ContractionDescriptor descriptor = descriptor_;
  if (descriptor.operand_type != DType::kFloat32) return descriptor;
  descriptor.allows_tf32 =
      gpu.device().settings().precision == MatMulPrecision::kTf32;
  return descriptor;
}

absl::StatusOr<Tensor> GpuContraction::PreparedWeights(
    const GpuCall& call, absl::FunctionRef<std::string()> form,
    absl::FunctionRef<absl::StatusOr<Tensor>(const Tensor&)> prepare) const {
  const std::lock_guard lock(mutex_);
  if (kept_weights_ != nullptr) return *kept_weights_;
  const Tensor& weights = call.input(1);
  const auto make = [&]() -> absl::StatusOr<Tensor> {
    ASSIGN_OR_RETURN(const Tensor here, call.gpu.OnDevice(weights));
    return prepare(here);
  };
  if (weights_store_ == nullptr) return make();
  ASSIGN_OR_RETURN(
      kept_weights_,
      weights_store_->Packed(
          weights,
          absl::StrCat(absl::Hex(&call.gpu.device()), weights.shape(), form()),
          make));
  return *kept_weights_;
}

bool GpuContraction::FitsEpilogueJob(const GpuCall& call,
                                     const Shape& sums) const {
  return descriptor_.result_type == DType::kFloat32 &&
         (!descriptor_.epilogue->has_addend ||
          call.input(Epilogue::kAddendInput).shape() == sums);
}

// Only a bias goes to cuBLASLt. Its ReLU may turn a NaN into 0, it adds another
// matrix before the bias where the graph adds it after, and it does not round a
// 16-bit sum before it adds the bias.
const Tensor* GpuContraction::BiasForLibrary(const GpuCall& call,
                                             const Shape& sums) const {
  if (!descriptor_.epilogue || descriptor_.epilogue->steps != "+" ||
      !FitsEpilogueJob(call, sums))
    return nullptr;
  const Tensor& bias = call.input(Epilogue::kOperandsInput);
  return bias.shape() == Shape{sums.back()} ? &bias : nullptr;
}

absl::Status GpuContraction::SetResult(const GpuCall& call, const Tensor& sums,
                                       bool has_bias) const {
  const std::optional<Epilogue>& epilogue = descriptor_.epilogue;
  std::string_view steps;
  if (epilogue) {
    RETURN_IF_ERROR(epilogue->CheckOperands(
        call.input(Epilogue::kOperandsInput), sums.shape()));
    if (!has_bias) steps = epilogue->steps;
  }
  if (!epilogue ||
      (steps.empty() && !epilogue->has_addend && !epilogue->activation))
    return call.SetOutput(0,
                          CastOnGpu(call.gpu, sums, descriptor_.result_type));
  return call.SetOutput(0, FitsEpilogueJob(call, sums.shape())
                               ? RunEpilogueJob(call, sums, steps)
                               : RunEpilogueProgram(call, sums));
}

absl::StatusOr<Tensor> GpuContraction::RunEpilogueJob(
    const GpuCall& call, const Tensor& sums, std::string_view steps) const {
  const Epilogue& epilogue = *descriptor_.epilogue;
  Tensor output = sums;
  if (sums.dtype() != DType::kFloat32) {
    ASSIGN_OR_RETURN(output, NewOnGpu(call.gpu, DType::kFloat32, sums.shape()));
  }
  EpilogueJob job = {.count = output.num_elements(),
                     .channels = output.shape().back(),
                     .product = ArrayOf(sums),
                     .num_steps = static_cast<int>(steps.size()),
                     .operands = ArrayOf(call.input(Epilogue::kOperandsInput)),
                     .output = ArrayOf(output)};
  static_assert(Epilogue::kMaxSteps <= sizeof(job.steps));
  for (size_t i = 0; i < steps.size(); ++i)
    job.steps |= static_cast<uint64_t>(steps[i]) << (8 * i);
  if (epilogue.has_addend)
    job.addend = ArrayOf(call.input(Epilogue::kAddendInput));
  if (epilogue.activation) job.activation = epilogue.activation->Program();
  RETURN_IF_ERROR(Launch(call.gpu, job));
  return output;
}

absl::StatusOr<Tensor> GpuContraction::RunEpilogueProgram(
    const GpuCall& call, const Tensor& sums) const {
  const Epilogue& epilogue = *descriptor_.epilogue;
  const int64_t channels = sums.shape().back();
  absl::InlinedVector<Tensor, Epilogue::kMaxSteps + 2> inputs = {sums};
  for (int64_t step = 0; step < std::ssize(epilogue.steps); ++step)
    inputs.push_back(
        call.input(Epilogue::kOperandsInput).View(step * channels, {channels}));
  Shape shape = sums.shape();
  if (epilogue.has_addend) {
    inputs.push_back(call.input(Epilogue::kAddendInput));
    ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, inputs.back().shape()));
  }
  Tensor output = sums;
  if (sums.dtype() != descriptor_.result_type || sums.shape() != shape) {
    ASSIGN_OR_RETURN(output,
                     NewOnGpu(call.gpu, descriptor_.result_type, shape));
  }
  RETURN_IF_ERROR(MapInto(call.gpu, output, epilogue_program_, inputs));
  return output;
}

}  // namespace stepscope
