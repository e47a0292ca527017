#include "runtime/ops/contraction.h"

#include <vector>

namespace stepscope {
namespace {

constexpr std::string_view kOperandTypeAttr = "_operand_type";

DType TypeOr(const Attrs& attrs, std::string_view name, DType otherwise) {
  return attrs.Find(name) != nullptr ? attrs.Type(name) : otherwise;
}

absl::StatusOr<Epilogue> ParseEpilogue(const Attrs& attrs) {
  const DType result = attrs.Type("Tout");
  const DType sum = ComputeType(result);
  const DType operand = attrs.Type("T");
  if (!kFloatTypes.Contains(result)) return UnsupportedDType(result);
  if (attrs.Type("Tsum") != sum || (operand != result && operand != sum))
    return InvalidArgument("an epilogue cannot give ", result, " from ",
                           operand, " inputs and ", attrs.Type("Tsum"),
                           " operands");
  Epilogue epilogue = {attrs.String("steps"),
                       static_cast<uint32_t>(attrs.Int("unrounded_steps")),
                       attrs.Int("num_addends") > 0};
  if (epilogue.steps.size() > Epilogue::kMaxSteps ||
      epilogue.steps.find_first_not_of("+*/") != std::string::npos ||
      attrs.Int("num_addends") > 1)
    return InvalidArgument("an epilogue has at most one addend, and at most ",
                           Epilogue::kMaxSteps, " of the steps +, * and /");
  const std::string& activation = attrs.String("activation");
  if (activation.empty()) return epilogue;
  ASSIGN_OR_RETURN(
      epilogue.activation,
      BindExpression(activation, attrs.Floats("activation_attributes")));
  if (epilogue.activation->expression->num_inputs() != 1)
    return InvalidArgument("the activation ", activation,
                           " must have one input");
  return epilogue;
}

}  // namespace

absl::Status Epilogue::CheckOperands(const Tensor& operands,
                                     const Shape& sums) const {
  if (operands.num_elements() == std::ssize(steps) * sums.back())
    return absl::OkStatus();
  return InvalidArgument("the operands ", operands.shape(), " do not fit ",
                         steps.size(), " steps on ", sums.back(), " channels");
}

void Epilogue::WriteTo(Attrs& attrs, std::string_view activation_op) const {
  attrs.Set("steps", steps);
  attrs.Set("unrounded_steps", int64_t{unrounded_steps});
  if (!activation) return;
  const absl::Span<const float> values = activation->attribute_values();
  attrs.Set("activation", std::string(activation_op));
  attrs.Set("activation_attributes",
            std::vector<float>(values.begin(), values.end()));
}

Transposes Transposes::Of(const Attrs& attrs) {
  const auto is_set = [&](std::string_view name) {
    return attrs.Find(name) != nullptr && attrs.Bool(name);
  };
  return {is_set("transpose_a") || is_set("adj_x"),
          is_set("transpose_b") || is_set("adj_y")};
}

absl::StatusOr<ContractionDescriptor> ContractionDescriptor::Parse(
    const Attrs& attrs) {
  // An op with no T converts both of its operands to the type of its result.
  const DType result = attrs.Type(attrs.Find("Tout") != nullptr ? "Tout" : "T");
  ContractionDescriptor descriptor = {
      .operand_type =
          TypeOr(attrs, kOperandTypeAttr, TypeOr(attrs, "T", result)),
      .sum_type = ComputeType(result),
      .result_type = result,
      .transposes = Transposes::Of(attrs),
      .cpu_method = ComputeType(result) == DType::kFloat32
                        ? MethodOf(attrs)
                        : ContractionMethod::kLoops};
  if (attrs.Find("steps") != nullptr) {
    ASSIGN_OR_RETURN(descriptor.epilogue, ParseEpilogue(attrs));
  }
  return descriptor;
}

void ContractionDescriptor::SetOperandType(DType dtype, Attrs& attrs) {
  attrs.Set(kOperandTypeAttr, dtype);
}

absl::Status SetContractionShape(const ShapeContext& context,
                                 const Shape& sums) {
  const bool has_addend = context.inputs.size() > Epilogue::kAddendInput;
  ASSIGN_OR_RETURN(
      context.outputs[0],
      BroadcastShapes(
          sums, has_addend ? context.inputs[Epilogue::kAddendInput] : Shape()));
  return absl::OkStatus();
}

Cost ContractionCost(const CostContext& context, int64_t sums, int64_t depth) {
  const TensorType& output = context.outputs[0];
  const int64_t each_product = kComplexTypes.Contains(output.dtype) ? 8 : 2;
  Cost cost = {sums * depth * each_product, context.TotalBytes()};
  const auto descriptor = ContractionDescriptor::Parse(context.attrs);
  if (!descriptor.ok() || !descriptor->epilogue) return cost;
  const Epilogue& epilogue = *descriptor->epilogue;
  int64_t each_output = epilogue.has_addend ? 1 : 0;
  if (epilogue.activation)
    each_output += epilogue.activation->expression->program().num_operations();
  cost.flops += sums * std::ssize(epilogue.steps) +
                output.shape.num_elements() * each_output;
  return cost;
}

std::shared_ptr<SharedWeights> WeightsStoreOf(const KernelSpec& spec) {
  return spec.shared_weights != nullptr ? spec.shared_weights
                                        : std::make_shared<SharedWeights>();
}

}  // namespace stepscope
