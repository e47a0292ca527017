// Comparisons and boolean logic.

#include <cstdint>
#include <string>
#include <utility>

#include "runtime/kernels/math/elementwise.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

struct Less {
  static constexpr auto kTypes = kWideReals;
  template <typename T>
  static bool Apply(T x, T y) {
    return x < y;
  }
};

struct LessEqual {
  static constexpr auto kTypes = kWideReals;
  template <typename T>
  static bool Apply(T x, T y) {
    return x <= y;
  }
};

struct Greater {
  static constexpr auto kTypes = kWideReals;
  template <typename T>
  static bool Apply(T x, T y) {
    return x > y;
  }
};

struct GreaterEqual {
  static constexpr auto kTypes = kWideReals;
  template <typename T>
  static bool Apply(T x, T y) {
    return x >= y;
  }
};

template <bool kWantEqual>
struct Equality {
  static constexpr auto kTypes = kWideNumbers + Types<bool, std::string>();
  template <typename T>
  static bool Apply(const T& x, const T& y) {
    return (x == y) == kWantEqual;
  }
};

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
  ASSIGN_OR_RETURN(std::unique_ptr<Kernel> strict,
                   WithHalves<BinaryKernelOf<Equality<kWantEqual>>>(spec));
  if (spec.attrs.Bool("incompatible_shape_error")) return strict;
  return std::make_unique<LenientEqualityKernel>(std::move(strict),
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

template <bool kWantEqual>
constexpr OpDefinition EqualityOp(std::string_view name) {
  return {.name = name,
          .signature = kComparison,
          .attrs = "T: type; incompatible_shape_error: bool = true",
          .shape = EqualityShape,
          .cost = FlopsPerOutput<1>,
          .cpu = EqualityKernel<kWantEqual>,
          .traits = op_traits::kElementwise};
}

struct LogicalAnd {
  static bool Apply(uint8_t x, uint8_t y) { return (x & y) != 0; }
};

struct LogicalOr {
  static bool Apply(uint8_t x, uint8_t y) { return (x | y) != 0; }
};

struct LogicalNot {
  static bool Apply(uint8_t x) { return x == 0; }
};

template <typename Op>
KernelOrError ConnectiveKernel(const KernelSpec& /*spec*/) {
  return MakeBinaryKernel(BinaryFunctionOf<Op, bool>(), DType::kBool);
}

template <typename Op>
constexpr OpDefinition ConnectiveOp(std::string_view name) {
  return {.name = name,
          .signature = "(x: bool, y: bool) -> (z: bool)",
          .shape = BroadcastShapeOfInputs,
          .cost = FlopsPerOutput<1>,
          .cpu = ConnectiveKernel<Op>,
          .traits = op_traits::kElementwise};
}

KernelOrError LogicalNotKernel(const KernelSpec& /*spec*/) {
  return MakeUnaryKernel(PlainUnaryLoop<LogicalNot, bool>,
                         CyclesEach<LogicalNot, bool>(), DType::kBool);
}

const OpRegistration kOps = {
    BinaryOp<Less>("Less", kComparison),
    BinaryOp<LessEqual>("LessEqual", kComparison),
    BinaryOp<Greater>("Greater", kComparison),
    BinaryOp<GreaterEqual>("GreaterEqual", kComparison),
    EqualityOp<true>("Equal"),
    EqualityOp<false>("NotEqual"),
    ConnectiveOp<LogicalAnd>("LogicalAnd"),
    ConnectiveOp<LogicalOr>("LogicalOr"),
    {.name = "LogicalNot",
     .signature = "(x: bool) -> (y: bool)",
     .shape = SameShapeAsInput,
     .cost = FlopsPerOutput<1>,
     .cpu = LogicalNotKernel,
     .traits = op_traits::kElementwise | op_traits::kSelfInverse},
};

}  // namespace
}  // namespace stepscope
