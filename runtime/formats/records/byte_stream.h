// Reads a file or a string from start to end, and decompresses it on the way.

#ifndef STEPSCOPE_RUNTIME_FORMATS_RECORDS_BYTE_STREAM_H_
#define STEPSCOPE_RUNTIME_FORMATS_RECORDS_BYTE_STREAM_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/formats/checkpoint/confined_file.h"

namespace stepscope {

enum class Compression { kNone, kZlib, kGzip };

// Takes TensorFlow's names: "", "ZLIB" and "GZIP".
absl::StatusOr<Compression> CompressionNamed(std::string_view name);

// Damaged compressed data is DATA_LOSS. Not thread-safe.
class ByteStream {
 public:
  ByteStream(InputFile file, Compression compression);
  // `bytes` must outlive the stream.
  ByteStream(std::string_view bytes, Compression compression);
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  ~ByteStream();

  // Returns some of the next bytes, and none only at the end. They stay valid
  // until the next call of Peek, Read or Skip.
  absl::StatusOr<std::string_view> Peek();
  // `count` is at most the size of what Peek returned.
  void Consume(size_t count) {
    ready_.remove_prefix(count);
    offset_ += static_cast<int64_t>(count);
  }

  // Both return whether there were that many bytes. Read appends those that
  // there were.
  absl::StatusOr<bool> Read(int64_t count, std::string& into) {
    return Pass(count, &into);
  }
  absl::StatusOr<bool> Skip(int64_t count) { return Pass(count, nullptr); }

  // The number of decompressed bytes that were consumed.
  int64_t offset() const { return offset_; }

  // DATA_LOSS, with the file's name if there is a file.
  absl::Status Damaged(std::string_view cause) const;

 private:
  struct Inflater;

  absl::StatusOr<bool> Pass(int64_t count, std::string* into);
  absl::Status FillStored();
  absl::Status Inflate();

  std::optional<InputFile> file_;
  int64_t file_offset_ = 0;
  std::string file_buffer_;
  // What is left of the stored bytes that were read, and of the decompressed
  // ones.
  std::string_view stored_;
  std::string_view ready_;
  std::unique_ptr<Inflater> inflater_;
  int64_t offset_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_RECORDS_BYTE_STREAM_H_
