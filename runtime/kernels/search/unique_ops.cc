// Ops that find equal elements: the Unique family and ListDiff. NaN equals
// nothing, and 0 equals -0.

#include <algorithm>
#include <bit>
#include <limits>

#include "absl/hash/hash.h"
#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/math/axis_view.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/math/element.h"

namespace stepscope {
namespace {

// Sets of equal rows, numbered in order of first appearance.
struct Groups {
  int32_t count = 0;
  // int32: the group of each row.
  Tensor of_row;
  // int64: the first row of each group, and then spare elements.
  Tensor first_rows;
};

// The size of `table` is a power of two, and greater than the number of rows.
// It is a hash table of our own, so that its memory counts towards the
// session's limit.
template <typename Key>
void NumberGroups(const Tensor& keys, absl::Span<int32_t> table,
                  Groups& groups) {
  constexpr int32_t kFree = -1;
  std::ranges::fill(table, kFree);
  const size_t mask = table.size() - 1;
  const auto row_at = [&](int64_t row) {
    return keys.values<Key>().subspan(row * keys.dim(1), keys.dim(1));
  };
  int64_t* firsts = groups.first_rows.mutable_data<int64_t>();
  for (int64_t i = 0; i < keys.dim(0); ++i) {
    const absl::Span<const Key> row = row_at(i);
    int32_t group = groups.count;
    // Many NaNs would only clog the table.
    bool has_nan = false;
    if constexpr (std::is_floating_point_v<Key>)
      has_nan = std::ranges::any_of(row, IsNotANumber<Key>);
    if (!has_nan) {
      size_t slot = absl::HashOf(row) & mask;
      while (table[slot] != kFree && row_at(firsts[table[slot]]) != row)
        slot = (slot + 1) & mask;
      if (table[slot] == kFree) table[slot] = group;
      group = table[slot];
    }
    if (group == groups.count) firsts[groups.count++] = i;
    groups.of_row.mutable_data<int32_t>()[i] = group;
  }
}

// The widest type of the same kind, in which distinct values stay distinct.
absl::StatusOr<DType> KeyType(DType dtype) {
  if (dtype == DType::kString) return dtype;
  if (kFloatTypes.Contains(dtype)) return DType::kFloat64;
  if (kIntegerTypes.Contains(dtype) || dtype == DType::kBool)
    return DType::kInt64;
  return UnsupportedDType(dtype);
}

absl::StatusOr<Groups> GroupRows(const KernelContext& context,
                                 const Tensor& matrix) {
  const int64_t rows = matrix.dim(0);
  if (rows > std::numeric_limits<int32_t>::max())
    return InvalidArgument("there must be fewer than 2^31 values, not ", rows);
  const auto slots =
      static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * rows)));
  ASSIGN_OR_RETURN(const DType key_type, KeyType(matrix.dtype()));
  ASSIGN_OR_RETURN(const Tensor keys, Converted(context, matrix, key_type));
  ASSIGN_OR_RETURN(Tensor table,
                   context.AllocateTemporary(DType::kInt32, {slots}));
  Groups groups;
  ASSIGN_OR_RETURN(groups.of_row,
                   context.AllocateTemporary(DType::kInt32, {rows}));
  ASSIGN_OR_RETURN(groups.first_rows,
                   context.AllocateTemporary(DType::kInt64, {rows}));
  const auto number = key_type == DType::kString  ? NumberGroups<std::string>
                      : key_type == DType::kInt64 ? NumberGroups<int64_t>
                                                  : NumberGroups<double>;
  number(keys, table.mutable_values<int32_t>(), groups);
  return groups;
}

absl::Status SetOutputToIndices(KernelContext& context, int index,
                                const Tensor& indices, DType dtype) {
  if (!kIndexTypes.Contains(dtype)) return UnsupportedDType(dtype);
  ASSIGN_OR_RETURN(Tensor output, Converted(context, indices, dtype));
  context.SetOutput(index, std::move(output));
  return absl::OkStatus();
}

// The axis whose slices are compared, if that is known.
absl::StatusOr<std::optional<int>> UniqueAxis(const Operands& operands) {
  const Shape& x = operands.shape(0);
  if (operands.size() > 1) {
    ASSIGN_OR_RETURN(const Integers axes,
                     operands.Vector(1, kUnknownDim, "the axis"));
    if (axes.size() > 1)
      return InvalidArgument("there may be one axis, not ", axes.size());
    if (axes.size() != 0) {
      if (!axes.known() || !x.has_rank()) return std::optional<int>();
      ASSIGN_OR_RETURN(const int axis, CanonicalAxis(axes[0], x.rank()));
      return std::optional(axis);
    }
  }
  RETURN_IF_ERROR(WithRank(x, 1, "x").status());
  return std::optional(0);
}

absl::Status UniqueShapes(const ShapeContext& context) {
  const Shape& x = context.inputs[0];
  ASSIGN_OR_RETURN(const std::optional<int> axis,
                   UniqueAxis(Operands(context)));
  std::ranges::fill(context.outputs, Shape::UnknownDims(1));
  if (!axis) {
    ASSIGN_OR_RETURN(context.outputs[0], ShapeOfRank(RankOrUnknown(x)));
  } else if (x.has_rank()) {
    context.outputs[0] = x;
    context.outputs[0][*axis] = kUnknownDim;
    context.outputs[1] = {x[*axis]};
  }
  return absl::OkStatus();
}

// A matrix with a row for each slice of `x` along the view's axis.
absl::StatusOr<Tensor> SlicesAsRows(const KernelContext& context,
                                    const Tensor& x, const AxisView& view) {
  const Shape shape = {view.length, view.outer * view.inner};
  if (view.outer == 1) return x.Reshaped(shape);
  ASSIGN_OR_RETURN(Tensor rows, context.AllocateTemporary(x.dtype(), shape));
  Region slices = Region::Whole({view.outer, view.length, view.inner});
  std::swap(slices.axes[0], slices.axes[1]);
  CopyRegion(x, slices, rows, slices.Packed(), context.resources());
  RETURN_IF_ERROR(rows.CountText());
  return rows;
}

