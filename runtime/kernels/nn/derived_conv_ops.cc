// Convolutions that are Conv2D, Conv3D or their gradients in another form.

#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

absl::Status Convolve(KernelContext& context, const Attrs& attrs) {
  const Tensor& input = context.input(0);
  const Tensor& filter = context.input(1);
  const int axes = filter.rank() - 2;
  const int64_t batch_axes = attrs.Int("batch_dims");
  if ((axes != 2 && axes != 3) || batch_axes != input.rank() - axes - 1 ||
      batch_axes < 0)
    return InvalidArgument(
        "an input of shape ", input.shape(), " with ", batch_axes,
        " batch axes does not fit a filter of shape ", filter.shape());
  const bool channels_first = attrs.String("data_format") == "CHANNELS_FIRST";
  const int64_t channels =
      input.dim(channels_first ? input.rank() - axes - 1 : input.rank() - 1);
  if (filter.dim(axes) == 0 ||
      channels / filter.dim(axes) != attrs.Int("groups"))
    return InvalidArgument(channels, " channels are not ", attrs.Int("groups"),
                           " groups of the filter's ", filter.dim(axes));
  const std::string spatial = axes == 2 ? "HW" : "DHW";
  Attrs settings = {
      {"strides", attrs.Ints("strides")},
      {"padding", attrs.String("padding")},
      {"data_format", channels_first ? "NC" + spatial : "N" + spatial + "C"}};
  if (!attrs.Ints("dilations").empty())
    settings.Set("dilations", attrs.Ints("dilations"));
  if (axes == 2)
    settings.Set("explicit_paddings", attrs.Ints("explicit_paddings"));
  Shape shape(input.shape().dims().first(batch_axes));
  Shape images = {shape.num_elements()};
  images.Append(input.shape().dims().subspan(batch_axes));
  Composition op(context);
  const Tensor output = op(axes == 2 ? "Conv2D" : "Conv3D",
                           {input.View(0, images), filter}, settings);
  RETURN_IF_ERROR(op.status());
  shape.Append(output.shape().dims().subspan(1));
  return op.Return({output.View(0, shape)});
}

// Input `kOf` is there only for its shape.
template <int kOf>
absl::Status VolumeGradient(KernelContext& context, const Attrs& attrs) {
  Composition op(context);
  std::vector<Tensor> inputs = InputsOf(context);
  inputs[kOf] = op("Shape", {inputs[kOf]});
  return op.Return(
      {op(kOf == 0 ? "Conv3DBackpropInputV2" : "Conv3DBackpropFilterV2", inputs,
          attrs)});
}

const OpRegistration kOps = {
    PureOp("Conv", "(input: T, filter: T) -> (output: T)",
           "T: type; strides: list(int); padding: {'SAME', 'VALID', "
           "'EXPLICIT'}; explicit_paddings: list(int) = []; data_format: "
           "{'CHANNELS_FIRST', 'CHANNELS_LAST'} = 'CHANNELS_LAST'; dilations: "
           "list(int) = []; batch_dims: int = 1; groups: int = 1",
           WithAttrs<Convolve>),
    PureOp("Conv3DBackpropInput",
           "(input: T, filter: T, out_backprop: T) -> (output: T)",
           "T: type; strides: list(int) >= 5; padding: {'SAME', 'VALID'}; "
           "dilations: list(int) = [1, 1, 1, 1, 1]",
           WithAttrs<VolumeGradient<0>>, SameShapeAsInput),
    PureOp("Conv3DBackpropFilter",
           "(input: T, filter: T, out_backprop: T) -> (output: T)",
           "T: type; strides: list(int) >= 5; padding: {'SAME', 'VALID'}; "
           "dilations: list(int) = [1, 1, 1, 1, 1]",
           WithAttrs<VolumeGradient<1>>),
};

}  // namespace
}  // namespace stepscope
