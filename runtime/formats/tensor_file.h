// One tensor in a file: a .npy array, one of a .npz archive, or a serialized
// TensorProto (by custom named *.tensor.pb). The content decides, not the name.

#ifndef STEPSCOPE_RUNTIME_FORMATS_TENSOR_FILE_H_
#define STEPSCOPE_RUNTIME_FORMATS_TENSOR_FILE_H_

#include <filesystem>
#include <string_view>

#include "absl/status/statusor.h"
#include "proto/tensorflow/tensor.pb.h"
#include "runtime/core/tensor.h"
#include "runtime/formats/file.h"

namespace stepscope {

// `name` picks among the arrays of a .npz archive. Errors name the file.
// ReadTensorProtoFile holds only one copy of the elements in memory. It does
// not validate a serialized TensorProto, which is left to the code that makes a
// Tensor from it.
absl::StatusOr<tensorflow::TensorProto> ReadTensorProtoFile(
    const std::filesystem::path& path, std::string_view name);
absl::StatusOr<Tensor> ReadTensorFile(const std::filesystem::path& path,
                                      std::string_view name = "");

// Writes a draft of STEM.npy, or of STEM.tensor.pb if the .npy format would
// change the values (see IsLosslessAsNpy).
absl::StatusOr<PendingFile> DraftTensorFile(const std::filesystem::path& stem,
                                            const Tensor& tensor);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_TENSOR_FILE_H_
