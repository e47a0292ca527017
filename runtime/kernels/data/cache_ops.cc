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
  std::shared_ptr<HeldElements> whole;
};

// Reads the whole cache if there is one, and otherwise fills it.
class MemoryCursor final : public Cursor::State {
 public:
  MemoryCursor(std::shared_ptr<const Dataset> input,
               std::shared_ptr<MemoryCache> cache)
      : input_(std::move(input)), cache_(std::move(cache)) {
    std::unique_lock lock(cache_->mutex);
    seen_ = cache_->whole;
    lock.unlock();
    if (seen_ != nullptr) return;
    seen_ = std::make_shared<HeldElements>();
    cursor_ = input_->open();
  }

  NextElement Next(const ElementRequest& request) override {
    if (cursor_.is_open())
      RETURN_IF_ERROR(Fill(cursor_, request, next_ + 1, *seen_));
    if (next_ < std::ssize(*seen_)) return (*seen_)[next_++].tensors;
    Publish();
    return std::nullopt;
  }

  void Keep(Bookmark& bookmark) override {
    if (bookmark.is_restoring()) {
      seen_ = std::make_shared<HeldElements>();
      if (!cursor_.is_open()) cursor_ = input_->open();
    }
    bookmark.Keep(*seen_, next_, cursor_);
    bookmark.Require(next_ >= 0 && next_ <= std::ssize(*seen_));
    if (bookmark.ok() && !cursor_.is_open()) Publish();
  }

 private:
  void Publish() {
    cursor_.Close();
    const std::lock_guard lock(cache_->mutex);
    if (cache_->whole == nullptr) cache_->whole = seen_;
  }

  const std::shared_ptr<const Dataset> input_;
  const std::shared_ptr<MemoryCache> cache_;
  // Other cursors share it once `cursor_` has ended.
  std::shared_ptr<HeldElements> seen_;
  int64_t next_ = 0;
  Cursor cursor_;
};

// The file holds one record for each component of each element: a TensorProto.
class FileCache final : public Cursor::State {
 public:
  FileCache(std::shared_ptr<const Dataset> input, std::string path,
            size_t components)
      : input_(std::move(input)),
        path_(std::move(path)),
        components_(components) {}

  NextElement Next(const ElementRequest& request) override {
    if (has_ended_) return std::nullopt;
    if (reader_ == nullptr && !cursor_.is_open())
      RETURN_IF_ERROR(Open(request));
    if (reader_ != nullptr) return Read(request);
    return writer_ != nullptr ? Write(request) : cursor_(request);
  }

  // A restored pass that was writing goes on without a file, and the next pass
  // writes it.
  void Keep(Bookmark& bookmark) override {
    bool has_ended = has_ended_;
    int64_t read = read_;
    bookmark.Keep(has_ended, read);
    cursor_.Keep(bookmark, [&] { return input_->open(); });
    if (!bookmark.is_restoring()) return;
    has_ended_ = has_ended;
    while (bookmark.ok() && !has_ended_ && read_ < read) {
      bookmark.Fail(bookmark.request().resources.cancellation.status());
      bookmark.Fail(Next(bookmark.request()).status());
      if (reader_ == nullptr)
        bookmark.Fail(NotFound("the cache '", path_, "' is gone"));
    }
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
    ++read_;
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
  // The elements that came from the file.
  int64_t read_ = 0;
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
      return Cursor::Make<MemoryCursor>(input, cache);
    };
  } else {
    dataset.open = [=,
                    components = node.attrs().TypeList("output_types").size()] {
      return Cursor::Make<FileCache>(input, prefix + ".cache.tfrecord",
                                     components);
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
