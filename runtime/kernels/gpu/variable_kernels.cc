// Reading, writing and training variables that stay on a GPU.

#include "absl/strings/str_split.h"
#include "runtime/kernels/gpu/index_kernels.h"
#include "runtime/kernels/state/variable_op.h"

namespace stepscope {
namespace {

using enum InputPlace;

// The variables are the first `count` inputs. One that is elsewhere moves here.
absl::Status Modify(
    const GpuCall& call, int count,
    absl::FunctionRef<absl::Status(absl::Span<Tensor>)> change) {
  absl::InlinedVector<Variable*, 4> variables(count);
  for (int i = 0; i < count; ++i) {
    ASSIGN_OR_RETURN(variables[i], ObjectOf<Variable>(call.input(i)));
  }
  RETURN_IF_ERROR(Variable::Modify(variables, ElementType(call.attrs),
                                   call.gpu.device().variable_allocator(),
                                   call.gpu.observer(), change));
  return PassVariableOn(call.context);
}

absl::Status CheckShapeLike(const Tensor& variable, const Tensor& other,
                            std::string_view what) {
  if (variable.shape() == other.shape()) return absl::OkStatus();
  return InvalidArgument("the variable's shape is ", variable.shape(), " but ",
                         what, " is ", other.shape());
}

absl::StatusOr<Tensor> ValueOf(const GpuCall& call) {
  ASSIGN_OR_RETURN(const Variable* variable, VariableOf(call.context));
  return variable->ReadInPlace(ElementType(call.attrs));
}

absl::Status Read(const GpuCall& call) {
  return call.SetOutput(0, ValueOf(call));
}

absl::Status Assign(const GpuCall& call) {
  ASSIGN_OR_RETURN(Variable * variable, VariableOf(call.context));
  Allocator& home = call.gpu.device().variable_allocator();
  Tensor value = call.input(1);
  if (value.allocator() != &home) {
    ASSIGN_OR_RETURN(value, value.Copy(home, call.gpu.observer()));
  }
  RETURN_IF_ERROR(
      variable->Write(std::move(value), call.attrs.Bool("validate_shape")));
  return PassVariableOn(call.context);
}

template <ScalarOp kOp>
absl::Status Update(const GpuCall& call) {
  return Modify(call, 1, [&](absl::Span<Tensor> values) {
    RETURN_IF_ERROR(CheckShapeLike(values[0], call.input(1), "the update's"));
    return MapInto(call.gpu, values[0], {{kOp}}, {values[0], call.input(1)});
  });
}

absl::Status Gather(const GpuCall& call) {
  ASSIGN_OR_RETURN(Tensor value, ValueOf(call));
  ASSIGN_OR_RETURN(value, call.gpu.OnDevice(value));
  return call.SetOutput(0, GatherOnGpu(call.gpu, value, call.input(1), 0, 0));
}

template <ScatterJob::Mode kMode>
absl::Status Scatter(const GpuCall& call) {
  return Modify(call, 1, [&](absl::Span<Tensor> values) {
    return ScatterOnGpu(call.gpu, kMode, ScatterForm::kRowsOrScalar,
                        call.input(1), call.input(2), values[0]);
  });
}

template <typename Rule>
class Optimiser final : public GpuKernel {
 public:
  using Job = OptimiserJob<Rule>;

  Optimiser(const Op& op, const KernelSpec& spec)
      : GpuKernel(op, spec), operands_(absl::StrSplit(Rule::kOperands, ' ')) {
    if constexpr (requires { Rule::kFlag; })
      flag_ = spec.attrs.Bool(Rule::kFlag.substr(0, Rule::kFlag.find(':')));
  }

 private:
  absl::Status Run(const GpuCall& call) const override {
    Job job{.flag = flag_};
    const Tensor* gradient = nullptr;
    int scalars = 0;
    for (int i = 0; i < std::ssize(operands_); ++i) {
      const Tensor& operand = call.input(Job::kSlots + i);
      if (IsGradient(operands_[i])) {
        gradient = &operand;
        continue;
      }
      RETURN_IF_ERROR(WithRank(operand.shape(), 0, operands_[i]).status());
      job.scalars[scalars++] = ArrayOf(operand);
    }
    job.count = gradient->num_elements();
    job.gradient = ArrayOf(*gradient);
    return Modify(call, Job::kSlots, [&](absl::Span<Tensor> state) {
      RETURN_IF_ERROR(CheckShapeLike(state[0], *gradient, "the gradient's"));
      for (int slot = 0; slot < Job::kSlots; ++slot) {
        RETURN_IF_ERROR(CheckShapeLike(state[0], state[slot], "a slot's"));
        job.state[slot] = ArrayOf(state[slot]);
      }
      return Launch(call.gpu, job);
    });
  }

