// Moves diagonals into matrices and out of them. Diagonal 0 is the main one,
// and those above it are positive.

#include <algorithm>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/linalg/matrix_shape.h"

namespace stepscope {
namespace {

// Adjacent diagonals. Packed, they are rows of one length, the highest first.
struct Band {
  int64_t lowest = 0;
  int64_t highest = 0;

  int64_t count() const { return highest - lowest + 1; }
  // Returns the length of the longest diagonal.
  int64_t LengthIn(int64_t rows, int64_t columns) const {
    return std::min(rows + std::min<int64_t>(highest, 0),
                    columns - std::max<int64_t>(lowest, 0));
  }
};

// The band that input `index` names, if it is known. The first version of each
// op has no such input, and means the main diagonal.
absl::StatusOr<std::optional<Band>> ReadBand(const Operands& operands,
                                             int index) {
  if (index >= operands.size()) return Band();
  ASSIGN_OR_RETURN(const Integers k, operands.Elements(index));
  if (operands.shape(index).rank() > 1 || k.size() == 0 || k.size() > 2) {
    return InvalidArgument("k must be one number or a pair, but its shape is ",
                           operands.shape(index));
  }
  if (!k.known()) return std::nullopt;
  const Band band{k[0], k[k.size() - 1]};
  if (band.count() > 0) return band;
  return InvalidArgument("k must name the lower diagonal first, but it is ",
                         band.lowest, ", ", band.highest);
}

// The shape of a band of input 0, packed.
absl::StatusOr<Shape> PackedShape(const Operands& operands, int band_input) {
  ASSIGN_OR_RETURN(const std::optional<Band> band,
                   ReadBand(operands, band_input));
  ASSIGN_OR_RETURN(const MatrixShape matrices,
                   MatrixShape::Of(operands.shape(0), "the input"));
  if (!band) return Shape::UnknownRank();
  const auto& [batch, rows, columns] = matrices;
  int64_t length = kUnknownDim;
  if (rows != kUnknownDim && columns != kUnknownDim) {
    for (const int64_t k : {band->lowest, band->highest}) {
      if (k != 0 && (k <= -rows || k >= columns)) {
        return InvalidArgument("a matrix of ", rows, " by ", columns,
                               " has no diagonal ", k);
      }
    }
    length = band->LengthIn(rows, columns);
  }
  return band->count() == 1 ? matrices.Batched({length})
                            : matrices.Batched({band->count(), length});
}

// Whether a shorter diagonal is aligned to the left or the right of its packed
// row.
class Alignment {
 public:
  explicit Alignment(const Attrs& attrs) {
    if (attrs.Find("align") == nullptr) return;
    right_above_ = attrs.String("align").starts_with("RIGHT");
    right_below_ = attrs.String("align").ends_with("RIGHT");
  }

  // Calls `visit(in_matrices, in_packed)` with the regions of each diagonal.
  void ForEachDiagonal(
      const Band& band, const Tensor& matrices, const Tensor& packed,
      absl::FunctionRef<void(const Region&, const Region&)> visit) const {
    if (matrices.num_elements() == 0 || packed.num_elements() == 0) return;
    const int64_t rows = matrices.dim(matrices.rank() - 2);
    const int64_t columns = matrices.shape().back();
    const int64_t batch = matrices.num_elements() / (rows * columns);
    const int64_t room = packed.shape().back();
    for (int64_t k = band.lowest; k <= band.highest; ++k) {
      const int64_t length = Band{k, k}.LengthIn(rows, columns);
      if (length <= 0) continue;
      const bool right = (k < 0 || right_above_) && (k > 0 || right_below_);
      visit({.first = k >= 0 ? k : -k * columns,
             .axes = {{batch, rows * columns}, {length, columns + 1}}},
            {.first = (band.highest - k) * room + (right ? room - length : 0),
             .axes = {{batch, band.count() * room}, {length, 1}}});
    }
  }

