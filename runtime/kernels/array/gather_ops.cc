// Ops that pick or place elements by index.

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>

#include "runtime/kernels/array/bad_indices.h"
#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// Fills a non-empty output with runs of `run` elements. Each thread gets a
// cursor from `cursor_at(i)`, whose calls give the source offsets of run i,
// i + 1 and so on.
template <typename CursorAt>
void GatherRuns(const Tensor& source, int64_t run, Tensor& output,
                IntraOpPool& pool, const CursorAt& cursor_at) {
  constexpr int64_t kBatch = 256;
  constexpr double kCyclesPerIndex = 4;
  const int64_t runs = output.num_elements() / run;
  const auto run_bytes = static_cast<double>(run * DTypeSize(output.dtype()));
  pool.ParallelFor(
      runs, kCyclesPerIndex + run_bytes * kCopyCyclesPerByte,
      [&](int64_t begin, int64_t end) {
        auto next_offset = cursor_at(begin);
        std::array<int64_t, kBatch> offsets;
        for (int64_t i = begin; i < end; i += kBatch) {
          const size_t count = std::min(kBatch, end - i);
          std::generate_n(offsets.begin(), count, std::ref(next_offset));
          CopyRuns(source, {offsets.data(), count}, run, output, i * run);
        }
      });
}

bool InRange(int64_t index, int64_t length) {
  return index >= 0 && index < length;
}

absl::Status BadIndex(int64_t position, int64_t index, int64_t length) {
  return InvalidArgument("element ", position, " of the indices is ", index,
                         ", which is outside the range [0, ", length, ")");
}

class GatherKernel final : public Kernel {
 public:
  explicit GatherKernel(const KernelSpec& spec)
      : batch_dims_(spec.attrs.Find("batch_dims") != nullptr
                        ? spec.attrs.Int("batch_dims")
                        : 0) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    ASSIGN_OR_RETURN(const Plan plan, MakePlan(operands));
    return plan.shape;
  }

  absl::Status Run(KernelContext& context) const override {
    const Operands operands(context);
    const Tensor& params = context.input(0);
    ASSIGN_OR_RETURN(const Plan plan, MakePlan(operands));
    ASSIGN_OR_RETURN(const Integers indices, operands.Elements(1));
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, params.dtype(), plan.shape));
    if (output->num_elements() == 0) return absl::OkStatus();
    const int64_t length = params.dim(plan.axis);
    for (int64_t i = 0; i < indices.size(); ++i) {
      if (!InRange(indices[i], length)) return BadIndex(i, indices[i], length);
    }

    // The params are [table, length, run] and the output [table, picks, run].
    // The tables of one batch entry share their indices.
    const Shape& shape = params.shape();
    const int64_t run = shape.Product(plan.axis + 1, shape.rank());
    const int64_t picks = indices.size() / shape.Product(0, plan.batch_dims);
    const int64_t tables_per_entry = shape.Product(plan.batch_dims, plan.axis);
    GatherRuns(params, run, *output, context.pool(), [&](int64_t first) {
      return [&, table = first / picks, pick = first % picks,
              entry = first / picks / tables_per_entry]() mutable {
        if (pick == picks) {
          pick = 0;
          if (++table == (entry + 1) * tables_per_entry) ++entry;
        }
        return (table * length + indices[entry * picks + pick++]) * run;
      };
    });
    return absl::OkStatus();
  }

 private:
  struct Plan {
    Shape shape;
    int axis = 0;
    int batch_dims = 0;
  };

  absl::StatusOr<Plan> MakePlan(const Operands& operands) const {
    std::optional<int64_t> axis = 0;
    if (operands.size() > 2) {
      RETURN_IF_ERROR(operands.CheckScalar(2, "the axis"));
      ASSIGN_OR_RETURN(axis, operands.Single(2, "the axis"));
    }
    const Shape& params = operands.shape(0);
    const Shape& indices = operands.shape(1);
    Plan plan{Shape::UnknownRank()};
    if (!axis || !params.has_rank() || !indices.has_rank()) return plan;
    ASSIGN_OR_RETURN(plan.axis, CanonicalAxis(*axis, params.rank()));
    const int64_t batch_dims =
        batch_dims_ < 0 ? batch_dims_ + indices.rank() : batch_dims_;
    if (batch_dims < 0 || batch_dims > std::min(indices.rank(), plan.axis)) {
      return InvalidArgument("batch_dims is ", batch_dims_,
                             ", which does not suit axis ", plan.axis,
                             " and indices of the shape ", indices);
    }
    plan.batch_dims = static_cast<int>(batch_dims);
    if (!std::ranges::equal(params.dims().first(batch_dims),
                            indices.dims().first(batch_dims), DimsAgree)) {
      return InvalidArgument("the params ", params, " and the indices ",
                             indices, " must agree on their first ", batch_dims,
                             " dimensions");
    }
    plan.shape = Shape(params.dims().first(plan.axis));
    plan.shape.Append(indices.dims().subspan(batch_dims));
    plan.shape.Append(params.dims().subspan(plan.axis + 1));
    return plan;
  }

  const int64_t batch_dims_;
};

class GatherNdKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const bool ignore, IgnoresBadIndices(spec.attrs));
    return std::make_unique<GatherNdKernel>(ignore);
  }

  explicit GatherNdKernel(bool ignore_bad_indices)
      : ignore_bad_indices_(ignore_bad_indices) {}

  static absl::StatusOr<Shape> OutputShape(const Operands& operands) {
    const Shape& params = operands.shape(0);
    Shape shape = operands.shape(1);
    if (!params.has_rank() || !shape.has_rank()) return Shape::UnknownRank();
    if (params.rank() == 0 || shape.rank() == 0)
      return InvalidArgument("neither params nor indices may be a scalar");
    const int64_t depth = shape.back();
    if (depth == kUnknownDim) return Shape::UnknownRank();
    if (depth > params.rank()) {
      return InvalidArgument("each index has ", depth,
                             " entries, but the shape of params is ", params);
    }
    shape.Erase(shape.rank() - 1);
    shape.Append(params.dims().subspan(depth));
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    const Operands operands(context);
    const Tensor& params = context.input(0);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(operands));
    ASSIGN_OR_RETURN(const Integers indices, operands.Elements(1));
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, params.dtype(), shape));
    const Shape& index_shape = operands.shape(1);
    const int64_t count = index_shape.Product(0, index_shape.rank() - 1);
    if (count == 0) return absl::OkStatus();
    if (params.num_elements() == 0) {
      return InvalidArgument("nothing can be gathered from params of shape ",
                             params.shape());
    }

    const int depth = static_cast<int>(index_shape.back());
    const int64_t run = params.shape().Product(depth, params.rank());
    // A bad entry counts as 0 here, and its run is cleared afterwards.
    std::atomic<bool> has_bad_entry = false;
    const absl::Span<const int64_t> lengths =
        params.shape().dims().first(depth);
    GatherRuns(params, run, *output, context.pool(), [&](int64_t first) {
      return [&, lengths, run, next = first * depth]() mutable {
        int64_t offset = 0;
        for (const int64_t length : lengths) {
          const int64_t index = indices[next++];
          offset *= length;
          if (InRange(index, length)) {
            offset += index;
          } else {
            has_bad_entry.store(true, std::memory_order_relaxed);
          }
        }
        return offset * run;
      };
    });
    for (int64_t i = 0; has_bad_entry && i < count; ++i) {
      for (int axis = 0; axis < depth; ++axis) {
        const int64_t position = i * depth + axis;
        if (InRange(indices[position], params.dim(axis))) continue;
        if (!ignore_bad_indices_)
          return BadIndex(position, indices[position], params.dim(axis));
        FillRegion(nullptr, *output, {i * run, {{run, 1}}},
                   context.resources());
        break;
      }
    }
    return absl::OkStatus();
  }

 private:
  const bool ignore_bad_indices_;
};