class UniqueKernel final : public Kernel {
 public:
  explicit UniqueKernel(const KernelSpec& spec)
      : index_type_(spec.attrs.Type("out_idx")) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    ASSIGN_OR_RETURN(const std::optional<int> axis,
                     UniqueAxis(Operands(context)));
    const AxisView view = AxisView::Of(x.shape(), *axis);
    ASSIGN_OR_RETURN(const Tensor rows, SlicesAsRows(context, x, view));
    ASSIGN_OR_RETURN(Groups groups, GroupRows(context, rows));
    Shape shape = x.shape();
    shape[*axis] = groups.count;
    ASSIGN_OR_RETURN(Tensor * y, context.AllocateOutput(0, x.dtype(), shape));
    if (y->num_elements() > 0) {
      const absl::Span<int64_t> offsets =
          groups.first_rows.mutable_values<int64_t>().first(groups.count);
      for (int64_t& offset : offsets) offset *= view.inner;
      const int64_t matrix_size = view.length * view.inner;
      for (int64_t matrix = 0; matrix < view.outer; ++matrix) {
        CopyRuns(x.View(matrix * matrix_size, {matrix_size}), offsets,
                 view.inner, *y, matrix * groups.count * view.inner);
      }
    }
    RETURN_IF_ERROR(SetOutputToIndices(context, 1, groups.of_row, index_type_));
    return context.num_outputs() > 2 ? Count(context, groups)
                                     : absl::OkStatus();
  }

 private:
  absl::Status Count(KernelContext& context, const Groups& groups) const {
    ASSIGN_OR_RETURN(Tensor counts,
                     context.AllocateTemporary(DType::kInt32, {groups.count}));
    std::ranges::fill(counts.mutable_values<int32_t>(), 0);
    for (const int32_t group : groups.of_row.values<int32_t>())
      ++counts.mutable_data<int32_t>()[group];
    return SetOutputToIndices(context, 2, counts, index_type_);
  }

  const DType index_type_;
};

class ListDiffKernel final : public Kernel {
 public:
  explicit ListDiffKernel(const KernelSpec& spec)
      : index_type_(spec.attrs.Type("out_idx")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    RETURN_IF_ERROR(WithRank(operands.shape(0), 1, "x").status());
    RETURN_IF_ERROR(WithRank(operands.shape(1), 1, "y").status());
    return Shape::UnknownDims(1);
  }

  // With y put before x, a value is missing from y exactly if its group starts
  // in x.
  absl::Status Run(KernelContext& context) const override {
    RETURN_IF_ERROR(OutputShape(Operands(context)).status());
    const Tensor& x = context.input(0);
    const Tensor& y = context.input(1);
    const int64_t start = y.dim(0);
    ASSIGN_OR_RETURN(Tensor both, context.AllocateTemporary(
                                      x.dtype(), {start + x.dim(0), 1}));
    const Region of_x = Region::Whole(x.shape());
    const Region of_y = Region::Whole(y.shape());
    CopyRegion(y, of_y, both, of_y, context.resources());
    CopyRegion(x, of_x, both, {start, of_x.axes}, context.resources());
    RETURN_IF_ERROR(both.CountText());
    ASSIGN_OR_RETURN(const Groups groups, GroupRows(context, both));

    ASSIGN_OR_RETURN(Tensor kept,
                     context.AllocateTemporary(DType::kInt64, x.shape()));
    int64_t count = 0;
    for (int64_t i = 0; i < x.dim(0); ++i) {
      const int32_t group = groups.of_row.data<int32_t>()[start + i];
      if (groups.first_rows.data<int64_t>()[group] >= start)
        kept.mutable_data<int64_t>()[count++] = i;
    }
    ASSIGN_OR_RETURN(Tensor * out,
                     context.AllocateOutput(0, x.dtype(), {count}));
    CopyRuns(x, kept.values<int64_t>().first(count), 1, *out, 0);
    return SetOutputToIndices(context, 1, kept.View(0, {count}), index_type_);
  }

 private:
  const DType index_type_;
};

constexpr std::string_view kAttrs = "T: type; out_idx: type = int32";
constexpr std::string_view kAttrsWithAxis =
    "T: type; Taxis: type = int64; out_idx: type = int32";

constexpr OpDefinition UniqueOp(std::string_view name,
                                std::string_view signature,
                                std::string_view attrs) {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = UniqueShapes,
          .cost = FlopsPerInput<1>,
          .cpu = Construct<UniqueKernel>};
}

const OpRegistration kOps = {
    UniqueOp("Unique", "(x: T) -> (y: T, idx: out_idx)", kAttrs),
    UniqueOp("UniqueV2", "(x: T, axis: Taxis) -> (y: T, idx: out_idx)",
             kAttrsWithAxis),
    UniqueOp("UniqueWithCounts",
             "(x: T) -> (y: T, idx: out_idx, count: out_idx)", kAttrs),
    UniqueOp("UniqueWithCountsV2",
             "(x: T, axis: Taxis) -> (y: T, idx: out_idx, count: out_idx)",
             kAttrsWithAxis),
    {.name = "ListDiff",
     .signature = "(x: T, y: T) -> (out: T, idx: out_idx)",
     .attrs = kAttrs,
     .shape = ShapeFromKernel<ListDiffKernel>,
     .cost = FlopsPerInput<1>,
     .cpu = Construct<ListDiffKernel>},
};

}  // namespace
}  // namespace stepscope
