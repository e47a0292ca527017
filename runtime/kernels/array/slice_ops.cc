// Ops that keep a range of each axis.

#include <algorithm>
#include <bit>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"

namespace stepscope {
namespace {

absl::StatusOr<Shape> SlicedShape(const Operands& operands) {
  const Shape& input = operands.shape(0);
  ASSIGN_OR_RETURN(const Integers begin,
                   operands.Vector(1, RankOrUnknown(input), "begin"));
  const int64_t rank = std::max(RankOrUnknown(input), begin.size());
  ASSIGN_OR_RETURN(const Integers size, operands.Vector(2, rank, "size"));
  ASSIGN_OR_RETURN(Shape shape, ShapeOfRank(std::max(rank, size.size())));
  for (int axis = 0; size.known() && axis < shape.rank(); ++axis) {
    const int64_t dim = input.has_rank() ? input[axis] : kUnknownDim;
    const int64_t start = begin.known() ? begin[axis] : 0;
    if (start < 0 || size[axis] < -1 ||
        (dim != kUnknownDim &&
         std::max<int64_t>(size[axis], 0) > dim - start)) {
      return InvalidArgument("a slice of size ", size[axis], " from ", start,
                             " does not fit axis ", axis, " of the shape ",
                             input);
    }
    if (size[axis] >= 0) {
      shape[axis] = size[axis];
    } else if (begin.known() && dim != kUnknownDim) {
      shape[axis] = dim - start;
    }
  }
  return shape;
}

absl::Status Slice(KernelContext& context) {
  const Operands operands(context);
  ASSIGN_OR_RETURN(const Shape shape, SlicedShape(operands));
  ASSIGN_OR_RETURN(const Integers begin, operands.Elements(1));
  Region region = Region::Whole(operands.shape(0));
  for (int axis = 0; axis < shape.rank(); ++axis)
    region.Narrow(axis, begin[axis], shape[axis]);
  return SetOutputToRegion(context, 0, context.input(0), region, shape);
}

// The positions that are kept of one axis.
struct Range {
  int64_t begin = 0;
  int64_t count = kUnknownDim;
  int64_t step = 1;
};

// Python's `begin:end:step` on an axis of known length.
Range ResolveRange(std::optional<int64_t> begin, std::optional<int64_t> end,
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

// Entry i of begin, end and strides, with bit i of each mask, is one item of a
// Python subscript such as x[1, ..., None, ::-1].
class StridedSliceKernel final : public Kernel {
 public:
  explicit StridedSliceKernel(const KernelSpec& spec)
      : open_begin_(Mask(spec, "begin_mask")),
        open_end_(Mask(spec, "end_mask")),
        ellipsis_(Mask(spec, "ellipsis_mask")),
        new_axis_(Mask(spec, "new_axis_mask") & ~ellipsis_),
        shrink_(Mask(spec, "shrink_axis_mask")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    return Select(operands, nullptr);
  }

  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    Region region = Region::Whole(input.shape());
    ASSIGN_OR_RETURN(const Shape shape, Select(Operands(context), &region));
    return SetOutputToRegion(context, 0, input, region, shape);
  }

 private:
  // The masks have 32 bits, of which TensorFlow keeps one for an implied
  // ellipsis.
  static constexpr int kMaxItems = 31;

  struct Subscript {
    Integers begin;
    Integers end;
    Integers strides;
  };

  static uint32_t Mask(const KernelSpec& spec, std::string_view name) {
    return static_cast<uint32_t>(spec.attrs.Int(name));
  }
  static bool Has(uint32_t mask, int item) { return ((mask >> item) & 1) != 0; }

  // The output's shape. Narrows `region` too, unless that is null.
  absl::StatusOr<Shape> Select(const Operands& operands, Region* region) const {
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
    const Shape& input = operands.shape(0);
    if (items == kUnknownDim || !input.has_rank()) return Shape::UnknownRank();
    const int indexed =
        std::popcount(~(ellipsis_ | new_axis_) & ((1U << items) - 1));
    if (indexed > input.rank()) {
      return InvalidArgument("the slice indexes ", indexed,
                             " axes, but the input's shape is ", input);
    }

    Shape shape;
    int axis = 0;
    for (int item = 0; item < items; ++item) {
      if (Has(new_axis_, item)) {
        shape.Append(1);
      } else if (Has(ellipsis_, item)) {
        shape.Append(input.dims().subspan(axis, input.rank() - indexed));
        axis += input.rank() - indexed;
      } else {
        ASSIGN_OR_RETURN(const Range range,
                         RangeOf({begin, end, strides}, item, input[axis]));
        if (!Has(shrink_, item)) shape.Append(range.count);
        if (region != nullptr)
          region->Narrow(axis, range.begin, range.count, range.step);
        ++axis;
      }
    }
    shape.Append(input.dims().subspan(axis));
    return shape;
  }

  absl::StatusOr<Range> RangeOf(const Subscript& subscript, int item,
                                int64_t dim) const {
    const auto& [begin, end, strides] = subscript;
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
    return ResolveRange(has_begin ? std::optional(begin[item]) : std::nullopt,
                        has_end ? std::optional(end[item]) : std::nullopt, step,
                        dim);
  }

  const uint32_t open_begin_;
  const uint32_t open_end_;
  const uint32_t ellipsis_;
  const uint32_t new_axis_;
  const uint32_t shrink_;
};

const OpRegistration kOps = {
    {.name = "Slice",
     .signature = "(input: T, begin: Index, size: Index) -> (output: T)",
     .attrs = "T: type; Index: type",
     .shape = ShapeFrom<SlicedShape>,
     .cost = CopyCost,
     .cpu = FromFunction<Slice>},
    {.name = "StridedSlice",
     .signature =
         "(input: T, begin: Index, end: Index, strides: Index) -> (output: T)",
     .attrs = "T: type; Index: type; begin_mask: int = 0; end_mask: int = 0; "
              "ellipsis_mask: int = 0; new_axis_mask: int = 0; "
              "shrink_axis_mask: int = 0",
     .shape = ShapeFromKernel<StridedSliceKernel>,
     .cost = CopyCost,
     .cpu = Construct<StridedSliceKernel>},
};

}  // namespace
}  // namespace stepscope
