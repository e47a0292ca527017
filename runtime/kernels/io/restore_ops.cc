// Ops that read tensors, or slices of them, from a checkpoint.

#include <algorithm>
#include <optional>
#include <vector>

#include "runtime/formats/checkpoint/checkpoint_reader.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/kernels/io/text_inputs.h"
#include "runtime/ops/host_values.h"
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

// A negative id stands for a row or a column that the stored matrix lacks.
absl::Status Remap(KernelContext& context, const Tensor& stored,
                   Tensor& matrix) {
  const auto rows = context.input(2).values<int64_t>();
  const auto columns = context.input(3).values<int64_t>();
  absl::Span<const float> fresh = context.input(4).values<float>();
  if (std::ssize(rows) != matrix.dim(0) ||
      (columns.empty() ? stored.dim(1) : std::ssize(columns)) != matrix.dim(1))
    return InvalidArgument("the remappings do not give a matrix of shape ",
                           matrix.shape());
  for (int64_t i = 0; i < matrix.num_elements(); ++i) {
    const int64_t row = rows[i / matrix.dim(1)];
    const int64_t column =
        columns.empty() ? i % matrix.dim(1) : columns[i % matrix.dim(1)];
    if (row >= stored.dim(0) || column >= stored.dim(1))
      return InvalidArgument("the stored matrix of shape ", stored.shape(),
                             " has no element [", row, ", ", column, "]");
    if (row >= 0 && column >= 0) {
      matrix.mutable_data<float>()[i] =
          stored.data<float>()[row * stored.dim(1) + column];
      continue;
    }
    if (fresh.empty())
      return InvalidArgument("there are too few initializing_values");
    matrix.mutable_data<float>()[i] = fresh.front();
    fresh.remove_prefix(1);
  }
  return fresh.empty()
             ? absl::OkStatus()
             : InvalidArgument("there are too many initializing_values");
}

absl::StatusOr<std::unique_ptr<Kernel>> LoadRemapped(const KernelSpec& spec) {
  const Shape shape = {spec.attrs.Int("num_rows"), spec.attrs.Int("num_cols")};
  return MakeClosureKernel([shape,
                            &files = spec.host->files](KernelContext& context) {
    ASSIGN_OR_RETURN(const std::string_view prefix,
                     OneText(context.input(0), "the prefix"));
    ASSIGN_OR_RETURN(const std::string_view name,
                     OneText(context.input(1), "the tensor's name"));
    ASSIGN_OR_RETURN(const auto reader, OpenV2Checkpoint(prefix, files));
    if (reader == nullptr)
      return NotFound("there is no checkpoint '", prefix, "'");
    ASSIGN_OR_RETURN(const Tensor stored,
                     ReadTensor(*reader, name, "", DType::kFloat32, context));
    RETURN_IF_ERROR(CheckRank(stored, 2, "the stored tensor"));
    ASSIGN_OR_RETURN(Tensor * matrix,
                     context.AllocateOutput(0, DType::kFloat32, shape));
    return Remap(context, stored, *matrix);
  });
}

const OpRegistration kOps = {
    StatefulOp(
        "LoadAndRemapMatrix",
        "(ckpt_path: string, old_tensor_name: string, row_remapping: int64, "
        "col_remapping: int64, initializing_values: float32) -> "
        "(output_matrix: float32)",
        "num_rows: int >= 0; num_cols: int >= 1; max_rows_in_memory: int = -1",
        LoadRemapped),
    {.name = "RestoreV2",
     .signature = "(prefix: string, tensor_names: string, "
                  "shape_and_slices: string) -> (tensors: dtypes)",
     .attrs = "dtypes: list(type) >= 1",
     .shape = ShapesOfSlices,
     .cost = CopyCost,
     .cpu = Construct<RestoreV2Kernel>,
     .stateful = true,
     .generic_over_objects = true,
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
