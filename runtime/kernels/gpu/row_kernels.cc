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

// A RowJob computes in float32, so this takes a job for each step.
absl::StatusOr<Tensor> SoftmaxOfDoubles(GpuQueue& gpu, const Tensor& x,
                                        bool is_log) {
  using enum ScalarOp;
  AxisSet last;
  last.set(x.rank() - 1);
  const Shape column = ReducedShape(x.shape(), last, /*keep_dims=*/true);
  ASSIGN_OR_RETURN(const Tensor highest,
                   FoldOnGpu(gpu, kMaximum, x, last, x.dtype(), column));
  ASSIGN_OR_RETURN(const Tensor shifted, Map(gpu, kSub, {x, highest}));
  ASSIGN_OR_RETURN(const Tensor powers, Map(gpu, kExp, {shifted}));
  ASSIGN_OR_RETURN(const Tensor sums,
                   FoldOnGpu(gpu, kAdd, powers, last, x.dtype(), column));
  if (!is_log) return Map(gpu, kDiv, {powers, sums});
  return Map(gpu,
             ProgramOf([](Number own, Number all) { return own - Log(all); }),
             {shifted, sums});
}

template <bool kIsLog>
absl::Status Softmax(const GpuCall& call) {
  if (const Tensor& x = call.input(0);
      x.dtype() == DType::kFloat64 && x.rank() > 0)
    return call.SetOutput(0, SoftmaxOfDoubles(call.gpu, x, kIsLog));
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
    WithFloat64({.op = "Softmax",
                 .factory = OnGpu<Softmax<false>>,
                 .flushes = AlwaysFlushes}),
    WithFloat64({"LogSoftmax", {kDevice}, OnGpu<Softmax<true>>}),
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
