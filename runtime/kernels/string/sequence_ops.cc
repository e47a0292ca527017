// Ops that compare, digest or join whole rows.

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "runtime/kernels/sparse/sparse_tensor.h"
#include "runtime/kernels/string/fingerprint.h"
#include "runtime/kernels/string/text_budget.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

std::string_view BytesOf(const Tensor& values, int64_t i) {
  if (values.dtype() == DType::kString) return values.data<std::string>()[i];
  const size_t size = DTypeSize(values.dtype());
  return {values.data<char>() + i * size, size};
}

using Sequence = std::vector<std::string_view>;

absl::StatusOr<int64_t> Levenshtein(const Sequence& a, const Sequence& b,
                                    const Cancellation& cancellation) {
  std::vector<int64_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const std::string_view item : a) {
    RETURN_IF_ERROR(cancellation.status());
    int64_t diagonal = costs[0]++;
    for (size_t j = 1; j < costs.size(); ++j)
      diagonal = std::exchange(
          costs[j], std::min({costs[j] + 1, costs[j - 1] + 1,
                              diagonal + (item == b[j - 1] ? 0 : 1)}));
  }
  return costs.back();
}

// The last axis of the two sparse tensors holds the sequences.
absl::Status EditDistance(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const SparseTensor guess, SparseTensor::At(context, 0));
  ASSIGN_OR_RETURN(const SparseTensor truth, SparseTensor::At(context, 3));
  if (truth.rank() < 2 || guess.rank() != truth.rank())
    return InvalidArgument(
        "both sparse tensors must have one rank, of 2 or more");
  Shape shape;
  for (int axis = 0; axis + 1 < truth.rank(); ++axis)
    shape.Append(std::max(guess.shape[axis], truth.shape[axis]));
  ASSIGN_OR_RETURN(Tensor * distances,
                   context.AllocateOutput(0, DType::kFloat32, shape));
  std::ranges::fill(distances->mutable_values<float>(), 0);
  const Dims strides = RowMajorStrides(shape);
  std::map<int64_t, std::array<Sequence, 2>> pairs;
  for (const SparseTensor* side : {&guess, &truth}) {
    for (int64_t entry = 0; entry < side->size(); ++entry) {
      const Coordinates at = (*side)[entry].first(shape.rank());
      if (!std::ranges::equal(at, shape.dims(), [](int64_t i, int64_t size) {
            return i >= 0 && i < size;
          }))
        return InvalidArgument("entry ", entry, " is outside the shape ",
                               shape);
      pairs[std::inner_product(at.begin(), at.end(), strides.begin(),
                               int64_t{0})][side == &truth]
          .push_back(BytesOf(side->values, entry));
    }
  }
  for (const auto& [place, pair] : pairs) {
    ASSIGN_OR_RETURN(
        const int64_t edits,
        Levenshtein(pair[0], pair[1], context.resources().cancellation));
    distances->mutable_data<float>()[place] =
        static_cast<float>(edits) /
        static_cast<float>(attrs.Bool("normalize") ? pair[1].size() : 1);
  }
  return absl::OkStatus();
}

// A row of several strings is digested through the fingerprints of those
// strings.
absl::Status Fingerprints(KernelContext& context) {
  ASSIGN_OR_RETURN(const std::string method,
                   ScalarOf<std::string>(context.input(1), "the method"));
  Tensor data = context.input(0);
  if (method != "farmhash64")
    return InvalidArgument("the only method is farmhash64, not '", method, "'");
  if (data.rank() == 0) return InvalidArgument("the data must not be a scalar");
  const int64_t rows = data.dim(0);
  if (data.dtype() == DType::kString) {
    ASSIGN_OR_RETURN(Tensor each,
                     context.AllocateTemporary(DType::kUint64, data.shape()));
    std::ranges::transform(data.values<std::string>(),
                           each.mutable_data<uint64_t>(), Fingerprint64);
    if (data.num_elements() == rows)
      return SetOutputs(context,
                        {{each.Reinterpreted(DType::kUint8, {rows, 8})}});
    data = std::move(each);
  }
  ASSIGN_OR_RETURN(Tensor * digests,
                   context.AllocateOutput(0, DType::kUint8, {rows, 8}));
  for (int64_t row = 0; row < rows; ++row) {
    const size_t size = data.num_bytes() / rows;
    digests->mutable_data<uint64_t>()[row] =
        Fingerprint64({data.data<char>() + row * size, size});
  }
  return absl::OkStatus();
}

absl::Status JoinSegments(KernelContext& context, const Attrs& attrs) {
  const Tensor& texts = context.input(0);
  const Shape& of_ids = context.input(1).shape();
  ASSIGN_OR_RETURN(const Dims ids, ToIntegers(context.input(1)));
  RETURN_IF_ERROR(CheckRank(context.input(2), 0, "num_segments"));
  ASSIGN_OR_RETURN(const int64_t count,
                   ToInteger(context.input(2), "num_segments"));
  if (of_ids.rank() == 0 ||
      texts.shape().dims().subspan(0, of_ids.rank()) != of_ids.dims())
    return InvalidArgument("the shape of the segment ids, ", of_ids,
                           ", must begin that of the strings, ", texts.shape());
  Shape shape(texts.shape().dims().subspan(of_ids.rank()));
  const int64_t width = shape.num_elements();
  shape.Insert(0, count);
  ASSIGN_OR_RETURN(Tensor * joined,
                   context.AllocateOutput(0, DType::kString, shape));
  const std::string& separator = attrs.String("separator");
  RETURN_IF_ERROR(TextBudget(context).CheckRoomFor(1.0 * separator.size() *
                                                   texts.num_elements()));
  for (int64_t i = 0; i < std::ssize(ids); ++i) {
    if (ids[i] < 0 || ids[i] >= count)
      return InvalidArgument("the segment id ", ids[i], " is not in [0, ",
                             count, ")");
    for (int64_t j = 0; j < width; ++j) {
      std::string& text =
          joined->mutable_data<std::string>()[ids[i] * width + j];
      absl::StrAppend(&text, text.empty() ? "" : separator,
                      texts.data<std::string>()[i * width + j]);
    }
  }
  return absl::OkStatus();
}

const OpRegistration kOps = {
    PureOp("EditDistance",
           "(hypothesis_indices: int64, hypothesis_values: T, "
           "hypothesis_shape: int64, truth_indices: int64, truth_values: T, "
           "truth_shape: int64) -> (output: float32)",
           "normalize: bool = true; T: type", WithAttrs<EditDistance>),
    PureOp("Fingerprint", "(data: T, method: string) -> (fingerprint: uint8)",
           "T: type", FromFunction<Fingerprints>),
    PureOp("UnsortedSegmentJoin",
           "(inputs: string, segment_ids: Tindices, num_segments: "
           "Tnumsegments) -> (output: string)",
           "separator: string = ''; Tindices: type; Tnumsegments: type = int32",
           WithAttrs<JoinSegments>),
};

}  // namespace
}  // namespace stepscope
