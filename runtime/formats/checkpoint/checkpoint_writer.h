// Writes checkpoints (docs/checkpoints.md). A request that is refused leaves
// every existing file as it was.

#ifndef STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_CHECKPOINT_WRITER_H_
#define STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_CHECKPOINT_WRITER_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "runtime/core/tensor.h"
#include "runtime/formats/checkpoint/slice.h"
#include "runtime/ops/file_access.h"

namespace stepscope {

struct TensorToSave {
  std::string name;
  Tensor value;
  // Where the value lies, if it is part of a larger tensor.
  std::optional<Slice> slice;
};

// Writes an index and one data file.
absl::Status WriteCheckpoint(std::string_view prefix,
                             absl::Span<const TensorToSave> tensors,
                             const FileAccess& files);

// Writes one file in the V1 format.
absl::Status WriteV1Checkpoint(std::string_view path,
                               absl::Span<const TensorToSave> tensors,
                               const FileAccess& files);

struct MergeOptions {
  // Removes the sources' folders if that leaves them empty.
  bool delete_old_folders = true;
  // Skips sources that are missing, as long as at least one source exists.
  bool allow_missing = false;
};

// Merges several checkpoints into one. Their data files are moved, not copied.
absl::Status MergeCheckpoints(absl::Span<const std::string> sources,
                              std::string_view prefix,
                              const MergeOptions& options,
                              const FileAccess& files);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_CHECKPOINT_WRITER_H_
