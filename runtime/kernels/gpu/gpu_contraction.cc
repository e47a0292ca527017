#include "runtime/kernels/gpu/gpu_contraction.h"

#include "runtime/devices/gpu/recording.h"
#include "runtime/kernels/gpu/elementwise_kernels.h"

namespace stepscope {

ProductType ProductType::Of(DType dtype) {
  if (dtype != DType::kFloat32) return {dtype, false};
  const ProductPrecision precision =
      GpuScope::CurrentGpu().settings().precision;
  return {precision == ProductPrecision::kFloat16 ? DType::kFloat16 : dtype,
          precision == ProductPrecision::kTf32};
}

absl::StatusOr<Tensor> PreparedWeights::Get(
    const Tensor& weights,
    absl::FunctionRef<absl::StatusOr<Tensor>(const Tensor&)> prepare) const {
  const std::lock_guard lock(mutex_);
  if (kept_.has_value()) return kept_;
  ASSIGN_OR_RETURN(const Tensor here, GpuScope::CurrentGpu().OnDevice(weights));
  ASSIGN_OR_RETURN(Tensor prepared, prepare(here));
  // What is recorded has not been computed.
  if (is_constant_ && Recording::Current() == nullptr) kept_ = prepared;
  return prepared;
}

Epilogue::Epilogue(const GpuCall& call) {
  if (!call.op.name.ends_with("WithEpilogue")) return;
  bias = &call.input(2);
  if (call.context.num_inputs() > 3) addend = &call.input(3);
  activation = ScalarOpNamed(call.attrs.String("activation"));
  alpha = call.attrs.Float("alpha");
}

absl::StatusOr<Tensor> Epilogue::ApplyTo(const Tensor& product,
                                         DType dtype) const {
  if (bias != nullptr && bias->shape() != Shape{product.shape().back()})
    return InvalidArgument("the bias has the shape ", bias->shape(),
                           ", but the product ", product.shape());
  if (addend != nullptr && addend->shape() != product.shape()) {
    Epilogue first = *this;
    first.addend = nullptr;
    first.activation = ScalarOp::kIdentity;
    ASSIGN_OR_RETURN(Tensor sum, first.ApplyTo(product, dtype));
    ASSIGN_OR_RETURN(sum, Map(ScalarOp::kAdd, {sum, *addend}));
    return Map(activation, {sum}, alpha);
  }
  if (bias == nullptr && addend == nullptr && activation == ScalarOp::kIdentity)
    return CastOnGpu(product, dtype);
  Tensor output = product;
  if (product.dtype() != dtype) {
    ASSIGN_OR_RETURN(output, NewOnGpu(dtype, product.shape()));
  }
  RETURN_IF_ERROR(Launch(EpilogueJob{
      .count = output.num_elements(),
      .channels = output.shape().back(),
      .product = ArrayOf(product),
      .bias = bias != nullptr ? ArrayOf(*bias) : DeviceArray(),
      .addend = addend != nullptr ? ArrayOf(*addend) : DeviceArray(),
      .activation = activation,
      .alpha = alpha,
      .output = ArrayOf(output)}));
  return output;
}

}  // namespace stepscope
