// Resizes images, or boxes within them, from the one or four nearest pixels.

#include <algorithm>
#include <cmath>

#include "runtime/kernels/image/resize_grid.h"
#include "runtime/kernels/math/conversion.h"

namespace stepscope {
namespace {

enum class Method { kBilinear, kNearest };

// Above this, float32 cannot tell neighbouring pixels apart.
constexpr int64_t kMaxNearestSide = (1 << 24) - 1;

// Three blends of a subtraction, a multiplication and an addition.
constexpr int kBilinearFlops = 9;
constexpr double kCyclesEach = 4;

template <Method kMethod>
class Resize final : public Kernel {
 public:
  explicit Resize(const KernelSpec& spec) : grid_(spec.attrs) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    RETURN_IF_ERROR(grid_.Check());
    ASSIGN_OR_RETURN(
        Shape shape,
        ResizedShape(operands, 1, kBlends ? kMaxSide : kMaxNearestSide));
    if (shape[3] == 0)
      return InvalidArgument("the images must have at least one channel");
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    Tensor images = context.input(0);
    RETURN_IF_ERROR(CheckPixelType(images.dtype()));
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    const DType dtype = kBlends ? DType::kFloat32 : images.dtype();
    // Blending with a weight of 0 would turn infinities into NaN.
    if (kBlends && shape == images.shape()) {
      ASSIGN_OR_RETURN(images, Converted(context, images, dtype));
      context.SetOutput(0, std::move(images));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(Tensor * output, context.AllocateOutput(0, dtype, shape));
    if (output->num_elements() == 0) return absl::OkStatus();
    if (kBlends) {
      ASSIGN_OR_RETURN(images, ReadyToInterpolate(context, images));
    }
    ASSIGN_OR_RETURN(TapTable table, TapTable::Create(context, 1, shape[2]));
    const absl::Span<Tap> columns = table.row(0);
    for (int64_t x = 0; x < shape[2]; ++x)
      columns[x] = Source(x, images.dim(2), shape[2]);

    const int64_t row_size = shape[2] * shape[3];
    context.pool().ParallelFor(
        shape[0] * shape[1], kCyclesEach * static_cast<double>(row_size),
        [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            const Tap row = Source(i % shape[1], images.dim(1), shape[1]);
            if (kBlends) {
              InterpolateRow(images, i / shape[1], row, columns,
                             output->mutable_data<float>() + i * row_size);
            } else {
              PickRow(
                  images, i / shape[1], row, columns,
                  output->mutable_bytes() + i * row_size * DTypeSize(dtype));
            }
          }
        });
    return absl::OkStatus();
  }

 private:
  static constexpr bool kBlends = kMethod == Method::kBilinear;

  // Returns where an output pixel comes from, on an axis that is resized from
  // size `from` to size `to`.
  Tap Source(int64_t pixel, int64_t from, int64_t to) const {
    return kBlends ? grid_.Linear(pixel, from, to)
                   : grid_.Nearest(pixel, from, to);
  }

  const ResizeGrid grid_;
};

absl::StatusOr<Shape> CropsShape(const Operands& operands) {
  ASSIGN_OR_RETURN(Shape shape, ResizedShape(operands, 3));
  ASSIGN_OR_RETURN(const Shape boxes,
                   WithRank(operands.shape(1), 2, "the boxes"));
  if (boxes[0] != 0 && !DimsAgree(boxes[1], 4))
    return InvalidArgument("the boxes must have 4 columns, not ", boxes[1]);
  ASSIGN_OR_RETURN(const Integers indices,
                   operands.Vector(2, boxes[0], "box_ind"));
  shape[0] = std::max(boxes[0], indices.size());
  return shape;
}

class CropAndResize final : public Kernel {
 public:
  explicit CropAndResize(const KernelSpec& spec)
      : blends_(spec.attrs.String("method") == "bilinear"),
        background_(spec.attrs.Float("extrapolation_value")) {}

  absl::Status Run(KernelContext& context) const override {
    RETURN_IF_ERROR(CheckPixelType(context.input(0).dtype()));
    ASSIGN_OR_RETURN(const Shape shape, CropsShape(Operands(context)));
    RETURN_IF_ERROR(CheckBoxes(context));
    ASSIGN_OR_RETURN(Tensor * crops,
                     context.AllocateOutput(0, DType::kFloat32, shape));
    if (crops->num_elements() == 0) return absl::OkStatus();
    ASSIGN_OR_RETURN(
        const Tensor images,
        blends_ ? ReadyToInterpolate(context, context.input(0))
                : Converted(context, context.input(0), DType::kFloat32));
    ASSIGN_OR_RETURN(TapTable table,
                     TapTable::Create(context, shape[0], shape[2]));
    const int64_t crop_size = shape.Product(1, 4);
    context.pool().ParallelFor(
        shape[0], kCyclesEach * static_cast<double>(crop_size),
        [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            Crop(images, context.input(2).data<int32_t>()[i],
                 context.input(1).data<float>() + 4 * i, shape[1], table.row(i),
                 crops->mutable_data<float>() + i * crop_size);
          }
        });
    return absl::OkStatus();
  }

