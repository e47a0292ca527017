// Matmuls and Einsum, on cuBLASLt.

#include "runtime/kernels/gpu/bordered_images.h"
#include "runtime/kernels/gpu/gpu_contraction.h"
#include "runtime/kernels/linalg/einsum_op.h"
#include "runtime/ops/op_traits.h"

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
  return Spread(gpu, operand, shape);
}

class CublasMatMul final : public GpuContraction {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const Op& op, const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const ContractionDescriptor descriptor,
                     ContractionDescriptor::Parse(spec.attrs));
    return std::make_unique<CublasMatMul>(op, spec, descriptor);
  }

  CublasMatMul(const Op& op, const KernelSpec& spec,
               const ContractionDescriptor& descriptor)
      : GpuContraction(op, spec, descriptor) {}

 private:
  absl::Status Run(const GpuCall& call) const override {
    ASSIGN_OR_RETURN(Shape shape, call.OutputShape());
    // The output is larger than the product if an addend broadcasts it.
    if (call.op.Has(op_traits::kMatMul))
      shape = {call.input(0).dim(transposes().input ? 1 : 0),
               call.input(1).dim(transposes().weights ? 0 : 1)};
    const DType dtype = call.input(0).dtype();

    const bool is_empty =
        shape.num_elements() == 0 || call.input(0).num_elements() == 0;
    ASSIGN_OR_RETURN(const Tensor product, (is_empty ? ZerosOnGpu : NewOnGpu)(
                                               call.gpu, dtype, shape));
    if (is_empty) return SetResult(call, product);
    const Tensor* bias = BiasForLibrary(call, shape);
    RETURN_IF_ERROR(Multiply(call, bias, product));
    return SetResult(call, product, /*has_bias=*/bias != nullptr);
  }

  // `bias` may be null.
  absl::Status Multiply(const GpuCall& call, const Tensor* bias,
                        const Tensor& product) const {
    const ContractionDescriptor descriptor = DescriptorOn(call.gpu);
    const DType type = descriptor.operand_type;
    const auto prepare = [&](const Tensor& operand) {
      return AlignedAs(call.gpu, type, operand);
    };
    ASSIGN_OR_RETURN(Tensor a, prepare(call.input(0)));
    ASSIGN_OR_RETURN(
        Tensor b,
        PreparedWeights(call, [&] { return DTypeName(type); }, prepare));
    ASSIGN_OR_RETURN(a, ForBatch(call.gpu, a, product.shape()));
    ASSIGN_OR_RETURN(b, ForBatch(call.gpu, b, product.shape()));
    ASSIGN_OR_RETURN(MatMulCall arguments,
                     MatMulCallOf(a.shape(), b.shape(), transposes().input,
                                  transposes().weights,
                                  CountMatrices(product.shape()), type));
    arguments.result_type = product.dtype();
    arguments.tf32 = descriptor.allows_tf32;
    arguments.has_bias = bias != nullptr;
    Tensor aligned_bias;
    if (bias != nullptr) {
      ASSIGN_OR_RETURN(aligned_bias, Aligned(call.gpu, *bias));
    }
    return call.gpu.Call(arguments, {b.bytes(), a.bytes(), product.bytes(),
                                     aligned_bias.bytes()});
  }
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

constexpr GpuKernelDefinition CublasKernel(std::string_view op) {
  return {.op = op,
          .factory = CublasMatMul::Create,
          .calls_library = true,
          .flushes = GpuContraction::Flushes,
          .takes_float64 = true};
}

const GpuKernelRegistration kKernels = {
    CublasKernel("MatMul"),
    CublasKernel("BatchMatMul"),
    CublasKernel("BatchMatMulV2"),
    CublasKernel("_MatMulWithEpilogue"),
    WithFloat64({.op = "Einsum", .factory = MakeEinsum, .calls_library = true}),
};

}  // namespace
}  // namespace stepscope
