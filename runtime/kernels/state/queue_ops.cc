// Ops that make, fill, drain and close queues. An old-style op calls its handle
// a reference to a string.

#include <algorithm>
#include <memory>
#include <utility>

#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/list/stack_rows.h"
#include "runtime/kernels/list/variant.h"
#include "runtime/kernels/state/queue.h"
#include "runtime/ops/deadlock_detector.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

using Kind = Queue::Request::Kind;

absl::StatusOr<Queue*> QueueOf(const KernelContext& context) {
  return ObjectOf<Queue>(context.input(0));
}

using Order = Queue::Order;

// Only a padding queue's shapes may have unknown dimensions.
template <Order kOrder, bool kPads = false>
absl::StatusOr<std::unique_ptr<Kernel>> Handle(const KernelSpec& spec) {
  const Attrs& attrs = spec.attrs;
  Queue::Options options = {attrs.TypeList("component_types"),
                            attrs.Shapes("shapes"), attrs.Int("capacity"),
                            kOrder};
  if ((kPads || kOrder == Order::kPriority || !options.shapes.empty()) &&
      options.shapes.size() != options.dtypes.size())
    return InvalidArgument("there are ", options.dtypes.size(),
                           " components but ", options.shapes.size(),
                           " shapes");
  for (const Shape& shape : options.shapes) {
    if (kPads ? !shape.has_rank() : !shape.IsFullyKnown())
      return InvalidArgument("the shape ", shape,
                             " is too vague for this queue");
  }
  if (kOrder == Order::kPriority) {
    options.dtypes.insert(options.dtypes.begin(), DType::kInt64);
    options.shapes.emplace(options.shapes.begin());
  } else if (kOrder == Order::kRandom) {
    options.min_after_take = attrs.Int("min_after_dequeue");
    options.seeds = {attrs.Int("seed"), attrs.Int("seed2")};
    if (options.min_after_take < 0 ||
        (options.capacity >= 0 && options.min_after_take >= options.capacity))
      return InvalidArgument(
          "min_after_dequeue must be 0 or more, and less than the capacity");
  }
  ASSIGN_OR_RETURN(
      Tensor handle, ResourceOfNode(spec, /*share_by_node_name=*/false, [&] {
        return std::make_shared<Queue>(std::string(spec.node_name), options);
      }));
  ASSIGN_OR_RETURN(const Queue* queue, ObjectOf<Queue>(handle));
  if (queue->options() != options)
    return InvalidArgument(
        "a queue of this name has another order, types, shapes or capacity");
  return MakeValueKernel(std::move(handle));
}

absl::Status CheckTypes(const Queue& queue, const std::vector<DType>& dtypes) {
  const std::vector<DType>& held = queue.options().dtypes;
  if (held.size() != dtypes.size())
    return InvalidArgument("the queue's elements have ", held.size(),
                           " components, not ", dtypes.size());
  for (size_t i = 0; i < held.size(); ++i)
    RETURN_IF_ERROR(CheckElementType(held[i], dtypes[i]));
  return absl::OkStatus();
}

// One element, or with `many` one for each row of the inputs.
absl::StatusOr<std::deque<Queue::Element>> ElementsToPut(
    const KernelContext& context, const Queue& queue, bool many) {
  const std::vector<Shape>& shapes = queue.options().shapes;
  Allocator& allocator = context.resources().allocator;
  std::vector<Shape> row_shapes;
  for (int c = 0; c + 1 < context.num_inputs(); ++c) {
    const Tensor& given = context.input(c + 1);
    RETURN_IF_ERROR(CheckHoldsNoHandle(given));
    ASSIGN_OR_RETURN(row_shapes.emplace_back(),
                     many ? RowShape(given, allocator) : given.shape());
    if (!shapes.empty())
      RETURN_IF_ERROR(CheckElementShape(shapes[c], row_shapes[c]));
    if (many && given.dim(0) != context.input(1).dim(0))
      return InvalidArgument("the components have ", context.input(1).dim(0),
                             " and ", given.dim(0), " rows");
  }
  const int64_t count = many ? context.input(1).dim(0) : 1;
  RETURN_IF_ERROR(CheckRoomForTensors(count, allocator));
  std::deque<Queue::Element> elements;
  for (int64_t i = 0; i < count; ++i) {
    std::vector<Tensor> rows(row_shapes.size());
    for (int c = 0; c < std::ssize(rows); ++c)
      rows[c] = Row(context.input(c + 1), i, row_shapes[c]);
    ASSIGN_OR_RETURN(elements.emplace_back(),
                     HeldElement::Create(std::move(rows), allocator));
  }
  return elements;
}

