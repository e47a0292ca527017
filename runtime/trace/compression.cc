#include "runtime/trace/compression.h"

#include <zlib.h>

#include "absl/cleanup/cleanup.h"
#include "absl/log/absl_check.h"
#include "runtime/core/status_macros.h"

namespace stepscope {

std::string Deflate(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  // With a buffer of that size, only a lack of memory makes it fail.
  ABSL_CHECK_EQ(compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                          reinterpret_cast<const Bytef*>(bytes.data()),
                          bytes.size(), Z_BEST_SPEED),
                Z_OK);
  return packed.substr(0, size);
}

absl::Status Inflate(std::string_view packed, int64_t limit,
                     std::string& bytes) {
  z_stream stream = {
      .next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data())),
      .avail_in = static_cast<uInt>(packed.size())};
  constexpr int kDetectHeader = 32;
  if (inflateInit2(&stream, MAX_WBITS + kDetectHeader) != Z_OK)
    return absl::ResourceExhaustedError("there is no memory to unpack it");
  const absl::Cleanup end = [&stream] { inflateEnd(&stream); };
  std::string chunk(64 << 10, '\0');
  for (int result = Z_OK; result != Z_STREAM_END || stream.avail_in > 0;) {
    // A file may be several gzip files in a row.
    if (result == Z_STREAM_END) inflateReset(&stream);
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = static_cast<uInt>(chunk.size());
    result = inflate(&stream, Z_NO_FLUSH);
    bytes.append(chunk, 0, chunk.size() - stream.avail_out);
    if (result != Z_OK && result != Z_STREAM_END)
      return InvalidArgument("it is a truncated or damaged gzip file");
    if (std::ssize(bytes) > limit)
      return InvalidArgument("it unpacks to more than ", limit >> 20, " MiB");
  }
  return absl::OkStatus();
}

}  // namespace stepscope
