// Ops that read tensors, or slices of them, from a checkpoint.

#include <algorithm>
#include <optional>
#include <vector>

#include "runtime/formats/checkpoint/checkpoint_reader.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/io/text_inputs.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// Where `inner` lies in a tensor that holds `outer`.
Region RegionWithin(const Slice& outer, const Slice& inner) {
  Region region = Region::Whole(outer.shape());
  for (int axis = 0; axis < outer.shape().rank(); ++axis) {
    region.Narrow(axis, inner.start(axis) - outer.start(axis),
                  inner.shape()[axis]);
  }
  return region;
}

absl::Status Overlapping() {
  return absl::DataLossError(
      "its stored slices overlap; the checkpoint may mix files of two saves");
}

// The parts that reach into `wanted`, whose shares add up to its size.
absl::StatusOr<std::vector<const StoredPart*>> PartsOf(
    const Slice& wanted, const StoredTensor& stored) {
  std::vector<const StoredPart*> parts;
  int64_t missing = wanted.shape().num_elements();
  for (const StoredPart& part : stored.parts) {
    const int64_t share =
        part.slice.Intersection(wanted).shape().num_elements();
    if (share > missing) return Overlapping();
    if (share > 0) parts.push_back(&part);
    missing -= share;
  }
  if (missing == 0) return parts;
  return InvalidArgument("the stored slices lack ", missing, " of the ",
                         wanted.shape().num_elements(),
                         " elements; is a file of the checkpoint missing?");
}

absl::StatusOr<Tensor> Assemble(CheckpointReader& reader,
                                const StoredTensor& stored, const Slice& wanted,
                                const KernelContext& context) {
  Allocator& allocator = context.resources().allocator;
  ASSIGN_OR_RETURN(const std::vector<const StoredPart*> parts,
                   PartsOf(wanted, stored));
  if (parts.size() == 1 && parts[0]->slice.shape() == wanted.shape())
    return reader.Read(stored.dtype, *parts[0], allocator);

  ASSIGN_OR_RETURN(Tensor result,
                   context.AllocateTemporary(stored.dtype, wanted.shape()));
  // An overlap can hide a gap of the same size. Marking what is filled finds
  // that without comparing every pair of parts.
  ASSIGN_OR_RETURN(Tensor filled,
                   context.AllocateTemporary(DType::kBool, wanted.shape()));
  std::ranges::fill(filled.mutable_values<bool>(), false);
  const Tensor mark = Tensor::Scalar(true);
  for (const StoredPart* part : parts) {
    RETURN_IF_ERROR(context.resources().cancellation.status());
    ASSIGN_OR_RETURN(const Tensor values,
                     reader.Read(stored.dtype, *part, allocator));
    const Slice shared = part->slice.Intersection(wanted);
    const Region to = RegionWithin(wanted, shared);
    CopyRegion(values, RegionWithin(part->slice, shared), result, to,
               context.resources());
    FillRegion(&mark, filled, to, context.resources());
  }
  if (std::ranges::count(filled.values<bool>(), false) > 0)
    return Overlapping();
  return result;
}

absl::StatusOr<Tensor> ReadTensor(CheckpointReader& reader,
                                  std::string_view name,
                                  std::string_view shape_and_slice, DType dtype,
                                  const KernelContext& context) {
  ASSIGN_OR_RETURN(const StoredTensor stored, reader.Find(name));
  if (stored.dtype != dtype) {
    return InvalidArgument("the checkpoint has it as ", stored.dtype,
                           ", but the graph as ", dtype);
  }
  ASSIGN_OR_RETURN(const std::optional<Slice> slice,
                   Slice::Parse(shape_and_slice));
  if (slice && slice->whole() != stored.shape) {
    return InvalidArgument("the checkpoint gives it the shape ", stored.shape,
                           ", but the graph ", slice->whole());
  }
  return Assemble(reader, stored,
                  slice.value_or(Slice::Everything(stored.shape)), context);
}

absl::Status RestoreOutput(CheckpointReader& reader, std::string_view name,
                           std::string_view shape_and_slice, DType dtype,
                           int output, KernelContext& context) {
  RETURN_IF_ERROR(context.resources().cancellation.status());
  absl::StatusOr<Tensor> tensor =
      ReadTensor(reader, name, shape_and_slice, dtype, context);
  if (!tensor.ok())
    return WithContext(tensor.status(), absl::StrCat("restoring '", name, "'"));
  context.SetOutput(output, *std::move(tensor));
  return absl::OkStatus();
}