// Stacks each component, padded with zeros to the largest.
absl::Status SetOutputsToBatch(KernelContext& context,
                               const Queue::Options& options,
                               const std::deque<Queue::Element>& elements) {
  for (int c = 0; c < context.num_outputs(); ++c) {
    std::vector<const Tensor*> rows(elements.size());
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = &elements[i].tensors[c];
    ASSIGN_OR_RETURN(Tensor batch,
                     StackRows(rows, options.dtypes[c], options.shapes[c],
                               nullptr, context.resources()));
    context.SetOutput(c, std::move(batch));
  }
  return absl::OkStatus();
}

template <Kind kKind, bool kMany>
class Transfer final : public AsyncKernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    if (spec.attrs.Int("timeout_ms") != -1)
      return InvalidArgument(
          "timeout_ms must be -1; give the step a timeout_in_ms instead");
    return std::make_unique<Transfer>(
        spec.attrs.TypeList(kKind == Kind::kPut ? "Tcomponents"
                                                : "component_types"),
        spec.host->deadlocks.get());
  }

  Transfer(std::vector<DType> dtypes, DeadlockDetector* deadlocks)
      : dtypes_(std::move(dtypes)), deadlocks_(deadlocks) {}

  void Start(KernelContext& context, Watch& watch, Done done) const override {
    absl::StatusOr<Queue::Request> request = RequestOf(context);
    if (!request.ok()) return done(request.status());
    Queue::Await(context.input(0), *std::move(request), deadlocks_, context,
                 watch, std::move(done),
                 [&context](const std::deque<Queue::Element>& taken) {
                   return Deliver(context, **QueueOf(context), taken);
                 });
  }

 private:
  absl::StatusOr<Queue::Request> RequestOf(const KernelContext& context) const {
    ASSIGN_OR_RETURN(const Queue* queue, QueueOf(context));
    RETURN_IF_ERROR(CheckTypes(*queue, dtypes_));
    Queue::Request request{.kind = kKind, .count = 1};
    if (kKind == Kind::kPut) {
      ASSIGN_OR_RETURN(request.elements, ElementsToPut(context, *queue, kMany));
    } else if (kMany) {
      if (queue->options().shapes.empty())
        return InvalidArgument(
            "a queue needs shapes to give elements in batches");
      ASSIGN_OR_RETURN(request.count, ScalarInput(context, 1, "n"));
      if (request.count < 0)
        return InvalidArgument("n must not be negative: ", request.count);
    }
    return request;
  }

  static absl::Status Deliver(KernelContext& context, const Queue& queue,
                              const std::deque<Queue::Element>& taken) {
    if (kMany) return SetOutputsToBatch(context, queue.options(), taken);
    for (int c = 0; c < context.num_outputs(); ++c)
      context.SetOutput(c, taken[0].tensors[c]);
    return absl::OkStatus();
  }

  const std::vector<DType> dtypes_;
  // This is null if another step may come to serve the request.
  DeadlockDetector* const deadlocks_;
};

class Close final : public Kernel {
 public:
  explicit Close(const KernelSpec& spec)
      : cancels_(spec.attrs.Bool("cancel_pending_enqueues")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(Queue * queue, QueueOf(context));
    queue->Close(cancels_);
    return absl::OkStatus();
  }

 private:
  const bool cancels_;
};

absl::Status Size(KernelContext& context) {
  ASSIGN_OR_RETURN(const Queue* queue, QueueOf(context));
  context.SetOutput(0, Tensor::Scalar(static_cast<int32_t>(queue->size())));
  return absl::OkStatus();
}

absl::Status IsClosed(KernelContext& context) {
  ASSIGN_OR_RETURN(const Queue* queue, QueueOf(context));
  context.SetOutput(0, Tensor::Scalar(queue->is_closed()));
  return absl::OkStatus();
}

constexpr OpDefinition QueueOp(std::string_view name,
                               std::string_view signature,
                               std::string_view attrs, KernelFactory cpu,
                               ShapeFunction shape = UnknownShape,
                               CostFunction cost = NoCost) {
  return {name,
          signature,
          attrs,
          shape,
          cost,
          cpu,
          /*stateful=*/true,
          /*generic_over_objects=*/true};
}

constexpr std::string_view kQueueAttrs =
    "component_types: list(type) >= 1; shapes: list(shape) >= 0 = []; "
    "capacity: int = -1; container: string = ''; shared_name: string = ''";
constexpr std::string_view kPutSignature =
    "(handle: resource, components: Tcomponents) -> ()";
constexpr std::string_view kPutAttrs =
    "Tcomponents: list(type) >= 1; timeout_ms: int = -1";
constexpr std::string_view kBatchSignature =
    "(handle: resource, n: int32) -> (components: component_types)";
constexpr std::string_view kTakeAttrs =
    "component_types: list(type) >= 1; timeout_ms: int = -1";

