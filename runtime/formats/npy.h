// NumPy's .npy format, versions 1 to 3.

#ifndef STEPSCOPE_RUNTIME_FORMATS_NPY_H_
#define STEPSCOPE_RUNTIME_FORMATS_NPY_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/io/zero_copy_stream.h"
#include "proto/tensorflow/tensor.pb.h"
#include "runtime/core/tensor.h"

namespace stepscope {

// Whether `contents` starts as a .npy file does.
bool IsNpy(std::string_view contents);

// Takes either byte order and either axis order. Strings lose their NUL
// padding, and Unicode strings become UTF-8. Pickled objects and records are
// refused.
//
// The stream has at most `max_bytes`. It is read in blocks, so the array is in
// memory only once.
absl::StatusOr<tensorflow::TensorProto> ReadNpy(
    google::protobuf::io::ZeroCopyInputStream& stream, int64_t max_bytes);

// Strings become an `S` array. NumPy has no bfloat16, so that is widened to
// float32, which is exact.
absl::StatusOr<std::string> SerializeNpy(const Tensor& tensor);

// False if a string ends in a NUL, which NumPy would take for padding, or if
// padding all strings to the longest would make the file too large to read.
bool IsLosslessAsNpy(const Tensor& tensor);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_NPY_H_
