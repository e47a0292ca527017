#include "runtime/kernels/gpu/gpu_contraction.h"

#include "runtime/ops/channel_steps.h"

namespace stepscope {

ContractionType ContractionType::Of(GpuQueue& gpu, DType dtype) {
  if (dtype != DType::kFloat32) return {dtype, false};
  const MatMulPrecision precision = gpu.device().settings().precision;
  return {precision == MatMulPrecision::kFloat16 ? DType::kFloat16 : dtype,
          precision == MatMulPrecision::kTf32};
}

PreparedWeights::PreparedWeights(const KernelSpec& spec)
    : shared_(spec.constant_inputs[1] == nullptr ? nullptr
              : spec.shared_weights != nullptr
                  ? spec.shared_weights
                  : std::make_shared<SharedWeights>()) {}

absl::StatusOr<Tensor> PreparedWeights::Get(
    GpuQueue& gpu, const Tensor& weights, absl::FunctionRef<std::string()> form,
    absl::FunctionRef<absl::StatusOr<Tensor>(const Tensor&)> prepare) const {
  const std::lock_guard lock(mutex_);
  if (kept_ != nullptr) return *kept_;

  const auto make = [&]() -> absl::StatusOr<Tensor> {
    ASSIGN_OR_RETURN(const Tensor here, gpu.OnDevice(weights));
    return prepare(here);
  };
  // What is recorded has not been computed.
  if (shared_ == nullptr || gpu.is_recording()) return make();
  ASSIGN_OR_RETURN(kept_, shared_->Packed(weights,
                                          absl::StrCat(absl::Hex(&gpu.device()),
                                                       weights.shape(), form()),
                                          make));
  return *kept_;
}

Epilogue::Epilogue(const GpuCall& call) {
  if (!call.op.name.ends_with("WithEpilogue")) return;
  steps = call.attrs.String("steps");
  operands = &call.input(2);
  if (call.context.num_inputs() > 3) addend = &call.input(3);
  if (const std::string& name = call.attrs.String("activation"); !name.empty())
    activation = BindExpression(name, {call.attrs.Float("alpha")})->Program();
}

absl::StatusOr<Tensor> Epilogue::ApplyTo(GpuQueue& gpu, const Tensor& product,
                                         DType dtype) const {
  if (!steps.empty() &&
      (steps.size() > kMaxChannelSteps ||
       operands->num_elements() != std::ssize(steps) * product.shape().back()))
    return InvalidArgument("the operands ", operands->shape(), " do not fit ",
                           steps.size(), " steps on the product ",
                           product.shape());
  if (addend != nullptr && addend->shape() != product.shape()) {
    Epilogue first = *this;
    first.addend = nullptr;
    first.activation = {};
    ASSIGN_OR_RETURN(Tensor sum, first.ApplyTo(gpu, product, dtype));
    ASSIGN_OR_RETURN(sum, Map(gpu, ScalarOp::kAdd, {sum, *addend}));
    return Map(gpu, activation, {sum});
  }
  if (steps.empty() && addend == nullptr && activation.num_steps == 0)
    return CastOnGpu(gpu, product, dtype);
  Tensor output = product;
  if (product.dtype() != dtype) {
    ASSIGN_OR_RETURN(output, NewOnGpu(gpu, dtype, product.shape()));
  }
  uint64_t packed_steps = 0;
  static_assert(kMaxChannelSteps <= sizeof(packed_steps));
  for (size_t i = 0; i < steps.size(); ++i)
    packed_steps |= static_cast<uint64_t>(steps[i]) << (8 * i);
  RETURN_IF_ERROR(Launch(
      gpu, EpilogueJob{
               .count = output.num_elements(),
               .channels = output.shape().back(),
               .product = ArrayOf(product),
               .num_steps = static_cast<int>(steps.size()),
               .steps = packed_steps,
               .operands = steps.empty() ? DeviceArray() : ArrayOf(*operands),
               .addend = addend != nullptr ? ArrayOf(*addend) : DeviceArray(),
               .activation = activation,
               .output = ArrayOf(output)}));
  return output;
}

}  // namespace stepscope