// Only an output that is a slice has a shape that the graph states.
absl::Status ShapesOfSlices(const ShapeContext& context) {
  const Tensor* texts = context.constants[2];
  if (texts == nullptr || texts->num_elements() != context.outputs.size())
    return absl::OkStatus();
  for (size_t i = 0; i < context.outputs.size(); ++i) {
    ASSIGN_OR_RETURN(const std::optional<Slice> slice,
                     Slice::Parse(texts->data<std::string>()[i]));
    if (slice) context.outputs[i] = slice->shape();
  }
  return absl::OkStatus();
}

class RestoreV2Kernel final : public Kernel {
 public:
  explicit RestoreV2Kernel(const KernelSpec& spec)
      : files_(spec.host->files), dtypes_(spec.attrs.TypeList("dtypes")) {}

  absl::Status Run(KernelContext& context) const override {
    const int count = context.num_outputs();
    ASSIGN_OR_RETURN(const std::string_view prefix,
                     OneText(context.input(0), "the prefix"));
    ASSIGN_OR_RETURN(const auto names,
                     TextPerTensor(context.input(1), count, "tensor_names"));
    ASSIGN_OR_RETURN(const auto slices, TextPerTensor(context.input(2), count,
                                                      "shape_and_slices"));
    ASSIGN_OR_RETURN(std::unique_ptr<CheckpointReader> reader,
                     OpenV2Checkpoint(prefix, files_));
    if (reader == nullptr) {
      ASSIGN_OR_RETURN(reader, OpenV1Checkpoint(prefix, files_));
    }
    for (int i = 0; i < count; ++i) {
      RETURN_IF_ERROR(
          RestoreOutput(*reader, names[i], slices[i], dtypes_[i], i, context));
    }
    return absl::OkStatus();
  }

 private:
  const FileAccess& files_;
  const std::vector<DType> dtypes_;
};

// Restore and RestoreSlice. `preferred_shard` only says where to look first, so
// it changes no result.
class RestoreV1Kernel final : public Kernel {
 public:
  explicit RestoreV1Kernel(const KernelSpec& spec)
      : files_(spec.host->files), dtype_(spec.attrs.Type("dt")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const std::string_view pattern,
                     OneText(context.input(0), "the file pattern"));
    ASSIGN_OR_RETURN(const std::string_view name,
                     OneText(context.input(1), "the tensor's name"));
    std::string_view slice;
    if (context.num_inputs() > 2) {
      ASSIGN_OR_RETURN(slice, OneText(context.input(2), "shape_and_slice"));
    }
    ASSIGN_OR_RETURN(const std::unique_ptr<CheckpointReader> reader,
                     OpenV1Checkpoint(pattern, files_));
    return RestoreOutput(*reader, name, slice, dtype_, 0, context);
  }

 private:
  const FileAccess& files_;
  const DType dtype_;
};

const OpRegistration kOps = {
    {.name = "RestoreV2",
     .signature = "(prefix: string, tensor_names: string, "
                  "shape_and_slices: string) -> (tensors: dtypes)",
     .attrs = "dtypes: list(type) >= 1",
     .shape = ShapesOfSlices,
     .cost = CopyCost,
     .cpu = Construct<RestoreV2Kernel>,
     .stateful = true,
     .traits = op_traits::kCheckpoint},
    {.name = "Restore",
     .signature = "(file_pattern: string, tensor_name: string) -> (tensor: dt)",
     .attrs = "dt: type; preferred_shard: int = -1",
     .shape = UnknownShape,
     .cost = CopyCost,
     .cpu = Construct<RestoreV1Kernel>,
     .stateful = true,
     .traits = op_traits::kCheckpoint},
    {.name = "RestoreSlice",
     .signature = "(file_pattern: string, tensor_name: string, "
                  "shape_and_slice: string) -> (tensor: dt)",
     .attrs = "dt: type; preferred_shard: int = -1",
     .shape = ShapesOfSlices,
     .cost = CopyCost,
     .cpu = Construct<RestoreV1Kernel>,
     .stateful = true,
     .traits = op_traits::kCheckpoint},
};

}  // namespace
}  // namespace stepscope
