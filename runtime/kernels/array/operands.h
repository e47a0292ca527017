// One view of a node's inputs, before a step or during it, so that a single
// function checks them and sizes the output for both the shape function and the
// kernel. During a step everything is known.

#ifndef STEPSCOPE_RUNTIME_KERNELS_ARRAY_OPERANDS_H_
#define STEPSCOPE_RUNTIME_KERNELS_ARRAY_OPERANDS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/ops/op.h"

namespace stepscope {

// The elements of an input that holds axes, sizes or indices, read in place.
class Integers {
 public:
  // Whether the elements may be read.
  bool known() const { return tensor_ != nullptr; }
  // Before a step, the size may be kUnknownDim. It is always known if known()
  // is true.
  int64_t size() const { return size_; }

  int64_t operator[](int64_t i) const {
    switch (tensor_->dtype()) {
      case DType::kInt32:
        return tensor_->data<int32_t>()[i];
      case DType::kInt64:
        return tensor_->data<int64_t>()[i];
      case DType::kInt16:
        return tensor_->data<int16_t>()[i];
      case DType::kInt8:
        return tensor_->data<int8_t>()[i];
      default:
        return tensor_->data<uint8_t>()[i];
    }
  }

 private:
  friend class Operands;
  Integers(const Tensor* tensor, int64_t size) : tensor_(tensor), size_(size) {}

  const Tensor* tensor_;
  int64_t size_;
};

// In each method, `what` names the input in an error, as in "the axis".
class Operands {
 public:
  explicit Operands(const ShapeContext& context) : before_step_(&context) {}
  explicit Operands(const KernelContext& context) : in_step_(&context) {}

  int size() const;
  const Shape& shape(int index) const;

  absl::Status CheckScalar(int index, std::string_view what) const;

  // Reads an integer input of any shape.
  absl::StatusOr<Integers> Elements(int index) const;
  // Reads a vector of `length` integers, or of any length if `length` is
  // kUnknownDim.
  absl::StatusOr<Integers> Vector(int index, int64_t length,
                                  std::string_view what) const;
  // Reads a [rows, 2] matrix of non-negative amounts, such as the paddings
  // before and after each axis.
  absl::StatusOr<Integers> Margins(int index, int64_t rows,
                                   std::string_view what) const;
  // Reads an input that must have exactly one integer. Returns nothing if its
  // value is not known yet.
  absl::StatusOr<std::optional<int64_t>> Single(int index,
                                                std::string_view what) const;

 private:
  const ShapeContext* before_step_ = nullptr;
  const KernelContext* in_step_ = nullptr;
};

// Returns the axes counted from the front. Fails if an axis is given twice.
absl::StatusOr<Dims> DistinctAxes(const Integers& given, int rank);

// Arithmetic on non-negative dimensions. If either dimension is unknown, so is
// the result. Overflow is an error.
absl::StatusOr<int64_t> AddDims(int64_t a, int64_t b);
absl::StatusOr<int64_t> MultiplyDims(int64_t a, int64_t b);

// Returns a shape whose dimensions are all unknown. `rank` may come straight
// from the user, and kUnknownDim gives an unknown rank.
absl::StatusOr<Shape> ShapeOfRank(int64_t rank);

// The rank, or kUnknownDim.
inline int64_t RankOrUnknown(const Shape& shape) {
  return shape.has_rank() ? shape.rank() : kUnknownDim;
}

// The shape function of an op without attributes.
template <absl::StatusOr<Shape> (*OutputShape)(const Operands&)>
absl::Status ShapeFrom(const ShapeContext& context) {
  ASSIGN_OR_RETURN(context.outputs[0], OutputShape(Operands(context)));
  return absl::OkStatus();
}

// The shape function of a kernel class that has a method OutputShape(Operands),
// which gives the shape of every output.
template <typename KernelClass>
absl::Status ShapeFromKernel(const ShapeContext& context) {
  const KernelClass kernel(KernelSpec{context.attrs, context.constants});
  ASSIGN_OR_RETURN(const Shape shape, kernel.OutputShape(Operands(context)));
  for (Shape& output : context.outputs) output = shape;
  return absl::OkStatus();
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_ARRAY_OPERANDS_H_