  void Unpack(const Band& band, const Tensor& packed, Tensor& matrices,
              const StepResources& resources) const {
    ForEachDiagonal(band, matrices, packed,
                    [&](const Region& to, const Region& from) {
                      CopyRegion(packed, from, matrices, to, resources);
                    });
  }

 private:
  bool right_above_ = false;
  bool right_below_ = false;
};

// Allocates the output and fills it with an input's value, or with zero if the
// op has no such input.
absl::StatusOr<Tensor*> PaddedOutput(KernelContext& context, const Shape& shape,
                                     int padding_input) {
  const Tensor* padding = padding_input < context.num_inputs()
                              ? &context.input(padding_input)
                              : nullptr;
  if (padding != nullptr && padding->num_elements() != 1) {
    return InvalidArgument("padding_value must be one value, but its shape is ",
                           padding->shape());
  }
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, context.input(0).dtype(), shape));
  FillRegion(padding, *output, Region::Whole(shape), context.resources());
  return output;
}

class MatrixDiagPart final : public Kernel {
 public:
  explicit MatrixDiagPart(const KernelSpec& spec) : alignment_(spec.attrs) {}

  static absl::StatusOr<Shape> OutputShape(const Operands& operands) {
    return PackedShape(operands, 1);
  }

  absl::Status Run(KernelContext& context) const override {
    const Operands operands(context);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(operands));
    ASSIGN_OR_RETURN(Tensor * packed, PaddedOutput(context, shape, 2));
    const Tensor& matrices = context.input(0);
    alignment_.ForEachDiagonal(**ReadBand(operands, 1), matrices, *packed,
                               [&](const Region& from, const Region& to) {
                                 CopyRegion(matrices, from, *packed, to,
                                            context.resources());
                               });
    return absl::OkStatus();
  }

 private:
  const Alignment alignment_;
};

class MatrixSetDiag final : public Kernel {
 public:
  explicit MatrixSetDiag(const KernelSpec& spec) : alignment_(spec.attrs) {}

  static absl::StatusOr<Shape> OutputShape(const Operands& operands) {
    ASSIGN_OR_RETURN(const Shape packed, PackedShape(operands, 2));
    if (MergeShapes(packed, operands.shape(1)).ok()) return operands.shape(0);
    return InvalidArgument("the diagonals must have the shape ", packed,
                           ", not ", operands.shape(1));
  }

  absl::Status Run(KernelContext& context) const override {
    const Operands operands(context);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(operands));
    const Tensor& input = context.input(0);
    ASSIGN_OR_RETURN(Tensor * matrices, context.ReuseInputOrAllocateOutput(
                                            {0}, 0, input.dtype(), shape));
    if (matrices->bytes() != input.bytes()) {
      const Region whole = Region::Whole(shape);
      CopyRegion(input, whole, *matrices, whole, context.resources());
    }
    alignment_.Unpack(**ReadBand(operands, 2), context.input(1), *matrices,
                      context.resources());
    return absl::OkStatus();
  }

 private:
  const Alignment alignment_;
};

class MatrixDiag final : public Kernel {
 public:
  explicit MatrixDiag(const KernelSpec& spec) : alignment_(spec.attrs) {}

