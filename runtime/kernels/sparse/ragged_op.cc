// RaggedTensorToTensor: pads or cuts the rows of a ragged tensor to one length.
// A ragged tensor is its values and a chain of partitions, outermost first.
// Each partition divides a list of items into rows, and those rows are the
// items of the partition before it.

#include <algorithm>
#include <vector>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"

namespace stepscope {
namespace {

constexpr int kShape = 0;
constexpr int kValues = 1;
constexpr int kDefault = 2;
constexpr int kFirstPartition = 3;

// The place of an item that is cut off.
constexpr int64_t kNowhere = -1;

enum class Encoding {
  // Where each row starts, and then where the last one ends.
  kRowSplits,
  // The row of each item.
  kValueRowIds,
};

class Partition {
 public:
  // Checks that the rows are in order, and among the first `max_rows`.
  static absl::StatusOr<Partition> Create(Encoding encoding,
                                          const Integers& numbers,
                                          int64_t max_rows) {
    const bool is_splits = encoding == Encoding::kRowSplits;
    const std::string_view what = is_splits ? "row splits" : "value row ids";
    int64_t last = 0;
    for (int64_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] < last) {
        return InvalidArgument("the ", what,
                               " must be sorted and not negative, but element ",
                               i, " is ", numbers[i]);
      }
      last = numbers[i];
    }
    if (is_splits && (numbers.size() == 0 || numbers[0] != 0))
      return InvalidArgument("the row splits must start with 0");
    if (is_splits ? numbers.size() - 1 > max_rows
                  : numbers.size() > 0 && last >= max_rows) {
      return InvalidArgument("the ", what, " describe more than the ", max_rows,
                             " rows that there are");
    }
    return Partition(encoding, numbers, is_splits ? last : numbers.size());
  }

  int64_t num_items() const { return num_items_; }

  // May leave out empty rows.
  void ForEachRow(
      absl::FunctionRef<void(int64_t row, int64_t first_item, int64_t length)>
          visit) const {
    if (encoding_ == Encoding::kRowSplits) {
      for (int64_t row = 0; row + 1 < numbers_.size(); ++row)
        visit(row, numbers_[row], numbers_[row + 1] - numbers_[row]);
      return;
    }
    for (int64_t item = 0; item < num_items_;) {
      const int64_t first = item;
      while (item < num_items_ && numbers_[item] == numbers_[first]) ++item;
      visit(numbers_[first], first, item - first);
    }
  }

  int64_t LongestRow() const {
    int64_t longest = 0;
    ForEachRow([&](int64_t /*row*/, int64_t /*first_item*/, int64_t length) {
      longest = std::max(longest, length);
    });
    return longest;
  }

 private:
  Partition(Encoding encoding, const Integers& numbers, int64_t num_items)
      : encoding_(encoding), numbers_(numbers), num_items_(num_items) {}

  Encoding encoding_;
  Integers numbers_;
  int64_t num_items_;
};

// What the attribute row_partition_types says.
struct Layout {
  // Whether a scalar with the number of rows comes before the partitions.
  bool has_row_count = false;
  std::vector<Encoding> encodings;

  static absl::StatusOr<Layout> Of(const Attrs& attrs) {
    absl::Span<const std::string> names = attrs.Strings("row_partition_types");
    if (std::ssize(names) != attrs.Int("num_row_partition_tensors")) {
      return InvalidArgument(
          "row_partition_types must name one type for each partition tensor");
    }
    Layout layout{.has_row_count = names[0] == "FIRST_DIM_SIZE"};
    for (const std::string& name :
         names.subspan(layout.has_row_count ? 1 : 0)) {
      if (name != "ROW_SPLITS" && name != "VALUE_ROWIDS") {
        return InvalidArgument(
            "a row partition must be ROW_SPLITS or VALUE_ROWIDS, not '", name,
            "'");
      }
      layout.encodings.push_back(name == "ROW_SPLITS" ? Encoding::kRowSplits
                                                      : Encoding::kValueRowIds);
    }
    if (layout.encodings.empty())
      return InvalidArgument("a row partition must follow FIRST_DIM_SIZE");
    if (!layout.has_row_count && layout.encodings[0] != Encoding::kRowSplits)
      return InvalidArgument("FIRST_DIM_SIZE must come before VALUE_ROWIDS");
    return layout;
  }
};

