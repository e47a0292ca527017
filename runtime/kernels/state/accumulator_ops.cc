// Conditional accumulators, which collect the gradients of several workers for
// one global step. The gradients wait in a queue, and are summed when they are
// taken.

#include <algorithm>
#include <atomic>
#include <map>

#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/state/queue.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

struct Accumulator final : Object {
  static constexpr std::string_view kKind = "a gradient accumulator";
  std::string_view kind() const override { return kKind; }

  Queue& queue() const { return static_cast<Queue&>(*gradients.object()); }

  // A dense element is its values. A sparse one is its values, indices and
  // dense shape.
  Tensor gradients;
  DType dtype = DType::kInvalid;
  Shape shape;
  bool averages = true;
  std::atomic<int64_t> global_step = 0;
  std::mutex mutex;
  // The shape of the gradients that are waiting, or of their rows.
  Shape held_shape;
};

absl::StatusOr<std::unique_ptr<Kernel>> Handle(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(
      Tensor handle,
      ResourceOfNode(
          spec, /*share_by_node_name=*/false,
          [&]() -> absl::StatusOr<std::shared_ptr<Object>> {
            auto made = std::make_shared<Accumulator>();
            ASSIGN_OR_RETURN(
                made->gradients,
                Tensor::OfObject(
                    DType::kResource,
                    std::make_shared<Queue>(std::string(spec.node_name),
                                            Queue::Options{.capacity = -1})));
            made->dtype = spec.attrs.Type("dtype");
            made->shape = spec.attrs.ShapeOf("shape");
            made->averages = spec.attrs.String("reduction_type") == "MEAN";
            return made;
          }));
  return MakeValueKernel(std::move(handle));
}

// A gradient of an earlier step is dropped.
absl::Status Apply(KernelContext& context) {
  ASSIGN_OR_RETURN(Accumulator * accumulator,
                   ObjectOf<Accumulator>(context.input(0)));
  ASSIGN_OR_RETURN(const int64_t step,
                   ScalarOf<int64_t>(context.input(1), "local_step"));
  std::vector<Tensor> parts = InputsOf(context, 2);
  const bool is_sparse = parts.size() > 1;
  if (is_sparse) std::swap(parts[0], parts[1]);
  Shape shape = parts[0].shape();
  if (is_sparse && (shape.rank() == 0 || parts[1].shape() != Shape{shape[0]}))
    return InvalidArgument("each row of the gradient needs one index");
  if (is_sparse) shape[0] = kUnknownDim;
  RETURN_IF_ERROR(CheckElementType(accumulator->dtype, parts[0].dtype()));
  RETURN_IF_ERROR(MergeShapes(accumulator->shape, shape).status());
  if (step < accumulator->global_step) return absl::OkStatus();
  Queue::Request request = {.kind = Queue::Request::Kind::kPut,
                            .step = &context.resources().cancellation,
                            .finish = [](const auto&...) {}};
  ASSIGN_OR_RETURN(
      request.elements.emplace_back(),
      HeldElement::Create(std::move(parts), context.resources().allocator));
  const std::lock_guard lock(accumulator->mutex);
  if (accumulator->queue().size() > 0 && shape != accumulator->held_shape)
    return InvalidArgument("a gradient of the shape ", shape,
                           " cannot be added to those of ",
                           accumulator->held_shape);
  accumulator->held_shape = shape;
  accumulator->queue().Submit(std::move(request));
  return absl::OkStatus();
}

absl::Status SetOutputsToSum(KernelContext& context,
                             const Accumulator& accumulator,
                             const std::deque<Queue::Element>& taken) {
  std::vector<Tensor> values;
  std::vector<int64_t> rows;
  for (const Queue::Element& element : taken) {
    if (std::ssize(element.tensors) != context.num_outputs())
      return InvalidArgument("sparse and dense gradients cannot be mixed");
    values.push_back(element.tensors[0]);
    if (element.tensors.size() > 1)
      std::ranges::copy(element.tensors[1].values<int64_t>(),
                        std::back_inserter(rows));
  }
  Composition op(context);
  if (context.num_outputs() == 1) {
    const Tensor sum = op("AddN", values);
    return op.Return(
        {accumulator.averages
             ? op("Div", {sum, op.Number(static_cast<double>(taken.size()),
                                         accumulator.dtype)})
             : sum});
  }
  // Each row is averaged over the gradients that have it.
  std::vector<int64_t> distinct = rows;
  std::ranges::sort(distinct);
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  for (int64_t& row : rows)
    row = std::ranges::lower_bound(distinct, row) - distinct.begin();
  Shape shape = values[0].shape();
  shape[0] = accumulator.shape.rank() > 0 ? accumulator.shape[0] : kUnknownDim;
  if (const Tensor& given = taken[0].tensors[2];
      given.shape() == Shape{shape.rank()})
    shape[0] = *given.data<int64_t>();
  if (values.size() > 1) values.push_back(Tensor::Scalar(0));
  const Tensor all = values.size() > 1 ? op("ConcatV2", values) : values[0];
  const auto sum = [&](const Tensor& x) {
    return op(
        "UnsortedSegmentSum",
        {x, op.Integers(rows), Tensor::Scalar<int64_t>(std::ssize(distinct))});
  };
  return op.Return({op.Integers(distinct),
                    accumulator.averages
                        ? op("Div", {sum(all), sum(op("OnesLike", {all}))})
                        : sum(all),
                    op.Integers(shape.dims())});
}

