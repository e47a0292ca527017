// TensorFlow 1's summary ops, which return a serialised Summary for the client
// to write.

#include "runtime/formats/summary.h"
#include "runtime/kernels/summary/summarise.h"
#include "runtime/ops/host_values.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

absl::Status SetSummary(KernelContext& context, Summarised summary) {
  RETURN_IF_ERROR(summary.status());
  return SetOutputToValues<std::string>(context, 0, {}, {*std::move(summary)});
}

template <auto kSummarise>
absl::Status Returned(KernelContext& context, const Attrs& attrs) {
  return SetSummary(context, kSummarise(context, attrs, 0));
}

absl::Status OfTensor(KernelContext& context) {
  ASSIGN_OR_RETURN(const std::string tag,
                   ScalarOf<std::string>(context.input(0), "the tag"));
  ASSIGN_OR_RETURN(const std::string metadata,
                   ScalarOf<std::string>(context.input(2), "the metadata"));
  return SetSummary(context, TensorSummary(tag, context.input(1), metadata));
}

absl::StatusOr<std::unique_ptr<Kernel>> OfUntaggedTensor(
    const KernelSpec& spec) {
  return MakeClosureKernel(
      [name = std::string(spec.node_name)](KernelContext& context) {
        return SetSummary(context, TensorSummary(name, context.input(0), "",
                                                 /*names_node=*/true));
      });
}

absl::Status Merge(KernelContext& context) {
  std::vector<std::string> summaries;
  for (const Tensor& input : InputsOf(context))
    std::ranges::copy(input.values<std::string>(),
                      std::back_inserter(summaries));
  return SetSummary(context, MergeSummaries(summaries));
}

const OpRegistration kOps = {
    PureOp("ScalarSummary", "(tags: string, values: T) -> (summary: string)",
           "T: type", WithAttrs<Returned<SummariseScalars>>, ScalarShape)
        .With(op_traits::kSummary),
    PureOp("HistogramSummary", "(tag: string, values: T) -> (summary: string)",
           "T: type = float32", WithAttrs<Returned<SummariseHistogram>>,
           ScalarShape)
        .With(op_traits::kSummary),
    PureOp("ImageSummary", "(tag: string, tensor: T) -> (summary: string)",
           "max_images: int >= 1 = 3; T: type = float32; bad_color: tensor = "
           "[255, 0, 0, 255]",
           WithAttrs<Returned<SummariseImages>>, ScalarShape)
        .With(op_traits::kSummary),
    PureOp("AudioSummary",
           "(tag: string, tensor: float32) -> (summary: string)",
           "sample_rate: float; max_outputs: int >= 1 = 3",
           WithAttrs<Returned<SummariseAudio>>, ScalarShape)
        .With(op_traits::kSummary),
    PureOp("AudioSummaryV2",
           "(tag: string, tensor: float32, sample_rate: float32) -> (summary: "
           "string)",
           "max_outputs: int >= 1 = 3", WithAttrs<Returned<SummariseAudio>>,
           ScalarShape)
        .With(op_traits::kSummary),
    PureOp("TensorSummary", "(tensor: T) -> (summary: string)",
           "T: type; description: string = ''; labels: list(string) = []; "
           "display_name: string = ''",
           OfUntaggedTensor, ScalarShape)
        .With(op_traits::kSummary),
    PureOp("TensorSummaryV2",
           "(tag: string, tensor: T, serialized_summary_metadata: string) -> "
           "(summary: string)",
           "T: type", FromFunction<OfTensor>, ScalarShape)
        .With(op_traits::kSummary),
    PureOp("MergeSummary", "(inputs: N * string) -> (summary: string)",
           "N: int >= 1", FromFunction<Merge>, ScalarShape)
        .With(op_traits::kSummary),
};

}  // namespace
}  // namespace stepscope
