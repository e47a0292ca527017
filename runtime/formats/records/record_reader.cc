#include "runtime/formats/records/record_reader.h"

#include <algorithm>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/formats/records/tf_record.h"

namespace stepscope {
namespace {

absl::Status CheckLengths(const RecordFormat& format, const InputFile& file) {
  if (format.record_bytes <= 0 || format.footer_bytes < 0 ||
      format.hop_bytes < 0)
    return InvalidArgument(
        "record_bytes must be positive, and no other size negative");
  if (!format.refuses_remainder || format.compression != Compression::kNone)
    return absl::OkStatus();
  const int64_t body =
      std::max<int64_t>(file.size() - format.header_bytes, -1) -
      format.footer_bytes;
  if (body % format.record_bytes == 0) return absl::OkStatus();
  return InvalidArgument("'", file.path(), "' has ", body,
                         " bytes between its header and footer, which is no "
                         "multiple of a record's ",
                         format.record_bytes);
}

}  // namespace

absl::StatusOr<std::unique_ptr<RecordReader>> RecordReader::Open(
    std::string_view path, const RecordFormat& format, const FileAccess& files,
    int64_t max_bytes) {
  if (format.header_bytes < 0)
    return InvalidArgument("a file cannot be read from offset ",
                           format.header_bytes);
  ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path, files));
  if (format.kind == RecordFormat::Kind::kFixedLength)
    RETURN_IF_ERROR(CheckLengths(format, file));
  std::unique_ptr<RecordReader> reader(
      new RecordReader(std::move(file), format, max_bytes));
  RETURN_IF_ERROR(reader->bytes_.Skip(format.header_bytes).status());
  return reader;
}

absl::StatusOr<std::optional<std::string>> RecordReader::Next() {
  using enum RecordFormat::Kind;
  std::string record;
  ASSIGN_OR_RETURN(const bool exists,
                   format_.kind == kTfRecord ? ReadTfRecord(record)
                   : format_.kind == kLine   ? ReadLine(record)
                   : format_.kind == kCsvRow ? ReadCsvRow(record)
                                             : ReadFixed(record));
  if (!exists) return std::nullopt;
  return record;
}

absl::Status RecordReader::CheckSize(uint64_t bytes) const {
  if (bytes <= max_bytes_) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "no room for a record of ", bytes, " bytes within the memory limit"));
}

absl::StatusOr<bool> RecordReader::ReadTfRecord(std::string& record) {
  const auto damaged = [&, start = offset()](std::string_view fault) {
    return bytes_.Damaged(
        absl::StrCat("the record at offset ", start, " ", fault));
  };
  std::string frame;
  ASSIGN_OR_RETURN(const bool has_header,
                   bytes_.Read(kRecordHeaderBytes, frame));
  if (frame.empty()) return false;
  if (!has_header) return damaged("is cut short");
  const std::optional<uint64_t> length = RecordLength(frame);
  if (!length)
    return damaged(
        "has a wrong checksum; is this a TFRecord file, of this compression "
        "type?");
  RETURN_IF_ERROR(CheckSize(*length));
  record.reserve(*length);
  frame.clear();
  RETURN_IF_ERROR(bytes_.Read(static_cast<int64_t>(*length), record).status());
  ASSIGN_OR_RETURN(const bool is_whole,
                   bytes_.Read(kRecordChecksumBytes, frame));
  if (!is_whole) return damaged("is cut short");
  if (!IsRecordIntact(record, frame)) return damaged("has a wrong checksum");
  return true;
}

absl::StatusOr<bool> RecordReader::ReadLine(std::string& record) {
  for (bool has_ended = false; !has_ended;) {
    ASSIGN_OR_RETURN(const std::string_view bytes, bytes_.Peek());
    const std::string_view part = bytes.substr(0, bytes.find('\n'));
    record.append(part);
    RETURN_IF_ERROR(CheckSize(record.size()));
    has_ended = part.size() < bytes.size();
    bytes_.Consume(part.size() + (has_ended ? 1 : 0));
    if ((bytes.empty() || has_ended) && record.ends_with('\r'))
      record.pop_back();
    if (bytes.empty()) return !record.empty();
  }
  return true;
}

absl::StatusOr<bool> RecordReader::ReadCsvRow(std::string& record) {
  bool is_quoted = false;
  // A quote opens at the start of a field, and opens again right after it
  // closed.
  bool may_open = true;
  while (true) {
    ASSIGN_OR_RETURN(const std::string_view bytes, bytes_.Peek());
    if (bytes.empty()) return !record.empty();
    size_t size = 0;
    for (; size < bytes.size(); ++size) {
      const char each = bytes[size];
      if (!is_quoted && (each == '\n' || each == '\r')) break;
      const bool toggles =
          format_.has_quotes && each == '"' && (is_quoted || may_open);
      is_quoted ^= toggles;
      may_open = toggles || each == format_.delimiter;
    }
    record.append(bytes.substr(0, size));
    RETURN_IF_ERROR(CheckSize(record.size()));
    bytes_.Consume(std::min(size + 1, bytes.size()));
    if (size == bytes.size()) continue;
    if (bytes[size] == '\r') {
      ASSIGN_OR_RETURN(const std::string_view rest, bytes_.Peek());
      if (rest.starts_with('\n')) bytes_.Consume(1);
    }
    return true;
  }
}

absl::StatusOr<bool> RecordReader::ReadFixed(std::string& record) {
  const uint64_t wanted =
      static_cast<uint64_t>(format_.record_bytes) + format_.footer_bytes;
  RETURN_IF_ERROR(CheckSize(wanted));
  ASSIGN_OR_RETURN(
      const bool is_whole,
      bytes_.Read(static_cast<int64_t>(wanted - window_.size()), window_));
  if (!is_whole) {
    if (format_.refuses_remainder && std::ssize(window_) > format_.footer_bytes)
      return bytes_.Damaged("its last record is cut short");
    return false;
  }
  record = window_.substr(0, format_.record_bytes);
  const int64_t hop =
      format_.hop_bytes > 0 ? format_.hop_bytes : format_.record_bytes;
  RETURN_IF_ERROR(bytes_.Skip(hop - std::ssize(window_)).status());
  window_.erase(0, hop);
  return true;
}

}  // namespace stepscope
