#include "runtime/formats/checkpoint/checkpoint_writer.h"

#include <unistd.h>

#include <filesystem>
#include <map>
#include <vector>

#include "absl/strings/escaping.h"
#include "proto/tensorflow/tensor_bundle.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/checkpoint/metadata.h"
#include "runtime/formats/checkpoint/v2_layout.h"
#include "runtime/formats/file.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;
using tensorflow::BundleEntryProto;

// Keys share prefixes on disk, so without this limit a small index could expand
// to fill all memory.
constexpr int64_t kMaxIndexBytes = int64_t{256} << 20;

class IndexBuilder {
 public:
  // Entries that list slices of one tensor are joined.
  absl::Status Add(std::string_view key, const BundleEntryProto& entry) {
    bytes_ += static_cast<int64_t>(key.size() + entry.ByteSizeLong());
    if (bytes_ > kMaxIndexBytes) {
      return InvalidArgument("a checkpoint's index can hold at most ",
                             kMaxIndexBytes, " bytes");
    }
    const auto [place, is_new] = entries_.try_emplace(std::string(key), entry);
    if (is_new) return absl::OkStatus();
    BundleEntryProto& old = place->second;
    if (old.slices().empty() || entry.slices().empty()) {
      return InvalidArgument("the tensor or slice '", absl::CEscape(key),
                             "' is saved twice");
    }
    if (old.dtype() != entry.dtype() ||
        old.shape().SerializeAsString() != entry.shape().SerializeAsString()) {
      return InvalidArgument("the slices of '", absl::CEscape(key),
                             "' disagree on its dtype or shape");
    }
    old.mutable_slices()->MergeFrom(entry.slices());
    return absl::OkStatus();
  }

  // The file is on disk, but not yet published.
  absl::StatusOr<std::unique_ptr<OutputFile>> Write(
      std::string_view prefix, int num_shards, const FileAccess& files) const {
    tensorflow::BundleHeaderProto header;
    header.set_num_shards(num_shards);
    header.mutable_version()->set_producer(kCheckpointRevision);
    std::map<std::string, std::string> table;
    table.emplace(kHeaderKey, header.SerializeAsString());
    for (const auto& [key, entry] : entries_)
      table.emplace(key, entry.SerializeAsString());
    ASSIGN_OR_RETURN(std::unique_ptr<OutputFile> file,
                     OutputFile::Create(IndexPath(prefix), files));
    WriteTable(table, *file);
    RETURN_IF_ERROR(file->Close());
    RETURN_IF_ERROR(file->Sync());
    return file;
  }

 private:
  std::map<std::string, BundleEntryProto> entries_;
  int64_t bytes_ = 0;
};

BundleEntryProto EntryOf(DType dtype, const Shape& shape) {
  BundleEntryProto entry;
  entry.set_dtype(DTypeToProto(dtype));
  ShapeToProto(shape, *entry.mutable_shape());
  return entry;
}

absl::Status Save(const TensorToSave& tensor, OutputFile& data,
                  IndexBuilder& index) {
  const auto& [name, value, slice] = tensor;
  if (name == kHeaderKey) return InvalidArgument("a tensor needs a name");
  if (value.dtype() == DType::kResource)
    return Unimplemented("a ", value.dtype(), " tensor cannot be saved");
  if (slice && slice->shape() != value.shape()) {
    return InvalidArgument("the slice has the shape ", slice->shape(),
                           ", but its value has ", value.shape());
  }
  BundleEntryProto entry = EntryOf(value.dtype(), value.shape());
  ASSIGN_OR_RETURN(const DataRange range, WriteData(value, data));
  entry.set_offset(range.offset);
  entry.set_size(range.size);
  entry.set_crc32c(range.checksum);
  if (!slice || slice->IsEverything()) return index.Add(name, entry);

  BundleEntryProto list = EntryOf(value.dtype(), slice->whole());
  slice->ToProto(*list.add_slices());
  RETURN_IF_ERROR(index.Add(name, list));
  return index.Add(slice->Key(name), entry);
}

// Adds a source's entries to `merged`, and the resolved paths of the data files
// that they use to `shards`.
absl::Status Absorb(const V2Index& source, const FileAccess& files,
                    IndexBuilder& merged, std::vector<std::string>& shards) {
  std::map<int, int> new_shards;
  return source.table->ForEach(
      [&](std::string_view key, std::string_view value) -> absl::Status {
        if (key == kHeaderKey) return absl::OkStatus();
        BundleEntryProto entry;
        if (!entry.ParseFromString(value))
          return source.table->file().Damaged("an entry is malformed");
        if (!entry.slices().empty()) return merged.Add(key, entry);
        const auto [shard, is_new] = new_shards.try_emplace(
            entry.shard_id(), static_cast<int>(shards.size()));
        if (is_new) {
          ASSIGN_OR_RETURN(const std::string path,
                           source.ShardPath(entry.shard_id()));
          ASSIGN_OR_RETURN(const InputFile data, InputFile::Open(path, files));
          shards.push_back(data.path());
        }
        entry.set_shard_id(shard->second);
        return merged.Add(key, entry);
      });
}

