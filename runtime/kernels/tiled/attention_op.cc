// softmax(scale * query . key + mask) . value; passes/fuse_attention.h makes
// it, for shapes that it has checked.
//
// The attribute `masks` has a character for each mask. Before the softmax, '+'
// adds the mask, and '?' puts `fill` wherever the mask is 0. After it, '*'
// multiplies by the mask.

#include <array>
#include <numeric>

#include "runtime/kernels/math/float_loops.h"
#include "runtime/kernels/tiled/convolution_job.h"
#include "runtime/kernels/tiled/panels.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// The attribute `axes` has a list for each, with as many entries as the query
// has axes: those of the batch, of the rows, and of the columns. The query's
// and the output's columns are their last axis. The mask broadcasts to the
// scores.
enum Operand { kQuery, kKey, kValue, kOutput, kScores };
constexpr int kMask = 3;

// The scores of this many queries stay in the cache.
constexpr int64_t kBlockRows = 48;

// An operand, with its axes in that order.
struct Matrices {
  Matrices(Shape shape, absl::Span<const int64_t> all_axes, Operand operand) {
    const int rank = static_cast<int>(all_axes.size()) / (kScores + 1);
    while (shape.rank() < rank) shape.Insert(0, 1);
    const Dims strides = RowMajorStrides(shape);
    for (const int64_t axis :
         all_axes.subspan(static_cast<size_t>(operand) * rank, rank)) {
      dims.Append(shape[static_cast<int>(axis)]);
      steps.push_back(dims.back() == 1 ? 0 : strides[axis]);
    }
  }

  int64_t rows() const { return dims[dims.rank() - 2]; }
  int64_t columns() const { return dims.back(); }
  int64_t row_step() const { return steps.end()[-2]; }
  int64_t column_step() const { return steps.back(); }

  int64_t Offset(const Shape& batches, int64_t batch) const {
    int64_t offset = 0;
    for (int axis = dims.rank() - 3; axis >= 0; batch /= batches[axis--])
      offset += batch % batches[axis] * steps[axis];
    return offset;
  }

  Shape dims;
  Dims steps;
};

Shape OutputShape(absl::Span<const int64_t> axes, const Shape& query,
                  const Shape& value) {
  Shape dims = Matrices(query, axes, kQuery).dims;
  const int rank = dims.rank();
  dims[rank - 1] = Matrices(value, axes, kValue).columns();
  Shape shape = dims;
  for (int i = 0; i < rank; ++i)
    shape[static_cast<int>(axes[kOutput * rank + i])] = dims[i];
  return shape;
}

void Multiply(const float* matrix, int64_t row_step, int64_t rows,
              const Panels& panels, const float* packed, float* output,
              int64_t output_stride) {
  std::array<const float*, kBlockRows> starts;
  for (int64_t row = 0; row < rows; ++row)
    starts[row] = matrix + row * row_step;
  for (int64_t panel = 0; panel < panels.count(); ++panel) {
    panels.loops().multiply({.rows = absl::MakeSpan(starts).first(rows),
                             .taps = {0},
                             .run = panels.depth(),
                             .panel = packed + panels.Offset(panel),
                             .columns = panels.Columns(panel),
                             .output = output + panels.FirstColumn(panel),
                             .output_stride = output_stride});
  }
}

class Attention final : public Kernel {
 public:
  explicit Attention(const KernelSpec& spec)
      : axes_(spec.attrs.Ints("axes")),
        uses_of_masks_(spec.attrs.String("masks")),
        fill_(spec.attrs.Float("fill")),
        scale_(spec.attrs.Float("scale")),
        shapes_(spec.attrs.Find("shapes")->values<Shape>()) {}