  static absl::StatusOr<Shape> OutputShape(const Operands& operands) {
    ASSIGN_OR_RETURN(const std::optional<Band> band, ReadBand(operands, 1));
    ASSIGN_OR_RETURN(const auto rows, ReadSize(operands, 2, "num_rows"));
    ASSIGN_OR_RETURN(const auto columns, ReadSize(operands, 3, "num_cols"));
    const Shape& packed = operands.shape(0);
    if (!band || !packed.has_rank()) return Shape::UnknownRank();
    const int batch_rank = packed.rank() - (band->count() == 1 ? 1 : 2);
    if (batch_rank < 0 ||
        (band->count() > 1 && !DimsAgree(packed[batch_rank], band->count()))) {
      return InvalidArgument("k names ", band->count(),
                             " diagonals, which the shape ", packed,
                             " does not hold");
    }
    Dims sides = {kUnknownDim, kUnknownDim};
    if (rows && columns && packed.back() != kUnknownDim) {
      ASSIGN_OR_RETURN(sides, Sides(*band, packed.back(), *rows, *columns));
    }
    Shape shape(packed.dims().first(batch_rank));
    shape.Append(sides);
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    const Operands operands(context);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(operands));
    ASSIGN_OR_RETURN(Tensor * matrices, PaddedOutput(context, shape, 4));
    alignment_.Unpack(**ReadBand(operands, 1), context.input(0), *matrices,
                      context.resources());
    return absl::OkStatus();
  }

 private:
  // A size that the op is to choose.
  static constexpr int64_t kAny = -1;

  static absl::StatusOr<std::optional<int64_t>> ReadSize(
      const Operands& operands, int index, std::string_view what) {
    if (index >= operands.size()) return kAny;
    RETURN_IF_ERROR(operands.CheckScalar(index, what));
    return operands.Single(index, what);
  }

  static absl::StatusOr<Dims> Sides(const Band& band, int64_t length,
                                    int64_t rows, int64_t columns) {
    ASSIGN_OR_RETURN(const int64_t min_rows,
                     AddDims(length, std::max<int64_t>(-band.highest, 0)));
    ASSIGN_OR_RETURN(const int64_t min_columns,
                     AddDims(length, std::max<int64_t>(band.lowest, 0)));
    if (rows == kAny && columns == kAny)
      rows = columns = std::max(min_rows, min_columns);
    if (rows == kAny) rows = min_rows;
    if (columns == kAny) columns = min_columns;
    if (rows >= min_rows && columns >= min_columns &&
        (rows == min_rows || columns == min_columns)) {
      return Dims{rows, columns};
    }
    return InvalidArgument("the diagonals need a matrix of ", min_rows, " by ",
                           min_columns, ", or more on one side only, not ",
                           rows, " by ", columns);
  }

  const Alignment alignment_;
};

template <typename KernelClass>
constexpr OpDefinition BandOp(std::string_view name, std::string_view signature,
                              std::string_view attrs = "T: type") {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = ShapeFrom<KernelClass::OutputShape>,
          .cost = CopyCost,
          .cpu = Construct<KernelClass>};
}

constexpr std::string_view kAlignedAttrs =
    "T: type; align: {'LEFT_RIGHT', 'RIGHT_LEFT', 'LEFT_LEFT', 'RIGHT_RIGHT'} "
    "= 'RIGHT_LEFT'";
constexpr std::string_view kDiagSignature =
    "(diagonal: T, k: int32, num_rows: int32, num_cols: int32, "
    "padding_value: T) -> (output: T)";
constexpr std::string_view kPartSignature =
    "(input: T, k: int32, padding_value: T) -> (diagonal: T)";
constexpr std::string_view kSetSignature =
    "(input: T, diagonal: T, k: int32) -> (output: T)";

const OpRegistration kOps = {
    BandOp<MatrixDiag>("MatrixDiag", "(diagonal: T) -> (output: T)"),
    BandOp<MatrixDiag>("MatrixDiagV2", kDiagSignature),
    BandOp<MatrixDiag>("MatrixDiagV3", kDiagSignature, kAlignedAttrs),
    BandOp<MatrixDiagPart>("MatrixDiagPart", "(input: T) -> (diagonal: T)"),
    BandOp<MatrixDiagPart>("MatrixDiagPartV2", kPartSignature),
    BandOp<MatrixDiagPart>("MatrixDiagPartV3", kPartSignature, kAlignedAttrs),
    BandOp<MatrixSetDiag>("MatrixSetDiag",
                          "(input: T, diagonal: T) -> (output: T)"),
    BandOp<MatrixSetDiag>("MatrixSetDiagV2", kSetSignature),
    BandOp<MatrixSetDiag>("MatrixSetDiagV3", kSetSignature, kAlignedAttrs),
};

}  // namespace
}  // namespace stepscope
