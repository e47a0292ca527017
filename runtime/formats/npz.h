// NumPy's .npz format: a zip archive of .npy files.

#ifndef STEPSCOPE_RUNTIME_FORMATS_NPZ_H_
#define STEPSCOPE_RUNTIME_FORMATS_NPZ_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/tensorflow/tensor.pb.h"

namespace stepscope {

// Whether `contents` starts as a zip archive does.
bool IsNpz(std::string_view contents);

// Returns the archive's only array, or else the array called `name`. A ":0" at
// the end of either name is ignored.
absl::StatusOr<tensorflow::TensorProto> ParseNpz(std::string_view contents,
                                                 std::string_view name);

// Like ParseNpz, but reads from a regular file without loading the whole
// archive.
absl::StatusOr<tensorflow::TensorProto> ReadNpz(
    const std::filesystem::path& path, std::string_view name);

// Returns the names of the arrays in a regular file.
absl::StatusOr<std::vector<std::string>> ListNpz(
    const std::filesystem::path& path);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_NPZ_H_
