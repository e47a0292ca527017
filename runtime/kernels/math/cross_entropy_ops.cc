// The cross entropy of a softmax, with its gradient for the logits.

#include <algorithm>
#include <cmath>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/float_loops.h"
#include "runtime/kernels/math/softmax_of_doubles.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr double kCyclesPerByte = 2;

void LogSoftmax(const float* x, float* y, int64_t classes) {
  BestFloatRowLoops().log_softmax(x, y, 1, classes);
}
void LogSoftmax(const double* x, double* y, int64_t classes) {
  SoftmaxOfDoubles<true>(x, y, 1, classes);
}

void Exponentiate(float* x, int64_t count) {
  BestFloatUnaryLoops().exp(x, x, count);
}
void Exponentiate(double* x, int64_t count) {
  for (int64_t i = 0; i < count; ++i) x[i] = std::exp(x[i]);
}

// One row of a matrix that is broadcast, without a copy.
template <typename T>
class BroadcastRow {
 public:
  BroadcastRow(const Tensor& matrix, int64_t row) : first_(matrix.data<T>()) {
    if (matrix.rank() == 2 && matrix.dim(0) > 1) first_ += row * matrix.dim(1);
    repeats_ = matrix.rank() == 0 || matrix.shape().back() == 1;
  }

  T operator[](int64_t i) const { return first_[repeats_ ? 0 : i]; }

  // The elements side by side; in `spare` if they have to be written out.
  const T* Spread(T* spare, int64_t classes) const {
    if (!repeats_) return first_;
    std::fill_n(spare, classes, *first_);
    return spare;
  }

 private:
  const T* first_;
  bool repeats_;
};

// Each of these two turns one example's log-probabilities into its gradient,
// and returns its loss.

template <typename T>
T DenseLoss(const BroadcastRow<T>& labels, T* row, int64_t classes) {
  double loss = 0;
  for (int64_t i = 0; i < classes; ++i) loss -= labels[i] * row[i];
  Exponentiate(row, classes);
  for (int64_t i = 0; i < classes; ++i) row[i] -= labels[i];
  return static_cast<T>(loss);
}

template <typename T>
T SparseLoss(int64_t label, T* row, int64_t classes) {
  const T loss = 0 - row[label];
  Exponentiate(row, classes);
  row[label] -= 1;
  return loss;
}

// `labels` is int64 for class numbers, and T for probabilities.
template <typename T>
void FillLosses(IntraOpPool& pool, const Tensor& logits, const Tensor& labels,
                Tensor& losses, Tensor& gradients) {
  const int64_t classes = gradients.dim(1);
  if (classes == 0) {
    std::ranges::fill(losses.mutable_values<T>(), T{0});
    return;
  }
  pool.ParallelFor(
      losses.num_elements(),
      kCyclesPerByte * sizeof(T) * static_cast<double>(classes),
      [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          T* row = gradients.mutable_data<T>() + i * classes;
          LogSoftmax(BroadcastRow<T>(logits, i).Spread(row, classes), row,
                     classes);
          losses.mutable_data<T>()[i] =
              labels.dtype() == DType::kInt64
                  ? SparseLoss(labels.data<int64_t>()[i], row, classes)
                  : DenseLoss(BroadcastRow<T>(labels, i), row, classes);
        }
      });
}

// Each of these two gives the shape [examples, classes].

absl::StatusOr<Shape> DenseShape(const Operands& operands) {
  ASSIGN_OR_RETURN(const Shape shape,
                   BroadcastShapes(operands.shape(0), operands.shape(1)));
  return WithRank(shape, 2, "the logits or the labels");
}

absl::StatusOr<Shape> SparseShape(const Operands& operands) {
  ASSIGN_OR_RETURN(Shape shape, WithRank(operands.shape(0), 2, "the logits"));
  ASSIGN_OR_RETURN(const Integers labels,
                   operands.Vector(1, shape[0], "the labels"));
  if (shape[1] == 0)
    return InvalidArgument("the logits ", shape, " must have at least 1 class");
  shape[0] = std::max(shape[0], labels.size());
  if (!labels.known() || shape[1] == kUnknownDim) return shape;
  for (int64_t i = 0; i < labels.size(); ++i) {
    if (labels[i] < 0 || labels[i] >= shape[1]) {
      return InvalidArgument("the label of example ", i, " is ", labels[i],
                             ", but the logits have only the classes 0 to ",
                             shape[1] - 1);
    }
  }
  return shape;
}

template <auto kShapeOf>
absl::Status CrossEntropyShapes(const ShapeContext& context) {
  ASSIGN_OR_RETURN(context.outputs[1], kShapeOf(Operands(context)));
  context.outputs[0] = {context.outputs[1][0]};
  return absl::OkStatus();
}

absl::Status CrossEntropy(KernelContext& context, const Shape& shape,
                          bool is_sparse) {
  const DType dtype = context.input(0).dtype();
  if (!kFloatTypes.Contains(dtype)) return UnsupportedDType(dtype);
  const DType wide = dtype == DType::kFloat64 ? dtype : DType::kFloat32;
  ASSIGN_OR_RETURN(const Tensor logits,
                   Converted(context, context.input(0), wide));
  ASSIGN_OR_RETURN(
      const Tensor labels,
      Converted(context, context.input(1), is_sparse ? DType::kInt64 : wide));
  ASSIGN_OR_RETURN(Tensor losses, context.AllocateTemporary(wide, {shape[0]}));
  ASSIGN_OR_RETURN(Tensor gradients, context.AllocateTemporary(wide, shape));
  const auto fill =
      wide == DType::kFloat64 ? FillLosses<double> : FillLosses<float>;
  fill(context.pool(), logits, labels, losses, gradients);
  ASSIGN_OR_RETURN(losses, Converted(context, losses, dtype));
  ASSIGN_OR_RETURN(gradients, Converted(context, gradients, dtype));
  context.SetOutput(0, std::move(losses));
  context.SetOutput(1, std::move(gradients));
  return absl::OkStatus();
}

absl::Status DenseCrossEntropy(KernelContext& context) {
  ASSIGN_OR_RETURN(const Shape shape, DenseShape(Operands(context)));
  return CrossEntropy(context, shape, /*is_sparse=*/false);
}

absl::Status SparseCrossEntropy(KernelContext& context) {
  ASSIGN_OR_RETURN(const Shape shape, SparseShape(Operands(context)));
  return CrossEntropy(context, shape, /*is_sparse=*/true);
}

// A softmax takes 5 operations for each class, and dense labels 3 more.
template <int kFlops>
Cost FlopsPerClass(const CostContext& context) {
  return {kFlops * context.outputs[1].shape.num_elements(),
          context.TotalBytes()};
}

const OpRegistration kOps = {
    {.name = "SoftmaxCrossEntropyWithLogits",
     .signature = "(features: T, labels: T) -> (loss: T, backprop: T)",
     .attrs = "T: type",
     .shape = CrossEntropyShapes<DenseShape>,
     .cost = FlopsPerClass<8>,
     .cpu = FromFunction<DenseCrossEntropy>},
    {.name = "SparseSoftmaxCrossEntropyWithLogits",
     .signature = "(features: T, labels: Tlabels) -> (loss: T, backprop: T)",
     .attrs = "T: type; Tlabels: type = int64",
     .shape = CrossEntropyShapes<SparseShape>,
     .cost = FlopsPerClass<5>,
     .cpu = FromFunction<SparseCrossEntropy>},
};

}  // namespace
}  // namespace stepscope
