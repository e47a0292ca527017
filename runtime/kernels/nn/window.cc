#include "runtime/kernels/nn/window.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// TensorFlow's kernels have the same limit. Below it nothing here overflows.
constexpr int64_t kMaxExtent = INT32_MAX;

bool AllWithin(const std::vector<int64_t>& values, int64_t least) {
  return std::ranges::all_of(values, [&](int64_t value) {
    return value >= least && value <= kMaxExtent;
  });
}

}  // namespace

absl::StatusOr<Window> Window::Create(const Attrs& attrs) {
  Window window;
  const std::string& format = attrs.String("data_format");
  if (format != "NHWC" && format != "NCHW")
    return InvalidArgument("the data format ", format, " is not supported");
  window.channels_first_ = format == "NCHW";
  window.pad_to_same_ = attrs.String("padding") == "SAME";
  ASSIGN_OR_RETURN(window.stride_, window.SpatialAttr(attrs, "strides"));
  if (attrs.Find("dilations") != nullptr) {
    ASSIGN_OR_RETURN(window.dilation_, window.SpatialAttr(attrs, "dilations"));
  }
  if (attrs.Find("explicit_paddings") == nullptr) return window;

  const std::vector<int64_t>& pads = attrs.Ints("explicit_paddings");
  if (attrs.String("padding") != "EXPLICIT") {
    if (!pads.empty())
      return InvalidArgument(
          "explicit_paddings must be empty unless the padding is EXPLICIT");
    return window;
  }
  if (pads.size() != 8 || !AllWithin(pads, 0)) {
    return InvalidArgument(
        "explicit_paddings must be 8 numbers, none negative, not [",
        absl::StrJoin(pads, ","), "]");
  }
  const ImageDims before = window.Split({pads[0], pads[2], pads[4], pads[6]});
  const ImageDims after = window.Split({pads[1], pads[3], pads[5], pads[7]});
  if (before.batch + before.channels + after.batch + after.channels != 0) {
    return InvalidArgument(
        "explicit_paddings must be 0 for the batch and the channels");
  }
  window.pad_before_ = before.size;
  window.pad_after_ = after.size;
  return window;
}

absl::StatusOr<Spatial> Window::SpatialAttr(const Attrs& attrs,
                                            std::string_view name) const {
  const std::vector<int64_t>& values = attrs.Ints(name);
  if (values.size() != 4 || !AllWithin(values, 1)) {
    return InvalidArgument(name, " must be 4 positive numbers, not [",
                           absl::StrJoin(values, ","), "]");
  }
  const ImageDims dims = Split(values);
  if (dims.batch != 1 || dims.channels != 1) {
    return Unimplemented(
        name, " must be 1 for the batch and the channels, but it is [",
        absl::StrJoin(values, ","), "]");
  }
  return dims.size;
}

ImageDims Window::Split(absl::Span<const int64_t> values) const {
  if (channels_first_) return {values[0], values[1], {values[2], values[3]}};
  return {values[0], values[3], {values[1], values[2]}};
}

Shape Window::Join(const ImageDims& dims) const {
  if (channels_first_)
    return {dims.batch, dims.channels, dims.size[0], dims.size[1]};
  return {dims.batch, dims.size[0], dims.size[1], dims.channels};
}

absl::StatusOr<Sweep> Window::Over(Spatial image, Spatial window) const {
  Sweep sweep{window,      stride_,    dilation_,
              pad_before_, pad_after_, {kUnknownDim, kUnknownDim}};
  for (int axis = 0; axis < 2; ++axis) {
    if (image[axis] == kUnknownDim || window[axis] == kUnknownDim) continue;
    const std::string_view axis_name = axis == 0 ? "height" : "width";
    if (std::max(image[axis], window[axis]) > kMaxExtent) {
      return InvalidArgument("the ", axis_name, " must be below 2^31");
    }
    const int64_t stride = stride_[axis];
    const int64_t reach = (window[axis] - 1) * dilation_[axis] + 1;
    if (pad_to_same_) {
      sweep.output[axis] = (image[axis] + stride - 1) / stride;
      const int64_t padding = std::max<int64_t>(
          0, (sweep.output[axis] - 1) * stride + reach - image[axis]);
      sweep.pad_before[axis] = padding / 2;
      sweep.pad_after[axis] = padding - padding / 2;
    }
    const int64_t padded =
        sweep.pad_before[axis] + image[axis] + sweep.pad_after[axis];
    if (!pad_to_same_) sweep.output[axis] = (padded - reach + stride) / stride;
    if (sweep.output[axis] < 0) {
      return InvalidArgument("the input's ", axis_name, " is ", image[axis],
                             ", but the window covers ", reach);
    }
    // Neither changes the result, and oneDNN computes with these in 32 bits.
    sweep.stride[axis] = std::min(stride, std::max<int64_t>(padded, 1));
    if (window[axis] == 1) sweep.dilation[axis] = 1;
  }
  return sweep;
}

}  // namespace stepscope
