#include "runtime/kernels/array/region.h"

namespace stepscope {
namespace {

void SetRowMajorStrides(Region& region) {
  int64_t stride = 1;
  for (auto axis = region.axes.rbegin(); axis != region.axes.rend(); ++axis) {
    axis->stride = stride;
    stride *= axis->size;
  }
}

}  // namespace

Region Region::Whole(const Shape& shape) {
  Region region;
  for (const int64_t dim : shape.dims()) region.axes.push_back({dim, 0});
  SetRowMajorStrides(region);
  return region;
}

void Region::Narrow(int axis, int64_t begin, int64_t count, int64_t step) {
  Axis& narrowed = axes[axis];
  narrowed.size = count;
  // A position that is never visited may be anywhere, and would overflow.
  if (count > 0) first += begin * narrowed.stride;
  if (count > 1) narrowed.stride *= step;
}

Region Region::Packed() const {
  Region packed{.axes = axes};
  SetRowMajorStrides(packed);
  return packed;
}

bool Region::IsContiguous() const {
  int64_t run = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    if (axis->size != 1 && axis->stride != run) return false;
    run *= axis->size;
  }
  return true;
}

}  // namespace stepscope
