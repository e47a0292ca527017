// A tensor seen from one axis, and the split of work along that axis.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_AXIS_VIEW_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_AXIS_VIEW_H_

#include <algorithm>
#include <cstdint>

#include "runtime/core/intra_op_pool.h"
#include "runtime/core/shape.h"

namespace stepscope {

// `outer` matrices, each of `length` rows and `inner` columns.
struct AxisView {
  static AxisView Of(const Shape& shape, int axis) {
    return {shape.Product(0, axis), shape[axis],
            shape.Product(axis + 1, shape.rank())};
  }

  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
};

// A band is this many adjacent columns at most: whole cache lines, and few
// enough that their running results fit on the stack.
inline constexpr int64_t kBandWidth = 256;

// Calls `visit(matrix, first_column, width)` for each band of each matrix.
template <typename Visit>
void ForEachBand(IntraOpPool& pool, const AxisView& view, double cycles_each,
                 const Visit& visit) {
  if (view.length == 0 || view.inner == 0) return;
  const int64_t bands = (view.inner - 1) / kBandWidth + 1;
  const double cycles = cycles_each * static_cast<double>(view.length) *
                        static_cast<double>(std::min(view.inner, kBandWidth));
  pool.ParallelFor(view.outer * bands, cycles, [&](int64_t begin, int64_t end) {
    int64_t matrix = begin / bands;
    int64_t column = begin % bands * kBandWidth;
    for (int64_t band = begin; band < end; ++band) {
      visit(matrix, column, std::min(kBandWidth, view.inner - column));
      column += kBandWidth;
      if (column >= view.inner) {
        column = 0;
        ++matrix;
      }
    }
  });
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_AXIS_VIEW_H_
