// Ops that write a checkpoint.

#include <vector>

#include "runtime/formats/checkpoint/checkpoint_writer.h"
#include "runtime/kernels/io/text_inputs.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

using Writer = decltype(WriteCheckpoint);

// The oldest op has no input for slices.
template <Writer kWrite, bool kHasSlices = true>
class SaveKernel final : public Kernel {
 public:
  explicit SaveKernel(const KernelSpec& spec) : files_(spec.host->files) {}

  absl::Status Run(KernelContext& context) const override {
    constexpr int kFirstTensor = kHasSlices ? 3 : 2;
    const int count = context.num_inputs() - kFirstTensor;
    ASSIGN_OR_RETURN(const std::string_view prefix,
                     OneText(context.input(0), "the prefix"));
    ASSIGN_OR_RETURN(const auto names,
                     TextPerTensor(context.input(1), count, "tensor_names"));
    ASSIGN_OR_RETURN(const auto slices,
                     TextPerTensor(context.input(kFirstTensor - 1), count,
                                   "shape_and_slices"));
    std::vector<TensorToSave> tensors;
    tensors.reserve(count);
    for (int i = 0; i < count; ++i) {
      ASSIGN_OR_RETURN(std::optional<Slice> slice,
                       Slice::Parse(kHasSlices ? slices[i] : ""));
      tensors.push_back(
          {names[i], context.input(kFirstTensor + i), std::move(slice)});
    }
    return kWrite(prefix, tensors, files_);
  }

 private:
  const FileAccess& files_;
};

Cost SaveCost(const CostContext& context) {
  return {.bytes = 2 * context.TotalBytes()};
}

class MergeKernel final : public Kernel {
 public:
  explicit MergeKernel(const KernelSpec& spec)
      : files_(spec.host->files),
        options_{.delete_old_folders = spec.attrs.Bool("delete_old_dirs"),
                 .allow_missing = spec.attrs.Bool("allow_missing_files")} {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& sources = context.input(0);
    const Tensor& prefix = context.input(1);
    RETURN_IF_ERROR(WithRank(sources.shape(), 1, "the sources").status());
    RETURN_IF_ERROR(WithRank(prefix.shape(), 0, "the destination").status());
    return MergeCheckpoints(sources.values<std::string>(),
                            *prefix.data<std::string>(), options_, files_);
  }

 private:
  const FileAccess& files_;
  const MergeOptions options_;
};

const OpRegistration kOps = {
    {.name = "SaveV2",
     .signature = "(prefix: string, tensor_names: string, "
                  "shape_and_slices: string, tensors: dtypes) -> ()",
     .attrs = "dtypes: list(type) >= 1",
     .shape = UnknownShape,
     .cost = SaveCost,
     .cpu = Construct<SaveKernel<WriteCheckpoint>>,
     .stateful = true,
     .generic_over_objects = true,
     .traits = op_traits::kCheckpoint},
    StatefulOp(
        "Save", "(filename: string, tensor_names: string, data: T) -> ()",
        "T: list(type) >= 1", Construct<SaveKernel<WriteV1Checkpoint, false>>)
        .With(op_traits::kCheckpoint),
    StatefulOp("SaveSlices",
               "(filename: string, tensor_names: string, shapes_and_slices: "
               "string, data: T) -> ()",
               "T: list(type) >= 1", Construct<SaveKernel<WriteV1Checkpoint>>)
        .With(op_traits::kCheckpoint),
    {.name = "MergeV2Checkpoints",
     .signature =
         "(checkpoint_prefixes: string, destination_prefix: string) -> ()",
     .attrs = "delete_old_dirs: bool = true; allow_missing_files: bool = false",
     .shape = UnknownShape,
     .cost = NoCost,
     .cpu = Construct<MergeKernel>,
     .stateful = true,
     .traits = op_traits::kCheckpoint},
};

}  // namespace
}  // namespace stepscope
