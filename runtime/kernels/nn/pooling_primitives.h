// float32 pooling and its gradients through oneDNN, with one primitive for each
// geometry.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_POOLING_PRIMITIVES_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_POOLING_PRIMITIVES_H_

#include <utility>

#include "runtime/devices/cpu/onednn.h"
#include "runtime/kernels/nn/shape_cache.h"
#include "runtime/kernels/nn/window.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

enum class Reduction { kMax, kAverage };

// Thread-safe. No tensor may be empty.
class PoolingPrimitives {
 public:
  PoolingPrimitives(Reduction reduction, const Window& window)
      : reduction_(reduction), window_(window) {}

  absl::Status Forward(const Geometry& geometry, const Tensor& input,
                       Tensor& output, const StepResources& resources) const;

  // Only a maximum reads `input`, in which it looks for the first largest
  // element of each window that is above the lowest finite value.
  absl::Status Backward(const Geometry& geometry, const Tensor& input,
                        const Tensor& gradient, Tensor& result,
                        const StepResources& resources) const;

 private:
  // A geometry and a thread count.
  using Key = std::pair<Geometry, int>;

  struct Training {
    OneDnnPrimitive forward;
    OneDnnPrimitive backward;
    // Where `forward` notes which element was the largest.
    int64_t workspace_bytes;
  };

  dnnl::algorithm Algorithm() const;
  dnnl::pooling_forward::primitive_desc Describe(
      const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
      dnnl::prop_kind purpose, const Geometry& geometry) const;
  absl::StatusOr<Training> PrepareTraining(const Geometry& geometry,
                                           int threads) const;

  const Reduction reduction_;
  const Window window_;
  mutable ShapeCache<Key, OneDnnPrimitive> inference_;
  mutable ShapeCache<Key, Training> training_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_POOLING_PRIMITIVES_H_