  absl::Status Run(KernelContext& context) const override {
    const auto data = [&](int index) {
      return context.input(index).data<float>();
    };
    const auto shape = [&](int index) { return context.input(index).shape(); };
    for (int i = 0; i < context.num_inputs(); ++i) {
      if (shape(i) != shapes_[i])
        return InvalidArgument(
            "its inputs lack the shapes that the graph declares");
    }
    ASSIGN_OR_RETURN(Tensor * result,
                     context.AllocateOutput(
                         0, DType::kFloat32,
                         OutputShape(axes_, shape(kQuery), shape(kValue))));
    const Matrices query(shape(kQuery), axes_, kQuery);
    const Matrices key(shape(kKey), axes_, kKey);
    const Matrices value(shape(kValue), axes_, kValue);
    const Matrices output(result->shape(), axes_, kOutput);
    absl::InlinedVector<Matrices, 4> masks;
    for (int i = kMask; i < context.num_inputs(); ++i)
      masks.emplace_back(shape(i), axes_, kScores);
    const int64_t length = key.rows();
    const Panels keys(key.columns(), length);
    const Panels values(length, value.columns());

    const int64_t blocks = CeilDivide(query.rows(), kBlockRows);
    const Range tasks = {0,
                         query.dims.Product(0, query.dims.rank() - 2) * blocks};
    const double cycles = static_cast<double>(result->num_elements()) *
                          static_cast<double>(length) / 4;
    const int shards = static_cast<int>(
        std::min<double>({1 + cycles / 30'000, 1.0 * context.pool().width(),
                          static_cast<double>(tasks.end)}));
    const int64_t each =
        keys.size() + values.size() + keys.Padded(kBlockRows * length);
    ASSIGN_OR_RETURN(Tensor scratch,
                     NewFloats(shards * each, context.resources()));

    context.pool().RunShards(shards, [&](int shard) {
      float* packed_keys = scratch.mutable_data<float>() + shard * each;
      float* packed_values = packed_keys + keys.size();
      float* scores = packed_values + values.size();
      const Range own = tasks.Part(shard, shards);
      for (int64_t task = own.begin; task < own.end; ++task) {
        const Range rows = Range{0, query.rows()}.Part(task % blocks, blocks);
        const auto start = [&](const Matrices& of, int64_t row) {
          return of.Offset(query.dims, task / blocks) + row * of.row_step();
        };
        if (task == own.begin || task % blocks == 0) {
          keys.Pack(data(kKey) + start(key, 0), key.column_step(),
                    key.row_step(), 0, keys.depth(), packed_keys);
          values.Pack(data(kValue) + start(value, 0), value.row_step(),
                      value.column_step(), 0, length, packed_values);
        }
        Multiply(data(kQuery) + start(query, rows.begin), query.row_step(),
                 rows.size(), keys, packed_keys, scores, length);
        // Scaled keys could overflow, or vanish, where the scores do not.
        if (scale_ != 1)
          binary_.mul.vector_scalar(scores, &scale_, scores,
                                    rows.size() * length);
        const auto apply_masks = [&](bool are_late) {
          for (int i = 0; i < std::ssize(masks); ++i) {
            if ((uses_of_masks_[i] == '*') != are_late) continue;
            const float* mask = data(kMask + i) + start(masks[i], rows.begin);
            for (int64_t row = 0; row < rows.size(); ++row)
              ApplyMask(uses_of_masks_[i], mask + row * masks[i].row_step(),
                        masks[i].column_step(), scores + row * length, length);
          }
        };
        apply_masks(/*are_late=*/false);
        softmax_(scores, scores, rows.size(), length);
        apply_masks(/*are_late=*/true);
        Multiply(scores, length, rows.size(), values, packed_values,
                 result->mutable_data<float>() + start(output, rows.begin),
                 output.row_step());
      }
    });
    return absl::OkStatus();
  }

 private:
  // `step` is 0 for a mask that is the same along the row, and otherwise 1.
  void ApplyMask(char use, const float* mask, int64_t step, float* scores,
                 int64_t length) const {
    if (use != '?') {
      const BinaryLoops& loops = use == '+' ? binary_.add : binary_.mul;
      (step == 0 ? loops.vector_scalar : loops.vector_vector)(scores, mask,
                                                              scores, length);
    } else if (step == 0) {
      if (*mask == 0) std::fill_n(scores, length, fill_);
    } else {
      const float fill = fill_;
      STEPSCOPE_MAYBE_IN_PLACE
      for (int64_t i = 0; i < length; ++i) {
        const float score = scores[i];
        scores[i] = mask[i] != 0 ? score : fill;
      }
    }
  }

  const std::vector<int64_t> axes_;
  const std::string uses_of_masks_;
  const float fill_;
  const float scale_;
  const std::vector<Shape> shapes_;
  const FloatBinaryLoops& binary_ = BestFloatBinaryLoops();
  const RowLoop softmax_ = BestFloatRowLoops().softmax;
};

absl::Status AttentionShape(const ShapeContext& context) {
  if (context.inputs[kQuery].IsFullyKnown() &&
      context.inputs[kValue].IsFullyKnown())
    context.outputs[0] =
        OutputShape(context.attrs.Ints("axes"), context.inputs[kQuery],
                    context.inputs[kValue]);
  return absl::OkStatus();
}

Cost AttentionCost(const CostContext& context) {
  const Shape& query = context.inputs[kQuery].shape;
  const int64_t length =
      Matrices(context.inputs[kKey].shape, context.attrs.Ints("axes"), kKey)
          .rows();
  const int64_t scores = query.Product(0, query.rank() - 1) * length;
  constexpr int kSoftmaxFlops = 5;
  const int64_t each_score = kSoftmaxFlops + context.attrs.Int("num_masks") +
                             (context.attrs.Float("scale") != 1 ? 1 : 0);
  return {
      2 * length *
              (query.num_elements() + context.outputs[0].shape.num_elements()) +
          scores * each_score,
      context.TotalBytes()};
}

const OpRegistration kOps = {
    {.name = "_Attention",
     .signature = "(query: float32, key: float32, value: float32, mask: "
                  "num_masks * float32) -> (output: float32)",
     .attrs = "num_masks: int; masks: string = '+'; fill: float = 0; scale: "
              "float; axes: list(int); shapes: list(shape)",
     .shape = AttentionShape,
     .cost = AttentionCost,
     .cpu = Construct<Attention>},
};

}  // namespace
}  // namespace stepscope