// Moves all of the data files, or else puts back those that it moved.
absl::Status MoveShards(const std::vector<std::string>& shards,
                        std::string_view prefix, const FileAccess& files) {
  const int count = static_cast<int>(shards.size());
  std::vector<std::string> targets(count);
  for (int i = 0; i < count; ++i) {
    RETURN_IF_ERROR(files.ResolveForWriting(shards[i]).status());
    ASSIGN_OR_RETURN(targets[i],
                     files.ResolveForWriting(DataPath(prefix, i, count)));
    // Another program may have written it.
    RETURN_IF_ERROR(SyncToDisk(shards[i]));
  }
  for (int i = 0; i < count; ++i) {
    std::error_code error;
    fs::rename(shards[i], targets[i], error);
    if (!error) continue;
    std::error_code ignored;
    for (int j = 0; j < i; ++j) fs::rename(targets[j], shards[j], ignored);
    return absl::ErrnoToStatus(
        error.value(),
        absl::StrCat("cannot move '", shards[i], "' to '", targets[i], "'"));
  }
  return absl::OkStatus();
}

// Returns once the checkpoint would survive a crash, since the caller may now
// delete an older one.
absl::Status PublishIndex(OutputFile& index) {
  const fs::path folder = fs::path(index.path()).parent_path();
  // The names of the data files must not reach the disk after that of the
  // index.
  RETURN_IF_ERROR(SyncToDisk(folder));
  RETURN_IF_ERROR(index.Publish());
  RETURN_IF_ERROR(SyncToDisk(folder));
  // The folder itself may be new.
  return SyncToDisk(folder.parent_path());
}

}  // namespace

absl::Status WriteCheckpoint(std::string_view prefix,
                             absl::Span<const TensorToSave> tensors,
                             const FileAccess& files) {
  ASSIGN_OR_RETURN(const std::unique_ptr<OutputFile> data,
                   OutputFile::Create(DataPath(prefix, 0, 1), files));
  IndexBuilder builder;
  for (const TensorToSave& tensor : tensors) {
    RETURN_IF_ERROR(WithContext(Save(tensor, *data, builder),
                                absl::StrCat("saving '", tensor.name, "'")));
  }
  RETURN_IF_ERROR(data->Close());
  RETURN_IF_ERROR(data->Sync());
  ASSIGN_OR_RETURN(const std::unique_ptr<OutputFile> index,
                   builder.Write(prefix, 1, files));
  RETURN_IF_ERROR(data->Publish());
  return PublishIndex(*index);
}

absl::Status MergeCheckpoints(absl::Span<const std::string> sources,
                              std::string_view prefix,
                              const MergeOptions& options,
                              const FileAccess& files) {
  ASSIGN_OR_RETURN(const std::string target,
                   files.ResolveForWriting(IndexPath(prefix)));
  IndexBuilder merged;
  std::vector<std::string> shards;
  std::vector<fs::path> old_indices;
  for (const std::string& name : sources) {
    const absl::StatusOr<V2Index> source = V2Index::Open(name, files);
    if (absl::IsNotFound(source.status())) {
      if (options.allow_missing) continue;
      return InvalidArgument("there is no checkpoint '", name, "' to merge");
    }
    RETURN_IF_ERROR(source.status());
    // Merging removes its sources.
    ASSIGN_OR_RETURN(old_indices.emplace_back(),
                     files.ResolveForWriting(IndexPath(name)));
    if (old_indices.back() == target)
      return InvalidArgument("cannot merge '", name, "' into itself");
    RETURN_IF_ERROR(Absorb(*source, files, merged, shards));
  }
  if (old_indices.empty())
    return InvalidArgument("none of the checkpoints to merge exists");

  ASSIGN_OR_RETURN(
      const std::unique_ptr<OutputFile> index,
      merged.Write(prefix, static_cast<int>(shards.size()), files));
  RETURN_IF_ERROR(MoveShards(shards, prefix, files));
  RETURN_IF_ERROR(PublishIndex(*index));

  // A file that cannot be removed does no harm. An --allow-path folder itself
  // is never removed.
  for (const fs::path& old_index : old_indices) {
    unlink(old_index.c_str());
    const fs::path folder = old_index.parent_path();
    if (options.delete_old_folders &&
        files.ResolveForWriting(folder.parent_path().native()).ok())
      rmdir(folder.c_str());
  }
  return absl::OkStatus();
}

}  // namespace stepscope
