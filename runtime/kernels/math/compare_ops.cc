// Comparisons and boolean logic.

#include <string>
#include <utility>

#include "runtime/kernels/math/expression_op.h"

namespace stepscope {
namespace {

constexpr auto kLess = [](Number x, Number y) { return x < y; };
constexpr auto kLessEqual = [](Number x, Number y) { return x <= y; };
constexpr auto kGreater = [](Number x, Number y) { return x > y; };
constexpr auto kGreaterEqual = [](Number x, Number y) { return x >= y; };
constexpr auto kAnd = [](Truth x, Truth y) { return x && y; };
constexpr auto kOr = [](Truth x, Truth y) { return x || y; };
constexpr auto kNot = [](Truth x) { return !x; };

template <bool kWantEqual>
struct Equality {
  constexpr Truth operator()(Number x, Number y) const {
    return kWantEqual ? x == y : x != y;
  }
};

template <bool kWantEqual>
struct StringEquality {
  static bool Apply(const std::string& x, const std::string& y) {
    return (x == y) == kWantEqual;
  }
};

constexpr Types<bool> kBool;
constexpr auto kEquatable = kWideNumbers + kBool;

// Gives one scalar answer, not an error, for shapes that do not broadcast.
class LenientEqualityKernel final : public Kernel {
 public:
  LenientEqualityKernel(std::unique_ptr<Kernel> strict, bool answer)
      : strict_(std::move(strict)), answer_(answer) {}

  absl::Status Run(KernelContext& context) const override {
    if (BroadcastShapes(context.input(0).shape(), context.input(1).shape())
            .ok())
      return strict_->Run(context);
    ASSIGN_OR_RETURN(Tensor * z, context.AllocateOutput(0, DType::kBool, {}));
    *z->mutable_data<bool>() = answer_;
    return absl::OkStatus();
  }

 private:
  const std::unique_ptr<Kernel> strict_;
  const bool answer_;
};

template <bool kWantEqual>
KernelOrError EqualityKernel(const KernelSpec& spec) {
  KernelOrError strict =
      spec.attrs.Type("T") == DType::kString
          ? MakeStructKernel<StringEquality<kWantEqual>, std::string, 2>()
          : MakeExpressionKernel(
                kExpressionOf<Equality<kWantEqual>{}, kEquatable>, spec);
  if (!strict.ok() || spec.attrs.Bool("incompatible_shape_error"))
    return strict;
  return std::make_unique<LenientEqualityKernel>(*std::move(strict),
                                                 !kWantEqual);
}

absl::Status EqualityShape(const ShapeContext& context) {
  if (context.attrs.Bool("incompatible_shape_error"))
    return BroadcastShapeOfInputs(context);
  const Shape& x = context.inputs[0];
  const Shape& y = context.inputs[1];
  const absl::StatusOr<Shape> shape = BroadcastShapes(x, y);
  if (!shape.ok()) return ScalarShape(context);
  // Otherwise an unknown dimension may yet turn out not to fit.
  if ((x.IsFullyKnown() && y.IsFullyKnown()) || x.num_elements() == 1 ||
      y.num_elements() == 1)
    context.outputs[0] = *shape;
  return absl::OkStatus();
}

constexpr std::string_view kComparison = "(x: T, y: T) -> (z: bool)";
constexpr std::string_view kConnective = "(x: bool, y: bool) -> (z: bool)";

template <auto kFormula>
constexpr OpDefinition OrderOp(std::string_view name) {
  return ExpressionOp<kFormula, kWideReals>(
      {.name = name, .signature = kComparison});
}

template <bool kWantEqual>
constexpr OpDefinition EqualityOp(std::string_view name) {
  return ExpressionOp<Equality<kWantEqual>{}, kEquatable>(
      {.name = name,
       .signature = kComparison,
       .attrs = "T: type; incompatible_shape_error: bool = true",
       .shape = EqualityShape,
       .cpu = EqualityKernel<kWantEqual>});
}

const OpRegistration kOps = {
    OrderOp<kLess>("Less"),
    OrderOp<kLessEqual>("LessEqual"),
    OrderOp<kGreater>("Greater"),
    OrderOp<kGreaterEqual>("GreaterEqual"),
    EqualityOp<true>("Equal"),
    EqualityOp<false>("NotEqual"),
    ExpressionOp<kAnd, kBool>({.name = "LogicalAnd", .signature = kConnective}),
    ExpressionOp<kOr, kBool>({.name = "LogicalOr", .signature = kConnective}),
    ExpressionOp<kNot, kBool>({.name = "LogicalNot",
                               .signature = "(x: bool) -> (y: bool)",
                               .traits = op_traits::kSelfInverse}),
};

}  // namespace
}  // namespace stepscope
