// Einsum, as a batched matmul. One strided copy transposes an operand and takes
// its diagonals, and a second copy lays out the result. A copy is left out if
// the elements are already in the right order.

#include "runtime/kernels/linalg/einsum_op.h"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/kernels/array/strided_copy.h"
#include "runtime/ops/einsum_equation.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

using Label = EinsumEquation::Label;
using Role = EinsumEquation::Role;

// The walk along one label. Where it repeats, that is a diagonal.
struct LabelledAxis {
  Label label;
  Role role;
  int64_t size;
  int64_t stride;
};

using LabelledAxes = absl::InlinedVector<LabelledAxis, 6>;

// Returns an axis for each distinct label of a non-empty tensor, in order of
// appearance.
LabelledAxes AxesOf(const EinsumEquation& equation, const Dims& labels,
                    const Shape& shape) {
  const Dims strides = RowMajorStrides(shape);
  LabelledAxes axes;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const Label label = labels[axis];
    auto* found = std::ranges::find(axes, label, &LabelledAxis::label);
    if (found != axes.end()) {
      found->stride += strides[axis];
    } else {
      axes.push_back(
          {label, equation.RoleOf(label), shape[axis], strides[axis]});
    }
  }
  return axes;
}

Region RegionOf(const LabelledAxes& axes) {
  Region region;
  for (const LabelledAxis& axis : axes)
    region.axes.push_back({axis.size, axis.stride});
  return region;
}

int64_t SizeOf(const LabelledAxes& axes, Role role) {
  int64_t size = 1;
  for (const LabelledAxis& axis : axes)
    size *= axis.role == role ? axis.size : 1;
  return size;
}

// How an operand is read as [broadcast..., batch, free, contracted, summed].
struct Arrangement {
  LabelledAxes axes;
  // Whether the contracted axes come before the free axes instead.
  bool contracted_first = false;

  // After the summed axes are gone.
  Shape MatricesShape() const {
    Shape shape;
    for (const LabelledAxis& axis : axes) {
      if (axis.role == Role::kBroadcast) shape.Append(axis.size);
    }
    const int64_t free = SizeOf(axes, Role::kFree);
    const int64_t contracted = SizeOf(axes, Role::kContracted);
    shape.Append({SizeOf(axes, Role::kBatch),
                  contracted_first ? contracted : free,
                  contracted_first ? free : contracted});
    return shape;
  }

  bool IsView() const {
    return SizeOf(axes, Role::kSummed) == 1 && RegionOf(axes).IsContiguous();
  }
};

Arrangement ArrangeAs(const EinsumEquation& equation, LabelledAxes axes,
                      bool contracted_first) {
  std::ranges::sort(axes, {}, [&](const LabelledAxis& axis) {
    Role group = axis.role;
    if (contracted_first && axis.role == Role::kFree) group = Role::kContracted;
    if (contracted_first && axis.role == Role::kContracted) group = Role::kFree;
    const bool is_shared =
        axis.role == Role::kBatch || axis.role == Role::kContracted;
    // Other labels keep their order. Equal strides mean an axis of size 1.
    int64_t order = -axis.stride;
    if (is_shared) order = equation.SharedOrder(axis.label);
    if (axis.role == Role::kBroadcast) order = axis.label;
    return std::pair(group, order);
  });
  return {std::move(axes), contracted_first};
}

// Depends on this operand's shape and dtype alone.
Arrangement Arrange(const EinsumEquation& equation, int operand,
                    const Tensor& tensor) {
  const LabelledAxes axes = AxesOf(
      equation, equation.OperandLabels(operand, tensor.rank()), tensor.shape());
  Arrangement plain = ArrangeAs(equation, axes, operand == 1);
  // The matmul can transpose for free, but it would also conjugate complex
  // numbers.
  if (plain.IsView() || kComplexTypes.Contains(tensor.dtype())) return plain;
  Arrangement transposed = ArrangeAs(equation, axes, operand != 1);
  return transposed.IsView() ? transposed : plain;
}

absl::StatusOr<EinsumEquation> EquationOf(const Attrs& attrs) {
  return EinsumEquation::Parse(attrs.String("equation"), attrs.Int("N"));
}

class EinsumKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec, decltype(&MakeKernel) make) {
    const DType dtype = spec.attrs.Type("T");
    if (!(kFloatTypes + kIndexTypes + kComplexTypes).Contains(dtype))
      return UnsupportedDType(dtype);
    ASSIGN_OR_RETURN(EinsumEquation equation, EquationOf(spec.attrs));
    auto kernel = std::make_unique<EinsumKernel>(std::move(equation));
    ASSIGN_OR_RETURN(kernel->sum_,
                     make("Sum", {}, {dtype, DType::kInt32}, {}, nullptr));
    if (spec.attrs.Int("N") == 2)
      RETURN_IF_ERROR(kernel->MakeMatMuls(dtype, spec, make));
    return kernel;
  }

  explicit EinsumKernel(EinsumEquation equation)
      : equation_(std::move(equation)) {}

  absl::Status Run(KernelContext& context) const override {
    absl::InlinedVector<Shape, 2> shapes;
    bool has_terms = true;
    for (int i = 0; i < context.num_inputs(); ++i) {
      shapes.push_back(context.input(i).shape());
      has_terms &= context.input(i).num_elements() > 0;
    }
    ASSIGN_OR_RETURN(const Shape shape, equation_.OutputShape(shapes));
    RETURN_IF_ERROR(shape.Validate());
    if (!has_terms) return AllocateZeros(context, shape).status();

    const Arrangement a = Arrange(equation_, 0, context.input(0));
    ASSIGN_OR_RETURN(Tensor result, Matrices(context, 0, a));
    // The order of the result's axes, after those that broadcast.
    Dims order;
    AppendLabels(a, Role::kBatch, order);
    AppendLabels(a, Role::kFree, order);
    if (context.num_inputs() == 2) {
      const Arrangement b = Arrange(equation_, 1, context.input(1));
      AppendLabels(b, Role::kFree, order);
      ASSIGN_OR_RETURN(Tensor right, Matrices(context, 1, b));
      const Kernel& product =
          *products_[a.contracted_first ? 1 : 0][b.contracted_first ? 0 : 1];
      ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                       RunKernel(product, {std::move(result), std::move(right)},
                                 1, context.resources()));
      result = std::move(outputs[0]);
    }
    return SetResult(context, result, order, shape);
  }

 private:
  static void AppendLabels(const Arrangement& operand, Role role,
                           Dims& labels) {
    for (const LabelledAxis& axis : operand.axes) {
      if (axis.role == role) labels.push_back(axis.label);
    }
  }

  static absl::StatusOr<Tensor*> AllocateZeros(KernelContext& context,
                                               const Shape& shape) {
    ASSIGN_OR_RETURN(Tensor * output, context.AllocateOutput(
                                          0, context.input(0).dtype(), shape));
    FillRegion(nullptr, *output, Region::Whole(shape), context.resources());
    return output;
  }

  // Constant weights that the matmul reads in place are packed only once.
  absl::Status MakeMatMuls(DType dtype, const KernelSpec& spec,
                           decltype(&MakeKernel) make) {
    const Tensor* constant = spec.constant_inputs[1];
    Tensor weights;
    if (constant != nullptr && constant->num_elements() > 0 &&
        equation_.Fits(1, constant->rank())) {
      const Arrangement b = Arrange(equation_, 1, *constant);
      // A diagonal has fewer elements than the constant. A diagonal of unequal
      // sides is refused later.
      if (b.IsView() &&
          b.MatricesShape().num_elements() == constant->num_elements())
        weights = constant->Reshaped(b.MatricesShape());
    }
    const std::array<const Tensor*, 2> constants = {
        nullptr, weights.has_value() ? &weights : nullptr};
    for (const int adj_x : {0, 1}) {
      for (const int adj_y : {0, 1}) {
        ASSIGN_OR_RETURN(products_[adj_x][adj_y],
                         make("BatchMatMulV2",
                              {{"adj_x", adj_x == 1}, {"adj_y", adj_y == 1}},
                              {dtype, dtype}, constants, spec.shared_weights));
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Matrices(const KernelContext& context, int operand,
                                  const Arrangement& arrangement) const {
    const Tensor& input = context.input(operand);
    const Shape shape = arrangement.MatricesShape();
    const Shape terms = {shape.num_elements(),
                         SizeOf(arrangement.axes, Role::kSummed)};
    const Region region = RegionOf(arrangement.axes);
    Tensor packed = input;
    if (!region.IsContiguous()) {
      ASSIGN_OR_RETURN(packed, context.AllocateTemporary(input.dtype(), terms));
      CopyRegion(input, region, packed, region.Packed(), context.resources());
      RETURN_IF_ERROR(packed.CountText());
    }
    if (terms[1] == 1) return packed.Reshaped(shape);
    ASSIGN_OR_RETURN(const std::vector<Tensor> sums,
                     RunKernel(*sum_, {packed.Reshaped(terms), last_axis_}, 1,
                               context.resources()));
    return sums[0].Reshaped(shape);
  }

  absl::Status SetResult(KernelContext& context, const Tensor& result,
                         Dims order, const Shape& shape) const {
    const LabelledAxes to =
        AxesOf(equation_, equation_.OutputLabels(shape.rank()), shape);
    for (auto axis = to.rbegin(); axis != to.rend(); ++axis) {
      if (axis->role == Role::kBroadcast)
        order.insert(order.begin(), axis->label);
    }
    LabelledAxes from = to;
    int64_t stride = 1;
    for (auto label = order.rbegin(); label != order.rend(); ++label) {
      LabelledAxis& axis =
          *std::ranges::find(from, *label, &LabelledAxis::label);
      axis.stride = stride;
      stride *= axis.size;
    }
    if (result.num_elements() == shape.num_elements())
      return SetOutputToRegion(context, 0, result, RegionOf(from), shape);
    // A label repeats, so the result is only the diagonal of the output.
    ASSIGN_OR_RETURN(Tensor * output, AllocateZeros(context, shape));
    CopyRegion(result, RegionOf(from), *output, RegionOf(to),
               context.resources());
    return absl::OkStatus();
  }

  const EinsumEquation equation_;
  const Tensor last_axis_ = Tensor::Scalar<int32_t>(-1);
  std::unique_ptr<Kernel> sum_;
  // Indexed by whether the matmul transposes its first operand, and then its
  // second operand.
  std::array<std::array<std::unique_ptr<Kernel>, 2>, 2> products_;
};

absl::Status EinsumShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const EinsumEquation equation, EquationOf(context.attrs));
  ASSIGN_OR_RETURN(context.outputs[0], equation.OutputShape(context.inputs));
  return absl::OkStatus();
}

