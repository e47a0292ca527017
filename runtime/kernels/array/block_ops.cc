// Ops that trade blocks of an image for batch entries or for channels.

#include <array>

#include "absl/functional/function_ref.h"
#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"

namespace stepscope {
namespace {

absl::StatusOr<int64_t> DivideDim(int64_t dim, int64_t divisor,
                                  std::string_view what) {
  if (dim == kUnknownDim) return dim;
  if (dim % divisor != 0) {
    return InvalidArgument(what, " is ", dim, ", which is not a multiple of ",
                           divisor);
  }
  return dim / divisor;
}

absl::StatusOr<int64_t> CountPaddedBlocks(int64_t dim, int64_t block,
                                          int64_t margin) {
  ASSIGN_OR_RETURN(const int64_t padded, AddDims(dim, margin));
  return DivideDim(padded, block, "a padded dimension");
}

absl::StatusOr<int64_t> CropBlocks(int64_t blocks, int64_t block,
                                   int64_t margin) {
  ASSIGN_OR_RETURN(const int64_t full, MultiplyDims(blocks, block));
  if (full == kUnknownDim) return full;
  if (margin > full) {
    return InvalidArgument("cannot crop ", margin, " from a dimension of ",
                           full);
  }
  return full - margin;
}

enum class Direction { kFromSpace, kToSpace };

template <Direction kDirection>
absl::StatusOr<Shape> BatchBlockShape(const Operands& operands) {
  constexpr bool kFromSpace = kDirection == Direction::kFromSpace;
  ASSIGN_OR_RETURN(const Integers block,
                   operands.Vector(1, kUnknownDim, "block_shape"));
  ASSIGN_OR_RETURN(const Integers margins,
                   operands.Margins(2, block.size(),
                                    kFromSpace ? "the paddings" : "the crops"));
  Shape shape = operands.shape(0);
  if (!shape.has_rank()) return shape;
  if (shape.rank() <= block.size()) {
    return InvalidArgument("the input needs a batch dimension and ",
                           block.size(), " more, but its shape is ", shape);
  }
  if (!block.known() || !margins.known())
    return Shape::UnknownDims(shape.rank());

  int64_t block_size = 1;
  for (int64_t i = 0; i < block.size(); ++i) {
    if (block[i] < 1)
      return InvalidArgument("block_shape must be positive, not ", block[i]);
    ASSIGN_OR_RETURN(block_size, MultiplyDims(block_size, block[i]));
    ASSIGN_OR_RETURN(const int64_t margin,
                     AddDims(margins[2 * i], margins[2 * i + 1]));
    int64_t& dim = shape[static_cast<int>(i) + 1];
    ASSIGN_OR_RETURN(dim, kFromSpace ? CountPaddedBlocks(dim, block[i], margin)
                                     : CropBlocks(dim, block[i], margin));
  }
  ASSIGN_OR_RETURN(shape[0],
                   kFromSpace ? MultiplyDims(shape[0], block_size)
                              : DivideDim(shape[0], block_size, "the batch"));
  return shape;
}

// For each position within a block, visits the elements at that position of
// every block, in both layouts. Neither shape may be empty.
void ForEachPlaceInBlock(
    const Shape& space_shape, const Shape& batch_shape, const Integers& block,
    const Integers& margins,
    absl::FunctionRef<void(const Region& space, const Region& batch)> visit) {
  const int64_t images = space_shape[0];
  for (int64_t place = 0; place < batch_shape[0] / images; ++place) {
    Region space = Region::Whole(space_shape);
    Region batch = Region::Whole(batch_shape);
    batch.Narrow(0, place * images, images);
    int64_t rest = place;
    for (int64_t i = block.size() - 1; i >= 0; rest /= block[i--]) {
      const int axis = static_cast<int>(i) + 1;
      // Where the place of the first block is; below 0 if in the margin.
      const int64_t start = rest % block[i] - margins[2 * i];
      const auto blocks_before = [&](int64_t position) {
        return position <= start ? 0 : (position - start - 1) / block[i] + 1;
      };
      const int64_t first = blocks_before(0);
      const int64_t count = blocks_before(space_shape[axis]) - first;
      batch.Narrow(axis, first, count);
      space.Narrow(axis, start + first * block[i], count, block[i]);
    }
    visit(space, batch);
  }
}

template <Direction kDirection>
absl::Status MoveBatchBlocks(KernelContext& context) {
  const Operands operands(context);
  const Tensor& input = context.input(0);
  ASSIGN_OR_RETURN(const Shape shape, BatchBlockShape<kDirection>(operands));
  ASSIGN_OR_RETURN(const Integers block, operands.Elements(1));
  ASSIGN_OR_RETURN(const Integers margins, operands.Elements(2));
  if (shape == input.shape() && input.num_elements() > 0) {
    context.SetOutput(0, input);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, input.dtype(), shape));
  if (output->num_elements() > input.num_elements())
    FillRegion(nullptr, *output, Region::Whole(shape), context.resources());
  if (input.num_elements() == 0 || output->num_elements() == 0)
    return absl::OkStatus();
  constexpr bool kFromSpace = kDirection == Direction::kFromSpace;
  ForEachPlaceInBlock(
      kFromSpace ? input.shape() : shape, kFromSpace ? shape : input.shape(),
      block, margins, [&](const Region& space, const Region& batch) {
        CopyRegion(input, kFromSpace ? space : batch, *output,
                   kFromSpace ? batch : space, context.resources());
      });
  return absl::OkStatus();
}

// Both layouts are orders of the same six axes, so the op is a transposition.
template <Direction kDirection>
class DepthBlockKernel final : public Kernel {
 public:
  explicit DepthBlockKernel(const KernelSpec& spec)
      : block_(spec.attrs.Int("block_size")),
        channels_last_(spec.attrs.String("data_format") == "NHWC"),
        vectorized_(spec.attrs.String("data_format") == "NCHW_VECT_C") {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    if (vectorized_) {
      return InvalidArgument(
          "NCHW_VECT_C is a layout for quantised GPU kernels; use NHWC or "
          "NCHW");
    }
    ASSIGN_OR_RETURN(Shape shape, WithRank(operands.shape(0), 4, "the input"));
    ASSIGN_OR_RETURN(const int64_t area, MultiplyDims(block_, block_));
    for (const int axis : {height_axis(), height_axis() + 1}) {
      ASSIGN_OR_RETURN(
          shape[axis],
          kFromSpace ? DivideDim(shape[axis], block_, "the height or the width")
                     : MultiplyDims(shape[axis], block_));
    }
    int64_t& depth = shape[depth_axis()];
    ASSIGN_OR_RETURN(depth, kFromSpace ? MultiplyDims(depth, area)
                                       : DivideDim(depth, area, "the depth"));
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    if (input.num_elements() == 0)
      return context.AllocateOutput(0, input.dtype(), shape).status();

    const Shape& space = kFromSpace ? input.shape() : shape;
    const std::array<int64_t, kNumAxes> sizes = {
        space[0], space[height_axis()] / block_,
        block_,   space[height_axis() + 1] / block_,
        block_,   space[depth_axis()]};
    const Order& space_order = channels_last_ ? kSpaceNhwc : kSpaceNchw;
    const Order& depth_order = channels_last_ ? kDepthNhwc : kDepthNchw;
    std::array<int64_t, kNumAxes> strides = {};
    int64_t stride = input.num_elements();
    for (const Axis axis : kFromSpace ? space_order : depth_order)
      strides[axis] = stride /= sizes[axis];
    Region region;
    for (const Axis axis : kFromSpace ? depth_order : space_order)
      region.axes.push_back({sizes[axis], strides[axis]});
    return SetOutputToRegion(context, 0, input, region, shape);
  }

