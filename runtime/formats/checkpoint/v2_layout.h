// The files of a V2 checkpoint, which TensorFlow calls a tensor bundle: an
// index table, and data files that hold tensors' bytes end to end.

#ifndef STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_V2_LAYOUT_H_
#define STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_V2_LAYOUT_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/core/tensor.h"
#include "runtime/formats/checkpoint/table.h"

namespace stepscope {

std::string IndexPath(std::string_view prefix);
std::string DataPath(std::string_view prefix, int shard, int num_shards);

struct V2Index {
  // NOT_FOUND if there is no index file.
  static absl::StatusOr<V2Index> Open(std::string_view prefix,
                                      const FileAccess& files);

  // The path of the data file that an entry names.
  absl::StatusOr<std::string> ShardPath(int shard) const;

  std::string prefix;
  std::unique_ptr<TableReader> table;
  int num_shards = 0;
};

// Where a tensor is in a data file.
struct DataRange {
  int64_t offset = 0;
  int64_t size = 0;
  uint32_t checksum = 0;
};

// Of all objects, only a SavedVariant can be written.
absl::StatusOr<DataRange> WriteData(const Tensor& tensor, OutputFile& file);

// Checks the file's size before it allocates, so that a damaged index cannot
// cause a huge allocation.
absl::StatusOr<Tensor> ReadData(const InputFile& file, const DataRange& range,
                                DType dtype, const Shape& shape,
                                Allocator& allocator);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_V2_LAYOUT_H_
