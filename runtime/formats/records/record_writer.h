// Writes a TFRecord file, which appears under its name only once it is whole.

#ifndef STEPSCOPE_RUNTIME_FORMATS_RECORDS_RECORD_WRITER_H_
#define STEPSCOPE_RUNTIME_FORMATS_RECORDS_RECORD_WRITER_H_

#include <memory>
#include <string_view>

#include "runtime/formats/records/byte_stream.h"

namespace stepscope {

// Not thread-safe.
class RecordWriter {
 public:
  static absl::StatusOr<std::unique_ptr<RecordWriter>> Create(
      std::string_view path, Compression compression, const FileAccess& files);
  ~RecordWriter();

  // If writing fails, Finish() returns the error.
  void Write(std::string_view record);
  absl::Status Finish();

 private:
  struct Streams;

  RecordWriter();

  std::unique_ptr<Streams> streams_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_RECORDS_RECORD_WRITER_H_