  const std::vector<std::string_view> operands_;
  bool flag_ = false;
};

template <typename Rule>
constexpr GpuKernelDefinition Apply(std::string_view op) {
  InputPlaces inputs = {};
  for (int slot = 0; slot < OptimiserJob<Rule>::kSlots; ++slot)
    inputs.Append(kAnywhere);
  inputs.Append(AnyNumber(kDevice));
  return WithFloat64({op, inputs, ConstructOnGpu<Optimiser<Rule>>});
}

template <ScatterJob::Mode kMode>
constexpr GpuKernelDefinition Scattering(std::string_view op) {
  return {.op = op,
          .inputs = {kAnywhere, kDevice, kDevice},
          .factory = OnGpu<Scatter<kMode>>,
          .refusal = RefuseHalves};
}

std::string_view RefuseBatches(const Attrs& attrs) {
  return attrs.Int("batch_dims") != 0 ? "with batch_dims" : "";
}

const GpuKernelRegistration kKernels = {
    WithFloat64({"ReadVariableOp", {kAnywhere}, OnGpu<Read>}),
    WithFloat64({"Assign", {kAnywhere, kDevice}, OnGpu<Assign>}),
    WithFloat64({"AssignVariableOp", {kAnywhere, kDevice}, OnGpu<Assign>}),
    WithFloat64(
        {"AssignAdd", {kAnywhere, kDevice}, OnGpu<Update<ScalarOp::kAdd>>}),
    WithFloat64({"AssignAddVariableOp",
                 {kAnywhere, kDevice},
                 OnGpu<Update<ScalarOp::kAdd>>}),
    WithFloat64(
        {"AssignSub", {kAnywhere, kDevice}, OnGpu<Update<ScalarOp::kSub>>}),
    WithFloat64({"AssignSubVariableOp",
                 {kAnywhere, kDevice},
                 OnGpu<Update<ScalarOp::kSub>>}),
    WithFloat64({.op = "ResourceGather",
                 .inputs = {kAnywhere, kDevice},
                 .factory = OnGpu<Gather>,
                 .refusal = RefuseBatches}),
    Scattering<ScatterJob::Mode::kAdd>("ScatterAdd"),
    Scattering<ScatterJob::Mode::kAdd>("ResourceScatterAdd"),
    Scattering<ScatterJob::Mode::kSubtract>("ScatterSub"),
    Scattering<ScatterJob::Mode::kSubtract>("ResourceScatterSub"),
    Scattering<ScatterJob::Mode::kUpdate>("ScatterUpdate"),
    Scattering<ScatterJob::Mode::kUpdate>("ResourceScatterUpdate"),
    Apply<GradientDescent>("ApplyGradientDescent"),
    Apply<GradientDescent>("ResourceApplyGradientDescent"),
    Apply<Momentum>("ApplyMomentum"),
    Apply<Momentum>("ResourceApplyMomentum"),
    Apply<KerasMomentum>("ResourceApplyKerasMomentum"),
    Apply<Adagrad>("ApplyAdagrad"),
    Apply<Adagrad>("ResourceApplyAdagrad"),
    Apply<AdagradV2>("ApplyAdagradV2"),
    Apply<AdagradV2>("ResourceApplyAdagradV2"),
    Apply<Adadelta>("ApplyAdadelta"),
    Apply<Adadelta>("ResourceApplyAdadelta"),
    Apply<Adam>("ApplyAdam"),
    Apply<Adam>("ResourceApplyAdam"),
    Apply<AdamWithAmsgrad>("ResourceApplyAdamWithAmsgrad"),
    Apply<AdaMax>("ApplyAdaMax"),
    Apply<AdaMax>("ResourceApplyAdaMax"),
    Apply<RmsProp>("ApplyRMSProp"),
    Apply<RmsProp>("ResourceApplyRMSProp"),
    Apply<CenteredRmsProp>("ApplyCenteredRMSProp"),
    Apply<CenteredRmsProp>("ResourceApplyCenteredRMSProp"),
};

}  // namespace
}  // namespace stepscope