Cost EinsumCost(const CostContext& context) {
  Cost cost{.bytes = context.TotalBytes()};
  const absl::StatusOr<EinsumEquation> equation = EquationOf(context.attrs);
  if (!equation.ok()) return cost;
  // A complex addition is two real operations, and a multiply-add is eight.
  const bool is_complex = kComplexTypes.Contains(context.outputs[0].dtype);
  int64_t depth = 0;
  for (int i = 0; i < std::ssize(context.inputs); ++i) {
    const Shape& shape = context.inputs[i].shape;
    if (shape.num_elements() == 0) return {.bytes = cost.bytes};
    const Arrangement operand{
        AxesOf(*equation, equation->OperandLabels(i, shape.rank()), shape)};
    cost.flops += (is_complex ? 2 : 1) *
                  operand.MatricesShape().num_elements() *
                  (SizeOf(operand.axes, Role::kSummed) - 1);
    if (i == 1) depth = SizeOf(operand.axes, Role::kContracted);
  }
  cost.flops +=
      (is_complex ? 8 : 2) * depth * context.outputs[0].shape.num_elements();
  return cost;
}

absl::StatusOr<std::unique_ptr<Kernel>> CreateForCpu(const KernelSpec& spec) {
  return EinsumKernel::Create(spec, MakeKernel);
}

const OpRegistration kOps = {
    {.name = "Einsum",
     .signature = "(inputs: N * T) -> (output: T)",
     .attrs = "equation: string; N: int >= 1; T: type",
     .shape = EinsumShape,
     .cost = EinsumCost,
     .cpu = CreateForCpu,
     .traits = op_traits::kContraction},
};

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> MakeEinsumKernel(
    const KernelSpec& spec, decltype(&MakeKernel) make) {
  return EinsumKernel::Create(spec, make);
}

}  // namespace stepscope
