#include "runtime/formats/records/record_writer.h"

#include <optional>
#include <utility>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/gzip_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/records/tf_record.h"

namespace stepscope {
namespace {

namespace io = google::protobuf::io;

}  // namespace

struct RecordWriter::Streams final : io::CopyingOutputStream {
  bool Write(const void* bytes, int size) override {
    file->Append({static_cast<const char*>(bytes), static_cast<size_t>(size)});
    return true;
  }

  std::unique_ptr<OutputFile> file;
  io::CopyingOutputStreamAdaptor stored{this};
  std::optional<io::GzipOutputStream> compressed;
};

RecordWriter::RecordWriter() : streams_(std::make_unique<Streams>()) {}
RecordWriter::~RecordWriter() = default;

absl::StatusOr<std::unique_ptr<RecordWriter>> RecordWriter::Create(
    std::string_view path, Compression compression, const FileAccess& files) {
  std::unique_ptr<RecordWriter> writer(new RecordWriter);
  Streams& streams = *writer->streams_;
  ASSIGN_OR_RETURN(streams.file, OutputFile::Create(path, files));
  if (compression == Compression::kNone) return writer;
  io::GzipOutputStream::Options options;
  options.format = compression == Compression::kGzip
                       ? io::GzipOutputStream::GZIP
                       : io::GzipOutputStream::ZLIB;
  streams.compressed.emplace(&streams.stored, options);
  return writer;
}

void RecordWriter::Write(std::string_view record) {
  if (!streams_->compressed)
    return streams_->file->Append(FramedRecord(record));
  io::CodedOutputStream(&*streams_->compressed)
      .WriteString(FramedRecord(record));
}

absl::Status RecordWriter::Finish() {
  streams_->compressed.reset();
  streams_->stored.Flush();
  RETURN_IF_ERROR(streams_->file->Close());
  return streams_->file->Publish();
}

}  // namespace stepscope
