#include "runtime/kernels/gpu/index_kernels.h"

#include "runtime/devices/gpu/jobs/strided_jobs.h"

namespace stepscope {
namespace {

using enum InputPlace;

using Mode = ScatterJob::Mode;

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
  ASSIGN_OR_RETURN(const RowPicker picker,
                   PickerOf(ArrayOf(indices), call.input(0).shape(), 0,
                            indices.shape().back()));
  return call.SetOutput(0,
                        Gathered(call.gpu, call.input(0), picker, 0, 0, shape));
}

absl::Status ScatterTuples(GpuQueue& gpu, Mode mode, const Tensor& indices,
                           const Tensor& updates, const Tensor& target) {
  return ScatterOnGpu(gpu, mode, ScatterForm::kTuples, indices, updates,
                      target);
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
  RETURN_IF_ERROR(ScatterOnGpu(call.gpu, Mode::kAdd, ScatterForm::kRows,
                               call.input(1), call.input(0), output));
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
    WithFloat64(
        {"Gather", {kDevice, kDevice}, OnGpu<Gather>, /*takes_integers=*/true}),
    WithFloat64({"GatherV2",
                 {kDevice, kDevice, kHost},
                 OnGpu<Gather>,
                 /*takes_integers=*/true}),
    WithFloat64({"GatherNd",
                 {kDevice, kDevice},
                 OnGpu<GatherNd>,
                 /*takes_integers=*/true}),
    WithFloat64({"OneHot",
                 {kDevice, kHost, kDevice, kDevice},
                 OnGpu<OneHot>,
                 /*takes_integers=*/true}),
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
                   PickerOf(ArrayOf(indices), params.shape(), axis, 1));
  Shape shape(params.shape().dims().first(axis));
  shape.Append(indices.shape().dims().subspan(batch_dims));
  shape.Append(params.shape().dims().subspan(axis + 1));
  return Gathered(gpu, params, picker, axis, batch_dims, shape);
}

absl::Status ScatterOnGpu(GpuQueue& gpu, Mode mode, ScatterForm form,
                          const Tensor& indices, const Tensor& updates,
                          const Tensor& target) {
  ASSIGN_OR_RETURN(const JobList jobs,
                   ScatterJobs(mode, form, target.shape(), TypeOf(indices),
                               TypeOf(updates)));
  return RunJobs(gpu, jobs, {target, indices, updates, target});
}

std::string_view RefuseHalves(const Attrs& attrs) {
  const DType dtype =
      attrs.Type(attrs.Find("dtype") != nullptr ? "dtype" : "T");
  return dtype != DType::kFloat32 ? "for 16-bit floats" : "";
}

}  // namespace stepscope
