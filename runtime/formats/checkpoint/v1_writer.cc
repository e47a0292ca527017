#include "proto/tensorflow/saved_tensor_slice.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/checkpoint/checkpoint_writer.h"
#include "runtime/formats/checkpoint/metadata.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

template <typename Element, typename List>
void Fill(const Tensor& tensor, List* list) {
  const auto* first = reinterpret_cast<const Element*>(tensor.bytes());
  list->Add(first, reinterpret_cast<const Element*>(tensor.bytes() +
                                                    tensor.num_bytes()));
}

// V1 uses the one typed list that suits the dtype, and never tensor_content.
absl::Status FillTypedList(const Tensor& tensor,
                           tensorflow::TensorProto& proto) {
  switch (StorageType(tensor.dtype())) {
    case DType::kFloat16:
      Fill<uint16_t>(tensor, proto.mutable_half_val());
      break;
    case DType::kFloat32:
      Fill<float>(tensor, proto.mutable_float_val());
      break;
    case DType::kFloat64:
      Fill<double>(tensor, proto.mutable_double_val());
      break;
    case DType::kComplex64:
      Fill<float>(tensor, proto.mutable_scomplex_val());
      break;
    case DType::kComplex128:
      Fill<double>(tensor, proto.mutable_dcomplex_val());
      break;
    case DType::kInt8:
      Fill<int8_t>(tensor, proto.mutable_int_val());
      break;
    case DType::kUint8:
      Fill<uint8_t>(tensor, proto.mutable_int_val());
      break;
    case DType::kInt16:
      Fill<int16_t>(tensor, proto.mutable_int_val());
      break;
    case DType::kUint16:
      Fill<uint16_t>(tensor, proto.mutable_int_val());
      break;
    case DType::kInt32:
      Fill<int32_t>(tensor, proto.mutable_int_val());
      break;
    case DType::kInt64:
      Fill<int64_t>(tensor, proto.mutable_int64_val());
      break;
    case DType::kBool:
      Fill<bool>(tensor, proto.mutable_bool_val());
      break;
    case DType::kString:
      for (const std::string& text : tensor.values<std::string>())
        proto.add_string_val(text);
      break;
    default:
      return InvalidArgument("a V1 checkpoint cannot hold ", tensor.dtype());
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteV1Checkpoint(std::string_view path,
                               absl::Span<const TensorToSave> tensors,
                               const FileAccess& files) {
  tensorflow::SavedTensorSlices header;
  header.mutable_meta()->mutable_versions()->set_producer(kCheckpointRevision);
  std::map<std::string, tensorflow::SavedSliceMeta*> listed;
  std::map<std::string, std::string> entries;
  for (const auto& [name, value, part] : tensors) {
    const Slice slice = part.value_or(Slice::Everything(value.shape()));
    if (slice.shape() != value.shape())
      return InvalidArgument("the slice of '", name, "' has the shape ",
                             slice.shape(), ", but its value has ",
                             value.shape());
    tensorflow::SavedSliceMeta*& meta = listed[name];
    if (meta == nullptr) {
      meta = header.mutable_meta()->add_tensor();
      meta->set_name(name);
      meta->set_type(DTypeToProto(value.dtype()));
      ShapeToProto(slice.whole(), *meta->mutable_shape());
    }
    std::string& bytes = entries[slice.Key(name)];
    if (!bytes.empty() || meta->type() != DTypeToProto(value.dtype()) ||
        *ShapeFromProto(meta->shape()) != slice.whole())
      return InvalidArgument("the parts of '", name,
                             "' repeat or do not belong together");
    slice.ToProto(*meta->add_slice());
    tensorflow::SavedTensorSlices entry;
    entry.mutable_data()->set_name(name);
    slice.ToProto(*entry.mutable_data()->mutable_slice());
    RETURN_IF_ERROR(
        FillTypedList(value, *entry.mutable_data()->mutable_data()));
    if (!entry.SerializeToString(&bytes))
      return InvalidArgument(
          "'", name,
          "' is above the 2 GiB that a V1 checkpoint holds in one slice");
  }
  entries[std::string(kHeaderKey)] = header.SerializeAsString();
  ASSIGN_OR_RETURN(const std::unique_ptr<OutputFile> file,
                   OutputFile::Create(path, files));
  WriteTable(entries, *file);
  RETURN_IF_ERROR(file->Close());
  RETURN_IF_ERROR(file->Sync());
  return file->Publish();
}

}  // namespace stepscope
