// Ops that pack a sparse tensor so that it can be batched like a dense one: as
// three strings, as three variants, or as a handle into a table of the session.

#include <map>
#include <mutex>

#include "runtime/formats/tensor_proto.h"
#include "runtime/kernels/list/held_element.h"
#include "runtime/kernels/list/variant.h"
#include "runtime/kernels/sparse/sparse_tensor.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

struct WrappedTensor final : Container {
  static constexpr std::string_view kKind = "a part of a sparse tensor";
  std::string_view kind() const override { return kKind; }

  absl::StatusOr<std::vector<Tensor>> Parts() const override {
    return std::vector{tensor};
  }

  Tensor tensor;
};

const ContainerAssembler kAssembler(
    WrappedTensor::kKind,
    [](absl::Span<const Tensor> parts,
       const StepResources&) -> absl::StatusOr<Tensor> {
      if (parts.size() != 1) return InvalidArgument("it must have one part");
      auto wrapped = std::make_shared<WrappedTensor>();
      RETURN_IF_ERROR(wrapped->Admit(parts[0]));
      wrapped->tensor = parts[0];
      return Tensor::OfObject(DType::kVariant, std::move(wrapped));
    });

std::vector<Tensor> PartsOf(const SparseTensor& sparse) {
  return {sparse.indices, sparse.values,
          Tensor::Vector<int64_t>({sparse.shape.begin(), sparse.shape.end()})};
}

// Returns the input itself, or with `kMany` its rows.
template <bool kMany>
absl::StatusOr<std::vector<SparseTensor>> TensorsToPack(
    const KernelContext& context) {
  ASSIGN_OR_RETURN(const SparseTensor whole, SparseTensor::At(context, 0));
  if (HoldsObject(whole.values.dtype()))
    return UnsupportedDType(whole.values.dtype());
  return kMany ? RowsOf(context, whole) : std::vector{whole};
}

template <bool kMany>
absl::Status Serialize(KernelContext& context, const Attrs& attrs) {
  const DType dtype = attrs.Type("out_type");
  if (dtype != DType::kString && dtype != DType::kVariant)
    return UnsupportedDType(dtype);
  ASSIGN_OR_RETURN(const std::vector<SparseTensor> all,
                   TensorsToPack<kMany>(context));
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(
                       0, dtype, kMany ? Shape{std::ssize(all), 3} : Shape{3}));
  for (int64_t next = 0; const SparseTensor& sparse : all) {
    for (Tensor& part : PartsOf(sparse)) {
      if (dtype == DType::kString) {
        ASSIGN_OR_RETURN(output->mutable_data<std::string>()[next++],
                         TensorToBytes(part));
        continue;
      }
      auto wrapped = std::make_shared<WrappedTensor>();
      wrapped->tensor = std::move(part);
      output->mutable_data<ObjectElement>()[next++] = std::move(wrapped);
    }
  }
  return absl::OkStatus();
}

template <bool kIsMatrix>
absl::Status Deserialize(KernelContext& context, const Attrs& attrs) {
  const Tensor& packed = context.input(0);
  if (packed.dtype() != DType::kString && packed.dtype() != DType::kVariant)
    return UnsupportedDType(packed.dtype());
  if (packed.rank() == 0 || packed.shape().back() != 3 ||
      (kIsMatrix && packed.rank() != 2))
    return InvalidArgument("serialised sparse tensors cannot have the shape ",
                           packed.shape());
  std::vector<SparseTensor> all(packed.num_elements() / 3);
  for (int64_t next = 0; SparseTensor& sparse : all) {
    std::array<Tensor, 3> parts;
    for (Tensor& part : parts) {
      if (packed.dtype() == DType::kString) {
        ASSIGN_OR_RETURN(part,
                         TensorFromBytes(packed.data<std::string>()[next++],
                                         context.resources().allocator));
        continue;
      }
      ASSIGN_OR_RETURN(const WrappedTensor* wrapped,
                       ObjectOf<WrappedTensor>(packed.View(next++, {})));
      part = wrapped->tensor;
    }
    ASSIGN_OR_RETURN(sparse, SparseTensor::Of(parts[0], parts[1], parts[2]));
  }
  return SetOutputsToStack(
      context, all, Shape(packed.shape().dims().first(packed.rank() - 1)),
      attrs.Type("dtype"));
}

struct SparseTable final : Object {
  static constexpr std::string_view kKind = "a table of sparse tensors";
  std::string_view kind() const override { return kKind; }

