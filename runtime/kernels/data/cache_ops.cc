// The dataset that keeps the elements of another. The first pass that reaches
// the end gives the elements of all later ones.

#include <mutex>
#include <utility>

#include "runtime/formats/records/record_reader.h"
#include "runtime/formats/records/record_writer.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/kernels/data/batches.h"
#include "runtime/kernels/data/dataset.h"

namespace stepscope {
namespace {

struct MemoryCache {
  std::mutex mutex;
  std::shared_ptr<const HeldElements> whole;
};

Cursor ThroughMemory(const Dataset& input,
                     const std::shared_ptr<MemoryCache>& cache) {
  if (const std::lock_guard lock(cache->mutex); cache->whole != nullptr) {
    return [whole = cache->whole,
            next = size_t{0}](const ElementRequest&) mutable -> NextElement {
      if (next == whole->size()) return std::nullopt;
      return (*whole)[next++].tensors;
    };
  }
  return
      [cache, cursor = input.open(), seen = std::make_shared<HeldElements>()](
          const ElementRequest& request) -> NextElement {
        const int64_t before = std::ssize(*seen);
        RETURN_IF_ERROR(Fill(cursor, request, before + 1, *seen));
        if (std::ssize(*seen) > before) return seen->back().tensors;
        const std::lock_guard lock(cache->mutex);
        if (cache->whole == nullptr) cache->whole = seen;
        return std::nullopt;
      };
}

// The file holds one record for each component of each element: a TensorProto.
class FileCache {
 public:
  FileCache(std::shared_ptr<const Dataset> input, std::string path,
            size_t components)
      : input_(std::move(input)),
        path_(std::move(path)),
        components_(components) {}

  NextElement Next(const ElementRequest& request) {
    if (has_ended_) return std::nullopt;
    if (reader_ == nullptr && writer_ == nullptr)
      RETURN_IF_ERROR(Open(request));
    return reader_ != nullptr ? Read(request) : Write(request);
  }

 private:
  absl::Status Open(const ElementRequest& request) {
    const FileAccess& files = request.pipeline->host.files;
    auto reader = RecordReader::Open(path_, {}, files,
                                     request.resources.allocator.bytes_limit());
    if (!absl::IsNotFound(reader.status())) {
      ASSIGN_OR_RETURN(reader_, std::move(reader));
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(writer_,
                     RecordWriter::Create(path_, Compression::kNone, files));
    cursor_ = input_->open();
    return absl::OkStatus();
  }

  NextElement Read(const ElementRequest& request) {
    Element element(components_);
    has_ended_ = true;
    for (Tensor& component : element) {
      ASSIGN_OR_RETURN(const std::optional<std::string> record,
                       reader_->Next());
      if (!record) return std::nullopt;
      ASSIGN_OR_RETURN(component,
                       TensorFromBytes(*record, request.resources.allocator));
    }
    has_ended_ = false;
    return element;
  }

  NextElement Write(const ElementRequest& request) {
    ASSIGN_OR_RETURN(std::optional<Element> next, cursor_(request));
    if (!next) {
      has_ended_ = true;
      RETURN_IF_ERROR(writer_->Finish());
      return next;
    }
    std::vector<std::string> records(next->size());
    for (size_t i = 0; i < records.size(); ++i) {
      ASSIGN_OR_RETURN(records[i], TensorToBytes((*next)[i]));
    }
    for (const std::string& record : records) writer_->Write(record);
    return next;
  }

  const std::shared_ptr<const Dataset> input_;
  const std::string path_;
  const size_t components_;
  std::unique_ptr<RecordReader> reader_;
  std::unique_ptr<RecordWriter> writer_;
  Cursor cursor_;
  bool has_ended_ = false;
};

absl::Status Cache(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const std::string prefix,
                   ScalarOf<std::string>(node.inputs[1], "the file name"));
  dataset.cardinality = input->cardinality;
  dataset.stage = "Cache";
  if (!dataset.effects.uses_state) dataset.at = input->at;
  if (prefix.empty()) {
    dataset.open = [=, cache = std::make_shared<MemoryCache>()] {
      return ThroughMemory(*input, cache);
    };
  } else {
    dataset.open = [=,
                    components = node.attrs().TypeList("output_types").size()] {
      return std::bind_front(
          &FileCache::Next, std::make_shared<FileCache>(
                                input, prefix + ".cache.tfrecord", components));
    };
  }
  return absl::OkStatus();
}

const OpRegistration kOps = {
    DatasetOp<Cache>(
        "CacheDataset",
        "(input_dataset: variant, filename: string) -> (handle: variant)",
        STEPSCOPE_DATASET_ATTRS),
    DatasetOp<Cache>("CacheDatasetV2",
                     "(input_dataset: variant, filename: string, cache: "
                     "resource) -> (handle: variant)",
                     STEPSCOPE_DATASET_ATTRS, true),
};

}  // namespace
}  // namespace stepscope
