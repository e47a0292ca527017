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

  // `leading` holds the first elements, and its last value repeats to fill the
  // shape. If `leading` is empty, all elements are zero.
  Literal(DType dtype, Shape shape, Tensor leading)
      : dtype_(dtype), shape_(std::move(shape)), leading_(std::move(leading)) {}

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }

  // Allocates only if `leading` has fewer values than the tensor has elements.
  absl::StatusOr<Tensor> ToTensor(Allocator& allocator) const;

  bool operator==(const Literal& other) const;

 private:
  DType dtype_;
  Shape shape_;
  Tensor leading_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_LITERAL_H_
