// Staging areas and mutexes. Both are queues: a mutex has room for one element,
// and whoever put that there holds the lock.

#include "runtime/kernels/list/variant.h"
#include "runtime/kernels/state/queue.h"
#include "runtime/ops/host_values.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

using Kind = Queue::Request::Kind;

// Each op of a staging area names the area itself.
absl::StatusOr<Tensor> AreaOf(const KernelSpec& spec) {
  const int64_t capacity = spec.attrs.Int("capacity");
  ASSIGN_OR_RETURN(
      Tensor handle, ResourceOfNode(spec, /*share_by_node_name=*/true, [&] {
        return std::make_shared<Queue>(
            spec.attrs.String("shared_name"),
            Queue::Options{.capacity = capacity > 0 ? capacity : -1,
                           .max_bytes = spec.attrs.Int("memory_limit")});
      }));
  RETURN_IF_ERROR(ObjectOf<Queue>(handle).status());
  return handle;
}

template <Kind kKind>
class Transfer final : public AsyncKernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    auto kernel = std::make_unique<Transfer>();
    ASSIGN_OR_RETURN(kernel->area_, AreaOf(spec));
    kernel->dtypes_ = spec.attrs.TypeList("dtypes");
    kernel->deadlocks_ = spec.host->deadlocks.get();
    return kernel;
  }

  void Start(KernelContext& context, Watch& watch, Done done) const override {
    absl::StatusOr<Queue::Request> request = RequestOf(context);
    if (!request.ok()) return done(request.status());
    Queue::Await(area_, *std::move(request), deadlocks_, context, watch,
                 std::move(done),
                 [this, &context](const std::deque<Queue::Element>& taken) {
                   if (kKind == Kind::kPut) return absl::OkStatus();
                   if (!std::ranges::equal(taken[0].tensors, dtypes_, {},
                                           &Tensor::dtype))
                     return InvalidArgument(
                         "the staged tensors do not have these dtypes");
                   return SetOutputs(context, taken[0].tensors);
                 });
  }

 private:
  static absl::StatusOr<Queue::Request> RequestOf(
      const KernelContext& context) {
    Queue::Request request = {.kind = kKind, .count = 1};
    if (kKind == Kind::kPeek) {
      ASSIGN_OR_RETURN(const int32_t index,
                       ScalarOf<int32_t>(context.input(0), "the index"));
      if (index < 0) return InvalidArgument("the index must not be negative");
      request.count += index;
    } else if (kKind == Kind::kPut) {
      for (int i = 0; i < context.num_inputs(); ++i)
        RETURN_IF_ERROR(CheckHoldsNoHandle(context.input(i)));
      ASSIGN_OR_RETURN(request.elements.emplace_back(),
                       HeldElement::Create(InputsOf(context),
                                           context.resources().allocator));
    }
    return request;
  }

  Tensor area_;
  std::vector<DType> dtypes_;
  DeadlockDetector* deadlocks_ = nullptr;
};

template <bool kClears>
absl::StatusOr<std::unique_ptr<Kernel>> SizeOrClear(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const Tensor area, AreaOf(spec));
  return MakeClosureKernel([area](KernelContext& context) {
    auto& queue = static_cast<Queue&>(*area.object());
    kClears ? queue.Clear()
            : context.SetOutput(
                  0, Tensor::Scalar(static_cast<int32_t>(queue.size())));
    return absl::OkStatus();
  });
}

absl::StatusOr<std::unique_ptr<Kernel>> Mutex(const KernelSpec& spec) {
  const auto make = [name = std::string(spec.node_name)] {
    return std::make_shared<Queue>(name, Queue::Options{.capacity = 1});
  };
  if (spec.attrs.String("shared_name") == kAnonymousName)
    return MakeClosureKernel([make](KernelContext& context) {
      return SetOutputToObject(context, 0, DType::kResource, make());
    });
  ASSIGN_OR_RETURN(Tensor handle,
                   ResourceOfNode(spec, /*share_by_node_name=*/false, make));
  return MakeValueKernel(std::move(handle));
}

// The mutex is free again when the last tensor that holds this is gone.
struct Lock final : Object {
  std::string_view kind() const override { return "a lock"; }
  ~Lock() override { static_cast<Queue&>(*mutex.object()).Clear(); }

  Tensor mutex;
};

class Acquire final : public AsyncKernel {
 public:
  explicit Acquire(const KernelSpec& spec)
      : deadlocks_(spec.host->deadlocks.get()) {}

  void Start(KernelContext& context, Watch& watch, Done done) const override {
    const auto* queue = dynamic_cast<const Queue*>(context.input(0).object());
    if (queue == nullptr || queue->options() != Queue::Options{.capacity = 1})
      return done(WrongKindOfObject(context.input(0), "a mutex"));
    Queue::Request request = {.kind = Kind::kPut};
    request.elements.emplace_back();
    Queue::Await(context.input(0), std::move(request), deadlocks_, context,
                 watch, std::move(done), [&context](const auto& /*taken*/) {
                   auto lock = std::make_shared<Lock>();
                   lock->mutex = context.input(0);
                   return SetOutputToObject(context, 0, DType::kVariant,
                                            std::move(lock));
                 });
  }

 private:
  DeadlockDetector* const deadlocks_;
};

absl::Status Release(KernelContext& context) {
  context.TakeInput(0);
  return absl::OkStatus();
}

constexpr std::string_view kTransferAttrs =
    "capacity: int >= 0 = 0; memory_limit: int >= 0 = 0; dtypes: list(type) >= "
    "1; container: string = ''; shared_name: string = ''";
// The same, but the list may be empty.
constexpr std::string_view kAreaAttrs =
    "capacity: int >= 0 = 0; memory_limit: int >= 0 = 0; dtypes: list(type); "
    "container: string = ''; shared_name: string = ''";

const OpRegistration kOps = {
    OpaqueOp("Stage", "(values: dtypes) -> ()", kTransferAttrs,
             Transfer<Kind::kPut>::Create)
        .With(op_traits::kEnqueue),
    OpaqueOp("Unstage", "() -> (values: dtypes)", kTransferAttrs,
             Transfer<Kind::kTake>::Create)
        .With(op_traits::kDequeue),
    OpaqueOp("StagePeek", "(index: int32) -> (values: dtypes)", kTransferAttrs,
             Transfer<Kind::kPeek>::Create)
        .With(op_traits::kDequeue),
    OpaqueOp("StageSize", "() -> (size: int32)", kAreaAttrs,
             SizeOrClear<false>),
    OpaqueOp("StageClear", "() -> ()", kAreaAttrs, SizeOrClear<true>),
    OpaqueOp("MutexV2", "() -> (resource: resource)",
             "container: string = ''; shared_name: string = ''", Mutex),
    OpaqueOp("MutexLock", "(mutex: resource) -> (mutex_lock: variant)", "",
             Construct<Acquire>),
    OpaqueOp("ConsumeMutexLock", "(mutex_lock: variant) -> ()", "",
             FromFunction<Release>),
};

}  // namespace
}  // namespace stepscope