class Take final : public AsyncKernel {
 public:
  explicit Take(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("dtype")),
        deadlocks_(spec.host->deadlocks.get()) {}

  void Start(KernelContext& context, Watch& watch, Done done) const override {
    const absl::StatusOr<Accumulator*> found =
        ObjectOf<Accumulator>(context.input(0));
    if (!found.ok()) return done(found.status());
    Accumulator* accumulator = *found;
    const int32_t count =
        ScalarOf<int32_t>(context.input(1), "num_required").value_or(0);
    if (count <= 0 || dtype_ != accumulator->dtype)
      return done(InvalidArgument(
          "num_required must be a positive scalar, and the dtype ",
          accumulator->dtype));
    Queue::Await(
        accumulator->gradients,
        {.kind = Queue::Request::Kind::kTakeAll, .count = count}, deadlocks_,
        context, watch, std::move(done),
        [&context, accumulator](const std::deque<Queue::Element>& taken) {
          ++accumulator->global_step;
          return SetOutputsToSum(context, *accumulator, taken);
        });
  }

 private:
  const DType dtype_;
  DeadlockDetector* const deadlocks_;
};

absl::Status Count(KernelContext& context) {
  ASSIGN_OR_RETURN(const Accumulator* accumulator,
                   ObjectOf<Accumulator>(context.input(0)));
  context.SetOutput(
      0, Tensor::Scalar(static_cast<int32_t>(accumulator->queue().size())));
  return absl::OkStatus();
}

absl::Status SetStep(KernelContext& context) {
  ASSIGN_OR_RETURN(Accumulator * accumulator,
                   ObjectOf<Accumulator>(context.input(0)));
  ASSIGN_OR_RETURN(accumulator->global_step,
                   ScalarOf<int64_t>(context.input(1), "the global step"));
  return absl::OkStatus();
}

const OpRegistration kOps = {
    StatefulOp(
        "ConditionalAccumulator", "() -> (handle: Ref(string))",
        "dtype: type; shape: shape; container: string = ''; shared_name: "
        "string = ''; reduction_type: {'MEAN', 'SUM'} = 'MEAN'",
        Handle),
    StatefulOp(
        "AccumulatorApplyGradient",
        "(handle: Ref(string), local_step: int64, gradient: dtype) -> ()",
        "dtype: type", FromFunction<Apply>)
        .With(op_traits::kEnqueue),
    StatefulOp("AccumulatorTakeGradient",
               "(handle: Ref(string), num_required: int32) -> (average: dtype)",
               "dtype: type", Construct<Take>)
        .With(op_traits::kDequeue),
    StatefulOp(
        "ResourceConditionalAccumulator", "() -> (handle: resource)",
        "dtype: type; shape: shape; container: string = ''; shared_name: "
        "string = ''; reduction_type: {'MEAN', 'SUM'} = 'MEAN'",
        Handle),
    StatefulOp("ResourceAccumulatorApplyGradient",
               "(handle: resource, local_step: int64, gradient: dtype) -> ()",
               "dtype: type", FromFunction<Apply>)
        .With(op_traits::kEnqueue),
    StatefulOp("ResourceAccumulatorTakeGradient",
               "(handle: resource, num_required: int32) -> (average: dtype)",
               "dtype: type", Construct<Take>)
        .With(op_traits::kDequeue),
    StatefulOp(
        "SparseConditionalAccumulator", "() -> (handle: Ref(string))",
        "dtype: type; shape: shape; container: string = ''; shared_name: "
        "string = ''; reduction_type: {'MEAN', 'SUM'} = 'MEAN'",
        Handle),
    StatefulOp("SparseAccumulatorApplyGradient",
               "(handle: Ref(string), local_step: int64, gradient_indices: "
               "int64, gradient_values: dtype, gradient_shape: int64) -> ()",
               "dtype: type; has_known_shape: bool", FromFunction<Apply>)
        .With(op_traits::kEnqueue),
    StatefulOp("SparseAccumulatorTakeGradient",
               "(handle: Ref(string), num_required: int32) -> (indices: int64, "
               "values: dtype, shape: int64)",
               "dtype: type", Construct<Take>)
        .With(op_traits::kDequeue),
    StatefulOp("AccumulatorNumAccumulated",
               "(handle: Ref(string)) -> (num_accumulated: int32)", "",
               FromFunction<Count>),
    StatefulOp("AccumulatorSetGlobalStep",
               "(handle: Ref(string), new_global_step: int64) -> ()", "",
               FromFunction<SetStep>),
    StatefulOp("ResourceAccumulatorNumAccumulated",
               "(handle: resource) -> (num_accumulated: int32)", "",
               FromFunction<Count>),
    StatefulOp("ResourceAccumulatorSetGlobalStep",
               "(handle: resource, new_global_step: int64) -> ()", "",
               FromFunction<SetStep>),
};

}  // namespace
}  // namespace stepscope
