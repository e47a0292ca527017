// The CPU kernel of every convolution and matmul. It runs what the node's
// descriptor (ops/contraction.h) says, by the descriptor's method, and packs
// constant weights once. A subclass supplies only the geometry of its op.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_CONTRACTION_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_CONTRACTION_H_

#include <mutex>
#include <optional>

#include "runtime/devices/cpu/onednn.h"
#include "runtime/kernels/nn/cpu_epilogue.h"
#include "runtime/kernels/nn/shape_cache.h"
#include "runtime/kernels/tiled/tiled_convolution.h"
#include "runtime/ops/contraction.h"

namespace stepscope {

class Contraction : public Kernel {
 public:
  // The parts of a node that are parsed and checked when its kernel is made.
  struct Setup {
    static absl::StatusOr<Setup> Of(const KernelSpec& spec);

    ContractionDescriptor descriptor;
    std::optional<CpuEpilogue> epilogue;
  };

  absl::Status Run(KernelContext& context) const final;
  double WorkShare() const final { return tiled_.work_share(); }

 protected:
  // The shapes of one run. They have been checked, and none is empty.
  struct Shapes {
    Shape input;
    Shape weights;
    Shape output;
  };

  // kBackward is the gradient for a convolution's input. Its "input" is the
  // incoming gradient, which is the node's third input.
  enum class Direction { kForward, kBackward };

  Contraction(const KernelSpec& spec, const Setup& setup,
              Direction direction = Direction::kForward);

  // Checks the input shapes, and returns the shape of the sums.
  virtual absl::StatusOr<Shape> OutputShape(
      const KernelContext& context) const = 0;

  // Describes the run to the tiled kernels, or returns nothing if they cannot
  // do it.
  virtual std::optional<ConvolutionJob> AsConvolution(
      const Shapes& shapes, const float* weights) const = 0;

  // Returns true if the op has a way of its own for these float32 operands, and
  // has written their sums.
  virtual absl::StatusOr<bool> TryOwnMethod(
      const Tensor& /*input*/, const Tensor& /*weights*/, Tensor& /*sums*/,
      const StepResources& /*resources*/) const {
    return false;
  }

  // Describes to oneDNN how TensorFlow lays out the weights.
  virtual dnnl::memory::desc WeightsLayout(const Shapes& shapes) const = 0;

  // Whether to let oneDNN choose the layout even of weights that must then be
  // packed in every step.
  virtual bool AlwaysPacks() const = 0;

  // Describes the oneDNN primitive. Its input must have the dtype of `weights`.
  virtual dnnl::primitive_desc_base Describe(
      const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
      const Shapes& shapes, const dnnl::memory::desc& weights) const = 0;

  // Adds the sums to `output`. This is the method kLoops.
  virtual absl::Status AddContractionTo(
      Tensor& output, const Tensor& input, const Tensor& weights,
      const StepResources& resources) const = 0;

 private:
  struct Key {
    Shape input;
    Shape weights;
    int threads;

    bool operator==(const Key&) const = default;
  };

  struct Prepared {
    OneDnnPrimitive primitive;
    // Brings the weights into the primitive's layout, if that is not theirs.
    std::optional<OneDnnPrimitive> packer;
    int64_t packed_bytes = 0;
    // This is null unless the weights are constant and need packing.
    SharedWeights::Shared packed;
  };

  absl::Status RunFusedFloats(KernelContext& context, const Shape& shape) const;
  // The result has the sum type.
  absl::StatusOr<Tensor> Sums(const Tensor& input, const Tensor& weights,
                              const Shape& shape,
                              const StepResources& resources) const;
  // Whether the processor multiplies these operands as they are.
  bool StaysNarrow(const Tensor& input, const Tensor& weights,
                   const Shape& shape) const;
  // Returns the type that the operands are converted to otherwise.
  DType WideType(const Tensor& input, const Tensor& weights) const;
  // Constant weights are converted once.
  absl::StatusOr<Tensor> WeightsAs(DType dtype, const Tensor& weights,
                                   const StepResources& resources) const;
  // A default `epilogue` and `activation` leave the sums as they are.
  absl::Status RunFloats(const Tensor& input, const Tensor& weights,
                         const TileEpilogue& epilogue,
                         const LateActivation& activation, Tensor& output,
                         const StepResources& resources) const;
  absl::Status RunOneDnn(const Tensor& input, const Tensor& weights,
                         Tensor& output, const StepResources& resources) const;
  // The type in which oneDNN gets operands that are in float32.
  DType OneDnnOperandType() const;
  absl::StatusOr<Prepared> Prepare(const Shapes& shapes, const Tensor& weights,
                                   const StepResources& resources) const;
  static absl::StatusOr<Tensor> Pack(const Prepared& prepared,
                                     const Tensor& weights,
                                     const StepResources& resources);

  const bool is_forward_;
  const ContractionDescriptor descriptor_;
  const std::optional<CpuEpilogue> epilogue_;
  const bool weights_are_constant_;
  const std::shared_ptr<SharedWeights> shared_weights_;
  const TiledConvolution tiled_;
  mutable ShapeCache<Key, Prepared> cache_;
  mutable std::mutex widening_;
  mutable SharedWeights::Shared wide_weights_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_CONTRACTION_H_
