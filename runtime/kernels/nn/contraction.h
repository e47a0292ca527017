// What convolutions and matrix products have in common: our own kernels or one
// oneDNN primitive for each shape, constant weights packed once, and an
// optional epilogue.
//
// The ops called _...WithEpilogue are made by passes/fuse_contractions.h. They
// compute activation(steps(contraction(input, weights)) + addend) in float32,
// with the channels on the last axis. ops/channel_steps.h describes the steps.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_CONTRACTION_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_CONTRACTION_H_

#include <optional>
#include <string>

#include "runtime/devices/cpu/onednn.h"
#include "runtime/kernels/nn/shape_cache.h"
#include "runtime/kernels/tiled/tiled_convolution.h"
#include "runtime/ops/contraction_method.h"
#include "runtime/ops/op.h"

namespace stepscope {

inline constexpr std::string_view kEpilogueSignature =
    "(input: T, weights: T, operands: T, addend: num_addends * T) -> (output: "
    "T)";

#define STEPSCOPE_EPILOGUE_ATTRS                                              \
  "num_addends: int; steps: string = '+'; alpha: float = 0; "                 \
  "activation: {'', 'Relu', 'Relu6', 'LeakyRelu', 'Elu', 'Tanh', 'Sigmoid'} " \
  "= ''"

// For a shape function, given the shape of the contraction alone.
absl::Status SetContractionShape(const ShapeContext& context,
                                 const Shape& product);

// `sums` is the number of elements in the contraction's own result, before an
// addend broadcasts it. `depth` is the number of terms in each sum.
Cost ContractionCost(const CostContext& context, int64_t sums, int64_t depth);

class Contraction : public Kernel {
 public:
  absl::Status Run(KernelContext& context) const final;

 protected:
  // None is empty, and they fit together.
  struct Shapes {
    Shape input;
    Shape weights;
    Shape output;
  };

  // Backward is the gradient for a convolution's input. Its "input" is then the
  // gradient that it is given, which comes after the weights.
  enum class Direction { kForward, kBackward };

  explicit Contraction(const KernelSpec& spec,
                       Direction direction = Direction::kForward);

  // Checks the shapes.
  virtual absl::StatusOr<Shape> OutputShape(
      const KernelContext& context) const = 0;

  // For the tiled kernels. Nothing if they cannot run these shapes.
  virtual std::optional<ConvolutionJob> AsConvolution(
      const Shapes& shapes, const float* weights) const = 0;

  // The weights as TensorFlow lays them out.
  virtual dnnl::memory::desc WeightsLayout(const Shapes& shapes) const = 0;

  // Whether to let oneDNN choose the layout even of weights that must then be
  // packed in every step.
  virtual bool AlwaysPacks() const = 0;

  // The input has the type of the weights.
  virtual dnnl::primitive_desc_base Describe(
      const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
      const Shapes& shapes, const dnnl::memory::desc& weights) const = 0;

  // Adds the result to `output`, for the types that oneDNN lacks.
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
    // Only of constant weights.
    SharedWeights::Shared packed;
  };

  absl::Status RunWithEpilogue(KernelContext& context,
                               const Shape& shape) const;
  absl::StatusOr<Tensor> Product(const Tensor& input, const Tensor& weights,
                                 const Shape& shape,
                                 const StepResources& resources) const;
  // The default finish and curve change nothing.
  absl::Status RunFloats(const Tensor& input, const Tensor& weights,
                         const Finish& finish, const Curve& curve,
                         Tensor& output, const StepResources& resources) const;
  absl::Status RunOneDnn(const Tensor& input, const Tensor& weights,
                         Tensor& output, const StepResources& resources) const;
  absl::StatusOr<Prepared> Prepare(const Shapes& shapes, const Tensor& weights,
                                   const StepResources& resources) const;
  static absl::StatusOr<Tensor> Pack(const Prepared& prepared,
                                     const Tensor& weights,
                                     const StepResources& resources);

  const bool is_forward_;
  // Invalid unless the op names one that the operands are converted to.
  const DType result_type_;
  const bool weights_are_constant_;
  const bool has_epilogue_;
  const bool has_addend_;
  const std::string steps_;
  const std::string activation_;
  const float alpha_;
  const ContractionMethod method_;
  const Curve curve_;
  const std::shared_ptr<SharedWeights> shared_weights_;
  const TiledConvolution tiled_;
  mutable ShapeCache<Key, Prepared> cache_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_CONTRACTION_H_
