#include "runtime/kernels/gpu/elementwise_kernels.h"

#include <algorithm>
#include <array>

#include "runtime/kernels/gpu/gpu_call.h"

namespace stepscope {
namespace {

using enum ScalarOp;

constexpr auto kScalarOps =
    std::to_array<std::pair<std::string_view, ScalarOp>>({
        {"Abs", kAbs},
        {"Add", kAdd},
        {"AddV2", kAdd},
        {"Atan2", kAtan2},
        {"Ceil", kCeil},
        {"ClipByValue", kClip},
        {"Cos", kCos},
        {"Div", kDiv},
        {"DivNoNan", kDivNoNan},
        {"Elu", kElu},
        {"EluGrad", kEluGrad},
        {"Equal", kEqual},
        {"Erf", kErf},
        {"Erfc", kErfc},
        {"Exp", kExp},
        {"Expm1", kExpm1},
        {"Floor", kFloor},
        {"Greater", kGreater},
        {"GreaterEqual", kGreaterEqual},
        {"Inv", kReciprocal},
        {"InvGrad", kReciprocalGrad},
        {"IsFinite", kIsFinite},
        {"IsInf", kIsInf},
        {"IsNan", kIsNan},
        {"LeakyRelu", kLeakyRelu},
        {"LeakyReluGrad", kLeakyReluGrad},
        {"Less", kLess},
        {"LessEqual", kLessEqual},
        {"Log", kLog},
        {"Log1p", kLog1p},
        {"LogicalAnd", kAnd},
        {"LogicalNot", kNot},
        {"LogicalOr", kOr},
        {"Maximum", kMaximum},
        {"Minimum", kMinimum},
        {"Mul", kMul},
        {"MulNoNan", kMulNoNan},
        {"Neg", kNeg},
        {"NotEqual", kNotEqual},
        {"Pow", kPow},
        {"RealDiv", kDiv},
        {"Reciprocal", kReciprocal},
        {"ReciprocalGrad", kReciprocalGrad},
        {"Relu", kRelu},
        {"Relu6", kRelu6},
        {"Relu6Grad", kRelu6Grad},
        {"ReluGrad", kReluGrad},
        {"Rint", kRound},
        {"Round", kRound},
        {"Rsqrt", kRsqrt},
        {"RsqrtGrad", kRsqrtGrad},
        {"Select", kSelect},
        {"SelectV2", kSelect},
        {"Selu", kSelu},
        {"SeluGrad", kSeluGrad},
        {"Sigmoid", kSigmoid},
        {"SigmoidGrad", kSigmoidGrad},
        {"Sign", kSign},
        {"Sin", kSin},
        {"Softplus", kSoftplus},
        {"SoftplusGrad", kSoftplusGrad},
        {"Softsign", kSoftsign},
        {"SoftsignGrad", kSoftsignGrad},
        {"Sqrt", kSqrt},
        {"SqrtGrad", kSqrtGrad},
        {"Square", kSquare},
        {"SquaredDifference", kSquaredDifference},
        {"Sub", kSub},
        {"Tan", kTan},
        {"Tanh", kTanh},
        {"TanhGrad", kTanhGrad},
    });

bool TakesBooleans(ScalarOp op) {
  return op == kAnd || op == kOr || op == kNot || op == kEqual ||
         op == kNotEqual || op == kSelect;
}

using Inputs = absl::InlinedVector<Tensor, 3>;

// Over an input's memory if it can. The inputs are copied only afterwards,
// since a tensor with two holders is never overwritten.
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

class Elementwise final : public GpuKernel {
 public:
  Elementwise(const Op& op, const KernelSpec& spec)
      : GpuKernel(op, spec),
        step_{.op = ScalarOpNamed(op.name),
              .alpha = spec.attrs.Find("alpha") != nullptr
                           ? spec.attrs.Float("alpha")
                           : 0},
        dtype_(op.schema.outputs[0].type_attr.empty() ? DType::kBool
                                                      : spec.attrs.Type("T")),
        is_gradient_(op.name.ends_with("Grad")),
        selects_rows_(op.name == "Select") {}

 private:
  absl::Status Run(const GpuCall& call) const override {
    if (call.input(0).dtype() == DType::kBool && !TakesBooleans(step_.op))
      return UnsupportedDType(DType::kBool);
    ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
    Tensor output;
    ASSIGN_OR_RETURN(Inputs inputs, SetUp(call, dtype_, shape, output));
    if (selects_rows_) inputs[0] = AsColumn(inputs[0], shape.rank());
    if (is_gradient_) {
      // Where the gradient comes second, TensorFlow compares only the sizes.
      if (step_.op >= kTanhGrad
              ? inputs[1].num_elements() != shape.num_elements()
              : inputs[1].shape() != shape)
        return InvalidArgument("the gradients and the values have the shapes ",
                               shape, " and ", inputs[1].shape());
      inputs[1] = inputs[1].Reshaped(shape);
    }
    return MapInto(call.gpu, output, {step_}, inputs);
  }

