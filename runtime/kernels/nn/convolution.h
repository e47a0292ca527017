// What a convolution and its two gradients share: the check of the shapes, and
// the descriptions for oneDNN.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_CONVOLUTION_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_CONVOLUTION_H_

#include "runtime/devices/cpu/onednn.h"
#include "runtime/kernels/nn/window.h"

namespace stepscope {

#define STEPSCOPE_CONV_2D_ATTRS                                           \
  "T: type; strides: list(int); padding: {'SAME', 'VALID', 'EXPLICIT'}; " \
  "explicit_paddings: list(int) = []; "                                   \
  "data_format: {'NHWC', 'NCHW'} = 'NHWC'; "                              \
  "dilations: list(int) = [1, 1, 1, 1]; "

#define STEPSCOPE_CONV_3D_ATTRS                                    \
  "T: type; strides: list(int) >= 5; padding: {'SAME', 'VALID'}; " \
  "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'; "                    \
  "dilations: list(int) = [1, 1, 1, 1, 1]; "

// A filter is [spatial axes..., channels of a group, output channels]. A
// depthwise one, [height, width, channels, multiplier], is in memory the same
// as a filter with one group for each channel.
enum class Filter { kOrdinary, kDepthwise };

// Returns the number of products that add up to each output element.
inline int64_t FilterDepth(Filter kind, const Shape& filter) {
  return filter.Product(0,
                        filter.rank() - (kind == Filter::kDepthwise ? 2 : 1));
}

class Convolution {
 public:
  static absl::StatusOr<Convolution> Create(Filter kind, const Attrs& attrs);

  const Window& window() const { return window_; }

  // Checks the shapes.
  absl::StatusOr<Geometry> Over(const Shape& input_shape,
                                const Shape& filter_shape) const;

  // The functions below need tensors that are not empty, and may throw
  // dnnl::error.

  // Describes to oneDNN how TensorFlow lays out the filter.
  dnnl::memory::desc FilterLayout(const Geometry& geometry) const;

  dnnl::primitive_desc_base DescribeForward(
      const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
      const Geometry& geometry, const dnnl::memory::desc& filter) const;
  dnnl::primitive_desc_base DescribeInputGradient(
      const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
      const Geometry& geometry, const dnnl::memory::desc& filter) const;
  // The primitive chooses the layout of the result.
  dnnl::primitive_desc_base DescribeFilterGradient(
      const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
      const Geometry& geometry) const;

 private:
  Convolution(Filter kind, const Window& window)
      : kind_(kind), window_(window) {}

  Filter kind_;
  Window window_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_CONVOLUTION_H_
