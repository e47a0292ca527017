#include "runtime/kernels/array/subscript.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "runtime/kernels/array/strided_copy.h"

namespace stepscope {
namespace {

// The masks have 32 bits, of which TensorFlow keeps one for an implied
// ellipsis.
constexpr int kMaxItems = 31;

uint32_t Mask(const Attrs& attrs, std::string_view name) {
  return static_cast<uint32_t>(attrs.Int(name));
}

bool Has(uint32_t mask, int item) { return ((mask >> item) & 1) != 0; }

// The walk over `value` that broadcasts it to `slice`. As in NumPy, it may have
// more axes than the slice if they have size 1.
absl::StatusOr<Region> BroadcastRegion(const Shape& value, const Shape& slice) {
  Region region;
  for (const int64_t dim : slice.dims()) region.axes.push_back({dim, 0});
  const Region whole = Region::Whole(value);
  for (int axis = 0; axis < value.rank(); ++axis) {
    if (value[axis] == 1) continue;
    const int twin = axis + slice.rank() - value.rank();
    if (twin < 0 || slice[twin] != value[axis]) {
      return InvalidArgument("the value's shape, ", value,
                             ", cannot be broadcast to the slice's, ", slice);
    }
    region.axes[twin].stride = whole.axes[axis].stride;
  }
  return region;
}

void DropUnitAxes(Region& region) {
  region.axes.erase(
      std::ranges::remove(region.axes, 1, &Region::Axis::size).begin(),
      region.axes.end());
}

}  // namespace

struct Subscript::Items {
  Integers begin;
  Integers end;
  Integers strides;
};

// The positions that are kept of one axis.
struct Subscript::Range {
  // Python's `begin:end:step` on an axis of known length.
  static Range Resolve(std::optional<int64_t> begin, std::optional<int64_t> end,
                       int64_t step, int64_t dim) {
    const int64_t lowest = step > 0 ? 0 : -1;
    const int64_t highest = step > 0 ? dim : dim - 1;
    const auto place = [&](std::optional<int64_t> index, int64_t otherwise) {
      if (!index) return otherwise;
      return std::clamp(*index < 0 ? *index + dim : *index, lowest, highest);
    };
    const int64_t first = place(begin, step > 0 ? lowest : highest);
    const int64_t span = place(end, step > 0 ? highest : lowest) - first;
    if (step > 0 ? span <= 0 : span >= 0) return {0, 0, 1};
    return {first, (step > 0 ? span - 1 : span + 1) / step + 1, step};
  }

  int64_t begin = 0;
  int64_t count = kUnknownDim;
  int64_t step = 1;
};

Subscript::Subscript(const Attrs& attrs)
    : open_begin_(Mask(attrs, "begin_mask")),
      open_end_(Mask(attrs, "end_mask")),
      ellipsis_(Mask(attrs, "ellipsis_mask")),
      new_axis_(Mask(attrs, "new_axis_mask") & ~ellipsis_),
      shrink_(Mask(attrs, "shrink_axis_mask")) {}

absl::StatusOr<Shape> Subscript::Select(const Shape& whole,
                                        const Operands& operands,
                                        Region* region) const {
  ASSIGN_OR_RETURN(const Integers strides,
                   operands.Vector(3, kUnknownDim, "strides"));
  ASSIGN_OR_RETURN(const Integers begin,
                   operands.Vector(1, strides.size(), "begin"));
  ASSIGN_OR_RETURN(const Integers end,
                   operands.Vector(2, strides.size(), "end"));
  const int64_t items = std::max({begin.size(), end.size(), strides.size()});
  if (items > kMaxItems)
    return InvalidArgument("a slice has at most ", kMaxItems, " entries");
  if (std::popcount(ellipsis_) > 1)
    return InvalidArgument("a slice has at most one ellipsis");
  if (items == kUnknownDim || !whole.has_rank()) return Shape::UnknownRank();
  const int indexed =
      std::popcount(~(ellipsis_ | new_axis_) & ((1U << items) - 1));
  if (indexed > whole.rank()) {
    return InvalidArgument("the slice indexes ", indexed,
                           " axes, but the input's shape is ", whole);
  }

  Shape shape;
  int axis = 0;
  for (int item = 0; item < items; ++item) {
    if (Has(new_axis_, item)) {
      shape.Append(1);
    } else if (Has(ellipsis_, item)) {
      shape.Append(whole.dims().subspan(axis, whole.rank() - indexed));
      axis += whole.rank() - indexed;
    } else {
      ASSIGN_OR_RETURN(const Range range,
                       RangeOf({begin, end, strides}, item, whole[axis]));
      if (!Has(shrink_, item)) shape.Append(range.count);
      if (region != nullptr)
        region->Narrow(axis, range.begin, range.count, range.step);
      ++axis;
    }
  }
  shape.Append(whole.dims().subspan(axis));
  return shape;
}

absl::Status Subscript::Assign(const KernelContext& context,
                               const Tensor& value, Tensor& target) const {
  Region to = Region::Whole(target.shape());
  ASSIGN_OR_RETURN(const Shape slice,
                   Select(target.shape(), Operands(context), &to));
  if (slice.num_elements() == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(Region from, BroadcastRegion(value.shape(), slice));
  // New and shrunk axes have size 1, so the others pair up.
  DropUnitAxes(from);
  DropUnitAxes(to);
  for (int axis = 0; axis < std::ssize(to.axes); ++axis) {
    // A target is only ever written forwards.
    if (const auto [size, stride] = to.axes[axis]; stride < 0) {
      from.Narrow(axis, size - 1, size, -1);
      to.Narrow(axis, size - 1, size, -1);
    }
  }
  CopyRegion(value, from, target, to, context.resources());
  return absl::OkStatus();
}

absl::StatusOr<Subscript::Range> Subscript::RangeOf(const Items& items,
                                                    int item,
                                                    int64_t dim) const {
  const auto& [begin, end, strides] = items;
  if (!strides.known()) return Range();
  const int64_t step = strides[item];
  if (step == 0) return InvalidArgument("stride ", item, " must not be 0");
  if (Has(shrink_, item)) {
    if (step < 0) {
      return InvalidArgument("stride ", item,
                             " must be positive, as it is a single index's");
    }
    if (!begin.known() || dim == kUnknownDim) return Range();
    if (begin[item] < -dim || begin[item] >= dim) {
      return InvalidArgument("the index ", begin[item],
                             " is outside an axis of length ", dim);
    }
    return Range{begin[item] < 0 ? begin[item] + dim : begin[item], 1, 1};
  }
  const bool has_begin = !Has(open_begin_, item);
  const bool has_end = !Has(open_end_, item);
  if (dim == kUnknownDim || (has_begin && !begin.known()) ||
      (has_end && !end.known()))
    return Range();
  return Range::Resolve(has_begin ? std::optional(begin[item]) : std::nullopt,
                        has_end ? std::optional(end[item]) : std::nullopt, step,
                        dim);
}

}  // namespace stepscope
