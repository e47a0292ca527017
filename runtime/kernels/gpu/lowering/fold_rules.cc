// Reductions, scans and searches along axes.

#include <numeric>

#include "runtime/kernels/gpu/axis_jobs.h"
#include "runtime/kernels/gpu/lowering/symbolic.h"
#include "runtime/kernels/math/reduce.h"

namespace stepscope {
namespace {

using enum ScalarOp;

template <ScalarOp kJoin, bool kIsMean = false>
absl::Status Reduction(RuleContext& node) {
  ASSIGN_OR_RETURN(const Symbolic x, WideInputOf(node, 0));
  const Shape shape = x.shape();
  ASSIGN_OR_RETURN(const Tensor listed, node.HostInput(1));
  ASSIGN_OR_RETURN(const AxisSet is_reduced, ReadAxes(listed, shape.rank()));
  Dims axes;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (is_reduced[axis]) axes.push_back(axis);
  }
  Symbolic y = x.Reduced(kJoin, axes);
  const int64_t length = shape.num_elements() / y.shape().num_elements();
  if (kIsMean && length > 1) y = y / static_cast<double>(length);
  return SetResult(node,
                   y.Reshaped(ReducedShape(shape, is_reduced,
                                           node.attrs().Bool("keep_dims"))));
}

absl::Status BiasAddGrad(RuleContext& node) {
  ASSIGN_OR_RETURN(const Shape shape, OutputShapeOf(node));
  ASSIGN_OR_RETURN(const Symbolic x, WideInputOf(node, 0));
  Dims axes(x.shape().rank());
  std::iota(axes.begin(), axes.end(), 0);
  axes.erase(node.attrs().String("data_format") == "NCHW" ? axes.begin() + 1
                                                          : axes.end() - 1);
  return SetResult(node, x.Reduced(kAdd, axes).Reshaped(shape));
}

absl::Status L2Loss(RuleContext& node) {
  ASSIGN_OR_RETURN(const Symbolic x, WideInputOf(node, 0));
  const Symbolic halves = (x * x * 0.5).Reshaped({x.shape().num_elements()});
  return SetResult(node, halves.Reduced(kAdd, {0}).Reshaped({}));
}

template <ScalarOp kJoin>
absl::Status Scan(RuleContext& node) {
  ASSIGN_OR_RETURN(const Symbolic x, InputOf(node, 0));
  ASSIGN_OR_RETURN(const int axis, AxisOf(node, 1, x.shape().rank()));
  return SetResult(node, AddJobs(ScanJobs(kJoin, node.attrs(), x.type(), axis),
                                 {x}, x.type()));
}

template <int kSign>
absl::Status ArgExtreme(RuleContext& node) {
  RETURN_IF_ERROR(OutputShapeOf(node).status());
  ASSIGN_OR_RETURN(const Symbolic x, InputOf(node, 0));
  ASSIGN_OR_RETURN(const int axis, AxisOf(node, 1, x.shape().rank()));
  const TensorType places = node.OutputType(0);
  return SetResult(
      node, AddJobs(ArgExtremeJobs(kSign, x.type(), axis, places.dtype), {x},
                    places));
}

absl::Status TopK(RuleContext& node) {
  ASSIGN_OR_RETURN(const Shape shape, OutputShapeOf(node));
  ASSIGN_OR_RETURN(const Symbolic x, InputOf(node, 0));
  const DType place_type = node.OutputType(1).dtype;
  ASSIGN_OR_RETURN(JobList jobs, TopKJobs(x.type(), shape.back(), place_type));
  const std::vector<ValueId> results = node.builder().AddWithResults(
      gpu_op::Jobs{std::make_shared<JobList>(std::move(jobs))}, {x.id()},
      {{x.dtype(), shape}, {place_type, shape}});
  for (const int port : {0, 1}) node.SetOutput(port, results[port]);
  return absl::OkStatus();
}

// Booleans count as 0 and 1.
const RuleRegistration kRules = {
    {"Sum", Reduction<kAdd>},
    {"Prod", Reduction<kMul>},
    {"Max", Reduction<kMaximum>},
    {"Min", Reduction<kMinimum>},
    {"Any", Reduction<kMaximum>},
    {"All", Reduction<kMinimum>},
    {"Mean", Reduction<kAdd, /*kIsMean=*/true>},
    {"BiasAddGrad", BiasAddGrad},
    {"L2Loss", L2Loss},
    {"Cumsum", Scan<kAdd>},
    {"Cumprod", Scan<kMul>},
    {"ArgMax", ArgExtreme<1>},
    {"ArgMin", ArgExtreme<-1>},
    {"TopK", TopK},
    {"TopKV2", TopK},
};

}  // namespace
}  // namespace stepscope
