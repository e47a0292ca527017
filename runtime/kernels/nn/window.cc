#include "runtime/kernels/nn/window.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// TensorFlow's kernels have the same limit. Below it nothing here overflows.
constexpr int64_t kMaxExtent = INT32_MAX;

constexpr std::array<std::string_view, 3> kAxisNames = {"depth", "height",
                                                        "width"};

bool AllWithin(absl::Span<const int64_t> values, int64_t least) {
  return std::ranges::all_of(values, [&](int64_t value) {
    return value >= least && value <= kMaxExtent;
  });
}

}  // namespace

absl::StatusOr<Window> Window::Create(const Attrs& attrs) {
  ASSIGN_OR_RETURN(Window window, CreateUnstrided(attrs));
  RETURN_IF_ERROR(window.SetStrides(attrs.Ints("strides")));
  return window;
}

absl::StatusOr<Window> Window::CreateUnstrided(const Attrs& attrs) {
  Window window;
  if (attrs.Find("data_format") != nullptr) {
    const std::string& format = attrs.String("data_format");
    if (format == "NCHW_VECT_C")
      return InvalidArgument("the data format ", format, " is not supported");
    window.rank_ = static_cast<int>(format.size());
    window.channels_first_ = format[1] == 'C';
  }
  const std::string& padding = attrs.String("padding");
  window.pad_to_same_ = padding == "SAME";
  for (const std::string_view name : {"dilations", "rates"}) {
    if (attrs.Find(name) != nullptr)
      RETURN_IF_ERROR(window.SetDilations(attrs.Ints(name), name));
  }
  if (attrs.Find("explicit_paddings") == nullptr) return window;
  const std::vector<int64_t>& pads = attrs.Ints("explicit_paddings");
  if (padding == "EXPLICIT") {
    RETURN_IF_ERROR(window.SetPaddings(pads));
  } else if (!pads.empty()) {
    return InvalidArgument(
        "explicit_paddings must be empty unless the padding is EXPLICIT");
  }
  return window;
}

absl::Status Window::SetPaddings(const std::vector<int64_t>& pads) {
  if (pads.size() != 8 || !AllWithin(pads, 0)) {
    return InvalidArgument(
        "explicit_paddings must be 8 numbers, none negative, not [",
        absl::StrJoin(pads, ","), "]");
  }
  const ImageDims before = Split({pads[0], pads[2], pads[4], pads[6]});
  const ImageDims after = Split({pads[1], pads[3], pads[5], pads[7]});
  if (before.batch + before.channels + after.batch + after.channels != 0) {
    return InvalidArgument(
        "explicit_paddings must be 0 for the batch and the channels");
  }
  sweep_.pad_before = {0, before.size[1], before.size[2]};
  sweep_.pad_after = {0, after.size[1], after.size[2]};
  return absl::OkStatus();
}

absl::Status Window::SetStrides(absl::Span<const int64_t> strides) {
  ASSIGN_OR_RETURN(sweep_.stride, SpatialPart(strides, "strides"));
  return absl::OkStatus();
}

absl::Status Window::SetDilations(absl::Span<const int64_t> dilations,
                                  std::string_view name) {
  ASSIGN_OR_RETURN(sweep_.dilation, SpatialPart(dilations, name));
  return absl::OkStatus();
}

absl::StatusOr<Spatial> Window::SpatialPart(absl::Span<const int64_t> values,
                                            std::string_view name) const {
  if (std::ssize(values) != rank_ || !AllWithin(values, 1)) {
    return InvalidArgument(name, " must be ", rank_, " positive numbers, not [",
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
  if (channels_first_)
    return {values[0], values[1], Leading(values.subspan(2))};
  return {values[0], values.back(), Leading(values.subspan(1))};
}

Shape Window::Join(const ImageDims& dims) const {
  Shape shape = {dims.batch};
  shape.Append(absl::MakeConstSpan(dims.size).subspan(first_axis()));
  shape.Insert(channels_first_ ? 1 : shape.rank(), dims.channels);
  return shape;
}

Spatial Window::Leading(absl::Span<const int64_t> values) const {
  Spatial size = {1, 1, 1};
  std::copy_n(values.begin(), rank_ - 2, size.begin() + first_axis());
  return size;
}

std::vector<int64_t> Window::Listed(const Spatial& values) const {
  return {values.begin() + first_axis(), values.end()};
}

std::vector<int64_t> Window::Listed(const ImageDims& dims) const {
  std::vector<int64_t> list = Listed(dims.size);
  list.insert(list.begin(), {dims.batch, dims.channels});
  return list;
}

absl::StatusOr<Geometry> Window::Over(const Shape& image,
                                      const Spatial& size) const {
  ASSIGN_OR_RETURN(const Shape shape, WithRank(image, rank_, "the input"));
  const ImageDims input = Split(shape.dims());
  Geometry geometry{input, input, sweep_};
  Sweep& sweep = geometry.sweep;
  sweep.window = size;
  for (int axis = first_axis(); axis < 3; ++axis) {
    const int64_t length = input.size[axis];
    int64_t& output = geometry.output.size[axis] = kUnknownDim;
    if (length == kUnknownDim || size[axis] == kUnknownDim) continue;
    if (std::max(length, size[axis]) > kMaxExtent)
      return InvalidArgument("the ", kAxisNames[axis], " must be below 2^31");
    const int64_t stride = sweep.stride[axis];
    const int64_t reach = (size[axis] - 1) * sweep.dilation[axis] + 1;
    if (pad_to_same_) {
      output = (length + stride - 1) / stride;
      const int64_t padding =
          std::max<int64_t>(0, (output - 1) * stride + reach - length);
      sweep.pad_before[axis] = padding / 2;
      sweep.pad_after[axis] = padding - padding / 2;
    }
    const int64_t padded =
        sweep.pad_before[axis] + length + sweep.pad_after[axis];
    if (!pad_to_same_) output = (padded - reach + stride) / stride;
    if (output < 0) {
      return InvalidArgument("the input's ", kAxisNames[axis], " is ", length,
                             ", but the window covers ", reach);
    }
    // Neither changes the result, and oneDNN computes with these in 32 bits.
    sweep.stride[axis] = std::min(stride, std::max<int64_t>(padded, 1));
    if (size[axis] == 1) sweep.dilation[axis] = 1;
  }
  return geometry;
}

}  // namespace stepscope
