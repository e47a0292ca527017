// Matmuls, single and batched.

#include <algorithm>
#include <numeric>

#include "runtime/kernels/nn/contraction.h"
#include "runtime/kernels/nn/gemm.h"
#include "runtime/kernels/tiled/thin_matmul.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

enum class Batches { kNone, kEqual, kBroadcast };

struct Form {
  Batches batches;
  // The batched ops also conjugate what they transpose.
  bool transpose_a;
  bool transpose_b;

  static Form Of(Batches batches, const Attrs& attrs) {
    const Transposes transposes = Transposes::Of(attrs);
    return {batches, transposes.input, transposes.weights};
  }
};

// An operand as it takes part in the product, after any transposition.
struct Operand {
  Shape batch = Shape::UnknownRank();
  int64_t rows = kUnknownDim;
  int64_t columns = kUnknownDim;

  Operand(const Shape& shape, bool transpose) {
    if (!shape.has_rank()) return;
    batch = Shape(shape.dims().first(shape.rank() - 2));
    rows = shape[shape.rank() - (transpose ? 1 : 2)];
    columns = shape[shape.rank() - (transpose ? 2 : 1)];
  }
};

absl::StatusOr<Shape> MatMulShape(const Form& form, const Shape& a_shape,
                                  const Shape& b_shape) {
  for (const Shape* shape : {&a_shape, &b_shape}) {
    if (shape->has_rank() &&
        (form.batches == Batches::kNone ? shape->rank() != 2
                                        : shape->rank() < 2)) {
      return InvalidArgument(
          "both inputs must be ",
          form.batches == Batches::kNone ? "" : "batches of ",
          "matrices, but their shapes are ", a_shape, " and ", b_shape);
    }
  }
  const Operand a(a_shape, form.transpose_a);
  const Operand b(b_shape, form.transpose_b);
  if (!DimsAgree(a.columns, b.rows)) {
    return InvalidArgument(
        "the first matrix has ", a.columns, " columns but the second has ",
        b.rows, " rows (their shapes are ", a_shape, " and ", b_shape, ")");
  }
  Shape shape;
  if (form.batches != Batches::kNone) {
    ASSIGN_OR_RETURN(shape, (form.batches == Batches::kEqual
                                 ? MergeShapes
                                 : BroadcastShapes)(a.batch, b.batch));
  }
  if (shape.has_rank()) shape.Append({a.rows, b.columns});
  return shape;
}

// Lines up an operand's batch axes with the product's.
Shape WithLeadingOnes(Shape shape, int rank) {
  while (shape.rank() < rank) shape.Insert(0, 1);
  return shape;
}

// Batch axes on which the product has size 1 are left out.
dnnl::memory::desc MatrixLayout(const Shape& stored, bool transpose,
                                const Shape& product) {
  const Shape shape = WithLeadingOnes(stored, product.rank());
  const Dims all_strides = RowMajorStrides(shape);
  dnnl::memory::dims dims;
  dnnl::memory::dims strides;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axis < shape.rank() - 2 && product[axis] == 1) continue;
    dims.push_back(shape[axis]);
    strides.push_back(all_strides[axis]);
  }
  if (transpose) {
    std::swap(dims.end()[-1], dims.end()[-2]);
    std::swap(strides.end()[-1], strides.end()[-2]);
  }
  return StridedFloats(dims, strides);
}

// Which of an operand's matrices goes into the product's matrix `index`.
int64_t SourceMatrix(int64_t index, const Shape& operand,
                     const Shape& product) {
  int64_t source = 0;
  int64_t stride = 1;
  for (int axis = product.rank() - 3; axis >= 0; --axis) {
    source += index % product[axis] % operand[axis] * stride;
    stride *= operand[axis];
    index /= product[axis];
  }
  return source;
}

