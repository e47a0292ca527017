// Element-wise ops on a GPU. Every op that has a scalar expression gets its
// kernel here, without being named: the kernel hands the expression's program
// to a job.

#include <algorithm>

#include "runtime/kernels/gpu/fused_steps.h"
#include "runtime/kernels/gpu/gpu_call.h"
#include "runtime/ops/compute_type.h"
#include "runtime/ops/fused_members.h"

namespace stepscope {
namespace {

static_assert(FusedMapJob::kMaxInputs >= kMaxFusedInputs &&
              FusedMapJob::kMaxSteps >= kMaxFusedSteps);

using Inputs = absl::InlinedVector<Tensor, 3>;

// Allocates the output, over an input's memory if it can. The inputs are copied
// only afterwards, since a tensor with two holders is never overwritten.
absl::StatusOr<Inputs> SetUp(const GpuCall& call, DType dtype,
                             const Shape& shape, Tensor& output) {
  KernelContext& context = call.context;
  const int last = context.num_inputs() - 1;
  ASSIGN_OR_RETURN(
      const Tensor* allocated,
      context.ReuseInputOrAllocateOutput({0, last / 2, last}, 0, dtype, shape));
  output = *allocated;
  Inputs inputs;
  for (int i = 0; i <= last; ++i) inputs.push_back(call.input(i));
  return inputs;
}

// The shape with ones after it, up to that rank.
Tensor AsColumn(const Tensor& tensor, int rank) {
  Shape shape = tensor.shape();
  while (shape.rank() < rank) shape.Append(1);
  return tensor.Reshaped(shape);
}

// Reshapes the inputs so that they broadcast to the output's shape.
using Alignment = absl::Status (*)(const GpuCall&, const Shape&, Inputs&);

absl::Status AlignByExpression(const GpuCall& call, const Shape& shape,
                               Inputs& inputs) {
  const ScalarExpression& expression = *call.op.expression;
  RETURN_IF_ERROR(
      expression.CheckShapes(inputs.front().shape(), inputs.back().shape()));
  if (expression.shapes() == OperandShapes::kEqualSizes)
    inputs.back() = inputs.back().Reshaped(shape);
  return absl::OkStatus();
}

// A vector of conditions chooses whole rows.
absl::Status AlignCondition(const GpuCall& /*call*/, const Shape& shape,
                            Inputs& inputs) {
  inputs[0] = AsColumn(inputs[0], shape.rank());
  return absl::OkStatus();
}

absl::Status AlignBias(const GpuCall& call, const Shape& shape,
                       Inputs& inputs) {
  if (call.attrs.String("data_format") == "NCHW")
    inputs[1] = AsColumn(inputs[1], shape.rank() - 1);
  return absl::OkStatus();
}

class ExpressionKernel final : public GpuKernel {
 public:
  // The CPU's kernel refuses a dtype that the op lacks.
  template <Alignment kAlign>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const Op& op, const KernelSpec& spec) {
    RETURN_IF_ERROR(op.cpu(spec).status());
    return std::make_unique<ExpressionKernel>(op, spec, kAlign);
  }

  ExpressionKernel(const Op& op, const KernelSpec& spec, Alignment align)
      : GpuKernel(op, spec),
        program_(op.expression->Bind(spec.attrs).Program()),
        dtype_(op.expression->gives_truth() ? DType::kBool
                                            : spec.attrs.Type("T")),
        align_(align) {}

 private:
  absl::Status Run(const GpuCall& call) const override {
    ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
    Tensor output;
    ASSIGN_OR_RETURN(Inputs inputs, SetUp(call, dtype_, shape, output));
    RETURN_IF_ERROR(align_(call, shape, inputs));
    return MapInto(call.gpu, output, program_, inputs);
  }

