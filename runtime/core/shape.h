// The dimensions of a tensor.
//
// A tensor's own shape is always fully known. Before a step, a dimension or the
// rank may be unknown; one class covers both, so that an op's shape function
// and its kernel can share the code that checks inputs and sizes outputs.

#ifndef STEPSCOPE_RUNTIME_CORE_SHAPE_H_
#define STEPSCOPE_RUNTIME_CORE_SHAPE_H_

#include <cstdint>
#include <initializer_list>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace stepscope {

inline constexpr int64_t kUnknownDim = -1;

// TensorFlow's own limit.
inline constexpr int kMaxRank = 254;

// One number for each dimension: sizes, strides, axes. Stays off the heap for
// the usual ranks.
using Dims = absl::InlinedVector<int64_t, 6>;

class Shape {
 public:
  // Makes the shape of a scalar.
  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}
  explicit Shape(absl::Span<const int64_t> dims)
      : dims_(dims.begin(), dims.end()) {}

  static Shape UnknownRank();
  static Shape UnknownDims(int rank);

  bool has_rank() const { return has_rank_; }
  // Returns 0 if the rank is unknown.
  int rank() const { return static_cast<int>(dims_.size()); }
  absl::Span<const int64_t> dims() const { return dims_; }

  int64_t operator[](int axis) const { return dims_[axis]; }
  int64_t& operator[](int axis) { return dims_[axis]; }
  int64_t back() const { return dims_.back(); }

  void Append(int64_t dim) { dims_.push_back(dim); }
  void Append(absl::Span<const int64_t> dims);
  void Insert(int axis, int64_t dim);
  void Erase(int axis);

  bool IsFullyKnown() const;

  // Returns the product of the dimensions in [begin, end), or kUnknownDim if a
  // dimension is unknown or the product overflows. Neither can happen for the
  // shape of an existing tensor.
  int64_t Product(int begin, int end) const;
  int64_t num_elements() const {
    return has_rank_ ? Product(0, rank()) : kUnknownDim;
  }

  // OK if a tensor may have this shape: no negative dimension, no rank above
  // kMaxRank, and no overflow in the product of the non-zero dimensions.
  absl::Status Validate() const;

  // "[1,?,3]", or "[...]" if the rank is unknown.
  std::string ToString() const;

  bool operator==(const Shape&) const = default;

  template <typename Sink>
  friend void AbslStringify(Sink& sink, const Shape& shape) {
    sink.Append(shape.ToString());
  }

 private:
  Dims dims_;
  bool has_rank_ = true;
};

// Whether two dimensions could be equal.
inline bool DimsAgree(int64_t a, int64_t b) {
  return a == b || a == kUnknownDim || b == kUnknownDim;
}

// Combines two partial shapes of the same tensor, or fails if they disagree.
// For example, [2,?] and [?,3] give [2,3].
absl::StatusOr<Shape> MergeShapes(const Shape& a, const Shape& b);

// Returns `shape`, which must have this rank or an unknown rank. `what` names
// the tensor in the error, as in "the filter".
absl::StatusOr<Shape> WithRank(const Shape& shape, int rank,
                               std::string_view what);

// The shape of an element-wise result, by NumPy's rules.
absl::StatusOr<Shape> BroadcastShapes(const Shape& a, const Shape& b);

// Checks that `axis` is in [-rank, rank), and returns it counted from the
// front. For example, axis -1 of rank 4 is 3.
absl::StatusOr<int> CanonicalAxis(int64_t axis, int rank);

// The row-major distance between neighbours on each axis, in elements.
Dims RowMajorStrides(const Shape& shape);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_SHAPE_H_
