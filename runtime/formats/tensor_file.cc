#include "runtime/formats/tensor_file.h"

#include "google/protobuf/io/zero_copy_stream_impl.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/npy.h"
#include "runtime/formats/npz.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;
using google::protobuf::io::ZeroCopyInputStream;

constexpr int kBlockBytes = 64 << 10;

absl::StatusOr<tensorflow::TensorProto> ReadStream(
    ZeroCopyInputStream& stream, int64_t size,
    absl::FunctionRef<absl::StatusOr<tensorflow::TensorProto>()> read_archive) {
  const void* bytes = nullptr;
  int count = 0;
  if (!stream.Next(&bytes, &count)) return InvalidArgument("it is empty");
  const std::string_view head(static_cast<const char*>(bytes), count);
  stream.BackUp(count);
  if (IsNpy(head)) return ReadNpy(stream, size);
  if (IsNpz(head)) return read_archive();
  // Protobuf parses almost any message as almost any other type, but then
  // leaves unknown fields behind.
  tensorflow::TensorProto proto;
  if (!proto.ParseFromZeroCopyStream(&stream) ||
      !proto.unknown_fields().empty() ||
      proto.dtype() == tensorflow::DT_INVALID) {
    return InvalidArgument(
        "it is neither a .npy array nor a whole serialized TensorProto; save "
        "the array with numpy.save");
  }
  return proto;
}

absl::Status CannotRead(const absl::Status& cause, const fs::path& path) {
  return WithContext(cause, absl::StrCat("cannot read '", path.native(), "'"));
}

}  // namespace

absl::StatusOr<tensorflow::TensorProto> ReadTensorProtoFile(
    const fs::path& path, std::string_view name) {
  absl::StatusOr<tensorflow::TensorProto> proto;
  if (std::error_code error; fs::is_fifo(path, error)) {
    // A pipe has no size, and cannot be read out of order as an archive is.
    ASSIGN_OR_RETURN(const std::string contents, ReadFile(path));
    google::protobuf::io::ArrayInputStream stream(
        contents.data(), static_cast<int>(contents.size()));
    proto = ReadStream(stream, std::ssize(contents),
                       [&] { return ParseNpz(contents, name); });
  } else {
    const auto read = [&](int fd, std::optional<int64_t> size) {
      google::protobuf::io::FileInputStream stream(fd, kBlockBytes);
      proto = ReadStream(stream, size.value_or(0),
                         [&] { return ReadNpz(path, name); });
      if (const int cause = stream.GetErrno())
        proto = absl::ErrnoToStatus(cause, "the read failed");
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(WithOpenFile(path, kMaxFileBytes, read));
  }
  RETURN_IF_ERROR(CannotRead(proto.status(), path));
  return proto;
}

absl::StatusOr<Tensor> ReadTensorFile(const fs::path& path,
                                      std::string_view name) {
  ASSIGN_OR_RETURN(const tensorflow::TensorProto proto,
                   ReadTensorProtoFile(path, name));
  absl::StatusOr<Tensor> tensor = TensorFromProto(proto);
  RETURN_IF_ERROR(CannotRead(tensor.status(), path));
  return tensor;
}

absl::StatusOr<PendingFile> DraftTensorFile(const fs::path& stem,
                                            const Tensor& tensor) {
  fs::path path = stem;
  std::string contents;
  if (IsLosslessAsNpy(tensor)) {
    path += ".npy";
    ASSIGN_OR_RETURN(contents, SerializeNpy(tensor));
  } else {
    path += ".tensor.pb";
    tensorflow::TensorProto proto;
    TensorToProto(tensor, proto);
    if (!proto.SerializeToString(&contents)) {
      return InvalidArgument("cannot write '", path.native(),
                             "': a TensorProto holds at most 2 GiB");
    }
  }
  return PendingFile::Write(path, contents);
}

}  // namespace stepscope
