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
absl::StatusOr<Tensor> ForBatch(const Tensor& operand, const Shape& product) {
  const int64_t count = CountMatrices(operand.shape());
  if (count == 1 || count == CountMatrices(product)) return operand;
  Shape shape(product.dims().first(product.rank() - 2));
  shape.Append(operand.shape().dims().last(2));
  ASSIGN_OR_RETURN(Tensor spread, NewOnGpu(operand.dtype(), shape));
  RETURN_IF_ERROR(MapInto(spread, {{ScalarOp::kIdentity}}, {operand}));
  return spread;
}

class Product final : public GpuKernel {
 public:
  Product(const Op& op, const KernelSpec& spec)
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
    ASSIGN_OR_RETURN(const Tensor product,
                     (is_empty ? ZerosOnGpu : NewOnGpu)(dtype, shape));
    if (!is_empty) RETURN_IF_ERROR(Multiply(call, product, epilogue));
    return call.SetOutput(0, epilogue.ApplyTo(product, dtype));
  }

  // Leaves in the epilogue what cuBLASLt did not do.
  absl::Status Multiply(const GpuCall& call, const Tensor& product,
                        Epilogue& epilogue) const {
    const ProductType type = ProductType::Of(product.dtype());
    const auto prepare = [&](const Tensor& operand) {
      return AlignedAs(type.operands, operand);
    };
    ASSIGN_OR_RETURN(Tensor a, prepare(call.input(0)));
    ASSIGN_OR_RETURN(Tensor b, weights_.Get(call.input(1), prepare));
    ASSIGN_OR_RETURN(a, ForBatch(a, product.shape()));
    ASSIGN_OR_RETURN(b, ForBatch(b, product.shape()));
    ASSIGN_OR_RETURN(ProductCall arguments,
                     ProductOf(a.shape(), b.shape(), transpose_a_, transpose_b_,
                               CountMatrices(product.shape()), type.operands));
    arguments.result_type = product.dtype();
    arguments.tf32 = type.tf32;
    Tensor bias;
    Tensor addend;
    if (epilogue.bias != nullptr &&
        epilogue.bias->shape() == Shape{product.shape().back()}) {
      ASSIGN_OR_RETURN(bias, Aligned(*std::exchange(epilogue.bias, nullptr)));
    }
    if (epilogue.addend != nullptr &&
        epilogue.addend->shape() == product.shape()) {
      ASSIGN_OR_RETURN(addend,
                       Aligned(*std::exchange(epilogue.addend, nullptr)));
    }
    arguments.has_bias = bias.has_value();
    arguments.has_c = addend.has_value();
    arguments.has_relu =
        epilogue.activation == ScalarOp::kRelu && epilogue.addend == nullptr;
    if (arguments.has_relu) epilogue.activation = ScalarOp::kIdentity;
    return GpuScope::CurrentGpu().Call(
        arguments,
        {b.bytes(), a.bytes(), addend.bytes(), product.bytes(), bias.bytes()});
  }

  const bool is_batched_;
  const bool transpose_a_;
  const bool transpose_b_;
  const PreparedWeights weights_;
};

absl::StatusOr<std::unique_ptr<Kernel>> MakePart(
    std::string_view name, const Attrs& attrs,
    absl::Span<const DType> input_types,
    absl::Span<const Tensor* const> constants) {
  const Op& op = *FindOp(name);
  ASSIGN_OR_RETURN(const BoundNode node, op.schema.Bind(attrs, input_types));
  return FindGpuKernel(name)->factory(op, {node.attrs, constants});
}

absl::StatusOr<std::unique_ptr<Kernel>> MakeEinsum(const Op& /*op*/,
                                                   const KernelSpec& spec) {
  return MakeEinsumKernel(spec, MakePart);
}

const GpuKernelRegistration kKernels = {
    {.op = "MatMul", .factory = ConstructOnGpu<Product>},
    {.op = "BatchMatMul", .factory = ConstructOnGpu<Product>},
    {.op = "BatchMatMulV2", .factory = ConstructOnGpu<Product>},
    {.op = "_MatMulWithEpilogue", .factory = ConstructOnGpu<Product>},
    {.op = "Einsum", .factory = MakeEinsum},
};

}  // namespace
}  // namespace stepscope