 private:
  static absl::Status CheckBoxes(const KernelContext& context) {
    const int64_t batch = context.input(0).dim(0);
    for (const int32_t image : context.input(2).values<int32_t>()) {
      if (image < 0 || image >= batch) {
        return absl::OutOfRangeError(absl::StrCat(
            "box_ind names image ", image, ", but the batch has ", batch));
      }
    }
    for (const float edge : context.input(1).values<float>()) {
      if (!std::isfinite(edge))
        return InvalidArgument("the boxes must be finite, but one has ", edge);
    }
    return absl::OkStatus();
  }

  // Where one of `count` pixels comes from, if that is inside the image. The
  // box's edges, `from` and `to`, are fractions of an axis of this `size`.
  std::optional<Tap> Source(int64_t pixel, int64_t count, float from, float to,
                            int64_t size) const {
    const auto last = static_cast<float>(size - 1);
    float position = static_cast<float>(0.5 * (from + to) * last);
    if (count > 1) {
      const float step = (to - from) * last / static_cast<float>(count - 1);
      position = std::fma(from, last, static_cast<float>(pixel) * step);
    }
    // Huge edges can give NaN.
    if (std::isnan(position) || position < 0 || position > last)
      return std::nullopt;
    return blends_ ? Tap::Between(position, size)
                   : Tap::At(std::round(position), size);
  }

  // `box` is top, left, bottom, right. `columns` is room for one row's taps.
  void Crop(const Tensor& images, int64_t image, const float* box,
            int64_t height, absl::Span<Tap> columns, float* output) const {
    const int64_t width = std::ssize(columns);
    const int64_t channels = images.dim(3);
    // Positions are monotonic, so the columns inside the image are adjacent.
    int64_t inside = 0;
    int64_t end = 0;
    for (int64_t x = 0; x < width; ++x) {
      if (const auto tap = Source(x, width, box[1], box[3], images.dim(2))) {
        columns[inside++] = *tap;
        end = x + 1;
      }
    }
    columns = columns.first(inside);
    for (int64_t y = 0; y < height; ++y, output += width * channels) {
      const auto row = Source(y, height, box[0], box[2], images.dim(1));
      if (!row || inside < width)
        std::fill_n(output, width * channels, background_);
      if (!row) continue;
      float* first = output + (end - inside) * channels;
      if (blends_) {
        InterpolateRow(images, image, *row, columns, first);
      } else {
        PickRow(images, image, *row, columns,
                reinterpret_cast<std::byte*>(first));
      }
    }
  }

  const bool blends_;
  const float background_;
};

Cost CropCost(const CostContext& context) {
  Cost cost = CopyCost(context);
  if (context.attrs.String("method") == "bilinear")
    cost.flops = kBilinearFlops * context.outputs[0].shape.num_elements();
  return cost;
}

const OpRegistration kOps = {
    {.name = "ResizeBilinear",
     .signature = "(images: T, size: int32) -> (resized_images: float32)",
     .attrs = kResizeAttrs,
     .shape = ShapeFromKernel<Resize<Method::kBilinear>>,
     .cost = FlopsPerOutput<kBilinearFlops>,
     .cpu = Construct<Resize<Method::kBilinear>>},
    {.name = "ResizeNearestNeighbor",
     .signature = "(images: T, size: int32) -> (resized_images: T)",
     .attrs = kResizeAttrs,
     .shape = ShapeFromKernel<Resize<Method::kNearest>>,
     .cost = CopyCost,
     .cpu = Construct<Resize<Method::kNearest>>},
    {.name = "CropAndResize",
     .signature = "(image: T, boxes: float32, box_ind: int32, "
                  "crop_size: int32) -> (crops: float32)",
     .attrs = "T: type; method: {'bilinear', 'nearest'} = 'bilinear'; "
              "extrapolation_value: float = 0",
     .shape = ShapeFrom<CropsShape>,
     .cost = CropCost,
     .cpu = Construct<CropAndResize>},
};

}  // namespace
}  // namespace stepscope