class MatMulKernel final : public Contraction {
 public:
  template <Batches kBatches>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const Setup setup, Setup::Of(spec));
    return std::unique_ptr<Kernel>(
        new MatMulKernel(spec, setup, Form::Of(kBatches, spec.attrs)));
  }

 private:
  MatMulKernel(const KernelSpec& spec, const Setup& setup, const Form& form)
      : Contraction(spec, setup), form_(form) {}

  absl::StatusOr<Shape> OutputShape(
      const KernelContext& context) const override {
    return MatMulShape(form_, context.input(0).shape(),
                       context.input(1).shape());
  }

  std::optional<ConvolutionJob> AsConvolution(
      const Shapes& shapes, const float* weights) const override {
    const int64_t depth = shapes.input.back();
    const int64_t columns = shapes.output.back();
    const Spatial rows = {1, 1, shapes.output[0]};
    return ConvolutionJob{.geometry = {{1, depth, rows}, {1, columns, rows}},
                          .filter = form_.transpose_b
                                        ? FilterView{weights, 0, 1, depth}
                                        : FilterView{weights, 0, columns, 1}};
  }

  absl::StatusOr<bool> TryOwnMethod(
      const Tensor& input, const Tensor& weights, Tensor& sums,
      const StepResources& resources) const override {
    const auto matrix = [](const Tensor& stored, bool transpose) {
      const StridedMatrix plain = {stored.data<float>(), stored.dim(0),
                                   stored.dim(1), stored.dim(1), 1};
      return transpose ? plain.Transposed() : plain;
    };
    const StridedMatrix a = matrix(input, form_.transpose_a);
    const StridedMatrix b = matrix(weights, form_.transpose_b);
    if (!IsThin(a, b)) return false;
    RETURN_IF_ERROR(MultiplyThin(a, b, sums.mutable_data<float>(), resources));
    return true;
  }

  dnnl::memory::desc WeightsLayout(const Shapes& shapes) const override {
    return MatrixLayout(shapes.weights, form_.transpose_b, shapes.output);
  }

  bool AlwaysPacks() const override { return false; }

  dnnl::primitive_desc_base Describe(
      const dnnl::engine& engine, const dnnl::primitive_attr& attributes,
      const Shapes& shapes, const dnnl::memory::desc& weights) const override {
    using Type = dnnl::memory::data_type;
    const Shape& product = shapes.output;
    const Type sums =
        weights.get_data_type() == Type::s8 ? Type::s32 : Type::f32;
    return dnnl::matmul::primitive_desc(
        engine,
        Retyped(MatrixLayout(shapes.input, form_.transpose_a, product),
                weights.get_data_type()),
        weights, Retyped(MatrixLayout(product, false, product), sums),
        attributes);
  }

  // The operand with its transposition carried out, and the product's rank.
  absl::StatusOr<Tensor> Arrange(Tensor operand, bool transpose, int rank,
                                 const StepResources& resources) const {
    operand = operand.Reshaped(WithLeadingOnes(operand.shape(), rank));
    if (!transpose) return operand;
    std::vector<int32_t> order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[rank - 1], order[rank - 2]);
    ASSIGN_OR_RETURN(
        const std::vector<Tensor> outputs,
        Evaluate("Transpose", {}, {operand, Tensor::Vector(order)}, resources));
    const Tensor& transposed = outputs[0];
    if (form_.batches == Batches::kNone ||
        !kComplexTypes.Contains(operand.dtype()))
      return transposed;
    ASSIGN_OR_RETURN(Tensor adjoint,
                     Tensor::Create(transposed.dtype(), transposed.shape(),
                                    resources.allocator));
    return VisitDType(kComplexTypes, adjoint.dtype(),
                      [&]<typename T>() -> absl::StatusOr<Tensor> {
                        std::ranges::transform(
                            transposed.values<T>(), adjoint.mutable_data<T>(),
                            [](T value) { return std::conj(value); });
                        return adjoint;
                      });
  }

  absl::Status AddContractionTo(Tensor& output, const Tensor& input,
                                const Tensor& weights,
                                const StepResources& resources) const override {
    const int rank = output.rank();
    ASSIGN_OR_RETURN(const Tensor a,
                     Arrange(input, form_.transpose_a, rank, resources));
    ASSIGN_OR_RETURN(const Tensor b,
                     Arrange(weights, form_.transpose_b, rank, resources));
    const int64_t rows = output.dim(rank - 2);
    const int64_t columns = output.dim(rank - 1);
    const int64_t depth = a.shape().back();
    return VisitDType(kGemmTypes, output.dtype(), [&]<typename T>() {
      // The rows of all the product's matrices, one after another.
      resources.pool.ParallelFor(
          output.num_elements() / columns, static_cast<double>(depth * columns),
          [&](int64_t row, int64_t end) {
            while (row < end) {
              const int64_t matrix = row / rows;
              const int64_t count = std::min(end, (matrix + 1) * rows) - row;
              const int64_t a_row =
                  SourceMatrix(matrix, a.shape(), output.shape()) * rows +
                  row % rows;
              const int64_t b_row =
                  SourceMatrix(matrix, b.shape(), output.shape()) * depth;
              AddMatMul<T>(
                  {a.data<T>() + a_row * depth, count, depth, depth},
                  {b.data<T>() + b_row * columns, depth, columns, columns},
                  {output.mutable_data<T>() + row * columns, count, columns,
                   columns});
              row += count;
            }
          });
      return absl::OkStatus();
    });
  }

  const Form form_;
};

