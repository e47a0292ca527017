// The ops that exchange tensors with other tasks, and the loops that hold them.

#include <system_error>
#include <thread>
#include <utility>

#include "runtime/cluster/rendezvous.h"
#include "runtime/executor/loop_threads.h"
#include "runtime/executor/step_scope.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/op_traits.h"
#include "runtime/ops/registry.h"

namespace stepscope {
namespace {

TransferKey KeyAt(TransferKey key, const KernelContext& context) {
  key.position = ScopeOf(context).position;
  return key;
}

// Runs for a dead input too, and passes that on.
class Send final : public Kernel {
 public:
  explicit Send(const KernelSpec& spec)
      : key_(TransferKey::OfNode(spec.attrs)) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Rendezvous* rendezvous, RendezvousOf(context));
    return rendezvous->Send(KeyAt(key_, context), context.input(0),
                            context.resources().device_observer);
  }

 private:
  const TransferKey key_;
};

class Receive final : public AsyncKernel {
 public:
  explicit Receive(const KernelSpec& spec)
      : key_(TransferKey::OfNode(spec.attrs)),
        dtype_(spec.attrs.Type("tensor_type")) {}

  void Start(KernelContext& context, Watch& watch, Done done) const override {
    const absl::StatusOr<Rendezvous*> rendezvous = RendezvousOf(context);
    if (!rendezvous.ok()) return done(rendezvous.status());
    watch.emplace(context.resources().cancellation,
                  std::bind_front(&Rendezvous::Abort, *rendezvous));
    (*rendezvous)
        ->Receive(KeyAt(key_, context),
                  [this, &context,
                   done = std::move(done)](absl::StatusOr<Tensor> value) {
                    done(Accept(std::move(value), context));
                  });
  }

 private:
  absl::Status Accept(absl::StatusOr<Tensor> value,
                      KernelContext& context) const {
    RETURN_IF_ERROR(value.status());
    if (value->has_value() && value->dtype() != dtype_)
      return InvalidArgument("it takes ", dtype_, ", but was sent ",
                             value->Describe());
    context.SetOutput(0, *std::move(value));
    return absl::OkStatus();
  }

  const TransferKey key_;
  const DType dtype_;
};

// A loop that runs in step with its parts on other tasks. It has a thread of
// its own, since they may be waiting for a node that would otherwise run after
// it.
class SharedFrame final : public AsyncKernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    auto kernel = std::make_unique<SharedFrame>();
    kernel->name_ = spec.attrs.String("shared_as");
    ASSIGN_OR_RETURN(kernel->loop_, FindOp("_Frame")->cpu(spec));
    return kernel;
  }

  void Start(KernelContext& context, Watch& /*watch*/, Done done) const override
      try {
    std::thread([this, &context, done] { done(Loop(context)); }).detach();
  } catch (const std::system_error&) {
    done(absl::ResourceExhaustedError(
        "the system has no thread left for a loop that spans tasks"));
  }

 private:
  absl::Status Loop(KernelContext& context) const {
    StepScope scope = ScopeOf(context);
    // Each iteration begins by counting itself.
    scope.position = {scope.position.FrameOf(name_), -1};
    std::vector<Tensor> inputs(context.num_inputs());
    for (int i = 0; i < context.num_inputs(); ++i) inputs[i] = context.input(i);

    if (scope.loop_threads != nullptr)
      scope.own_trace = scope.loop_threads->Borrow();
    absl::StatusOr<std::vector<Tensor>> outputs =
        RunKernel(*loop_, std::move(inputs), context.num_outputs(),
                  WithScope(context.resources(), scope));
    if (scope.loop_threads != nullptr)
      scope.loop_threads->Return(scope.own_trace);

    RETURN_IF_ERROR(outputs.status());
    for (int i = 0; i < context.num_outputs(); ++i)
      context.SetOutput(i, std::move((*outputs)[i]));
    return absl::OkStatus();
  }

  std::string name_;
  std::unique_ptr<Kernel> loop_;
};

constexpr OpDefinition SendOp(std::string_view name) {
  return OpaqueOp(name, "(tensor: T) -> ()",
                  "T: type; tensor_name: string; send_device: string; "
                  "send_device_incarnation: int; recv_device: string; "
                  "client_terminated: bool = false",
                  Construct<Send>)
      .With(op_traits::kSend | op_traits::kRunsWhenDead |
            op_traits::kAllowedInGraphs);
}

constexpr OpDefinition ReceiveOp(std::string_view name) {
  return OpaqueOp(name, "() -> (tensor: tensor_type)",
                  "tensor_type: type; tensor_name: string; send_device: "
                  "string; send_device_incarnation: int; recv_device: "
                  "string; client_terminated: bool = false",
                  Construct<Receive>)
      .With(op_traits::kReceive | op_traits::kMayGiveDeadTensor |
            op_traits::kAllowedInGraphs);
}

const OpRegistration kOps = {
    SendOp("_Send"),
    SendOp("_HostSend"),
    ReceiveOp("_Recv"),
    ReceiveOp("_HostRecv"),
    OpaqueOp("_SharedFrame", "(entered: Tin) -> (exits: Tout)",
             "Tin: list(type); Tout: list(type); is_invariant: list(int); "
             "back_edges: int; shared_as: string",
             SharedFrame::Create)
        .With(op_traits::kFrame | op_traits::kMayGiveDeadTensor |
              op_traits::kRunsWhenDead),
};

}  // namespace
}  // namespace stepscope