 private:
  static constexpr bool kFromSpace = kDirection == Direction::kFromSpace;

  // kY and kX count blocks; kDy and kDx are the place within one.
  enum Axis { kN, kY, kDy, kX, kDx, kC, kNumAxes };
  using Order = std::array<Axis, kNumAxes>;
  static constexpr Order kSpaceNhwc = {kN, kY, kDy, kX, kDx, kC};
  static constexpr Order kDepthNhwc = {kN, kY, kX, kDy, kDx, kC};
  static constexpr Order kSpaceNchw = {kN, kC, kY, kDy, kX, kDx};
  static constexpr Order kDepthNchw = {kN, kDy, kDx, kC, kY, kX};

  int height_axis() const { return channels_last_ ? 1 : 2; }
  int depth_axis() const { return channels_last_ ? 3 : 1; }

  const int64_t block_;
  const bool channels_last_;
  const bool vectorized_;
};

constexpr std::string_view kDepthBlockAttrs =
    "T: type; block_size: int >= 2; "
    "data_format: {'NHWC', 'NCHW', 'NCHW_VECT_C'} = 'NHWC'";

const OpRegistration kOps = {
    {.name = "SpaceToBatchND",
     .signature = "(input: T, block_shape: Tblock_shape, paddings: Tpaddings) "
                  "-> (output: T)",
     .attrs = "T: type; Tblock_shape: type = int32; Tpaddings: type = int32",
     .shape = ShapeFrom<BatchBlockShape<Direction::kFromSpace>>,
     .cost = FlopsPerOutput<0>,
     .cpu = FromFunction<MoveBatchBlocks<Direction::kFromSpace>>},
    {.name = "BatchToSpaceND",
     .signature =
         "(input: T, block_shape: Tblock_shape, crops: Tcrops) -> (output: T)",
     .attrs = "T: type; Tblock_shape: type = int32; Tcrops: type = int32",
     .shape = ShapeFrom<BatchBlockShape<Direction::kToSpace>>,
     .cost = CopyCost,
     .cpu = FromFunction<MoveBatchBlocks<Direction::kToSpace>>},
    {.name = "SpaceToDepth",
     .signature = "(input: T) -> (output: T)",
     .attrs = kDepthBlockAttrs,
     .shape = ShapeFromKernel<DepthBlockKernel<Direction::kFromSpace>>,
     .cost = CopyCost,
     .cpu = Construct<DepthBlockKernel<Direction::kFromSpace>>},
    {.name = "DepthToSpace",
     .signature = "(input: T) -> (output: T)",
     .attrs = kDepthBlockAttrs,
     .shape = ShapeFromKernel<DepthBlockKernel<Direction::kToSpace>>,
     .cost = CopyCost,
     .cpu = Construct<DepthBlockKernel<Direction::kToSpace>>},
};

}  // namespace
}  // namespace stepscope
