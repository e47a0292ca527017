// Maximum and average pooling of images and volumes.

#include "runtime/kernels/nn/pooling.h"
#include "runtime/kernels/nn/pooling_loops.h"
#include "runtime/kernels/nn/pooling_primitives.h"
#include "runtime/kernels/nn/precision.h"
#include "runtime/kernels/tiled/channel_windows.h"
#include "runtime/ops/contraction_method.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

template <Reduction kReduction>
constexpr AcrossChannels kAcross =
    kReduction == Reduction::kMax ? AcrossChannels::kAllowed
                                  : AcrossChannels::kRefused;

template <Reduction kReduction>
class Pool final : public Kernel {
 public:
  Pool(const Pooling& pooling, const Attrs& attrs)
      : pooling_(pooling),
        primitives_(kReduction, pooling.window()),
        is_tiled_(IsTiled(MethodOf(attrs))) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& given = context.input(0);
    ASSIGN_OR_RETURN(const Geometry geometry,
                     pooling_.Over(given.shape(), Operands(context)));
    ASSIGN_OR_RETURN(const Tensor input, CastTo(ComputeType(given.dtype()),
                                                given, context.resources()));
    ASSIGN_OR_RETURN(
        Tensor pooled,
        context.AllocateTemporary(input.dtype(),
                                  pooling_.window().Join(geometry.output)));
    if (pooled.num_elements() > 0)
      RETURN_IF_ERROR(Compute(geometry, input, pooled, context.resources()));
    return SetOutputAs(context, 0, given.dtype(), pooled);
  }

 private:
  absl::Status Compute(const Geometry& geometry, const Tensor& input,
                       Tensor& output, const StepResources& resources) const {
    if (is_tiled_ && geometry.input.channels == geometry.output.channels) {
      SlideWindows({.geometry = geometry,
                    .input = input.data<float>(),
                    .output = output.mutable_data<float>()},
                   resources.pool);
      return absl::OkStatus();
    }
    if (input.dtype() == DType::kFloat32 &&
        geometry.input.channels == geometry.output.channels)
      return primitives_.Forward(geometry, input, output, resources);
    const PoolingLoops loops(pooling_.window(), geometry, resources.pool);
    return kReduction == Reduction::kMax ? loops.Max(input, output)
                                         : loops.Average(input, output);
  }

  const Pooling pooling_;
  const PoolingPrimitives primitives_;
  const bool is_tiled_;
};

template <Reduction kReduction>
absl::Status PooledShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Pooling pooling,
                   Pooling::Create(context.attrs, kAcross<kReduction>));
  ASSIGN_OR_RETURN(const Geometry geometry,
                   pooling.Over(context.inputs[0], Operands(context)));
  context.outputs[0] = pooling.window().Join(geometry.output);
  return absl::OkStatus();
}

Cost ForwardCost(const CostContext& context) {
  return PoolingCost(context, context.inputs[0].shape,
                     context.outputs[0].shape);
}

template <Reduction kReduction>
constexpr OpDefinition PoolOp(
    std::string_view name, std::string_view attrs,
    std::string_view signature = "(input: T) -> (output: T)") {
  return {name,        signature,
          attrs,       PooledShape<kReduction>,
          ForwardCost, FromPooling<Pool<kReduction>, kAcross<kReduction>>};
}

#define MAX_POOL_ATTRS \
  "T: type = float32; data_format: {'NHWC', 'NCHW', 'NCHW_VECT_C'} = 'NHWC'; "

const OpRegistration kOps = {
    PoolOp<Reduction::kAverage>("AvgPool",
                                STEPSCOPE_POOL_2D_ATTRS
                                "T: type; padding: {'SAME', 'VALID'}",
                                "(value: T) -> (output: T)")
        .With(op_traits::kImageOp),
    PoolOp<Reduction::kAverage>("AvgPool3D", STEPSCOPE_POOL_3D_ATTRS "T: type"),
    PoolOp<Reduction::kMax>("MaxPool",
                            MAX_POOL_ATTRS STEPSCOPE_EXPLICIT_PADDING_ATTRS
                            "ksize: list(int) >= 4; strides: list(int) >= 4")
        .With(op_traits::kImageOp | op_traits::kHasTiledKernel),
    PoolOp<Reduction::kMax>(
        "MaxPoolV2", MAX_POOL_ATTRS "padding: {'SAME', 'VALID'}",
        "(input: T, ksize: int32, strides: int32) -> (output: T)"),
    PoolOp<Reduction::kMax>("MaxPool3D", STEPSCOPE_POOL_3D_ATTRS "T: type"),
};

}  // namespace
}  // namespace stepscope