class OneHotKernel final : public Kernel {
 public:
  explicit OneHotKernel(const KernelSpec& spec)
      : axis_(spec.attrs.Int("axis")) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    RETURN_IF_ERROR(operands.CheckScalar(1, "the depth"));
    RETURN_IF_ERROR(operands.CheckScalar(2, "on_value"));
    RETURN_IF_ERROR(operands.CheckScalar(3, "off_value"));
    ASSIGN_OR_RETURN(const std::optional<int64_t> depth,
                     operands.Single(1, "the depth"));
    if (depth && *depth < 0)
      return InvalidArgument("the depth must not be negative, but is ", *depth);
    Shape shape = operands.shape(0);
    if (!shape.has_rank()) return shape;
    if (axis_ < -1 || axis_ > shape.rank()) {
      return InvalidArgument("the axis ", axis_, " is outside the range [-1, ",
                             shape.rank(), "]");
    }
    shape.Insert(AxisFor(shape.rank()), depth.value_or(kUnknownDim));
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    const Operands operands(context);
    const Tensor& on_value = context.input(2);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(operands));
    ASSIGN_OR_RETURN(const Integers indices, operands.Elements(0));
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, on_value.dtype(), shape));
    FillRegion(&context.input(3), *output, Region::Whole(shape),
               context.resources());
    const int axis = AxisFor(shape.rank() - 1);
    const int64_t depth = shape[axis];
    const int64_t inner = shape.Product(axis + 1, shape.rank());
    for (int64_t first = 0; first < indices.size(); first += inner) {
      for (int64_t i = 0; i < inner; ++i) {
        const int64_t index = indices[first + i];
        if (InRange(index, depth))
          CopyRuns(on_value, {0}, 1, *output,
                   first * depth + index * inner + i);
      }
    }
    return absl::OkStatus();
  }

 private:
  int AxisFor(int indices_rank) const {
    return axis_ == -1 ? indices_rank : static_cast<int>(axis_);
  }

  const int64_t axis_;
};

// Only the gathered elements are read.
Cost GatherCost(const CostContext& context) {
  return {.bytes = CopyCost(context).bytes + context.inputs[1].num_bytes()};
}

const OpRegistration kOps = {
    {.name = "Gather",
     .signature = "(params: Tparams, indices: Tindices) -> (output: Tparams)",
     .attrs = "validate_indices: bool = true; Tparams: type; Tindices: type",
     .shape = ShapeFromKernel<GatherKernel>,
     .cost = GatherCost,
     .cpu = Construct<GatherKernel>,
     .generic_over_objects = true},
    {.name = "GatherV2",
     .signature = "(params: Tparams, indices: Tindices, axis: Taxis) -> "
                  "(output: Tparams)",
     .attrs = "batch_dims: int = 0; Tparams: type; Tindices: type; Taxis: type",
     .shape = ShapeFromKernel<GatherKernel>,
     .cost = GatherCost,
     .cpu = Construct<GatherKernel>,
     .generic_over_objects = true,
     .traits = op_traits::kMovesElements | op_traits::kSelectsElements},
    {.name = "GatherNd",
     .signature = "(params: Tparams, indices: Tindices) -> (output: Tparams)",
     .attrs = "Tparams: type; Tindices: type; bad_indices_policy: string = ''",
     .shape = ShapeFrom<GatherNdKernel::OutputShape>,
     .cost = GatherCost,
     .cpu = GatherNdKernel::Create,
     .generic_over_objects = true},
    {.name = "OneHot",
     .signature = "(indices: TI, depth: int32, on_value: T, off_value: T) -> "
                  "(output: T)",
     .attrs = "axis: int = -1; T: type; TI: type = int64",
     .shape = ShapeFromKernel<OneHotKernel>,
     .cost = FlopsPerOutput<0>,
     .cpu = Construct<OneHotKernel>},
};

}  // namespace
}  // namespace stepscope
