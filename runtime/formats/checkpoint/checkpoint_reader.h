// Reads TensorFlow's checkpoints, of either format (docs/checkpoints.md).

#ifndef STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_CHECKPOINT_READER_H_
#define STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_CHECKPOINT_READER_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/core/tensor.h"
#include "runtime/formats/checkpoint/slice.h"
#include "runtime/ops/file_access.h"

namespace stepscope {

// A slice that was saved as a unit.
struct StoredPart {
  Slice slice;
  // Where the reader finds the slice: its key, and the table that holds the
  // key.
  std::string key;
  int table = 0;
};

struct StoredTensor {
  DType dtype = DType::kInvalid;
  Shape shape;
  // The parts may leave gaps, and in a damaged checkpoint they may overlap.
  std::vector<StoredPart> parts;
};

// A missing file is NOT_FOUND and a damaged one DATA_LOSS. Not thread-safe.
class CheckpointReader {
 public:
  virtual ~CheckpointReader() = default;

  // NOT_FOUND if there is no such tensor.
  virtual absl::StatusOr<StoredTensor> Find(std::string_view name) = 0;

  // `dtype` and `part` must come from Find().
  virtual absl::StatusOr<Tensor> Read(DType dtype, const StoredPart& part,
                                      Allocator& allocator) = 0;
};

// Opens the V2 checkpoint with this prefix, or returns null if there is no
// index file. `files` must outlive the reader.
absl::StatusOr<std::unique_ptr<CheckpointReader>> OpenV2Checkpoint(
    std::string_view prefix, const FileAccess& files);

// The V1 checkpoint whose files match the pattern.
absl::StatusOr<std::unique_ptr<CheckpointReader>> OpenV1Checkpoint(
    std::string_view pattern, const FileAccess& files);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_CHECKPOINT_READER_H_
