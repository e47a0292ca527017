#include "runtime/formats/tensor_file.h"

#include "proto/tensorflow/tensor.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/formats/npy.h"
#include "runtime/formats/npz.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

absl::StatusOr<Tensor> ParseTensor(std::string_view contents,
                                   std::string_view name) {
  if (contents.empty()) return InvalidArgument("it is empty");
  if (IsNpy(contents)) return ParseNpy(contents);
  if (IsNpz(contents)) return ParseNpz(contents, name);
  // Almost any message parses as almost any other, but not without leftovers.
  tensorflow::TensorProto proto;
  if (!proto.ParseFromString(contents) || !proto.unknown_fields().empty() ||
      proto.dtype() == tensorflow::DT_INVALID) {
    return InvalidArgument(
        "it is neither a .npy array nor a whole serialized TensorProto; save "
        "the array with numpy.save");
  }
  return TensorFromProto(proto);
}

}  // namespace

absl::StatusOr<Tensor> ReadTensorFile(const std::filesystem::path& path,
                                      std::string_view name) {
  ASSIGN_OR_RETURN(const std::string contents, ReadFile(path));
  absl::StatusOr<Tensor> tensor = ParseTensor(contents, name);
  RETURN_IF_ERROR(WithContext(
      tensor.status(), absl::StrCat("cannot read '", path.native(), "'")));
  return tensor;
}

absl::StatusOr<std::filesystem::path> WriteTensorFile(
    const std::filesystem::path& stem, const Tensor& tensor) {
  std::filesystem::path path = stem;
  std::string contents;
  if (SurvivesNpy(tensor)) {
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
  RETURN_IF_ERROR(WriteFile(path, contents));
  return path;
}

}  // namespace stepscope
