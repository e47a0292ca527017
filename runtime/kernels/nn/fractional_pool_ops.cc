// Pooling over cells of unequal sizes, which are drawn at random (Graham,
// 2014). It computes in float64.

#include <cmath>
#include <numeric>

#include "runtime/kernels/random/draws.h"
#include "runtime/kernels/random/source.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// Where each cell begins, and where the last one ends. Moves `stream` on.
Dims DrawEdges(int64_t length, int64_t cells, bool is_pseudo_random,
               Philox& stream) {
  const int64_t least = length / cells;
  Dims edges(cells + 1, least);
  edges[0] = 0;
  Philox random = stream;
  stream = stream.Skipped(is_pseudo_random ? 1 : (cells + 3) / 4);
  if (is_pseudo_random) {
    const double ratio = 1.0 * length / cells;
    const double offset =
        DrawUnit<double>(random) *
        std::min((least + 2.0) / ratio - 1,
                 (length + 1.0 - least) / ratio - (cells - 1.0));
    for (int64_t i = 1; i < cells; ++i)
      edges[i] = std::llround(std::ceil(ratio * (1.0 * i + offset))) - 1;
    edges.back() = length;
    return edges;
  }
  std::fill_n(edges.begin() + 1, length % cells, least + 1);
  for (int64_t i = 1; i < cells; ++i)
    std::swap(edges[i],
              edges[i + random.NextBits<uint32_t>() % (cells + 1 - i)]);
  std::partial_sum(edges.begin(), edges.end(), edges.begin());
  return edges;
}

struct Cells {
  // Calls `visit` with where each output pixel and the pixels of its cell
  // begin.
  void ForEach(absl::FunctionRef<void(int64_t, const Dims&)> visit) const {
    const Shape pooled = Pooled();
    Dims members;
    for (int64_t out = 0; out < pooled.num_elements(); out += pooled[3]) {
      const int64_t column = out / pooled[3] % pooled[2];
      const int64_t row = out / pooled[3] / pooled[2] % pooled[1];
      const int64_t item = out / pooled[3] / pooled[2] / pooled[1];
      members.clear();
      for (int64_t y = edges[0][row];
           y < std::min(edges[0][row + 1] + overlap, image[1]); ++y) {
        for (int64_t x = edges[1][column];
             x < std::min(edges[1][column + 1] + overlap, image[2]); ++x)
          members.push_back(((item * image[1] + y) * image[2] + x) * image[3]);
      }
      if (!members.empty()) visit(out, members);
    }
  }
  Shape Pooled() const {
    return {image[0], std::ssize(edges[0]) - 1, std::ssize(edges[1]) - 1,
            image[3]};
  }

  Shape image;
  std::array<Dims, 2> edges;
  int64_t overlap;
};

int64_t Largest(const double* image, const Dims& members, int64_t channel) {
  return channel + std::ranges::max(members, {}, [&](int64_t at) {
           return image[at + channel];
         });
}

absl::StatusOr<Tensor> Widened(KernelContext& context, int index) {
  const Tensor& input = context.input(index);
  if (!Types<float, double, int32_t, int64_t>::Contains(input.dtype()))
    return UnsupportedDType(input.dtype());
  RETURN_IF_ERROR(CheckRank(input, 4, "each image"));
  Composition op(context);
  Tensor wide = op.Cast(input, DType::kFloat64);
  RETURN_IF_ERROR(op.status());
  return wide;
}

template <bool kTakesMean>
absl::StatusOr<std::unique_ptr<Kernel>> Pool(const KernelSpec& spec) {
  const Attrs& attrs = spec.attrs;
  const std::vector<float>& ratios = attrs.Floats("pooling_ratio");
  if (ratios.size() != 4 || ratios[0] != 1 || ratios[3] != 1 ||
      !(ratios[1] >= 1) || !(ratios[2] >= 1))
    return InvalidArgument(
        "pooling_ratio must be [1, rows, columns, 1], with no ratio below 1");
  const bool has_seed = attrs.Int("seed") != 0 || attrs.Int("seed2") != 0;
  if (has_seed && !attrs.Bool("deterministic"))
    return InvalidArgument("a seed needs deterministic to be set");
  const Philox start = SeededGenerator(attrs.Int("seed"), attrs.Int("seed2"));
  return MakeClosureKernel([attrs, ratios, start](KernelContext& context) {
    ASSIGN_OR_RETURN(const Tensor image, Widened(context, 0));
    Philox stream = attrs.Bool("deterministic") ? start : SeededGenerator(0, 0);
    Cells cells = {.image = image.shape(),
                   .overlap = attrs.Bool("overlapping")};
    for (const int axis : {1, 2}) {
      const auto count = static_cast<int64_t>(
          static_cast<float>(image.dim(axis)) / ratios[axis]);
      if (count == 0 || image.num_elements() == 0)
        return InvalidArgument("images of shape ", image.shape(),
                               " are too small to pool");
      cells.edges[axis - 1] = DrawEdges(image.dim(axis), count,
                                        attrs.Bool("pseudo_random"), stream);
    }
    ASSIGN_OR_RETURN(Tensor pooled, context.AllocateTemporary(DType::kFloat64,
                                                              cells.Pooled()));
    std::ranges::fill(pooled.mutable_values<double>(), 0);
    cells.ForEach([&](int64_t out, const Dims& members) {
      const double* x = image.data<double>();
      double* results = pooled.mutable_data<double>() + out;
      const int64_t channels = cells.image[3];
      std::copy_n(x + members[0], channels, results);
      for (const int64_t at : absl::MakeSpan(members).subspan(1)) {
        for (int64_t c = 0; c < channels; ++c)
          results[c] = kTakesMean ? results[c] + x[at + c]
                                  : std::max(results[c], x[at + c]);
      }
      for (int64_t c = 0; kTakesMean && c < channels; ++c)
        results[c] /= static_cast<double>(members.size());
    });
    Composition op(context);
    return op.Return({op.Cast(pooled, context.input(0).dtype()),
                      op.Integers(cells.edges[0]),
                      op.Integers(cells.edges[1])});
  });
}

