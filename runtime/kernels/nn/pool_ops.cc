// Two-dimensional maximum and average pooling. Padding never counts.

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/devices/cpu/onednn.h"
#include "runtime/kernels/nn/precision.h"
#include "runtime/kernels/nn/shape_cache.h"
#include "runtime/kernels/nn/window.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

enum class Reduction { kMax, kAverage };

struct Geometry {
  ImageDims input;
  ImageDims output;
  Sweep sweep;
};

struct PoolingWindow {
  Window window;
  Spatial size;

  static absl::StatusOr<PoolingWindow> Create(const Attrs& attrs) {
    ASSIGN_OR_RETURN(const Window window, Window::Create(attrs));
    ASSIGN_OR_RETURN(const Spatial size, window.SpatialAttr(attrs, "ksize"));
    return PoolingWindow{window, size};
  }

  absl::StatusOr<Geometry> Over(const Shape& input_shape) const {
    ASSIGN_OR_RETURN(const Shape shape, WithRank(input_shape, 4, "the input"));
    const ImageDims input = window.Split(shape.dims());
    ASSIGN_OR_RETURN(const Sweep sweep, window.Over(input.size, size));
    for (int axis = 0; axis < 2; ++axis) {
      const bool has_empty_window =
          std::max(sweep.pad_before[axis], sweep.pad_after[axis]) >=
              size[axis] ||
          (input.size[axis] == 0 && sweep.output[axis] > 0);
      if (has_empty_window)
        return InvalidArgument("a window would cover nothing but padding");
    }
    return Geometry{input, {input.batch, input.channels, sweep.output}, sweep};
  }
};

template <Reduction kReduction>
class Pooling final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const PoolingWindow pooling,
                     PoolingWindow::Create(spec.attrs));
    return std::unique_ptr<Kernel>(new Pooling(pooling));
  }

  absl::Status Run(KernelContext& context) const override {
    const StepResources& resources = context.resources();
    const DType dtype = context.input(0).dtype();
    ASSIGN_OR_RETURN(const Geometry geometry,
                     pooling_.Over(context.input(0).shape()));
    ASSIGN_OR_RETURN(const Tensor input,
                     CastTo(ComputeType(dtype), context.input(0), resources));
    ASSIGN_OR_RETURN(Tensor pooled,
                     context.AllocateTemporary(
                         input.dtype(), pooling_.window.Join(geometry.output)));
    if (pooled.num_elements() > 0) {
      RETURN_IF_ERROR(input.dtype() == DType::kFloat32
                          ? RunOneDnn(geometry, input, pooled, resources)
                          : RunLoops(geometry, input, pooled, resources.pool));
    }
    ASSIGN_OR_RETURN(Tensor output, CastTo(dtype, pooled, resources));
    context.SetOutput(0, std::move(output));
    return absl::OkStatus();
  }

 private:
  explicit Pooling(const PoolingWindow& pooling) : pooling_(pooling) {}

  ImageDims StridesOf(const Tensor& tensor) const {
    return pooling_.window.Split(RowMajorStrides(tensor.shape()));
  }

  absl::Status RunOneDnn(const Geometry& geometry, const Tensor& input,
                         Tensor& output, const StepResources& resources) const {
    const int threads = resources.pool.width();
    const auto describe = [&](const dnnl::engine& engine,
                              dnnl::primitive_attr& attributes) {
      const auto dims = [](Spatial values) {
        return dnnl::memory::dims{values[0], values[1]};
      };
      const Sweep& sweep = geometry.sweep;
      return dnnl::pooling_forward::primitive_desc(
          engine, dnnl::prop_kind::forward_inference,
          kReduction == Reduction::kMax
              ? dnnl::algorithm::pooling_max
              : dnnl::algorithm::pooling_avg_exclude_padding,
          StridedFloats(geometry.input.ToVector(), StridesOf(input).ToVector()),
          StridedFloats(geometry.output.ToVector(),
                        StridesOf(output).ToVector()),
          dims(sweep.stride), dims(sweep.window), /*dilation=*/{0, 0},
          dims(sweep.pad_before), dims(sweep.pad_after), attributes);
    };
    ASSIGN_OR_RETURN(const auto primitive,
                     cache_.Get({input.shape(), threads},
                                [&](const OneDnnPrimitive* /*previous*/) {
                                  return OneDnnPrimitive::Create(threads,
                                                                 describe);
                                }));
    return primitive->Run(
        {{DNNL_ARG_SRC, input.bytes()}, {DNNL_ARG_DST, output.mutable_bytes()}},
        resources.pool, resources.allocator);
  }

  // For the types that oneDNN lacks.
  absl::Status RunLoops(const Geometry& geometry, const Tensor& input,
                        Tensor& output, IntraOpPool& pool) const {
    const auto run = [&]<typename T>() {
      const ImageDims& out = geometry.output;
      const ImageDims from = StridesOf(input);
      const ImageDims to = StridesOf(output);
      const double cycles_per_row =
          static_cast<double>(out.size[1] * out.channels) * pooling_.size[0] *
          pooling_.size[1];
      pool.ParallelFor(
          out.batch * out.size[0], cycles_per_row,
          [&](int64_t begin, int64_t end) {
            for (int64_t row = begin; row < end; ++row) {
              const int64_t image = row / out.size[0];
              const int64_t y = row % out.size[0];
              for (int64_t x = 0; x < out.size[1]; ++x) {
                for (int64_t channel = 0; channel < out.channels; ++channel) {
                  output.mutable_data<T>()[image * to.batch +
                                           channel * to.channels +
                                           y * to.size[0] + x * to.size[1]] =
                      ReduceWindow(geometry, {y, x},
                                   input.data<T>() + image * from.batch +
                                       channel * from.channels,
                                   from.size);
                }
              }
            }
          });
      return absl::OkStatus();
    };
    if constexpr (kReduction == Reduction::kMax) {
      return VisitDType(Types<double, uint8_t, uint16_t>() + kSignedTypes,
                        input.dtype(), run);
    } else {
      return VisitDType(Types<double>(), input.dtype(), run);
    }
  }

  template <typename T>
  static T ReduceWindow(const Geometry& geometry, Spatial position,
                        const T* plane, Spatial strides) {
    Spatial first;
    Spatial end;
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t start = position[axis] * geometry.sweep.stride[axis] -
                            geometry.sweep.pad_before[axis];
      first[axis] = std::max<int64_t>(start, 0);
      end[axis] = std::min(start + geometry.sweep.window[axis],
                           geometry.input.size[axis]);
    }
    T result =
        kReduction == Reduction::kMax ? std::numeric_limits<T>::lowest() : T();
    for (int64_t y = first[0]; y < end[0]; ++y) {
      for (int64_t x = first[1]; x < end[1]; ++x) {
        const T value = plane[y * strides[0] + x * strides[1]];
        result = kReduction == Reduction::kMax ? std::max(result, value)
                                               : result + value;
      }
    }
    return kReduction == Reduction::kMax
               ? result
               : result / ((end[0] - first[0]) * (end[1] - first[1]));
  }

  const PoolingWindow pooling_;
  // By the input's shape and the thread count.
  mutable ShapeCache<std::pair<Shape, int>, OneDnnPrimitive> cache_;
};

