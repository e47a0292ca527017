// Convolution, pooling and their gradients. A program's images have their
// channels last, so any others are transposed before and after.

#include <algorithm>
#include <numeric>

#include "runtime/kernels/gpu/lowering/epilogue.h"
#include "runtime/kernels/nn/convolution.h"
#include "runtime/kernels/nn/gradient_shapes.h"
#include "runtime/kernels/nn/pooling.h"

namespace stepscope {
namespace {

// The spatial axes' windows, and the images' shapes with the channels last.
class Images {
 public:
  Images(const Window& window, const Geometry& geometry)
      : window_(window), geometry_(geometry) {}

  std::vector<gpu_op::WindowAxis> Axes() const {
    const Sweep& sweep = geometry_.sweep;
    std::vector<gpu_op::WindowAxis> axes;
    for (int axis = 5 - window_.rank(); axis < 3; ++axis)
      axes.push_back({sweep.window[axis], sweep.stride[axis],
                      sweep.dilation[axis], sweep.pad_before[axis]});
    return axes;
  }

  absl::StatusOr<ValueId> X(RuleContext& node, int index, DType dtype) const {
    ASSIGN_OR_RETURN(const Symbolic x, InputOf(node, index));
    return x.As(dtype).Transposed(Order(/*to_last=*/true)).id();
  }

  absl::StatusOr<ValueId> Dy(RuleContext& node, DType dtype) const {
    const int last = node.num_inputs() - 1;
    RETURN_IF_ERROR(CheckLikeOutput(node.InputType(last).shape,
                                    window_.Join(geometry_.output),
                                    "the gradient"));
    return X(node, last, dtype);
  }

  // Adds an operation whose result is like the forward op's input or output,
  // and returns that result in the node's own format.
  Symbolic Add(ProgramBuilder& builder, GpuOperation operation,
               absl::Span<const ValueId> operands, bool is_like_input) const {
    const Shape own =
        window_.Join(is_like_input ? geometry_.input : geometry_.output);
    Shape shape;
    for (const int64_t axis : Order(/*to_last=*/true))
      shape.Append(own[static_cast<int>(axis)]);
    const ValueId id = builder.Add(std::move(operation), operands,
                                   builder.dtype(operands[0]), shape);
    return Symbolic(builder, id).Transposed(Order(/*to_last=*/false));
  }

 private:
  Dims Order(bool to_last) const {
    Dims order(window_.rank());
    std::iota(order.begin(), order.end(), 0);
    if (window_.channels_first())
      std::rotate(order.begin() + 1,
                  to_last ? order.begin() + 2 : order.end() - 1, order.end());
    return order;
  }

  const Window window_;
  const Geometry geometry_;
};

using Result = gpu_op::Convolution::Result;

// The inputs are the image and the filter, or the sizes of the one that is the
// result. For a gradient, that of the output comes third.
template <Result kResult, Filter kKind = Filter::kOrdinary>
absl::Status Convolve(RuleContext& node) {
  ASSIGN_OR_RETURN(const Shape result, OutputShapeOf(node));
  const Shape image = kResult == Result::kX ? result : node.InputType(0).shape;
  const Shape filter = kResult == Result::kW ? result : node.InputType(1).shape;
  ASSIGN_OR_RETURN(const Convolution convolution,
                   Convolution::Create(kKind, node.attrs()));
  ASSIGN_OR_RETURN(const Geometry geometry, convolution.Over(image, filter));
  const Images images(convolution.window(), geometry);
  Shape grouped(filter.dims().first(filter.rank() - 2));
  grouped.Append(
      {geometry.input.channels / geometry.groups, geometry.output.channels});

  ProgramBuilder& builder = node.builder();
  const DType dtype = node.attrs().Type("T");
  std::vector<ValueId> operands;
  if (kResult != Result::kX) {
    ASSIGN_OR_RETURN(operands.emplace_back(), images.X(node, 0, dtype));
  }
  if (kResult != Result::kW) {
    ASSIGN_OR_RETURN(const Symbolic w, InputOf(node, 1));
    operands.push_back(w.Reshaped(grouped).id());
  }
  if (kResult != Result::kY) {
    ASSIGN_OR_RETURN(operands.emplace_back(), images.Dy(node, dtype));
  }
  const gpu_op::Convolution operation = {
      kResult, images.Axes(), geometry.groups, AllowsTf32(node, dtype)};
  if (kResult != Result::kW)
    return SetContractionResult(
        node, images.Add(builder, operation, operands, kResult == Result::kX));
  const Symbolic dw(builder, builder.Add(operation, operands, dtype, grouped));
  return SetResult(node, dw.Reshaped(filter));
}

using Kind = gpu_op::Pool::Kind;

template <Kind kKind>
absl::Status Pool(RuleContext& node) {
  constexpr bool kIsGradient =
      kKind == Kind::kMaxGradient || kKind == Kind::kAverageGradient;
  ASSIGN_OR_RETURN(const Shape result, OutputShapeOf(node));
  ASSIGN_OR_RETURN(const Pooling pooling, Pooling::Create(node.attrs()));
  // The window comes from the attributes, so no input is read.
  const ShapeContext no_inputs = {node.attrs()};
  ASSIGN_OR_RETURN(const Geometry geometry,
                   pooling.Over(kIsGradient ? result : node.InputType(0).shape,
                                Operands(no_inputs)));
  const Images images(pooling.window(), geometry);
  std::vector<ValueId> operands;
  if (kKind != Kind::kAverageGradient) {
    ASSIGN_OR_RETURN(operands.emplace_back(),
                     images.X(node, 0, DType::kFloat32));
  }
  if (kIsGradient) {
    ASSIGN_OR_RETURN(operands.emplace_back(), images.Dy(node, DType::kFloat32));
  }
  return SetResult(
      node, images.Add(node.builder(), gpu_op::Pool{kKind, images.Axes()},
                       operands, kIsGradient));
}

const RuleRegistration kRules = {
    {"Conv2D", Convolve<Result::kY>},
    {"Conv3D", Convolve<Result::kY>},
    {"_Conv2DWithEpilogue", Convolve<Result::kY>},
    {"Conv2DBackpropInput", Convolve<Result::kX>},
    {"Conv3DBackpropInputV2", Convolve<Result::kX>},
    {"Conv2DBackpropFilter", Convolve<Result::kW>},
    {"Conv3DBackpropFilterV2", Convolve<Result::kW>},
    {"DepthwiseConv2dNative", Convolve<Result::kY, Filter::kDepthwise>},
    {"_DepthwiseConv2dNativeWithEpilogue",
     Convolve<Result::kY, Filter::kDepthwise>},
    {"DepthwiseConv2dNativeBackpropInput",
     Convolve<Result::kX, Filter::kDepthwise>},
    {"DepthwiseConv2dNativeBackpropFilter",
     Convolve<Result::kW, Filter::kDepthwise>},
    {"MaxPool", Pool<Kind::kMax>},
    {"MaxPool3D", Pool<Kind::kMax>},
    {"AvgPool", Pool<Kind::kAverage>},
    {"AvgPool3D", Pool<Kind::kAverage>},
    {"MaxPoolGrad", Pool<Kind::kMaxGradient>},
    {"AvgPoolGrad", Pool<Kind::kAverageGradient>},
};

}  // namespace
}  // namespace stepscope
