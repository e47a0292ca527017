// A tensor's entry in a V2 index either locates its bytes, or lists its slices,
// each of which has such an entry under its own key.

#include "proto/tensorflow/tensor_bundle.pb.h"
#include "runtime/core/nearest_name.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/checkpoint/checkpoint_reader.h"
#include "runtime/formats/checkpoint/metadata.h"
#include "runtime/formats/checkpoint/v2_layout.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

class V2Reader final : public CheckpointReader {
 public:
  V2Reader(V2Index index, const FileAccess& files)
      : index_(std::move(index)), files_(files) {}

  absl::StatusOr<StoredTensor> Find(std::string_view name) override {
    TableReader& table = *index_.table;
    ASSIGN_OR_RETURN(const auto value, table.Find(name));
    if (!value || name == kHeaderKey) return NoSuchTensor(name);
    tensorflow::BundleEntryProto entry;
    RETURN_IF_ERROR(ReadEntry(table, name, entry));
    ASSIGN_OR_RETURN(const Shape shape,
                     StoredShape(entry.shape(), table.file()));
    StoredTensor stored = {DTypeFromProto(entry.dtype()), shape};
    if (entry.slices().empty())
      stored.parts.push_back({Slice::Everything(shape), std::string(name)});
    for (const auto& proto : entry.slices()) {
      const absl::StatusOr<Slice> slice = Slice::FromProto(proto, shape);
      if (!slice.ok()) return table.file().Damaged(slice.status().message());
      stored.parts.push_back({*slice, slice->Key(name)});
    }
    return stored;
  }

  absl::StatusOr<Tensor> Read(DType dtype, const StoredPart& part,
                              Allocator& allocator) override {
    TableReader& table = *index_.table;
    tensorflow::BundleEntryProto entry;
    RETURN_IF_ERROR(ReadEntry(table, part.key, entry));
    ASSIGN_OR_RETURN(const Shape shape,
                     StoredShape(entry.shape(), table.file()));
    if (DTypeFromProto(entry.dtype()) != dtype || shape != part.slice.shape())
      return table.file().Damaged("a slice does not match its tensor");
    if (!data_ || data_shard_ != entry.shard_id()) {
      ASSIGN_OR_RETURN(const std::string path,
                       index_.ShardPath(entry.shard_id()));
      ASSIGN_OR_RETURN(data_, InputFile::Open(path, files_));
      data_shard_ = entry.shard_id();
    }
    return ReadData(*data_, {entry.offset(), entry.size(), entry.crc32c()},
                    dtype, shape, allocator);
  }

 private:
  absl::Status NoSuchTensor(std::string_view name) const {
    NearestName nearest(name);
    RETURN_IF_ERROR(index_.table->ForEach(
        [&](std::string_view key, std::string_view /*value*/) {
          // The keys of slices start with a zero.
          if (key != kHeaderKey && key[0] != '\0') nearest.Consider(key);
          return absl::OkStatus();
        }));
    return NotFound("the checkpoint '", index_.prefix, "' has no such tensor",
                    nearest.Suggestion());
  }

  const V2Index index_;
  const FileAccess& files_;
  // The last data file that was read.
  std::optional<InputFile> data_;
  int data_shard_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<CheckpointReader>> OpenV2Checkpoint(
    std::string_view prefix, const FileAccess& files) {
  absl::StatusOr<V2Index> index = V2Index::Open(prefix, files);
  if (absl::IsNotFound(index.status())) return nullptr;
  RETURN_IF_ERROR(index.status());
  return std::make_unique<V2Reader>(*std::move(index), files);
}

}  // namespace stepscope
