// Lets a rule write its arithmetic in ordinary notation:
//
//   const Symbolic shifted = x - x.Reduced(ScalarOp::kMaximum, {1});
//
// Nothing is computed. Each operator adds a value to the program, and
// broadcasts as NumPy does.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_LOWERING_SYMBOLIC_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_LOWERING_SYMBOLIC_H_

#include <vector>

#include "runtime/kernels/gpu/lowering/rule.h"

namespace stepscope {

// A value of a program that is being built, or a bare number, which takes the
// dtype of the value that it meets. A truth value is the number 0 or 1.
class Symbolic {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): lets a rule say `x + 1`.
  Symbolic(double number = 0) : number_(number) {}
  Symbolic(ProgramBuilder& builder, ValueId id) : builder_(&builder), id_(id) {}

  // At least one operand is no bare number, and those have one dtype.
  static Symbolic Apply(ScalarOp op, absl::Span<const Symbolic> operands);

  // The int64 numbers from 0 to count - 1.
  static Symbolic Iota(ProgramBuilder& builder, int64_t count) {
    return {builder, builder.Add(gpu_op::Iota{}, {}, DType::kInt64, {count})};
  }

  // The methods below need a value, not a bare number.
  ValueId id() const { return id_; }
  ProgramBuilder& builder() const { return *builder_; }
  Shape shape() const { return builder_->shape(id_); }
  DType dtype() const { return builder_->dtype(id_); }
  TensorType type() const { return {dtype(), shape()}; }

  Symbolic As(DType dtype) const;
  // Converts to the dtype in which a Map computes for this value's dtype.
  Symbolic Widened() const;
  // Keeps the dtype, but only the precision that `narrow` has.
  Symbolic RoundedTo(DType narrow) const { return As(narrow).As(dtype()); }

  Symbolic Reshaped(const Shape& shape) const {
    return With(builder_->Reshape(id_, shape));
  }
  Symbolic Transposed(absl::Span<const int64_t> order) const {
    return With(builder_->Transpose(id_, order));
  }
  Symbolic BroadcastTo(const Shape& shape) const {
    return With(builder_->Broadcast(id_, shape));
  }
  // Appends axes of size 1 up to that rank.
  Symbolic AsColumn(int rank) const;
  // Keeps each of the axes with size 1.
  Symbolic Reduced(ScalarOp join, absl::Span<const int64_t> axes) const {
    return With(builder_->Reduce(join, id_, axes));
  }

  // As GatherV2. An index that is out of range gives zeros.
  Symbolic Gathered(Symbolic indices, int axis, int batch_dims = 0) const;

  // Another value of the same program.
  Symbolic With(ValueId id) const { return {*builder_, id}; }

  // These are friends so that only a Symbolic operand finds them.
  friend Symbolic operator-(Symbolic x) { return Apply(ScalarOp::kNeg, {x}); }
  friend Symbolic operator+(Symbolic x, Symbolic y) {
    return Apply(ScalarOp::kAdd, {x, y});
  }
  friend Symbolic operator-(Symbolic x, Symbolic y) {
    return Apply(ScalarOp::kSub, {x, y});
  }
  friend Symbolic operator*(Symbolic x, Symbolic y) {
    return Apply(ScalarOp::kMul, {x, y});
  }
  friend Symbolic operator/(Symbolic x, Symbolic y) {
    return Apply(ScalarOp::kDiv, {x, y});
  }
  friend Symbolic operator<(Symbolic x, Symbolic y) {
    return Apply(ScalarOp::kLess, {x, y});
  }
  Symbolic& operator+=(Symbolic y) { return *this = *this + y; }
  Symbolic& operator-=(Symbolic y) { return *this = *this - y; }

  friend Symbolic Equal(Symbolic x, Symbolic y) {
    return Apply(ScalarOp::kEqual, {x, y});
  }
  friend Symbolic Select(Symbolic condition, Symbolic x, Symbolic y) {
    return Apply(ScalarOp::kSelect, {condition, x, y});
  }

  // These have the standard library's names and meanings, for code that is
  // written for any type of number.
  // NOLINTBEGIN(readability-identifier-naming)
  friend Symbolic abs(Symbolic x) { return Apply(ScalarOp::kAbs, {x}); }
  friend Symbolic exp(Symbolic x) { return Apply(ScalarOp::kExp, {x}); }
  friend Symbolic log(Symbolic x) { return Apply(ScalarOp::kLog, {x}); }
  friend Symbolic sqrt(Symbolic x) { return Apply(ScalarOp::kSqrt, {x}); }
  friend Symbolic max(Symbolic x, Symbolic y) {
    return Apply(ScalarOp::kAtLeast, {x, y});
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  ProgramBuilder* builder_ = nullptr;
  ValueId id_ = kNoValue;
  double number_ = 0;
};

// Runs the steps of a scalar program as MapInto does, and gives the result in
// the dtype that it computed in. A step that rounds does so to `dtype`.
Symbolic ApplySteps(absl::Span<const ScalarStep> steps,
                    absl::Span<const Symbolic> inputs, DType dtype);

// Adds a gpu_op::Jobs that has one result.
Symbolic AddJobs(gpu_op::Jobs::Launch launch,
                 absl::Span<const Symbolic> operands, const TensorType& result,
                 bool updates_operand = false);

absl::StatusOr<Symbolic> InputOf(RuleContext& node, int index);
// The input in the dtype that a Map computes in.
absl::StatusOr<Symbolic> WideInputOf(RuleContext& node, int index);
absl::StatusOr<std::vector<Symbolic>> InputsOf(RuleContext& node);

// The value of the variable that is this input.
absl::StatusOr<Symbolic> VariableOf(RuleContext& node, int index);

// Writes the values, in the variables' dtype, to the node's first inputs. An
// old-style op also passes its first reference on.
absl::Status SetVariables(RuleContext& node, absl::Span<const Symbolic> values);

// The axis that an input on the host names, counted from the front.
absl::StatusOr<int> AxisOf(RuleContext& node, int index, int rank);

// Fails if the output's shape is unknown or empty, which no value's can be.
absl::StatusOr<Shape> OutputShapeOf(const RuleContext& node, int port = 0);

// Converts the value to the output's dtype, and makes it that output.
absl::Status SetResult(RuleContext& node, Symbolic value, int port = 0);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_LOWERING_SYMBOLIC_H_
