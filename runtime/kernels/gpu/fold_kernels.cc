// Reductions, scans and searches along axes, on a GPU.

#include <limits>

#include "runtime/kernels/gpu/gpu_call.h"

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
                   NewOnGpu(call.gpu, DType::kFloat32, x.shape()));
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
  return Launch(call.gpu,
                ScanJob{.count = x.num_elements() / x.dim(axis),
                        .length = x.dim(axis),
                        .inner = x.shape().Product(axis + 1, x.rank()),
                        .join = {kJoin},
                        .exclusive = call.attrs.Bool("exclusive"),
                        .reverse = call.attrs.Bool("reverse"),
                        .input = ArrayOf(x),
                        .output = ArrayOf(*y)});
}

template <int kSign>
absl::Status ArgExtreme(const GpuCall& call) {
  const Tensor& x = call.input(0);
  ASSIGN_OR_RETURN(const int axis, call.Axis(1, x.rank()));
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  ASSIGN_OR_RETURN(
      const Tensor* y,
      call.context.AllocateOutput(0, call.attrs.Type("output_type"), shape));
  return Launch(call.gpu,
                ArgExtremeJob{.count = y->num_elements(),
                              .length = x.dim(axis),
                              .inner = x.shape().Product(axis + 1, x.rank()),
                              .sign = kSign,
                              .input = ArrayOf(x),
                              .output = ArrayOf(*y)});
}

// 0, length, 2 * length and so on, for each row and the end.
absl::StatusOr<Tensor> RowOffsets(GpuQueue& gpu, int rows, int length) {
  ASSIGN_OR_RETURN(Tensor offsets,
                   Tensor::Create(DType::kInt32, {rows + int64_t{1}}));
  for (int64_t row = 0; row <= rows; ++row)
    offsets.mutable_data<int32_t>()[row] = row * length;
  return gpu.OnDevice(offsets);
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
  if (x.num_elements() > std::numeric_limits<int>::max())
    return Unimplemented("a GPU sorts at most 2^31 elements");
  const int length = static_cast<int>(x.shape().back());
  const int rows = static_cast<int>(x.num_elements() / length);
  ASSIGN_OR_RETURN(const Tensor keys,
                   NewOnGpu(call.gpu, DType::kUint64, x.shape()));
  ASSIGN_OR_RETURN(const Tensor sorted,
                   NewOnGpu(call.gpu, DType::kUint64, x.shape()));
  ASSIGN_OR_RETURN(const Tensor offsets, RowOffsets(call.gpu, rows, length));
  RETURN_IF_ERROR(Launch(call.gpu, RankKeysJob{x.num_elements(), length,
                                               ArrayOf(x), keys.bytes()}));
  RETURN_IF_ERROR(call.gpu.Call(
      SortCall{rows, length}, {keys.bytes(), sorted.bytes(), offsets.bytes()}));
  return Launch(call.gpu, TakeTopJob{values->num_elements(), length,
                                     shape.back(), sorted.bytes(), ArrayOf(x),
                                     ArrayOf(*values), ArrayOf(*places)});
}

using enum ScalarOp;

// Booleans count as 0 and 1.
const GpuKernelRegistration kKernels = {
    {"Sum", {kDevice, kHost}, OnGpu<Reduction<kAdd>>, /*takes_integers=*/true},
    {"Prod", {kDevice, kHost}, OnGpu<Reduction<kMul>>, /*takes_integers=*/true},
    {"Max",
     {kDevice, kHost},
     OnGpu<Reduction<kMaximum>>,
     /*takes_integers=*/true},
    {"Min",
     {kDevice, kHost},
     OnGpu<Reduction<kMinimum>>,
     /*takes_integers=*/true},
    {"Any",
     {kDevice, kHost},
     OnGpu<Reduction<kMaximum>>,
     /*takes_integers=*/true},
    {"All",
     {kDevice, kHost},
     OnGpu<Reduction<kMinimum>>,
     /*takes_integers=*/true},
    {"Mean", {kDevice, kHost}, OnGpu<Reduction<kAdd, /*kIsMean=*/true>>},
    {"BiasAddGrad", {kDevice}, OnGpu<BiasAddGrad>},
    {"L2Loss", {kDevice}, OnGpu<L2Loss>},
    {"Cumsum", {kDevice, kHost}, OnGpu<Scan<kAdd>>},
    {"Cumprod", {kDevice, kHost}, OnGpu<Scan<kMul>>},
    {"ArgMax", {kDevice, kHost}, OnGpu<ArgExtreme<1>>},
    {"ArgMin", {kDevice, kHost}, OnGpu<ArgExtreme<-1>>},
    {"TopK", {kDevice}, OnGpu<TopK>},
    {"TopKV2", {kDevice, kHost}, OnGpu<TopK>},
};

}  // namespace
}  // namespace stepscope