  const ScalarProgram program_;
  const DType dtype_;
  const Alignment align_;
};

class FusedKernel final : public GpuKernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const Op& op, const KernelSpec& spec) {
    ASSIGN_OR_RETURN(std::vector<ScalarStep> steps, FusedSteps(spec.attrs));
    return std::make_unique<FusedKernel>(op, spec, std::move(steps));
  }

  static bool Flushes(const Attrs& attrs) {
    const auto steps = FusedSteps(attrs);
    return steps.ok() &&
           !MayPassDenormals(*steps, static_cast<int>(attrs.Int("N")));
  }

  FusedKernel(const Op& op, const KernelSpec& spec,
              std::vector<ScalarStep> steps)
      : GpuKernel(op, spec), steps_(std::move(steps)) {}

 private:
  absl::Status Run(const GpuCall& call) const override {
    Shape shape;
    for (int i = 0; i < call.context.num_inputs(); ++i) {
      ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, call.input(i).shape()));
    }
    Tensor output;
    ASSIGN_OR_RETURN(const Inputs inputs,
                     SetUp(call, call.input(0).dtype(), shape, output));
    return MapInto(call.gpu, output, steps_, inputs);
  }

  const std::vector<ScalarStep> steps_;
};

absl::Status Cast(const GpuCall& call) {
  return call.SetOutput(
      0, CastOnGpu(call.gpu, call.input(0), call.attrs.Type("DstT")));
}

// Sums as many terms at a time as one job takes, and rounds only once.
absl::Status AddN(const GpuCall& call) {
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  const int count = call.context.num_inputs();
  const DType dtype = call.input(0).dtype();
  Tensor sum = call.input(0);
  for (int next = 1; next < count;) {
    std::vector<Tensor> terms = {sum};
    for (; next < count && terms.size() < FusedMapJob::kMaxInputs; ++next)
      terms.push_back(call.input(next));
    std::vector<ScalarStep> steps;
    for (size_t i = 1; i < terms.size(); ++i) {
      const size_t so_far = i == 1 ? 0 : terms.size() + i - 2;
      steps.push_back(
          {ScalarOp::kAdd,
           {static_cast<uint8_t>(so_far), static_cast<uint8_t>(i)}});
    }
    ASSIGN_OR_RETURN(
        sum,
        NewOnGpu(call.gpu, next < count ? ComputeType(dtype) : dtype, shape));
    RETURN_IF_ERROR(MapInto(call.gpu, sum, steps, terms));
  }
  return call.SetOutput(0, sum);
}

std::string_view RefuseLenientComparison(const Attrs& attrs) {
  const bool is_lenient = attrs.Find("incompatible_shape_error") != nullptr &&
                          !attrs.Bool("incompatible_shape_error");
  return is_lenient ? "without incompatible_shape_error" : "";
}

std::string_view RefuseTruncation(const Attrs& attrs) {
  return attrs.Bool("Truncate") ? "with Truncate" : "";
}

GpuKernelDefinition KernelOfExpression(const Op& op) {
  const ScalarProgram& program = op.expression->program();
  return {.op = op.name,
          .factory = ExpressionKernel::Create<AlignByExpression>,
          .takes_integers =
              std::ranges::all_of(program, TakesAnyIntegers, &ScalarStep::op),
          .refusal = RefuseLenientComparison,
          .flushes = MayPassDenormals(program) ? nullptr : AlwaysFlushes,
          .takes_float64 = true};
}

const GpuKernelRegistration kExpressionKernels(KernelOfExpression);

const GpuKernelRegistration kKernels = {
    {.op = "_FusedElementwise",
     .factory = FusedKernel::Create,
     .flushes = FusedKernel::Flushes,
     .takes_float64 = true},
    // These two have expressions, but do not broadcast as NumPy does.
    {.op = "Select",
     .factory = ExpressionKernel::Create<AlignCondition>,
     .takes_integers = true,
     .takes_float64 = true},
    {.op = "BiasAdd",
     .factory = ExpressionKernel::Create<AlignBias>,
     .flushes = AlwaysFlushes,
     .takes_float64 = true},
    WithFloat64({.op = "Cast",
                 .factory = OnGpu<Cast>,
                 .takes_integers = true,
                 .refusal = RefuseTruncation}),
    WithFloat64({.op = "AddN", .factory = OnGpu<AddN>}),
};

}  // namespace
}  // namespace stepscope
