// A V1 checkpoint is one or more tables. Each lists its tensors in its header,
// and holds the elements of each slice in a TensorProto.

#include <map>

#include "proto/tensorflow/saved_tensor_slice.pb.h"
#include "runtime/core/nearest_name.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/checkpoint/checkpoint_reader.h"
#include "runtime/formats/checkpoint/metadata.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

// V1 uses the one typed list that suits the dtype, and never tensor_content.
int64_t CountValues(const tensorflow::TensorProto& proto) {
  return int64_t{proto.float_val_size()} + proto.double_val_size() +
         proto.half_val_size() + proto.int_val_size() + proto.int64_val_size() +
         proto.bool_val_size() + proto.string_val_size() +
         proto.scomplex_val_size() / 2 + proto.dcomplex_val_size() / 2;
}

class V1Reader final : public CheckpointReader {
 public:
  explicit V1Reader(std::string_view pattern) : pattern_(pattern) {}

  absl::Status AddTable(InputFile file) {
    ASSIGN_OR_RETURN(std::unique_ptr<TableReader> table,
                     TableReader::Open(std::move(file)));
    tensorflow::SavedTensorSlices header;
    RETURN_IF_ERROR(ReadEntry(*table, kHeaderKey, header));
    if (!header.has_meta()) {
      return NotFound("'", table->file().path(),
                      "' is not a V1 checkpoint; a V2 checkpoint goes by its "
                      "prefix, without '.index'");
    }
    RETURN_IF_ERROR(CheckRevision(header.meta().versions(), table->file()));
    for (auto& meta : *header.mutable_meta()->mutable_tensor()) {
      std::vector<Listing>& listings = listings_[meta.name()];
      listings.push_back({static_cast<int>(tables_.size()), std::move(meta)});
    }
    tables_.push_back(std::move(table));
    return absl::OkStatus();
  }

  absl::StatusOr<StoredTensor> Find(std::string_view name) override {
    const auto found = listings_.find(name);
    if (found == listings_.end()) {
      NearestName nearest(name);
      for (const auto& [other, unused] : listings_) nearest.Consider(other);
      return NotFound("the checkpoint '", pattern_, "' has no such tensor",
                      nearest.Suggestion());
    }
    StoredTensor stored;
    for (const auto& [table, meta] : found->second) {
      const InputFile& file = tables_[table]->file();
      ASSIGN_OR_RETURN(const Shape shape, StoredShape(meta.shape(), file));
      const DType dtype = DTypeFromProto(meta.type());
      if (!stored.parts.empty() &&
          (dtype != stored.dtype || shape != stored.shape))
        return file.Damaged("another file gives the tensor another type");
      stored.dtype = dtype;
      stored.shape = shape;
      for (const auto& proto : meta.slice()) {
        const absl::StatusOr<Slice> slice = Slice::FromProto(proto, shape);
        if (!slice.ok()) return file.Damaged(slice.status().message());
        stored.parts.push_back({*slice, slice->Key(name), table});
      }
    }
    return stored;
  }

  absl::StatusOr<Tensor> Read(DType dtype, const StoredPart& part,
                              Allocator& allocator) override {
    TableReader& table = *tables_[part.table];
    tensorflow::SavedTensorSlices entry;
    RETURN_IF_ERROR(ReadEntry(table, part.key, entry));
    // The proto has only the elements.
    tensorflow::TensorProto& proto = *entry.mutable_data()->mutable_data();
    const Shape& shape = part.slice.shape();
    proto.set_dtype(DTypeToProto(dtype));
    ShapeToProto(shape, *proto.mutable_tensor_shape());
    // Unlike in a graph, the last value does not repeat.
    if (const int64_t count = CountValues(proto);
        count != shape.num_elements()) {
      return table.file().Damaged(absl::StrCat("a slice of the shape ", shape,
                                               " has ", count, " elements"));
    }
    return TensorFromProto(proto, allocator);
  }

 private:
  // What one table holds of a tensor.
  struct Listing {
    int table;
    tensorflow::SavedSliceMeta meta;
  };

  const std::string pattern_;
  std::vector<std::unique_ptr<TableReader>> tables_;
  std::map<std::string, std::vector<Listing>, std::less<>> listings_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<CheckpointReader>> OpenV1Checkpoint(
    std::string_view pattern, const FileAccess& files) {
  ASSIGN_OR_RETURN(const std::vector<std::string> paths,
                   MatchingFiles(pattern, files));
  if (paths.empty()) return NotFound("there is no checkpoint '", pattern, "'");
  auto reader = std::make_unique<V1Reader>(pattern);
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path, files));
    RETURN_IF_ERROR(reader->AddTable(std::move(file)));
  }
  return reader;
}

}  // namespace stepscope