// Reads the `shape` input. There, -1 is an unknown size, and a scalar -1 is an
// unknown rank.
absl::StatusOr<Shape> RequestedShape(const Operands& operands) {
  ASSIGN_OR_RETURN(const Integers sizes, operands.Elements(kShape));
  const Shape& form = operands.shape(kShape);
  if (form.rank() > 1 ||
      (form == Shape() && sizes.known() && sizes[0] != kUnknownDim))
    return InvalidArgument("the shape must be a vector, or the scalar -1");
  if (form.rank() == 0) return Shape::UnknownRank();
  ASSIGN_OR_RETURN(Shape shape, ShapeOfRank(sizes.size()));
  for (int axis = 0; sizes.known() && axis < shape.rank(); ++axis) {
    if (sizes[axis] < kUnknownDim)
      return InvalidArgument("the shape has a size of ", sizes[axis]);
    shape[axis] = sizes[axis];
  }
  return shape;
}

// All that is known of the result without reading the partitions.
absl::StatusOr<Shape> PartialShape(const Operands& operands,
                                   const Layout& layout) {
  ASSIGN_OR_RETURN(Shape requested, RequestedShape(operands));
  const Shape& values = operands.shape(kValues);
  if (!values.has_rank()) return requested;
  if (values.rank() == 0)
    return InvalidArgument("the values must not be a scalar");
  const absl::Span<const int64_t> item = values.dims().subspan(1);
  const Shape& padding = operands.shape(kDefault);
  if (padding.rank() > std::ssize(item) ||
      !std::ranges::equal(padding.dims(), item.last(padding.rank()),
                          [](int64_t from, int64_t to) {
                            return from == 1 || DimsAgree(from, to);
                          })) {
    return InvalidArgument("default_value has the shape ", padding,
                           ", which does not broadcast to ", Shape(item));
  }
  ASSIGN_OR_RETURN(Shape shape, ShapeOfRank(1 + std::ssize(layout.encodings)));
  shape.Append(item);
  if (!MergeShapes(shape, requested).ok()) {
    return InvalidArgument("a ragged tensor of the shape ", shape,
                           " cannot take the shape ", requested);
  }
  return MergeShapes(shape, requested);
}

absl::Status PaddedShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Layout layout, Layout::Of(context.attrs));
  ASSIGN_OR_RETURN(context.outputs[0], PartialShape(Operands(context), layout));
  return absl::OkStatus();
}

void FillWithBroadcast(const Tensor& value, Tensor& output,
                       const StepResources& resources) {
  const Region to = Region::Whole(output.shape());
  const Dims strides = RowMajorStrides(value.shape());
  Region from = to;
  for (int axis = 0; axis < output.rank(); ++axis) {
    const int own = axis - (output.rank() - value.rank());
    from.axes[axis].stride = own >= 0 && value.dim(own) != 1 ? strides[own] : 0;
  }
  CopyRegion(value, from, output, to, resources);
}