template <Batches kBatches>
absl::Status MatrixMultiplyShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Shape shape,
                   MatMulShape(Form::Of(kBatches, context.attrs),
                               context.inputs[0], context.inputs[1]));
  return SetContractionShape(context, shape);
}

template <Batches kBatches>
Cost MatrixMultiplyCost(const CostContext& context) {
  const Form form = Form::Of(kBatches, context.attrs);
  const Shape& a = context.inputs[0].shape;
  return ContractionCost(
      context, MatMulShape(form, a, context.inputs[1].shape)->num_elements(),
      Operand(a, form.transpose_a).columns);
}

template <Batches kBatches>
constexpr OpDefinition MatMulOp(std::string_view name,
                                std::string_view signature,
                                std::string_view attrs) {
  return OpDefinition{name,
                      signature,
                      attrs,
                      MatrixMultiplyShape<kBatches>,
                      MatrixMultiplyCost<kBatches>,
                      MatMulKernel::Create<kBatches>}
      .With(op_traits::kContraction);
}

#define MATMUL_ATTRS \
  "T: type; transpose_a: bool = false; transpose_b: bool = false; "

constexpr std::string_view kBatchSignature = "(x: T, y: T) -> (output: T)";
#define BATCH_ATTRS                                                          \
  "adj_x: bool = false; adj_y: bool = false; grad_x: bool = false; grad_y: " \
  "bool = false; "
constexpr std::string_view kBatchAttrs = BATCH_ATTRS "T: type";

const OpRegistration kOps = {
    MatMulOp<Batches::kNone>("MatMul", "(a: T, b: T) -> (product: T)",
                             MATMUL_ATTRS
                             "grad_a: bool = false; grad_b: bool = false")
        .With(op_traits::kMatMul | op_traits::kTakesEpilogue |
              op_traits::kHasTiledKernel),
    MatMulOp<Batches::kEqual>("BatchMatMul", kBatchSignature, kBatchAttrs)
        .With(op_traits::kBatchMatMul),
    MatMulOp<Batches::kBroadcast>("BatchMatMulV2", kBatchSignature, kBatchAttrs)
        .With(op_traits::kBatchMatMul),
    MatMulOp<Batches::kBroadcast>("BatchMatMulV3",
                                  "(x: Ta, y: Tb) -> (output: Tout)",
                                  BATCH_ATTRS "Ta: type; Tb: type; Tout: type"),
    MatMulOp<Batches::kNone>("_MatMulWithEpilogue", kEpilogueSignature,
                             MATMUL_ATTRS STEPSCOPE_EPILOGUE_ATTRS)
        .With(op_traits::kMatMul | op_traits::kHasTiledKernel),
};

}  // namespace
}  // namespace stepscope
