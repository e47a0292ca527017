// Cuts a file into records, for datasets and for TensorFlow 1's readers.

#ifndef STEPSCOPE_RUNTIME_FORMATS_RECORDS_RECORD_READER_H_
#define STEPSCOPE_RUNTIME_FORMATS_RECORDS_RECORD_READER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/formats/records/byte_stream.h"

namespace stepscope {

struct RecordFormat {
  enum class Kind {
    kTfRecord,
    // A line that ends in LF or CR LF.
    kLine,
    // A line that ends in CR, LF or both, outside the quotes of a field.
    kCsvRow,
    kFixedLength
  };

  Kind kind = Kind::kTfRecord;
  Compression compression = Compression::kNone;
  // Bytes to pass over before the first record.
  int64_t header_bytes = 0;

  // For kFixedLength. A hop is the distance between the starts of two records,
  // and 0 means `record_bytes`.
  int64_t record_bytes = 0;
  int64_t footer_bytes = 0;
  int64_t hop_bytes = 0;
  // Whether bytes that fill no record are an error.
  bool refuses_remainder = false;

  // For kCsvRow.
  char delimiter = ',';
  bool has_quotes = true;
};

// Not thread-safe.
class RecordReader {
 public:
  // A record above `max_bytes` is RESOURCE_EXHAUSTED.
  static absl::StatusOr<std::unique_ptr<RecordReader>> Open(
      std::string_view path, const RecordFormat& format,
      const FileAccess& files, int64_t max_bytes);

  // Returns nothing at the end. After an error, the reader must not be used.
  absl::StatusOr<std::optional<std::string>> Next();

  // The position in the decompressed file.
  int64_t offset() const { return bytes_.offset(); }

 private:
  RecordReader(InputFile file, const RecordFormat& format, int64_t max_bytes)
      : bytes_(std::move(file), format.compression),
        format_(format),
        max_bytes_(max_bytes) {}

  // These return whether there was a record.
  absl::StatusOr<bool> ReadTfRecord(std::string& record);
  absl::StatusOr<bool> ReadLine(std::string& record);
  absl::StatusOr<bool> ReadCsvRow(std::string& record);
  absl::StatusOr<bool> ReadFixed(std::string& record);

  absl::Status CheckSize(uint64_t bytes) const;

  ByteStream bytes_;
  const RecordFormat format_;
  const int64_t max_bytes_;
  // The bytes of a fixed-length record and a footer, which are read ahead.
  std::string window_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_RECORDS_RECORD_READER_H_