// Copies the values that are not cut off into an output that is not empty.
absl::Status PlaceValues(const KernelContext& context,
                         absl::Span<const Partition> partitions,
                         Tensor& output) {
  const Shape& shape = output.shape();
  // For each row of the current partition, its position among the output's
  // rows at that depth. The outermost rows need no table.
  Tensor places;
  const auto place_of = [&](int64_t row) {
    if (places.has_value()) return places.data<int64_t>()[row];
    return row < shape[0] ? row : kNowhere;
  };
  const int innermost = static_cast<int>(partitions.size()) - 1;
  for (int level = 0; level < innermost; ++level) {
    const int64_t width = shape[level + 1];
    ASSIGN_OR_RETURN(Tensor inner,
                     context.AllocateTemporary(
                         DType::kInt64, {partitions[level].num_items()}));
    partitions[level].ForEachRow(
        [&](int64_t row, int64_t first, int64_t length) {
          const int64_t place = place_of(row);
          for (int64_t i = 0; i < length; ++i) {
            inner.mutable_data<int64_t>()[first + i] =
                place != kNowhere && i < width ? place * width + i : kNowhere;
          }
        });
    places = std::move(inner);
  }
  const int64_t width = shape[innermost + 1];
  const int64_t item_size = shape.Product(innermost + 2, shape.rank());
  partitions.back().ForEachRow([&](int64_t row, int64_t first, int64_t length) {
    const int64_t place = place_of(row);
    if (place == kNowhere || length == 0) return;
    CopyRuns(context.input(kValues), {first * item_size},
             std::min(length, width) * item_size, output,
             place * width * item_size);
  });
  return absl::OkStatus();
}

class RaggedToDenseKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(Layout layout, Layout::Of(spec.attrs));
    return std::make_unique<RaggedToDenseKernel>(std::move(layout));
  }

  explicit RaggedToDenseKernel(Layout layout) : layout_(std::move(layout)) {}

  absl::Status Run(KernelContext& context) const override {
    const Operands operands(context);
    const Tensor& values = context.input(kValues);
    ASSIGN_OR_RETURN(Shape shape, PartialShape(operands, layout_));
    ASSIGN_OR_RETURN(int64_t count, CountRows(operands));
    if (shape[0] == kUnknownDim) shape[0] = count;
    absl::InlinedVector<Partition, 4> partitions;
    int input = kFirstPartition + (layout_.has_row_count ? 1 : 0);
    for (const Encoding encoding : layout_.encodings) {
      ASSIGN_OR_RETURN(const Integers numbers, operands.Elements(input++));
      ASSIGN_OR_RETURN(const Partition partition,
                       Partition::Create(encoding, numbers, count));
      partitions.push_back(partition);
      count = partition.num_items();
      int64_t& width = shape[static_cast<int>(partitions.size())];
      if (width == kUnknownDim) width = partition.LongestRow();
    }
    if (count > values.dim(0)) {
      return InvalidArgument("the rows hold ", count,
                             " values, but there are only ", values.dim(0));
    }
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, values.dtype(), shape));
    if (output->num_elements() == 0) return absl::OkStatus();
    FillWithBroadcast(context.input(kDefault), *output, context.resources());
    return PlaceValues(context, partitions, *output);
  }

 private:
  absl::StatusOr<int64_t> CountRows(const Operands& operands) const {
    ASSIGN_OR_RETURN(const Integers first, operands.Elements(kFirstPartition));
    if (!layout_.has_row_count) return first.size() - 1;
    RETURN_IF_ERROR(operands.CheckScalar(kFirstPartition, "FIRST_DIM_SIZE"));
    if (first[0] >= 0) return first[0];
    return InvalidArgument("FIRST_DIM_SIZE must not be negative, but is ",
                           first[0]);
  }

  const Layout layout_;
};

const OpRegistration kOps = {
    {.name = "RaggedTensorToTensor",
     .signature =
         "(shape: Tshape, values: T, default_value: T, row_partition_tensors: "
         "num_row_partition_tensors * Tindex) -> (result: T)",
     .attrs = "T: type; Tindex: type; Tshape: type; num_row_partition_tensors: "
              "int >= 1; row_partition_types: list(string)",
     .shape = PaddedShape,
     .cost = FlopsPerOutput<0>,
     .cpu = RaggedToDenseKernel::Create},
};

}  // namespace
}  // namespace stepscope
