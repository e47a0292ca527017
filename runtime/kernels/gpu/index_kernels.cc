#include "runtime/kernels/gpu/index_kernels.h"

#include <algorithm>

namespace stepscope {
namespace {

using enum InputPlace;

using Mode = ScatterJob::Mode;

// The tuples index `depth` axes of the shape, from `axis` on.
absl::StatusOr<RowPicker> PickerOf(const Tensor& indices, const Shape& shape,
                                   int axis, int64_t depth) {
  if (!kGpuIntegerTypes.Contains(indices.dtype()))
    return UnsupportedDType(indices.dtype());
  if (axis + depth > shape.rank())
    return InvalidArgument("the shape ", shape,
                           " has too few axes for indices of ", depth);
  if (depth > kMaxJobAxes)
    return Unimplemented("a GPU indexes at most ", kMaxJobAxes,
                         " axes; pin the node to the CPU");
  RowPicker picker{ArrayOf(indices), static_cast<int>(depth)};
  std::ranges::copy(shape.dims().subspan(axis, depth), picker.sizes.begin());
  return picker;
}

absl::StatusOr<Tensor> Gathered(GpuQueue& gpu, const Tensor& params,
                                const RowPicker& picker, int axis,
                                int batch_dims, const Shape& result) {
  const Shape& shape = params.shape();
  ASSIGN_OR_RETURN(Tensor output, NewOnGpu(gpu, params.dtype(), result));
  if (output.num_elements() == 0) return output;
  const int64_t run = shape.Product(axis + picker.depth, shape.rank());
  const int64_t run_bytes = run * DTypeSize(params.dtype());
  const int unit = WidestUnit({run_bytes}, {params.bytes(), output.bytes()});
  RETURN_IF_ERROR(Launch(
      gpu,
      GatherJob{.count = output.num_bytes() / unit,
                .mover = {params.bytes(), output.bytes(), unit},
                .picker = picker,
                .outer = shape.Product(batch_dims, axis),
                .rows = shape.Product(axis, axis + picker.depth),
                .tuples = output.num_elements() / run / shape.Product(0, axis),
                .width = run_bytes / unit}));
  return output;
}

absl::Status Gather(const GpuCall& call) {
  RETURN_IF_ERROR(call.OutputShape().status());
  int axis = 0;
  int64_t batch_dims = 0;
  if (call.context.num_inputs() > 2) {
    ASSIGN_OR_RETURN(axis, call.Axis(2, call.input(0).rank()));
    batch_dims = call.attrs.Int("batch_dims");
    if (batch_dims < 0) batch_dims += call.input(1).rank();
  }
  return call.SetOutput(0, GatherOnGpu(call.gpu, call.input(0), call.input(1),
                                       axis, static_cast<int>(batch_dims)));
}

absl::Status GatherNd(const GpuCall& call) {
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  const Tensor& indices = call.input(1);
  ASSIGN_OR_RETURN(
      const RowPicker picker,
      PickerOf(indices, call.input(0).shape(), 0, indices.shape().back()));
  return call.SetOutput(0,
                        Gathered(call.gpu, call.input(0), picker, 0, 0, shape));
}

// `tuples` is the shape of the indices, without an axis within each tuple.
absl::Status Scatter(GpuQueue& gpu, Mode mode, const Tensor& indices,
                     Shape tuples, int64_t depth, const Tensor& updates,
                     const Tensor& target, bool may_repeat) {
  ASSIGN_OR_RETURN(const RowPicker picker,
                   PickerOf(indices, target.shape(), 0, depth));
  tuples.Append(target.shape().dims().subspan(depth));
  const bool repeats = may_repeat && updates.rank() == 0;
  if (!repeats && updates.shape() != tuples)
    return InvalidArgument("the updates must have the shape ", tuples, ", not ",
                           updates.shape());
  RETURN_IF_ERROR(tuples.Validate());
  return Launch(gpu, ScatterJob{.count = tuples.num_elements(),
                                .mode = mode,
                                .picker = picker,
                                .width = target.shape().Product(picker.depth,
                                                                target.rank()),
                                .updates = ArrayOf(updates),
                                .update_stride = repeats ? 0 : 1,
                                .target = target.bytes()});
}

// A vector of indices is read as tuples of one.
absl::Status ScatterTuples(GpuQueue& gpu, Mode mode, const Tensor& indices,
                           const Tensor& updates, const Tensor& target) {
  if (indices.rank() < 2)
    return ScatterRowsOnGpu(gpu, mode, indices, updates, target,
                            /*may_repeat=*/false);
  return Scatter(gpu, mode, indices,
                 Shape(indices.shape().dims().first(indices.rank() - 1)),
                 indices.shape().back(), updates, target, /*may_repeat=*/false);
}

absl::Status ScatterNd(const GpuCall& call) {
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  ASSIGN_OR_RETURN(const Tensor output,
                   ZerosOnGpu(call.gpu, DType::kFloat32, shape));
  RETURN_IF_ERROR(ScatterTuples(call.gpu, Mode::kAdd, call.input(0),
                                call.input(1), output));
  return call.SetOutput(0, output);
}

template <Mode kMode>
absl::Status TensorScatter(const GpuCall& call) {
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  ASSIGN_OR_RETURN(
      const Tensor* output,
      call.context.ReuseInputOrAllocateOutput({0}, 0, DType::kFloat32, shape));
  if (output->bytes() != call.input(0).bytes())
    RETURN_IF_ERROR(
        MapInto(call.gpu, *output, {{ScalarOp::kIdentity}}, {call.input(0)}));
  return ScatterTuples(call.gpu, kMode, call.input(1), call.input(2), *output);
}

absl::Status UnsortedSegmentSum(const GpuCall& call) {
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  ASSIGN_OR_RETURN(const Tensor output,
                   ZerosOnGpu(call.gpu, DType::kFloat32, shape));
  RETURN_IF_ERROR(ScatterRowsOnGpu(call.gpu, Mode::kAdd, call.input(1),
                                   call.input(0), output,
                                   /*may_repeat=*/false));
  return call.SetOutput(0, CastOnGpu(call.gpu, output, call.input(0).dtype()));
}

absl::Status OneHot(const GpuCall& call) {
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  ASSIGN_OR_RETURN(const int axis,
                   CanonicalAxis(call.attrs.Int("axis"), shape.rank()));
  if (!kGpuIntegerTypes.Contains(call.input(0).dtype()))
    return UnsupportedDType(call.input(0).dtype());
  ASSIGN_OR_RETURN(const Tensor* output, call.context.AllocateOutput(
                                             0, call.input(2).dtype(), shape));
  const int unit = DTypeSize(output->dtype());
  return Launch(
      call.gpu,
      OneHotJob{.count = output->num_elements(),
                .depth = shape[axis],
                .inner = shape.Product(axis + 1, shape.rank()),
                .indices = ArrayOf(call.input(0)),
                .on = {call.input(2).bytes(), output->bytes(), unit},
                .off = {call.input(3).bytes(), output->bytes(), unit}});
}

// TensorScatterUpdate stays on the CPU, where the last of equal indices wins.
const GpuKernelRegistration kKernels = {
    {"Gather", {kDevice, kDevice}, OnGpu<Gather>, /*takes_integers=*/true},
    {"GatherV2",
     {kDevice, kDevice, kHost},
     OnGpu<Gather>,
     /*takes_integers=*/true},
    {"GatherNd", {kDevice, kDevice}, OnGpu<GatherNd>, /*takes_integers=*/true},
    {"OneHot",
     {kDevice, kHost, kDevice, kDevice},
     OnGpu<OneHot>,
     /*takes_integers=*/true},
    {"UnsortedSegmentSum",
     {kDevice, kDevice, kHost},
     OnGpu<UnsortedSegmentSum>},
    {.op = "ScatterNd",
     .inputs = {kDevice, kDevice, kHost},
     .factory = OnGpu<ScatterNd>,
     .refusal = RefuseHalves},
    {.op = "TensorScatterAdd",
     .factory = OnGpu<TensorScatter<Mode::kAdd>>,
     .refusal = RefuseHalves},
    {.op = "TensorScatterSub",
     .factory = OnGpu<TensorScatter<Mode::kSubtract>>,
     .refusal = RefuseHalves},
};

}  // namespace

absl::StatusOr<Tensor> GatherOnGpu(GpuQueue& gpu, const Tensor& params,
                                   const Tensor& indices, int axis,
                                   int batch_dims) {
  ASSIGN_OR_RETURN(const RowPicker picker,
                   PickerOf(indices, params.shape(), axis, 1));
  Shape shape(params.shape().dims().first(axis));
  shape.Append(indices.shape().dims().subspan(batch_dims));
  shape.Append(params.shape().dims().subspan(axis + 1));
  return Gathered(gpu, params, picker, axis, batch_dims, shape);
}

absl::Status ScatterRowsOnGpu(GpuQueue& gpu, Mode mode, const Tensor& indices,
                              const Tensor& updates, const Tensor& target,
                              bool may_repeat) {
  return Scatter(gpu, mode, indices, indices.shape(), 1, updates, target,
                 may_repeat);
}

std::string_view RefuseHalves(const Attrs& attrs) {
  const DType dtype =
      attrs.Type(attrs.Find("dtype") != nullptr ? "dtype" : "T");
  return dtype != DType::kFloat32 ? "for 16-bit floats" : "";
}

}  // namespace stepscope