absl::Status PoolingShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const PoolingWindow pooling,
                   PoolingWindow::Create(context.attrs));
  ASSIGN_OR_RETURN(const Geometry geometry, pooling.Over(context.inputs[0]));
  context.outputs[0] = pooling.window.Join(geometry.output);
  return absl::OkStatus();
}

Cost PoolingCost(const CostContext& context) {
  const int64_t window =
      std::min(Shape(context.attrs.Ints("ksize")).num_elements(),
               context.inputs[0].shape.num_elements());
  return {context.outputs[0].shape.num_elements() * window,
          context.TotalBytes()};
}

const OpRegistration kOps = {
    {.name = "AvgPool",
     .signature = "(value: T) -> (output: T)",
     .attrs = "T: type; ksize: list(int) >= 4; strides: list(int) >= 4; "
              "padding: {'SAME', 'VALID'}; "
              "data_format: {'NHWC', 'NCHW'} = 'NHWC'",
     .shape = PoolingShape,
     .cost = PoolingCost,
     .cpu = Pooling<Reduction::kAverage>::Create},
    {.name = "MaxPool",
     .signature = "(input: T) -> (output: T)",
     .attrs =
         "T: type = float32; ksize: list(int) >= 4; strides: list(int) >= 4; "
         "padding: {'SAME', 'VALID', 'EXPLICIT'}; explicit_paddings: list(int) "
         "= []; "
         "data_format: {'NHWC', 'NCHW', 'NCHW_VECT_C'} = 'NHWC'",
     .shape = PoolingShape,
     .cost = PoolingCost,
     .cpu = Pooling<Reduction::kMax>::Create},
};

}  // namespace
}  // namespace stepscope
