// The pixels under each window, end to end as channels.

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/nn/tap_runs.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// Only the op for images has rates.
bool IsForVolumes(const Attrs& attrs) { return attrs.Find("rates") == nullptr; }

absl::StatusOr<Geometry> PatchGeometry(Attrs attrs, const Shape& images) {
  if (IsForVolumes(attrs)) attrs.Set("data_format", std::string("NDHWC"));
  ASSIGN_OR_RETURN(const Window window, Window::Create(attrs));
  ASSIGN_OR_RETURN(const Spatial size,
                   window.SpatialPart(attrs.Ints("ksizes"), "ksizes"));
  return window.Over(images, size);
}

absl::StatusOr<Shape> PatchesShape(const Attrs& attrs,
                                   const Geometry& geometry) {
  const ImageDims& out = geometry.output;
  ASSIGN_OR_RETURN(const int64_t depth,
                   MultiplyDims(out.channels, geometry.sweep.taps()));
  if (IsForVolumes(attrs))
    return Shape{out.batch, out.size[0], out.size[1], out.size[2], depth};
  return Shape{out.batch, out.size[1], out.size[2], depth};
}

class Patches final : public Kernel {
 public:
  explicit Patches(const KernelSpec& spec) : attrs_(spec.attrs) {}

  static absl::Status Shapes(const ShapeContext& context) {
    ASSIGN_OR_RETURN(const Geometry geometry,
                     PatchGeometry(context.attrs, context.inputs[0]));
    ASSIGN_OR_RETURN(context.outputs[0], PatchesShape(context.attrs, geometry));
    return absl::OkStatus();
  }

  absl::Status Run(KernelContext& context) const override {
    const Tensor& images = context.input(0);
    ASSIGN_OR_RETURN(const Geometry geometry,
                     PatchGeometry(attrs_, images.shape()));
    ASSIGN_OR_RETURN(const Shape shape, PatchesShape(attrs_, geometry));
    ASSIGN_OR_RETURN(Tensor * patches,
                     context.AllocateOutput(0, images.dtype(), shape));
    FillRegion(nullptr, *patches, Region::Whole(shape), context.resources());
    if (patches->num_elements() == 0 || images.num_elements() == 0)
      return absl::OkStatus();
    const int64_t channels = geometry.input.channels;
    ForEachRun(geometry, Writes::kOutput, context.pool(), channels,
               [&](const TapRun& run) {
                 CopyRegion(images,
                            {run.input * channels,
                             {{run.count, run.step * channels}, {channels, 1}}},
                            *patches,
                            {run.output * shape.back() + run.tap * channels,
                             {{run.count, shape.back()}, {channels, 1}}},
                            context.resources());
               });
    return absl::OkStatus();
  }

 private:
  const Attrs attrs_;
};

const OpRegistration kOps = {
    {.name = "ExtractImagePatches",
     .signature = "(images: T) -> (patches: T)",
     .attrs = "ksizes: list(int) >= 4; strides: list(int) >= 4; rates: "
              "list(int) >= 4; T: type; padding: {'SAME', 'VALID'}",
     .shape = Patches::Shapes,
     .cost = CopyCost,
     .cpu = Construct<Patches>},
    {"ExtractVolumePatches", "(input: T) -> (patches: T)",
     "ksizes: list(int) >= 5; strides: list(int) >= 5; T: type; padding: "
     "{'SAME', 'VALID'}",
     Patches::Shapes, CopyCost, Construct<Patches>},
};

}  // namespace
}  // namespace stepscope
