// The ops in which a group of devices reduces, gathers or broadcasts a tensor.
// The first versions name the group in attributes, and the second in inputs.

#include <array>
#include <utility>

#include "runtime/cluster/rendezvous.h"
#include "runtime/executor/step_scope.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

enum class Role { kReduce, kGather, kSend, kReceive };

template <Role kRole>
class Collective final : public AsyncKernel {
 public:
  explicit Collective(const KernelSpec& spec) : attrs_(spec.attrs) {}

  void Start(KernelContext& context, Watch& watch, Done done) const override {
    const absl::StatusOr<Rendezvous*> rendezvous = RendezvousOf(context);
    if (!rendezvous.ok()) return done(rendezvous.status());
    absl::StatusOr<Contribution> contribution = ContributionOf(context);
    if (!contribution.ok()) return done(contribution.status());
    watch.emplace(context.resources().cancellation,
                  std::bind_front(&Rendezvous::Abort, *rendezvous));
    (*rendezvous)
        ->Contribute(*std::move(contribution),
                     [this, &context,
                      done = std::move(done)](absl::StatusOr<Tensor> result) {
                       done(Accept(std::move(result), context));
                     });
  }

 private:
  static constexpr int kFirstKeyInput = kRole == Role::kReceive ? 0 : 1;

  bool has_key_inputs() const { return attrs_.Find("group_key") == nullptr; }

  absl::StatusOr<Contribution> ContributionOf(
      const KernelContext& context) const {
    constexpr std::array kKeys = {"group_size", "group_key", "instance_key"};
    std::array<int64_t, kKeys.size()> keys = {};
    for (int i = 0; i < std::ssize(keys); ++i) {
      ASSIGN_OR_RETURN(
          keys[i], has_key_inputs()
                       ? ToInteger(context.input(kFirstKeyInput + i), kKeys[i])
                       : attrs_.Int(kKeys[i]));
    }
    Contribution contribution = {
        .group_key = static_cast<int32_t>(keys[1]),
        .instance_key = static_cast<int32_t>(keys[2]),
        .group_size = static_cast<int32_t>(keys[0]),
        .operation = kRole == Role::kGather ? "Gather" : "Broadcast",
        .member = attrs_.String("_member"),
        .timeout_seconds = attrs_.Float("timeout_seconds")};
    if (kRole == Role::kReduce) {
      contribution.operation = attrs_.String("merge_op");
      contribution.divides = attrs_.String("final_op") == "Div";
    }
    if (kRole != Role::kReceive) contribution.value = context.input(0);
    return contribution;
  }

  absl::Status Accept(absl::StatusOr<Tensor> result,
                      KernelContext& context) const {
    RETURN_IF_ERROR(result.status());
    if (result->dtype() != attrs_.Type("T"))
      return InvalidArgument("it takes ", attrs_.Type("T"), ", but was sent ",
                             result->Describe());
    if (kRole == Role::kReceive) {
      Shape wanted;
      if (has_key_inputs()) {
        ASSIGN_OR_RETURN(const Dims dims, ToIntegers(context.input(3)));
        for (const int64_t dim : dims) wanted.Append(dim);
      } else {
        wanted = attrs_.ShapeOf("shape");
      }
      RETURN_IF_ERROR(WithContext(MergeShapes(wanted, result->shape()).status(),
                                  "the sender's shape is not the receiver's"));
    }
    context.SetOutput(0, *std::move(result));
    return absl::OkStatus();
  }

  const Attrs attrs_;
};

template <Role kRole>
constexpr OpDefinition CollectiveOp(std::string_view name,
                                    std::string_view signature,
                                    std::string_view attrs) {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = kRole == Role::kReduce || kRole == Role::kSend
                       ? SameShapeAsInput
                       : UnknownShape,
          .cost = CopyCost,
          .cpu = Construct<Collective<kRole>>,
          .stateful = true,
          .traits = op_traits::kCollective};
}

constexpr std::string_view kShapedAttrs =
    "T: type; group_size: int; group_key: int; instance_key: int; shape: "
    "shape; communication_hint: string = 'auto'; timeout_seconds: float = 0";
constexpr std::string_view kWithTokens =
    "(input: T, group_size: int32, group_key: int32, instance_key: int32, "
    "ordering_token: Nordering_token * resource) -> (data: T)";

const OpRegistration kOps = {
    CollectiveOp<Role::kReduce>(
        "CollectiveReduce", "(input: T) -> (data: T)",
        "T: type; group_size: int; group_key: int; instance_key: int; "
        "merge_op: {'Min', 'Max', 'Mul', 'Add'}; final_op: {'Id', 'Div'}; "
        "subdiv_offsets: list(int); wait_for: list(int) = []; "
        "communication_hint: string = 'auto'; timeout_seconds: float = 0"),
    CollectiveOp<Role::kGather>("CollectiveGather", "(input: T) -> (data: T)",
                                kShapedAttrs),
    CollectiveOp<Role::kSend>("CollectiveBcastSend", "(input: T) -> (data: T)",
                              kShapedAttrs),
    CollectiveOp<Role::kReceive>("CollectiveBcastRecv", "() -> (data: T)",
                                 kShapedAttrs),
    CollectiveOp<Role::kReduce>(
        "CollectiveReduceV2", kWithTokens,
        "T: type; merge_op: {'Min', 'Max', 'Mul', 'Add'}; final_op: {'Id', "
        "'Div'}; communication_hint: string = 'auto'; timeout_seconds: float = "
        "0; is_stateless: bool = false; Nordering_token: int >= 0 = 0; "
        "max_subdivs_per_device: int = -1"),
    CollectiveOp<Role::kGather>(
        "CollectiveGatherV2", kWithTokens,
        "T: type; communication_hint: string = 'auto'; timeout_seconds: float "
        "= 0; is_stateless: bool = false; Nordering_token: int >= 0 = 0"),
    CollectiveOp<Role::kSend>(
        "CollectiveBcastSendV2",
        "(input: T, group_size: int32, group_key: int32, instance_key: int32) "
        "-> (data: T)",
        "T: type; communication_hint: string = 'auto'; timeout_seconds: float "
        "= 0"),
    CollectiveOp<Role::kReceive>(
        "CollectiveBcastRecvV2",
        "(group_size: int32, group_key: int32, instance_key: int32, shape: "
        "Tshape) -> (data: T)",
        "T: type; Tshape: type = int32; communication_hint: string = 'auto'; "
        "timeout_seconds: float = 0"),
};

}  // namespace
}  // namespace stepscope
