#include "runtime/passes/build/gradient_rules.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"

namespace stepscope {
namespace {

using Value = Derivative::Value;
using Values = Derivative::Values;

Value Port(Value value, size_t port) {
  value.index = static_cast<int32_t>(port);
  return value;
}

Values Ports(const Value& value, size_t count) {
  Values ports(count);
  for (size_t i = 0; i < count; ++i) ports[i] = Port(value, i);
  return ports;
}

Value Int(Derivative& d, int32_t value) {
  return d.Constant(Tensor::Scalar(value));
}
Value AsInt(Derivative& d, const Value& x) {
  return d("Cast", {x}, {{"DstT", DType::kInt32}});
}
Value AsT(Derivative& d, const Value& x) {
  return d("Cast", {x}, {{"DstT", d.Attr("T", DType::kFloat32)}});
}
Value ShapeOf(Derivative& d, const Value& x) { return d("Shape", {x}); }

// Returns dy times a slope, which is conjugated for complex numbers.
Value Along(Derivative& d, const Value& slope) {
  const std::vector<DType> dtypes = d.Attr("T", {}).values<DType>();
  const bool is_complex = !dtypes.empty() && kComplexTypes.Contains(dtypes[0]);
  return d("Mul", {d.dy(), is_complex ? d("Conj", {slope}) : slope});
}
Values Slope(Derivative& d, const Value& slope) { return {Along(d, slope)}; }
Values InverseSlope(Derivative& d, const Value& x) {
  return Slope(d, d("Reciprocal", {x}));
}
// Returns 1 + sign * x * x.
Value OneAndSquare(Derivative& d, std::string_view sign) {
  return d(sign, {d.Number(1), d("Square", {d.x()})});
}

// Sums the gradients over the axes along which the two inputs were broadcast.
Values Unbroadcast(Derivative& d, const Value& dx, const Value& dx1) {
  const Values shapes = {ShapeOf(d, d.x(0)), ShapeOf(d, d.x(1))};
  const Value axes = d("BroadcastGradientArgs", shapes);
  return {d("Reshape", {d("Sum", {dx, axes}), shapes[0]}),
          d("Reshape", {d("Sum", {dx1, Port(axes, 1)}), shapes[1]})};
}
Values Slopes(Derivative& d, const Value& first, const Value& second) {
  return Unbroadcast(d, Along(d, first), Along(d, second));
}

Values Sum(Derivative& d) { return Unbroadcast(d, d.dy(), d.dy()); }
Values Quotient(Derivative& d, std::string_view divide) {
  return Slopes(d, d(divide, {d.Number(1), d.x(1)}),
                d(divide, {d("Neg", {d.y()}), d.x(1)}));
}
Values Chosen(Derivative& d, std::string_view first_wins) {
  const Value first = Along(d, AsT(d, d(first_wins, d.xs())));
  return Unbroadcast(d, first, d("Sub", {d.dy(), first}));
}
// For x * f(x1), which is 0 wherever x is.
Values Masked(Derivative& d, std::string_view op, const Value& second) {
  const Value is_set = AsT(d, d("NotEqual", {d.x(), d.Number(0)}));
  return Slopes(d, d(op, {is_set, d.x(1)}), second);
}

Values Same(Derivative& d) { return d.dys(); }
Values None(Derivative& /*d*/) { return {}; }
Values Reshaped(Derivative& d) {
  return {d("Reshape", {d.dy(), ShapeOf(d, d.x())})};
}

// Gives a reduction's result the input's rank again.
Value WithAxes(Derivative& d, const Value& reduced) {
  const Value kept = d("Sum", {d.x(), d.x(1)}, {{"keep_dims", true}});
  return d("Reshape", {reduced, ShapeOf(d, kept)});
}
Value Spread(Derivative& d) {
  return d("BroadcastTo", {WithAxes(d, d.dy()), ShapeOf(d, d.x())});
}
// Equal extremes share the gradient.
Values Extreme(Derivative& d) {
  const Value is_extreme = AsT(d, d("Equal", {d.x(), WithAxes(d, d.y())}));
  const Value count = d("Sum", {is_extreme, d.x(1)}, {{"keep_dims", true}});
  return {d("Mul", {d("RealDiv", {is_extreme, count}), WithAxes(d, d.dy())})};
}

Values Product(Derivative& d, std::string_view op, const std::string& first,
               const std::string& second) {
  const bool turns_a = d.Attr(first, false) == true;
  const bool turns_b = d.Attr(second, false) == true;
  const auto times = [&](const Value& a, bool turn_a, const Value& b,
                         bool turn_b) {
    return d(op, {a, b}, {{first, turn_a}, {second, turn_b}});
  };
  return {turns_a ? times(d.x(1), turns_b, d.dy(), true)
                  : times(d.dy(), false, d.x(1), !turns_b),
          turns_b ? times(d.dy(), true, d.x(), turns_a)
                  : times(d.x(), !turns_a, d.dy(), false)};
}
Value SumTo(Derivative& d, const Value& wide, const Value& like) {
  const Value shape = ShapeOf(d, like);
  const Value axes = d("BroadcastGradientArgs", {shape, ShapeOf(d, wide)});
  return d("Reshape", {d("Sum", {wide, axes}), shape});
}
Values BatchProduct(Derivative& d) {
  const Values wide = Product(d, "BatchMatMulV2", "adj_x", "adj_y");
  return {SumTo(d, wide[0], d.x()), SumTo(d, wide[1], d.x(1))};
}

Values Pieces(Derivative& d, const Values& parts, const Value& axis) {
  Values inputs = {AsInt(d, axis)};
  for (const Value& part : parts) inputs.push_back(ShapeOf(d, part));
  const Value offsets = d("ConcatOffset", inputs);
  Values pieces(parts.size());
  for (size_t i = 0; i < parts.size(); ++i)
    pieces[i] = d("Slice", {d.dy(), Port(offsets, i), inputs[i + 1]});
  return pieces;
}
Value Joined(Derivative& d, const Value& axis) {
  Values inputs = d.dys();
  inputs.push_back(axis);
  return inputs.size() == 2 ? d.dy() : d("ConcatV2", inputs);
}
Value RowSums(Derivative& d, const Value& x) {
  return d("Sum", {x, Int(d, -1)}, {{"keep_dims", true}});
}
Value VariableShape(Derivative& d) { return d("VariableShape", {d.x()}); }

struct Rule {
  std::string_view op;
  Values (*of)(Derivative&);
};

#define RULE(op, ...) {op, [](Derivative& d) -> Values { return __VA_ARGS__; }}
constexpr auto kRules = std::to_array<Rule>({
    {"Identity", Same},
    {"IdentityN", Same},
    {"ReadVariableOp", Same},
    {"_ArrayToList", Same},
    {"_ListToArray", Same},
    {"StopGradient", None},
    {"Shape", None},
    {"ShapeN", None},
    {"Size", None},
    {"Rank", None},
    {"ZerosLike", None},
    {"OnesLike", None},
    {"Sign", None},
    {"Floor", None},
    {"FloorDiv", None},
    {"Range", None},
    {"VariableShape", None},
    RULE("Abs", Slope(d, d("Sign", {d.x()}))),
    RULE("Neg", {d("Neg", {d.dy()})}),
    RULE("Reciprocal", {d("ReciprocalGrad", {d.y(), d.dy()})}),
    RULE("Square", Slope(d, d("AddV2", {d.x(), d.x()}))),
    RULE("Sqrt", {d("SqrtGrad", {d.y(), d.dy()})}),
    RULE("Rsqrt", {d("RsqrtGrad", {d.y(), d.dy()})}),
    RULE("Tanh", {d("TanhGrad", {d.y(), d.dy()})}),
    RULE("Sigmoid", {d("SigmoidGrad", {d.y(), d.dy()})}),
    RULE("Relu", {d("ReluGrad", {d.dy(), d.x()})}),
    RULE("Relu6", {d("Relu6Grad", {d.dy(), d.x()})}),
    RULE("Exp", Slope(d, d.y())),
    RULE("Expm1", Slope(d, d("Exp", {d.x()}))),
    RULE("Log", InverseSlope(d, d.x())),
    RULE("Log1p", InverseSlope(d, d("AddV2", {d.x(), d.Number(1)}))),
    RULE("Sin", Slope(d, d("Cos", {d.x()}))),
    RULE("Cos", Slope(d, d("Neg", {d("Sin", {d.x()})}))),
    RULE("Tan", InverseSlope(d, d("Square", {d("Cos", {d.x()})}))),
    RULE("Sinh", Slope(d, d("Cosh", {d.x()}))),
    RULE("Cosh", Slope(d, d("Sinh", {d.x()}))),
    RULE("Asin", Slope(d, d("Rsqrt", {OneAndSquare(d, "Sub")}))),
    RULE("Acos", Slope(d, d("Neg", {d("Rsqrt", {OneAndSquare(d, "Sub")})}))),
    RULE("Atan", InverseSlope(d, OneAndSquare(d, "AddV2"))),
    // TensorFlow's own rules for these two are wrong: they multiply.
    RULE("Asinh", InverseSlope(d, d("Cosh", {d.y()}))),
    RULE("Acosh", InverseSlope(d, d("Sinh", {d.y()}))),
    RULE("Atanh", InverseSlope(d, OneAndSquare(d, "Sub"))),
    RULE("Conj", {d("Conj", {d.dy()})}),
    RULE("Real", {AsT(d, d.dy())}),
    RULE("Imag", {d("Complex", {d("ZerosLike", {d.dy()}), d.dy()},
                    {{"Tout", d.Attr("T", DType::kComplex64)}})}),
    RULE("Complex",
         Unbroadcast(
             d, d("Real", {d.dy()}, {{"Tout", d.Attr("T", DType::kFloat32)}}),
             d("Imag", {d.dy()}, {{"Tout", d.Attr("T", DType::kFloat32)}}))),
    RULE("Cast",
         {d("Cast", {d.dy()}, {{"DstT", d.Attr("SrcT", DType::kFloat32)}})}),
    {"Add", Sum},
    {"AddV2", Sum},
    RULE("AddN", Values(d.xs().size(), d.dy())),
    RULE("Sub", Unbroadcast(d, d.dy(), d("Neg", {d.dy()}))),
    RULE("Mul", Slopes(d, d.x(1), d.x())),
    RULE("MulNoNan", Unbroadcast(d, d("MulNoNan", {d.dy(), d.x(1)}),
                                 d("MulNoNan", {d.x(), d.dy()}))),
    RULE("Div", Quotient(d, "RealDiv")),
    RULE("RealDiv", Quotient(d, "RealDiv")),
    RULE("DivNoNan", Quotient(d, "DivNoNan")),
    RULE("Pow",
         Slopes(
             d,
             d("Mul",
               {d.x(1), d("Pow", {d.x(), d("Sub", {d.x(1), d.Number(1)})})}),
             d("Xlogy", {d("MulNoNan",
                           {d.y(), AsT(d, d("Greater", {d.x(), d.Number(0)}))}),
                         d.x()}))),
    RULE("Xlogy", Masked(d, "Xlogy", d("Xdivy", d.xs()))),
    RULE("Xlog1py",
         Masked(d, "Xlog1py",
                d("Xdivy", {d.x(), d("AddV2", {d.x(1), d.Number(1)})}))),
    RULE("Xdivy", Masked(d, "Xdivy", d("Xdivy", {d("Neg", {d.y()}), d.x(1)}))),
    RULE("SquaredDifference",
         Slopes(d, d("Mul", {d.Number(2), d("Sub", d.xs())}),
                d("Mul", {d.Number(-2), d("Sub", d.xs())}))),
    RULE("Maximum", Chosen(d, "GreaterEqual")),
    RULE("Minimum", Chosen(d, "LessEqual")),
    RULE("Select",
         {d.x(), d("Select", {d.x(), d.dy(), d("ZerosLike", {d.dy()})}),
          d("Select", {d.x(), d("ZerosLike", {d.dy()}), d.dy()})}),
    RULE("Sum", {Spread(d)}),
    RULE("Mean",
         {d("Mul", {Spread(d), d("RealDiv", {AsT(d, d("Size", {d.y()})),
                                             AsT(d, d("Size", {d.x()}))})})}),
    {"Max", Extreme},
    {"Min", Extreme},
    RULE("MatMul", Product(d, "MatMul", "transpose_a", "transpose_b")),
    {"BatchMatMul", BatchProduct},
    {"BatchMatMulV2", BatchProduct},
    {"Reshape", Reshaped},
    {"ExpandDims", Reshaped},
    {"Squeeze", Reshaped},
    RULE("BroadcastTo", {SumTo(d, d.dy(), d.x())}),
    RULE("Fill",
         {d.x(),
          d("Sum",
            {d("Reshape", {d.dy(), d.Constant(Tensor::Vector<int32_t>({-1}))}),
             Int(d, 0)})}),
    RULE("Transpose",
         {d("Transpose", {d.dy(), d("InvertPermutation", {d.x(1)})})}),
    RULE("ConjugateTranspose",
         {d("ConjugateTranspose", {d.dy(), d("InvertPermutation", {d.x(1)})})}),
    RULE("Reverse", {d("Reverse", {d.dy(), d.x(1)})}),
    RULE("ReverseV2", {d("ReverseV2", {d.dy(), d.x(1)})}),
    RULE("Pack",
         Ports(d("Unpack", {d.dy()},
                 {{"num", std::ssize(d.xs())}, {"axis", d.Attr("axis", 0)}}),
               d.xs().size())),
    RULE("Unpack", {d.Alike("Pack", d.dys())}),
    RULE("ConcatV2",
         Pieces(d, {d.xs().begin(), d.xs().end() - 1}, d.xs().back())),
    RULE("Split", {d.x(), Joined(d, d.x())}),
    RULE("SplitV", {Joined(d, d.x(2))}),
    RULE("Slice", {d("Pad", {d.dy(), d("Pack",
                                       {AsInt(d, d.x(1)),
                                        d("Sub", {d("Sub", {ShapeOf(d, d.x()),
                                                            ShapeOf(d, d.y())}),
                                                  AsInt(d, d.x(1))})},
                                       {{"axis", 1}})})}),
    RULE("StridedSlice",
         {d.Alike("StridedSliceGrad",
                  {ShapeOf(d, d.x()), AsInt(d, d.x(1)), AsInt(d, d.x(2)),
                   AsInt(d, d.x(3)), d.dy()})}),
    RULE("GatherNd",
         {d("ScatterNd", {AsInt(d, d.x(1)), d.dy(), ShapeOf(d, d.x())})}),
    RULE("ResourceGather",
         {d("ScatterNd", {d("ExpandDims", {AsInt(d, d.x(1)), Int(d, -1)}),
                          d.dy(), VariableShape(d)})}),
    RULE(
        "Softmax",
        {d("Mul", {d.y(), d("Sub", {d.dy(),
                                    RowSums(d, d("Mul", {d.dy(), d.y()}))})})}),
    RULE("LogSoftmax", {d("Sub", {d.dy(), d("Mul", {RowSums(d, d.dy()),
                                                    d("Exp", {d.y()})})})}),
    RULE("SoftmaxCrossEntropyWithLogits",
         {d("Mul", {d("ExpandDims", {d.dy(), Int(d, -1)}), Port(d.y(), 1)})}),
    RULE("BiasAdd", {d.dy(), d.Alike("BiasAddGrad", {d.dy()})}),
    RULE(
        "Conv2D",
        {d.Alike("Conv2DBackpropInput", {ShapeOf(d, d.x()), d.x(1), d.dy()}),
         d.Alike("Conv2DBackpropFilter", {d.x(), ShapeOf(d, d.x(1)), d.dy()})}),
    RULE("MaxPool", {d.Alike("MaxPoolGrad", {d.x(), d.y(), d.dy()})}),
    RULE("AvgPool", {d.Alike("AvgPoolGrad", {ShapeOf(d, d.x()), d.dy()})}),
});
#undef RULE

}  // namespace

std::optional<Values> Derivative::OfInputs() {
  const auto* rule = std::ranges::find(kRules, forward_.op, &Rule::op);
  if (rule == kRules.end()) return std::nullopt;
  return rule->of(*this);
}

Value Derivative::operator()(std::string_view op, Values inputs, Attrs attrs) {
  const auto id = static_cast<NodeId>(function_.body.size());
  function_.body.push_back(
      {.name = absl::StrCat(forward_.name, "_grad/", op, "_", id),
       .op = std::string(op),
       .device = forward_.device,
       .inputs = std::move(inputs),
       .attrs = std::move(attrs)});
  return {id};
}

Value Derivative::Alike(std::string_view op, Values inputs) {
  Attrs attrs;
  for (const auto& [name, value] : forward_.attrs.entries()) {
    if (value.kind() != AttrValue::Kind::kType) attrs.Set(name, value);
  }
  return (*this)(op, std::move(inputs), std::move(attrs));
}

Value Derivative::Constant(const Tensor& value) {
  return (*this)("Const", {},
                 {{"dtype", value.dtype()}, {"value", Literal(value)}});
}

Value Derivative::Number(double value) {
  return AsT(*this, Constant(Tensor::Scalar(value)));
}

AttrValue Derivative::Attr(std::string_view name,
                           const AttrValue& otherwise) const {
  const AttrValue* value = forward_.attrs.Find(name);
  return value != nullptr ? *value : otherwise;
}

}  // namespace stepscope
