// Reductions, scans and searches along axes, on a GPU.

#include "runtime/kernels/gpu/axis_jobs.h"
#include "runtime/kernels/gpu/gpu_call.h"
#include "runtime/ops/compute_type.h"

namespace stepscope {
namespace {

using enum InputPlace;

template <ScalarOp kJoin, bool kIsMean = false>
absl::Status Reduction(const GpuCall& call) {
  const Tensor& x = call.input(0);
  ASSIGN_OR_RETURN(const AxisSet axes, ReadAxes(call.input(1), x.rank()));
  const Shape shape =
      ReducedShape(x.shape(), axes, call.attrs.Bool("keep_dims"));
  const int64_t divisor = kIsMean && shape.num_elements() > 0
                              ? x.num_elements() / shape.num_elements()
                              : 1;
  return call.SetOutput(
      0, FoldOnGpu(call.gpu, kJoin, x, axes, x.dtype(), shape, divisor));
}

absl::Status BiasAddGrad(const GpuCall& call) {
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  const Tensor& x = call.input(0);
  const int axis =
      call.attrs.String("data_format") == "NCHW" ? 1 : x.rank() - 1;
  return call.SetOutput(
      0, FoldOnGpu(call.gpu, ScalarOp::kAdd, x, AxesBesides(axis, x.rank()),
                   x.dtype(), shape));
}

absl::Status L2Loss(const GpuCall& call) {
  const Tensor& x = call.input(0);
  ASSIGN_OR_RETURN(const Tensor halves,
                   NewOnGpu(call.gpu, ComputeType(x.dtype()), x.shape()));
  RETURN_IF_ERROR(MapInto(
      call.gpu, halves,
      ProgramOf([](Number value) { return value * value * 0.5; }), {x}));
  return call.SetOutput(0, FoldOnGpu(call.gpu, ScalarOp::kAdd, halves,
                                     AxesBesides(-1, x.rank()), x.dtype(), {}));
}

template <ScalarOp kJoin>
absl::Status Scan(const GpuCall& call) {
  const Tensor& x = call.input(0);
  ASSIGN_OR_RETURN(const int axis, call.Axis(1, x.rank()));
  ASSIGN_OR_RETURN(const Tensor* y, call.context.ReuseInputOrAllocateOutput(
                                        {0}, 0, x.dtype(), x.shape()));
  if (x.num_elements() == 0) return absl::OkStatus();
  return RunJobs(call.gpu, ScanJobs(kJoin, call.attrs, TypeOf(x), axis),
                 {x, *y});
}

template <int kSign>
absl::Status ArgExtreme(const GpuCall& call) {
  const Tensor& x = call.input(0);
  ASSIGN_OR_RETURN(const int axis, call.Axis(1, x.rank()));
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  ASSIGN_OR_RETURN(
      const Tensor* y,
      call.context.AllocateOutput(0, call.attrs.Type("output_type"), shape));
  if (y->num_elements() == 0) return absl::OkStatus();
  return RunJobs(call.gpu, ArgExtremeJobs(kSign, TypeOf(x), axis, y->dtype()),
                 {x, *y});
}

absl::Status TopK(const GpuCall& call) {
  const Tensor& x = call.input(0);
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  const DType index_type = call.attrs.Find("index_type") != nullptr
                               ? call.attrs.Type("index_type")
                               : DType::kInt32;
  ASSIGN_OR_RETURN(const Tensor* values,
                   call.context.AllocateOutput(0, x.dtype(), shape));
  ASSIGN_OR_RETURN(const Tensor* places,
                   call.context.AllocateOutput(1, index_type, shape));
  if (values->num_elements() == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const JobList jobs,
                   TopKJobs(TypeOf(x), shape.back(), index_type));
  return RunJobs(call.gpu, jobs, {x, *values, *places});
}

using enum ScalarOp;

// Booleans count as 0 and 1.
const GpuKernelRegistration kKernels = {
    WithFloat64({"Sum",
                 {kDevice, kHost},
                 OnGpu<Reduction<kAdd>>,
                 /*takes_integers=*/true}),
    WithFloat64({"Prod",
                 {kDevice, kHost},
                 OnGpu<Reduction<kMul>>,
                 /*takes_integers=*/true}),
    WithFloat64({"Max",
                 {kDevice, kHost},
                 OnGpu<Reduction<kMaximum>>,
                 /*takes_integers=*/true}),
    WithFloat64({"Min",
                 {kDevice, kHost},
                 OnGpu<Reduction<kMinimum>>,
                 /*takes_integers=*/true}),
    {"Any",
     {kDevice, kHost},
     OnGpu<Reduction<kMaximum>>,
     /*takes_integers=*/true},
    {"All",
     {kDevice, kHost},
     OnGpu<Reduction<kMinimum>>,
     /*takes_integers=*/true},
    WithFloat64(
        {"Mean", {kDevice, kHost}, OnGpu<Reduction<kAdd, /*kIsMean=*/true>>}),
    WithFloat64({"BiasAddGrad", {kDevice}, OnGpu<BiasAddGrad>}),
    WithFloat64({"L2Loss", {kDevice}, OnGpu<L2Loss>}),
    {"Cumsum", {kDevice, kHost}, OnGpu<Scan<kAdd>>},
    {"Cumprod", {kDevice, kHost}, OnGpu<Scan<kMul>>},
    {"ArgMax", {kDevice, kHost}, OnGpu<ArgExtreme<1>>},
    {"ArgMin", {kDevice, kHost}, OnGpu<ArgExtreme<-1>>},
    {"TopK", {kDevice}, OnGpu<TopK>},
    {"TopKV2", {kDevice, kHost}, OnGpu<TopK>},
};

}  // namespace
}  // namespace stepscope