  std::mutex mutex;
  std::map<int64_t, HeldElement> held;
  int64_t next_handle = 0;
};

template <absl::Status (*Run)(KernelContext&, const Attrs&, SparseTable&)>
absl::StatusOr<std::unique_ptr<Kernel>> WithTable(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const Tensor handle,
                   ResourceOfNode(spec, /*share_by_node_name=*/true, [] {
                     return std::make_shared<SparseTable>();
                   }));
  ASSIGN_OR_RETURN(SparseTable * table, ObjectOf<SparseTable>(handle));
  return MakeClosureKernel(
      [handle, table, attrs = spec.attrs](KernelContext& context) {
        const std::lock_guard lock(table->mutex);
        return Run(context, attrs, *table);
      });
}

template <bool kMany>
absl::Status Store(KernelContext& context, const Attrs& /*attrs*/,
                   SparseTable& table) {
  ASSIGN_OR_RETURN(const std::vector<SparseTensor> all,
                   TensorsToPack<kMany>(context));
  std::vector<int64_t> handles(all.size());
  for (size_t i = 0; i < all.size(); ++i) {
    ASSIGN_OR_RETURN(
        HeldElement held,
        HeldElement::Create(PartsOf(all[i]), context.resources().allocator));
    handles[i] = table.next_handle++;
    table.held.emplace(handles[i], std::move(held));
  }
  return SetOutputToIntegers(context, 0, DType::kInt64,
                             kMany ? Shape{std::ssize(all)} : Shape{}, handles);
}

absl::Status Take(KernelContext& context, const Attrs& attrs,
                  SparseTable& table) {
  const Tensor& handles = context.input(0);
  RETURN_IF_ERROR(CheckRank(handles, 1, "the handles"));
  std::vector<SparseTensor> all;
  for (const int64_t handle : handles.values<int64_t>()) {
    const auto entry = table.held.extract(handle);
    if (entry.empty())
      return InvalidArgument("there is no sparse tensor with the handle ",
                             handle);
    const std::vector<Tensor>& parts = entry.mapped().tensors;
    ASSIGN_OR_RETURN(all.emplace_back(),
                     SparseTensor::Of(parts[0], parts[1], parts[2]));
  }
  return SetOutputsToStack(context, all, handles.shape(), attrs.Type("dtype"));
}

const OpRegistration kOps = {
    OpaqueOp("SerializeSparse",
             "(sparse_indices: int64, sparse_values: T, sparse_shape: int64) "
             "-> (serialized_sparse: out_type)",
             "T: type; out_type: type = string", WithAttrs<Serialize<false>>,
             /*stateful=*/false),
    OpaqueOp("SerializeManySparse",
             "(sparse_indices: int64, sparse_values: T, sparse_shape: int64) "
             "-> (serialized_sparse: out_type)",
             "T: type; out_type: type = string", WithAttrs<Serialize<true>>,
             /*stateful=*/false),
    OpaqueOp("DeserializeSparse",
             "(serialized_sparse: Tserialized) -> (sparse_indices: int64, "
             "sparse_values: dtype, sparse_shape: int64)",
             "dtype: type; Tserialized: type = string",
             WithAttrs<Deserialize<false>>, /*stateful=*/false),
    PureOp("DeserializeManySparse",
           "(serialized_sparse: string) -> (sparse_indices: int64, "
           "sparse_values: dtype, sparse_shape: int64)",
           "dtype: type", WithAttrs<Deserialize<true>>),
    StatefulOp("AddSparseToTensorsMap",
               "(sparse_indices: int64, sparse_values: T, sparse_shape: int64) "
               "-> (sparse_handle: int64)",
               "T: type; container: string = ''; shared_name: string = ''",
               WithTable<Store<false>>),
    StatefulOp("AddManySparseToTensorsMap",
               "(sparse_indices: int64, sparse_values: T, sparse_shape: int64) "
               "-> (sparse_handles: int64)",
               "T: type; container: string = ''; shared_name: string = ''",
               WithTable<Store<true>>),
    StatefulOp("TakeManySparseFromTensorsMap",
               "(sparse_handles: int64) -> (sparse_indices: int64, "
               "sparse_values: dtype, sparse_shape: int64)",
               "dtype: type; container: string = ''; shared_name: string = ''",
               WithTable<Take>),
};

}  // namespace
}  // namespace stepscope