// The last three inputs are the gradient and the edges.
template <bool kTakesMean>
absl::Status Gradient(KernelContext& context, const Attrs& attrs) {
  const int first = context.num_inputs() - 3;
  ASSIGN_OR_RETURN(const Tensor gradient, Widened(context, first));
  Tensor image;
  Cells cells = {.overlap = attrs.Bool("overlapping")};
  if constexpr (kTakesMean) {
    ASSIGN_OR_RETURN(const Dims dims, ToIntegers(context.input(0)));
    if (dims.size() != 4 || std::ranges::min(dims) < 0)
      return InvalidArgument("the images' shape must be four sizes");
    cells.image = Shape(dims);
  } else {
    ASSIGN_OR_RETURN(image, Widened(context, 0));
    cells.image = image.shape();
  }
  for (const int axis : {0, 1}) {
    ASSIGN_OR_RETURN(cells.edges[axis],
                     ToIntegers(context.input(first + 1 + axis)));
    const Dims& edges = cells.edges[axis];
    if (edges.empty() || edges[0] < 0 || edges.back() > cells.image[axis + 1] ||
        !std::ranges::is_sorted(edges))
      return InvalidArgument("a pooling sequence must ascend within the image");
  }
  RETURN_IF_ERROR(CheckShape(gradient.shape(), cells.Pooled(), "the gradient"));
  ASSIGN_OR_RETURN(Tensor sums,
                   context.AllocateTemporary(DType::kFloat64, cells.image));
  std::ranges::fill(sums.mutable_values<double>(), 0);
  cells.ForEach([&](int64_t out, const Dims& members) {
    double* to = sums.mutable_data<double>();
    for (int64_t c = 0; c < cells.image[3]; ++c) {
      const double share = gradient.data<double>()[out + c];
      if constexpr (kTakesMean) {
        for (const int64_t at : members)
          to[at + c] += share / static_cast<double>(members.size());
      } else {
        to[Largest(image.data<double>(), members, c)] += share;
      }
    }
  });
  Composition op(context);
  return op.Return({op.Cast(sums, context.input(first).dtype())});
}

const OpRegistration kOps = {
    StatefulOp("FractionalAvgPool",
               "(value: T) -> (output: T, row_pooling_sequence: int64, "
               "col_pooling_sequence: int64)",
               "pooling_ratio: list(float) >= 4; pseudo_random: bool = false; "
               "overlapping: bool = false; deterministic: bool = false; seed: "
               "int = 0; seed2: int = 0; T: type",
               Pool<true>),
    StatefulOp("FractionalMaxPool",
               "(value: T) -> (output: T, row_pooling_sequence: int64, "
               "col_pooling_sequence: int64)",
               "pooling_ratio: list(float) >= 4; pseudo_random: bool = false; "
               "overlapping: bool = false; deterministic: bool = false; seed: "
               "int = 0; seed2: int = 0; T: type",
               Pool<false>),
    PureOp("FractionalAvgPoolGrad",
           "(orig_input_tensor_shape: int64, out_backprop: T, "
           "row_pooling_sequence: int64, col_pooling_sequence: int64) -> "
           "(output: T)",
           "overlapping: bool = false; T: type", WithAttrs<Gradient<true>>),
    PureOp("FractionalMaxPoolGrad",
           "(orig_input: T, orig_output: T, out_backprop: T, "
           "row_pooling_sequence: int64, col_pooling_sequence: int64) -> "
           "(output: T)",
           "overlapping: bool = false; T: type", WithAttrs<Gradient<false>>,
           SameShapeAsInput),
};

}  // namespace
}  // namespace stepscope