const OpRegistration kOps = {
    QueueOp("FIFOQueueV2", "() -> (handle: resource)", kQueueAttrs,
            Handle<Order::kFirstInFirstOut>, ScalarShape),
    QueueOp("PaddingFIFOQueueV2", "() -> (handle: resource)", kQueueAttrs,
            Handle<Order::kFirstInFirstOut, true>, ScalarShape),
    QueueOp("QueueEnqueueV2", kPutSignature, kPutAttrs,
            Transfer<Kind::kPut, false>::Create)
        .With(op_traits::kEnqueue),
    QueueOp("QueueEnqueueManyV2", kPutSignature, kPutAttrs,
            Transfer<Kind::kPut, true>::Create)
        .With(op_traits::kEnqueue),
    QueueOp("QueueDequeueV2",
            "(handle: resource) -> (components: component_types)", kTakeAttrs,
            Transfer<Kind::kTake, false>::Create)
        .With(op_traits::kDequeue),
    QueueOp("QueueDequeueManyV2", kBatchSignature, kTakeAttrs,
            Transfer<Kind::kTake, true>::Create, UnknownShape, CopyCost)
        .With(op_traits::kDequeue),
    QueueOp("QueueDequeueUpToV2", kBatchSignature, kTakeAttrs,
            Transfer<Kind::kTakeUpTo, true>::Create, UnknownShape, CopyCost)
        .With(op_traits::kDequeue),
    QueueOp("QueueCloseV2", "(handle: resource) -> ()",
            "cancel_pending_enqueues: bool = false", Construct<Close>),
    QueueOp("QueueSizeV2", "(handle: resource) -> (size: int32)", "",
            FromFunction<Size>, ScalarShape),
    QueueOp("QueueIsClosedV2", "(handle: resource) -> (is_closed: bool)", "",
            FromFunction<IsClosed>, ScalarShape),
    QueueOp("RandomShuffleQueueV2", "() -> (handle: resource)",
            "component_types: list(type) >= 1; shapes: list(shape) >= 0 = []; "
            "capacity: int = -1; min_after_dequeue: int = 0; seed: int = 0; "
            "seed2: int = 0; container: string = ''; shared_name: string = ''",
            Handle<Order::kRandom>),
    QueueOp(
        "PriorityQueueV2", "() -> (handle: resource)",
        "component_types: list(type) >= 0 = []; shapes: list(shape) >= 0; "
        "capacity: int = -1; container: string = ''; shared_name: string = ''",
        Handle<Order::kPriority>),
    QueueOp("FIFOQueue", "() -> (handle: Ref(string))", kQueueAttrs,
            Handle<Order::kFirstInFirstOut>),
    QueueOp("PaddingFIFOQueue", "() -> (handle: Ref(string))", kQueueAttrs,
            Handle<Order::kFirstInFirstOut, true>),
    QueueOp("RandomShuffleQueue", "() -> (handle: Ref(string))",
            "component_types: list(type) >= 1; shapes: list(shape) >= 0 = []; "
            "capacity: int = -1; min_after_dequeue: int = 0; seed: int = 0; "
            "seed2: int = 0; container: string = ''; shared_name: string = ''",
            Handle<Order::kRandom>),
    QueueOp(
        "PriorityQueue", "() -> (handle: Ref(string))",
        "component_types: list(type) >= 0 = []; shapes: list(shape) >= 0; "
        "capacity: int = -1; container: string = ''; shared_name: string = ''",
        Handle<Order::kPriority>),
    QueueOp("QueueEnqueue",
            "(handle: Ref(string), components: Tcomponents) -> ()", kPutAttrs,
            Transfer<Kind::kPut, false>::Create)
        .With(op_traits::kEnqueue),
    QueueOp("QueueEnqueueMany",
            "(handle: Ref(string), components: Tcomponents) -> ()", kPutAttrs,
            Transfer<Kind::kPut, true>::Create)
        .With(op_traits::kEnqueue),
    QueueOp("QueueDequeue",
            "(handle: Ref(string)) -> (components: component_types)",
            kTakeAttrs, Transfer<Kind::kTake, false>::Create)
        .With(op_traits::kDequeue),
    QueueOp("QueueDequeueMany",
            "(handle: Ref(string), n: int32) -> (components: component_types)",
            kTakeAttrs, Transfer<Kind::kTake, true>::Create)
        .With(op_traits::kDequeue),
    QueueOp("QueueDequeueUpTo",
            "(handle: Ref(string), n: int32) -> (components: component_types)",
            kTakeAttrs, Transfer<Kind::kTakeUpTo, true>::Create)
        .With(op_traits::kDequeue),
    QueueOp("QueueClose", "(handle: Ref(string)) -> ()",
            "cancel_pending_enqueues: bool = false", Construct<Close>),
    QueueOp("QueueSize", "(handle: Ref(string)) -> (size: int32)", "",
            FromFunction<Size>),
    QueueOp("QueueIsClosed", "(handle: Ref(string)) -> (is_closed: bool)", "",
            FromFunction<IsClosed>),
};

}  // namespace
}  // namespace stepscope
