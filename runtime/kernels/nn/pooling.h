// The window of a pooling op or of its gradient. Padding never counts.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_POOLING_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_POOLING_H_

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/nn/window.h"

namespace stepscope {

#define STEPSCOPE_POOL_2D_ATTRS                      \
  "ksize: list(int) >= 4; strides: list(int) >= 4; " \
  "data_format: {'NHWC', 'NCHW'} = 'NHWC'; "

#define STEPSCOPE_POOL_3D_ATTRS                      \
  "ksize: list(int) >= 5; strides: list(int) >= 5; " \
  "padding: {'SAME', 'VALID'}; "                     \
  "data_format: {'NDHWC', 'NCDHW'} = 'NDHWC'; "

#define STEPSCOPE_EXPLICIT_PADDING_ATTRS     \
  "padding: {'SAME', 'VALID', 'EXPLICIT'}; " \
  "explicit_paddings: list(int) = []; "

// Whether a window may cover adjacent channels instead of pixels.
enum class AcrossChannels { kRefused, kAllowed };

class Pooling {
 public:
  // An op without the attributes ksize and strides has them as its last inputs.
  static absl::StatusOr<Pooling> Create(
      const Attrs& attrs, AcrossChannels across = AcrossChannels::kRefused);

  const Window& window() const { return window_; }

  // Checks the shape. If the window runs across the channels, the output has
  // fewer of them and the sweep is of one pixel.
  absl::StatusOr<Geometry> Over(const Shape& image,
                                const Operands& operands) const;

 private:
  absl::StatusOr<Geometry> Over(const Shape& image, const Dims& ksize,
                                const Dims& strides) const;
  absl::StatusOr<Geometry> OverChannels(const Shape& image,
                                        int64_t count) const;

  Window window_;
  AcrossChannels across_ = AcrossChannels::kRefused;
  // These are empty if the op takes them as inputs.
  Dims ksize_;
  Dims strides_;
};

// The factory of a kernel class that is constructed from a Pooling and the
// attributes.
template <typename KernelClass,
          AcrossChannels kAcross = AcrossChannels::kRefused>
absl::StatusOr<std::unique_ptr<Kernel>> FromPooling(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const Pooling pooling, Pooling::Create(spec.attrs, kAcross));
  return std::make_unique<KernelClass>(pooling, spec.attrs);
}

// One operation for each element under each window. `image` and `pooled` are
// the forward op's input and output.
Cost PoolingCost(const CostContext& context, const Shape& image,
                 const Shape& pooled);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_POOLING_H_
