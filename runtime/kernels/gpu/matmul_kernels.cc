// Matrix products and Einsum, on cuBLASLt.

#include "runtime/kernels/gpu/bordered_images.h"
#include "runtime/kernels/gpu/gpu_contraction.h"
#include "runtime/kernels/linalg/einsum_op.h"

namespace stepscope {
namespace {

int64_t CountMatrices(const Shape& shape) {
  return shape.Product(0, shape.rank() - 2);
}

// cuBLAS repeats a single matrix, but cannot broadcast a part of a batch.
absl::StatusOr<Tensor> ForBatch(GpuQueue& gpu, const Tensor& operand,
                                const Shape& product) {
  const int64_t count = CountMatrices(operand.shape());
  if (count == 1 || count == CountMatrices(product)) return operand;
  Shape shape(product.dims().first(product.rank() - 2));
  shape.Append(operand.shape().dims().last(2));
  ASSIGN_OR_RETURN(Tensor spread, NewOnGpu(gpu, operand.dtype(), shape));
  RETURN_IF_ERROR(MapInto(gpu, spread, {{ScalarOp::kIdentity}}, {operand}));
  return spread;
}

class CublasMatMul final : public GpuKernel {
 public:
  CublasMatMul(const Op& op, const KernelSpec& spec)
      : GpuKernel(op, spec),
        is_batched_(spec.attrs.Find("adj_x") != nullptr),
        transpose_a_(spec.attrs.Bool(is_batched_ ? "adj_x" : "transpose_a")),
        transpose_b_(spec.attrs.Bool(is_batched_ ? "adj_y" : "transpose_b")),
        weights_(spec) {}

 private:
  absl::Status Run(const GpuCall& call) const override {
    ASSIGN_OR_RETURN(Shape shape, call.OutputShape());
    // An addend may broadcast the product.
    if (!is_batched_)
      shape = {call.input(0).dim(transpose_a_ ? 1 : 0),
               call.input(1).dim(transpose_b_ ? 0 : 1)};
    const DType dtype = call.input(0).dtype();
    Epilogue epilogue(call);
    const bool is_empty =
        shape.num_elements() == 0 || call.input(0).num_elements() == 0;
    ASSIGN_OR_RETURN(const Tensor product, (is_empty ? ZerosOnGpu : NewOnGpu)(
                                               call.gpu, dtype, shape));
    if (!is_empty) RETURN_IF_ERROR(Multiply(call, product, epilogue));
    return call.SetOutput(0, epilogue.ApplyTo(call.gpu, product, dtype));
  }

  // Leaves in the epilogue what cuBLASLt did not do.
  absl::Status Multiply(const GpuCall& call, const Tensor& product,
                        Epilogue& epilogue) const {
    const ContractionType type = ContractionType::Of(call.gpu, product.dtype());
    const auto prepare = [&](const Tensor& operand) {
      return AlignedAs(call.gpu, type.operands, operand);
    };
    ASSIGN_OR_RETURN(Tensor a, prepare(call.input(0)));
    ASSIGN_OR_RETURN(Tensor b,
                     weights_.Get(
                         call.gpu, call.input(1),
                         [&] { return DTypeName(type.operands); }, prepare));
    ASSIGN_OR_RETURN(a, ForBatch(call.gpu, a, product.shape()));
    ASSIGN_OR_RETURN(b, ForBatch(call.gpu, b, product.shape()));
    ASSIGN_OR_RETURN(
        MatMulCall arguments,
        MatMulCallOf(a.shape(), b.shape(), transpose_a_, transpose_b_,
                     CountMatrices(product.shape()), type.operands));
    arguments.result_type = product.dtype();
    arguments.tf32 = type.tf32;
    Tensor bias;
    // Only a bias goes to cuBLASLt. Its ReLU may turn a NaN into 0, and it adds
    // another matrix before the bias, where the graph adds it after.
    if (epilogue.steps == "+" &&
        epilogue.operands->shape() == Shape{product.shape().back()}) {
      ASSIGN_OR_RETURN(bias, Aligned(call.gpu, *epilogue.operands));
      epilogue.steps = {};
    }
    arguments.has_bias = bias.has_value();
    return call.gpu.Call(arguments,
                         {b.bytes(), a.bytes(), product.bytes(), bias.bytes()});
  }

  const bool is_batched_;
  const bool transpose_a_;
  const bool transpose_b_;
  const PreparedWeights weights_;
};

absl::StatusOr<std::unique_ptr<Kernel>> MakePart(
    std::string_view name, const Attrs& attrs,
    absl::Span<const DType> input_types,
    absl::Span<const Tensor* const> constants,
    std::shared_ptr<SharedWeights> shared_weights) {
  const Op& op = *FindOp(name);
  ASSIGN_OR_RETURN(const BoundNode node, op.schema.Bind(attrs, input_types));
  return FindGpuKernel(name)->factory(
      op, {.attrs = node.attrs,
           .constant_inputs = constants,
           .shared_weights = std::move(shared_weights)});
}

absl::StatusOr<std::unique_ptr<Kernel>> MakeEinsum(const Op& /*op*/,
                                                   const KernelSpec& spec) {
  return MakeEinsumKernel(spec, MakePart);
}

// Without one, cuBLASLt may be the last to write the result.
bool HasActivation(const Attrs& attrs) {
  return !attrs.String("activation").empty();
}

const GpuKernelRegistration kKernels = {
    {.op = "MatMul",
     .factory = ConstructOnGpu<CublasMatMul>,
     .calls_library = true},
    {.op = "BatchMatMul",
     .factory = ConstructOnGpu<CublasMatMul>,
     .calls_library = true},
    {.op = "BatchMatMulV2",
     .factory = ConstructOnGpu<CublasMatMul>,
     .calls_library = true},
    {.op = "_MatMulWithEpilogue",
     .factory = ConstructOnGpu<CublasMatMul>,
     .calls_library = true,
     .flushes = HasActivation},
    {.op = "Einsum", .factory = MakeEinsum, .calls_library = true},
};

}  // namespace
}  // namespace stepscope
