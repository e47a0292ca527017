#include "runtime/formats/records/byte_stream.h"

#include <zlib.h>

#include <algorithm>
#include <utility>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

constexpr int64_t kBufferBytes = 128 << 10;

}  // namespace

absl::StatusOr<Compression> CompressionNamed(std::string_view name) {
  if (name.empty()) return Compression::kNone;
  if (name == "ZLIB") return Compression::kZlib;
  if (name == "GZIP") return Compression::kGzip;
  return InvalidArgument("the compression must be '', 'ZLIB' or 'GZIP', not '",
                         name, "'");
}

struct ByteStream::Inflater {
  explicit Inflater(Compression compression) {
    constexpr int kGzipWrapper = 16;
    // If this fails, so does inflate().
    inflateInit2(
        &stream,
        MAX_WBITS + (compression == Compression::kGzip ? kGzipWrapper : 0));
  }
  ~Inflater() { inflateEnd(&stream); }

  z_stream stream = {};
  std::string buffer = std::string(kBufferBytes, 0);
  // A file may be several compressed members, end to end.
  bool is_in_member = false;
};

ByteStream::ByteStream(InputFile file, Compression compression)
    : ByteStream("", compression) {
  file_.emplace(std::move(file));
}

ByteStream::ByteStream(std::string_view bytes, Compression compression)
    : stored_(bytes) {
  if (compression != Compression::kNone)
    inflater_ = std::make_unique<Inflater>(compression);
}

ByteStream::~ByteStream() = default;

absl::Status ByteStream::Damaged(std::string_view cause) const {
  return file_ ? file_->Damaged(cause) : absl::DataLossError(cause);
}

absl::Status ByteStream::FillStored() {
  if (!stored_.empty() || !file_) return absl::OkStatus();
  file_buffer_.resize(std::min(kBufferBytes, file_->size() - file_offset_));
  RETURN_IF_ERROR(
      file_->Read(file_offset_, std::ssize(file_buffer_), file_buffer_.data()));
  file_offset_ += std::ssize(file_buffer_);
  stored_ = file_buffer_;
  return absl::OkStatus();
}

absl::Status ByteStream::Inflate() {
  auto& [stream, buffer, is_in_member] = *inflater_;
  while (ready_.empty()) {
    RETURN_IF_ERROR(FillStored());
    if (stored_.empty() && !is_in_member) break;
    const size_t given = std::min<size_t>(stored_.size(), kBufferBytes);
    stream.next_in =
        reinterpret_cast<Bytef*>(const_cast<char*>(stored_.data()));
    stream.avail_in = given;
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = buffer.size();
    const int outcome = inflate(&stream, Z_NO_FLUSH);
    stored_.remove_prefix(given - stream.avail_in);
    ready_ = {buffer.data(), buffer.size() - stream.avail_out};
    if (outcome == Z_BUF_ERROR)
      return Damaged("the compressed data ends too soon");
    if (outcome != Z_OK && outcome != Z_STREAM_END)
      return Damaged(
          absl::StrCat("it cannot be decompressed (",
                       stream.msg != nullptr ? stream.msg : zError(outcome),
                       "); check the compression type"));
    is_in_member = outcome == Z_OK;
    if (!is_in_member) inflateReset(&stream);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string_view> ByteStream::Peek() {
  if (!ready_.empty()) return ready_;
  if (inflater_ != nullptr) {
    RETURN_IF_ERROR(Inflate());
  } else {
    RETURN_IF_ERROR(FillStored());
    ready_ = std::exchange(stored_, {});
  }
  return ready_;
}

absl::StatusOr<bool> ByteStream::Pass(int64_t count, std::string* into) {
  while (count > 0) {
    ASSIGN_OR_RETURN(std::string_view bytes, Peek());
    if (bytes.empty()) return false;
    bytes = bytes.substr(0, count);
    if (into != nullptr) into->append(bytes);
    Consume(bytes.size());
    count -= std::ssize(bytes);
  }
  return true;
}

}  // namespace stepscope
