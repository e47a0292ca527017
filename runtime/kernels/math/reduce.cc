#include "runtime/kernels/math/reduce.h"

#include <algorithm>

#include "runtime/kernels/math/axis_view.h"

namespace stepscope {
namespace {

// The elements that one pass folds into one. Along a row, vector lanes split
// them further; down a column they are added one after another.
constexpr int64_t kRowChunk = 2048;
constexpr int64_t kColumnChunk = 64;

constexpr double kCyclesPerByte = 0.1;
constexpr double kCyclesPerRow = 10;

int64_t NumChunks(const AxisView& view) {
  return (view.length - 1) / (view.inner == 1 ? kRowChunk : kColumnChunk) + 1;
}

// Each of these writes [outer, NumChunks(view), inner] elements.

void FoldRowChunks(IntraOpPool& pool, const ReduceLoops& loops,
                   const AxisView& view, const Tensor& x, Tensor& y) {
  const int64_t size = DTypeSize(x.dtype());
  const int64_t chunks = NumChunks(view);
  const double cycles =
      kCyclesPerRow +
      kCyclesPerByte *
          static_cast<double>(size * std::min(view.length, kRowChunk));
  pool.ParallelFor(
      view.outer * chunks, cycles, [&](int64_t begin, int64_t end) {
        if (chunks == 1) {
          loops.rows(x.bytes() + begin * view.length * size,
                     y.mutable_bytes() + begin * size, end - begin,
                     view.length);
          return;
        }
        for (int64_t i = begin; i < end; ++i) {
          const int64_t first = i % chunks * kRowChunk;
          loops.rows(x.bytes() + (i / chunks * view.length + first) * size,
                     y.mutable_bytes() + i * size, 1,
                     std::min(kRowChunk, view.length - first));
        }
      });
}

void FoldColumnChunks(IntraOpPool& pool, const ReduceLoops& loops,
                      const AxisView& view, const Tensor& x, Tensor& y) {
  const int64_t size = DTypeSize(x.dtype());
  const int64_t chunks = NumChunks(view);
  const AxisView chunked = {view.outer * chunks,
                            std::min(view.length, kColumnChunk), view.inner};
  ForEachBand(pool, chunked, kCyclesPerByte * static_cast<double>(size),
              [&](int64_t i, int64_t column, int64_t width) {
                const int64_t first = i % chunks * kColumnChunk;
                const int64_t row = i / chunks * view.length + first;
                loops.columns(
                    x.bytes() + (row * view.inner + column) * size,
                    y.mutable_bytes() + (i * view.inner + column) * size,
                    std::min(kColumnChunk, view.length - first), width,
                    view.inner);
              });
}

}  // namespace

absl::StatusOr<AxisSet> ReadAxes(const Tensor& axes, int rank) {
  if (rank > kMaxRank) return Shape::UnknownDims(rank).Validate();
  ASSIGN_OR_RETURN(const Dims listed, ToIntegers(axes));
  AxisSet set;
  for (const int64_t value : listed) {
    ASSIGN_OR_RETURN(const int axis, CanonicalAxis(value, rank));
    if (set[axis])
      return InvalidArgument("the axis ", axis, " is listed twice");
    set[axis] = true;
  }
  return set;
}

Shape ReducedShape(const Shape& shape, const AxisSet& axes, bool keep_dims) {
  Shape reduced;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!axes[axis]) {
      reduced.Append(shape[axis]);
    } else if (keep_dims) {
      reduced.Append(1);
    }
  }
  return reduced;
}

absl::StatusOr<Tensor> Reduce(const KernelContext& context,
                              const ReduceLoops& loops, const Tensor& x,
                              const AxisSet& axes, const Shape& shape) {
  if (x.num_elements() == 0) {
    ASSIGN_OR_RETURN(Tensor identities,
                     context.AllocateTemporary(x.dtype(), shape));
    loops.rows(nullptr, identities.mutable_bytes(), identities.num_elements(),
               0);
    return identities;
  }

  // Adjacent axes are folded as one, starting with the innermost group.
  Tensor partial;
  const Tensor* source = &x;
  AxisView view{.outer = x.num_elements()};
  for (int axis = x.rank() - 1; axis >= 0;) {
    for (; axis >= 0 && !axes[axis]; --axis) {
      view.inner *= x.dim(axis);
      view.outer /= x.dim(axis);
    }
    for (; axis >= 0 && (axes[axis] || x.dim(axis) == 1); --axis)
      view.length *= x.dim(axis);
    view.outer /= view.length;
    for (; view.length > 1; view.length = NumChunks(view)) {
      ASSIGN_OR_RETURN(
          Tensor folded,
          context.AllocateTemporary(x.dtype(),
                                    {view.outer, NumChunks(view), view.inner}));
      const auto fold = view.inner == 1 ? FoldRowChunks : FoldColumnChunks;
      fold(context.pool(), loops, view, *source, folded);
      partial = std::move(folded);
      source = &partial;
    }
  }
  return source->Reshaped(shape);
}

}  // namespace stepscope