  const ScalarStep step_;
  const DType dtype_;
  const bool is_gradient_;
  const bool selects_rows_;
};

class Fused final : public GpuKernel {
 public:
  Fused(const Op& op, const KernelSpec& spec) : GpuKernel(op, spec) {
    auto operand = spec.attrs.Ints("operands").begin();
    for (const std::string& member : spec.attrs.Strings("ops")) {
      ScalarStep& step = steps_.emplace_back(ScalarOpNamed(member));
      for (size_t i = 0; i < FindOp(member)->schema.inputs.size(); ++i)
        step.operands[i] = static_cast<uint8_t>(*operand++);
    }
    // A single step would take its operands in the inputs' order.
    if (steps_.size() == 1)
      steps_.push_back(
          {kIdentity, {static_cast<uint8_t>(spec.constant_inputs.size())}});
  }

  // The CPU's kernel checks the attributes.
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const Op& op, const KernelSpec& spec) {
    RETURN_IF_ERROR(op.cpu(spec).status());
    return std::make_unique<Fused>(op, spec);
  }

 private:
  absl::Status Run(const GpuCall& call) const override {
    Shape shape;
    for (int i = 0; i < call.context.num_inputs(); ++i) {
      ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, call.input(i).shape()));
    }
    Tensor output;
    ASSIGN_OR_RETURN(const Inputs inputs,
                     SetUp(call, DType::kFloat32, shape, output));
    return MapInto(call.gpu, output, steps_, inputs);
  }

  std::vector<ScalarStep> steps_;
};

absl::Status Cast(const GpuCall& call) {
  return call.SetOutput(
      0, CastOnGpu(call.gpu, call.input(0), call.attrs.Type("DstT")));
}

absl::Status BiasAdd(const GpuCall& call) {
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  Tensor output;
  ASSIGN_OR_RETURN(Inputs inputs,
                   SetUp(call, call.input(0).dtype(), shape, output));
  if (call.attrs.Find("data_format") != nullptr &&
      call.attrs.String("data_format") == "NCHW")
    inputs[1] = AsColumn(inputs[1], shape.rank() - 1);
  return MapInto(call.gpu, output, {{kAdd}}, inputs);
}

// Sums as many terms at a time as one job takes, in float32.
absl::Status AddN(const GpuCall& call) {
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  const int count = call.context.num_inputs();
  Tensor sum = call.input(0);
  for (int next = 1; next < count;) {
    std::vector<Tensor> terms = {sum};
    for (; next < count && terms.size() < FusedMapJob::kMaxInputs; ++next)
      terms.push_back(call.input(next));
    std::vector<ScalarStep> steps;
    for (size_t i = 1; i < terms.size(); ++i) {
      const size_t so_far = i == 1 ? 0 : terms.size() + i - 2;
      steps.push_back(
          {kAdd, {static_cast<uint8_t>(so_far), static_cast<uint8_t>(i)}});
    }
    ASSIGN_OR_RETURN(
        sum, NewOnGpu(call.gpu,
                      next < count ? DType::kFloat32 : call.input(0).dtype(),
                      shape));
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

bool LastOpFlushes(const Attrs& attrs) {
  const auto& ops = attrs.Strings("ops");
  return !ops.empty() &&
         std::ranges::any_of(kScalarOps, [&](const auto& entry) {
           return entry.first == ops.back() && !KeepsDenormals(entry.second);
         });
}

const GpuKernelRegistration kTabled([] {
  std::vector<GpuKernelDefinition> kernels;
  kernels.reserve(kScalarOps.size());
  for (const auto& [name, op] : kScalarOps) {
    kernels.push_back(
        {.op = name,
         .factory = ConstructOnGpu<Elementwise>,
         .takes_integers = TakesIntegers(op),
         .refusal = RefuseLenientComparison,
         .flushes = KeepsDenormals(op) ? nullptr : AlwaysFlushes});
  }
  return kernels;
}());

const GpuKernelRegistration kKernels = {
    {.op = "_FusedElementwise",
     .factory = Fused::Create,
     .flushes = LastOpFlushes},
    {.op = "Cast",
     .factory = OnGpu<Cast>,
     .takes_integers = true,
     .refusal = RefuseTruncation},
    {.op = "BiasAdd", .factory = OnGpu<BiasAdd>, .flushes = AlwaysFlushes},
    {.op = "BiasAddV1", .factory = OnGpu<BiasAdd>, .flushes = AlwaysFlushes},
    {.op = "AddN", .factory = OnGpu<AddN>},
};

}  // namespace

ScalarOp ScalarOpNamed(std::string_view op) {
  return op.empty() ? kIdentity
                    : std::ranges::find(kScalarOps, op, [](const auto& entry) {
                        return entry.first;
                      })->second;
}

}  // namespace stepscope
