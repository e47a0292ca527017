#include "runtime/kernels/math/elementwise.h"

#include <algorithm>

namespace stepscope {
namespace {

// Applies the function to inputs that all have as many elements as `z`.
void ApplyToAll(IntraOpPool& pool, const ElementFunction& function,
                const Tensor& x, const Tensor& y, Tensor& z) {
  pool.ParallelFor(
      z.num_elements(), function.cycles_each(),
      [&](int64_t begin, int64_t end) {
        const int64_t offset = begin * function.operand_size();
        function.Apply(
            OperandForm::kVectorVector, x.bytes() + offset, y.bytes() + offset,
            z.mutable_bytes() + begin * function.result_size(), end - begin);
      });
}

class UnaryKernel final : public Kernel {
 public:
  UnaryKernel(const ElementFunction& function, DType result)
      : function_(function), result_(result) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    ASSIGN_OR_RETURN(Tensor * y, context.ReuseInputOrAllocateOutput(
                                     {0}, 0, result_, x.shape()));
    ApplyToAll(context.pool(), function_, x, x, *y);
    return absl::OkStatus();
  }

 private:
  const ElementFunction function_;
  const DType result_;
};

// For two inputs that are not broadcast.
class MatchedKernel final : public Kernel {
 public:
  MatchedKernel(const ScalarExpression& expression,
                const ElementFunction& function, DType result)
      : expression_(expression), function_(function), result_(result) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    const Tensor& y = context.input(1);
    RETURN_IF_ERROR(expression_.CheckShapes(x.shape(), y.shape()));
    ASSIGN_OR_RETURN(Tensor * z, context.ReuseInputOrAllocateOutput(
                                     {0, 1}, 0, result_, x.shape()));
    ApplyToAll(context.pool(), function_, x, y, *z);
    return absl::OkStatus();
  }

 private:
  const ScalarExpression& expression_;
  const ElementFunction function_;
  const DType result_;
};

// Refuses some values of a second input. Null if any value will do.
using OperandCheck = absl::Status (*)(const Tensor& y);

template <typename T>
absl::Status CheckDivisors(const Tensor& y) {
  const absl::Span<const T> divisors = y.values<T>();
  const auto* zero = std::ranges::find(divisors, T{0});
  if (zero == divisors.end()) return absl::OkStatus();
  return InvalidArgument("integer division by zero, at element ",
                         zero - divisors.begin(), " of the divisor");
}

template <typename T>
absl::Status CheckExponents(const Tensor& y) {
  for (const T exponent : y.values<T>()) {
    if (exponent < T{0}) {
      return InvalidArgument(
          "an integer cannot be raised to the negative power ",
          static_cast<int64_t>(exponent), "; cast it to a float first");
    }
  }
  return absl::OkStatus();
}

// An op that takes integers divides only by its second input, and raises only
// to its second input; expression_op.h sees to that.
OperandCheck CheckFor(const ScalarProgram& program, DType dtype) {
  const ScalarStep* step =
      std::ranges::find_if_not(program, TakesAnyIntegers, &ScalarStep::op);
  if (step == program.end() || !kIntegerTypes.Contains(dtype)) return nullptr;
  return *VisitDType(kIntegerTypes, dtype,
                     [&]<typename T>() -> absl::StatusOr<OperandCheck> {
                       return step->op == ScalarOp::kPow ? CheckExponents<T>
                                                         : CheckDivisors<T>;
                     });
}

class BinaryKernel final : public Kernel {
 public:
  BinaryKernel(const ElementFunction& function, DType result,
               OperandCheck check)
      : function_(function), result_(result), check_(check) {}

  absl::Status Run(KernelContext& context) const override {
    const Shape& x = context.input(0).shape();
    const Shape& y = context.input(1).shape();
    if (y.rank() == 0 || x == y) return Compute(context, x);
    ASSIGN_OR_RETURN(const Shape shape, BroadcastShapes(x, y));
    return Compute(context, shape);
  }

 private:
  absl::Status Compute(KernelContext& context, const Shape& shape) const {
    if (check_ != nullptr && shape.num_elements() > 0)
      RETURN_IF_ERROR(check_(context.input(1)));
    ASSIGN_OR_RETURN(Tensor * z, context.ReuseInputOrAllocateOutput(
                                     {0, 1}, 0, result_, shape));
    if (result_ == DType::kString)
      RETURN_IF_ERROR(
          AdmitBroadcastText(context.input(0), context.input(1), *z));
    Broadcast(context.pool(), function_, context.input(0), context.input(1),
              *z);
    return absl::OkStatus();
  }

  const ElementFunction function_;
  const DType result_;
  const OperandCheck check_;
};

}  // namespace

KernelOrError MakeUnaryKernel(const ElementFunction& function, DType result) {
  return std::make_unique<UnaryKernel>(function, result);
}

KernelOrError MakeBinaryKernel(const ElementFunction& function, DType result) {
  return std::make_unique<BinaryKernel>(function, result, nullptr);
}

KernelOrError MakeExpressionKernel(const ScalarExpression& expression,
                                   const KernelSpec& spec) {
  const DType dtype =
      spec.attrs.Find("T") != nullptr ? spec.attrs.Type("T") : DType::kBool;
  ASSIGN_OR_RETURN(const ElementFunction function,
                   ElementFunction::Create(expression.Bind(spec.attrs), dtype));
  const DType result = expression.gives_truth() ? DType::kBool : dtype;
  if (expression.num_inputs() == 1) return MakeUnaryKernel(function, result);
  if (expression.shapes() != OperandShapes::kBroadcast)
    return std::make_unique<MatchedKernel>(expression, function, result);
  return std::make_unique<BinaryKernel>(function, result,
                                        CheckFor(expression.program(), dtype));
}

}  // namespace stepscope
