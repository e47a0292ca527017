// CTCGreedyDecoder: the likeliest class of each time step, without the blanks,
// as a sparse tensor of [batch, position].

#include <algorithm>

#include "runtime/ops/op.h"

namespace stepscope {
namespace {

enum Input { kLogits, kLengths };
enum Output { kIndices, kValues, kDenseShape, kLogProbability };

// [time, batch, classes].
absl::StatusOr<Shape> LogitsShape(const Shape& given, const Shape& lengths) {
  ASSIGN_OR_RETURN(Shape logits, WithRank(given, 3, "the logits"));
  if (logits.num_elements() == 0)
    return InvalidArgument("the logits ", logits, " are empty");
  ASSIGN_OR_RETURN(const Shape vector, WithRank(lengths, 1, "sequence_length"));
  if (!DimsAgree(vector[0], logits[1])) {
    return FailedPrecondition("there are ", logits[1], " sequences but ",
                              vector[0], " lengths");
  }
  return logits;
}

class GreedyDecoder final : public Kernel {
 public:
  explicit GreedyDecoder(const KernelSpec& spec)
      : merges_(spec.attrs.Bool("merge_repeated")),
        blank_(spec.attrs.Int("blank_index")) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& logits = context.input(kLogits);
    ASSIGN_OR_RETURN(
        const Shape shape,
        LogitsShape(logits.shape(), context.input(kLengths).shape()));
    const int64_t time = shape[0];
    const int64_t batch = shape[1];
    for (const int32_t length : context.input(kLengths).values<int32_t>()) {
      if (length > time) {
        return FailedPrecondition("a sequence has the length ", length,
                                  ", but there are ", time, " time steps");
      }
    }
    if (blank_ < -shape[2] || blank_ >= shape[2]) {
      return InvalidArgument("blank_index is ", blank_, ", but there are ",
                             shape[2], " classes");
    }
    ASSIGN_OR_RETURN(Tensor labels,
                     context.AllocateTemporary(DType::kInt64, {batch, time}));
    ASSIGN_OR_RETURN(Tensor counts,
                     context.AllocateTemporary(DType::kInt64, {batch}));
    ASSIGN_OR_RETURN(
        Tensor * losses,
        context.AllocateOutput(kLogProbability, logits.dtype(), {batch, 1}));
    return VisitDType(
        Types<float, double>(), logits.dtype(), [&]<typename T>() {
          context.pool().ParallelFor(
              batch, static_cast<double>(time * shape[2]),
              [&](int64_t begin, int64_t end) {
                for (int64_t b = begin; b < end; ++b) {
                  counts.mutable_data<int64_t>()[b] = Decode(
                      context, b, labels.mutable_data<int64_t>() + b * time,
                      losses->mutable_data<T>()[b]);
                }
              });
          return SetSparseOutputs(context, labels, counts.values<int64_t>());
        });
  }

 private:
  // Returns the number of labels.
  template <typename T>
  int64_t Decode(const KernelContext& context, int64_t sequence,
                 int64_t* labels, T& loss) const {
    const Tensor& logits = context.input(kLogits);
    const int64_t classes = logits.dim(2);
    const int64_t blank = blank_ < 0 ? blank_ + classes : blank_;
    const int64_t length = context.input(kLengths).data<int32_t>()[sequence];
    int64_t count = 0;
    int64_t previous = -1;
    loss = 0;
    for (int64_t t = 0; t < length; ++t) {
      const T* row =
          logits.data<T>() + (t * logits.dim(1) + sequence) * classes;
      const int64_t best = std::max_element(row, row + classes) - row;
      loss -= row[best];
      if (best != blank && !(merges_ && best == previous))
        labels[count++] = best;
      previous = best;
    }
    return count;
  }

  static absl::Status SetSparseOutputs(KernelContext& context,
                                       const Tensor& labels,
                                       absl::Span<const int64_t> counts) {
    int64_t total = 0;
    for (const int64_t count : counts) total += count;
    ASSIGN_OR_RETURN(
        Tensor * indices,
        context.AllocateOutput(kIndices, DType::kInt64, {total, 2}));
    ASSIGN_OR_RETURN(Tensor * values,
                     context.AllocateOutput(kValues, DType::kInt64, {total}));
    auto* index = indices->mutable_data<int64_t>();
    auto* value = values->mutable_data<int64_t>();
    for (int64_t b = 0; b < labels.dim(0); ++b) {
      for (int64_t i = 0; i < counts[b]; ++i) {
        *index++ = b;
        *index++ = i;
        *value++ = labels.data<int64_t>()[b * labels.dim(1) + i];
      }
    }
    context.SetOutput(
        kDenseShape,
        Tensor::Vector<int64_t>({labels.dim(0), std::ranges::max(counts)}));
    return absl::OkStatus();
  }

  const bool merges_;
  // Negative counts from the end.
  const int64_t blank_;
};

absl::Status DecoderShapes(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Shape logits, LogitsShape(context.inputs[kLogits],
                                                   context.inputs[kLengths]));
  context.outputs[kIndices] = {kUnknownDim, 2};
  context.outputs[kValues] = {kUnknownDim};
  context.outputs[kDenseShape] = {2};
  context.outputs[kLogProbability] = {logits[1], 1};
  return absl::OkStatus();
}

const OpRegistration kOps = {
    {.name = "CTCGreedyDecoder",
     .signature = "(inputs: T, sequence_length: int32) -> (decoded_indices: "
                  "int64, decoded_values: int64, decoded_shape: int64, "
                  "log_probability: T)",
     .attrs = "merge_repeated: bool = false; blank_index: int = -1; "
              "T: type = float32",
     .shape = DecoderShapes,
     .cost = FlopsPerInput<1>,
     .cpu = Construct<GreedyDecoder>},
};

}  // namespace
}  // namespace stepscope
