// Softmax, its cross-entropy, and layer normalisation, on a GPU.

#include "runtime/kernels/gpu/gpu_call.h"

namespace stepscope {
namespace {

using enum InputPlace;

RowJob RowsOf(const Tensor& input, const Tensor& output) {
  const int64_t length = output.shape().back();
  return {length > 0 ? output.num_elements() / length : 0, length,
          ArrayOf(input), ArrayOf(output)};
}

absl::StatusOr<RowJob> RowsInPlace(const GpuCall& call) {
  const Tensor& x = call.input(0);
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  if (shape.rank() == 0)
    return InvalidArgument("the input must have at least one axis");
  ASSIGN_OR_RETURN(const Tensor* y, call.context.ReuseInputOrAllocateOutput(
                                        {0}, 0, x.dtype(), shape));
  return RowsOf(x, *y);
}

template <bool kIsLog>
absl::Status Softmax(const GpuCall& call) {
  ASSIGN_OR_RETURN(const RowJob rows, RowsInPlace(call));
  return Launch(call.gpu, SoftmaxJob{rows, kIsLog});
}

absl::Status LayerNorm(const GpuCall& call) {
  ASSIGN_OR_RETURN(const RowJob rows, RowsInPlace(call));
  return Launch(call.gpu,
                LayerNormJob{rows, call.attrs.Float("epsilon"),
                             ArrayOf(call.input(1)), ArrayOf(call.input(2)),
                             call.attrs.Float("mean_factor") > 0});
}

absl::StatusOr<Tensor> Spread(GpuQueue& gpu, const Tensor& tensor,
                              const Shape& shape) {
  if (tensor.shape() == shape) return tensor;
  ASSIGN_OR_RETURN(Tensor spread, NewOnGpu(gpu, tensor.dtype(), shape));
  RETURN_IF_ERROR(MapInto(gpu, spread, {{ScalarOp::kIdentity}}, {tensor}));
  return spread;
}

template <bool kIsSparse>
absl::Status CrossEntropy(const GpuCall& call) {
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape(1));
  const DType dtype = call.input(0).dtype();
  ASSIGN_OR_RETURN(const Tensor* gradients,
                   call.context.AllocateOutput(1, dtype, shape));
  if (shape.num_elements() == 0)
    return call.SetOutput(0, ZerosOnGpu(call.gpu, dtype, {shape[0]}));
  ASSIGN_OR_RETURN(const Tensor* losses,
                   call.context.AllocateOutput(0, dtype, {shape[0]}));
  ASSIGN_OR_RETURN(const Tensor logits, Spread(call.gpu, call.input(0), shape));
  ASSIGN_OR_RETURN(
      const Tensor labels,
      Spread(call.gpu, call.input(1), kIsSparse ? losses->shape() : shape));
  return Launch(call.gpu, CrossEntropyJob{RowsOf(logits, *gradients), kIsSparse,
                                          ArrayOf(labels), ArrayOf(*losses)});
}

const GpuKernelRegistration kKernels = {
    {.op = "Softmax",
     .factory = OnGpu<Softmax<false>>,
     .flushes = AlwaysFlushes},
    {"LogSoftmax", {kDevice}, OnGpu<Softmax<true>>},
    {.op = "_LayerNorm", .factory = OnGpu<LayerNorm>, .flushes = AlwaysFlushes},
    {"SoftmaxCrossEntropyWithLogits",
     {kDevice, kDevice},
     OnGpu<CrossEntropy<false>>},
    {"SparseSoftmaxCrossEntropyWithLogits",
     {kDevice, kDevice},
     OnGpu<CrossEntropy<true>>},
};

}  // namespace
}  // namespace stepscope
