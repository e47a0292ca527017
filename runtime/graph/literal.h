// A tensor as a graph stores it: perhaps with fewer values than elements, and
// perhaps of a type that we cannot hold. Neither matters, nor costs memory,
// until a step needs the tensor.

#ifndef STEPSCOPE_RUNTIME_GRAPH_LITERAL_H_
#define STEPSCOPE_RUNTIME_GRAPH_LITERAL_H_

#include <utility>

#include "absl/status/statusor.h"
#include "runtime/core/tensor.h"

namespace stepscope {

class Literal {
 public:
  explicit Literal(const Tensor& tensor)
      : Literal(tensor.dtype(), tensor.shape(), tensor) {}

  // `leading` holds the first elements. Its last one stands for all the rest;
  // if it has none, they are zero.
  Literal(DType dtype, Shape shape, Tensor leading)
      : dtype_(dtype), shape_(std::move(shape)), leading_(std::move(leading)) {}

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }

  // Allocates only if some elements were left out.
  absl::StatusOr<Tensor> ToTensor(Allocator& allocator) const;

  bool operator==(const Literal& other) const;

 private:
  DType dtype_;
  Shape shape_;
  Tensor leading_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_LITERAL_H_
