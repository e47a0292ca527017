// Compresses the originals that a trace keeps, and unpacks them and gzip files.

#ifndef STEPSCOPE_RUNTIME_TRACE_COMPRESSION_H_
#define STEPSCOPE_RUNTIME_TRACE_COMPRESSION_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace stepscope {

// In zlib's format.
std::string Deflate(std::string_view bytes);

// Appends the contents of gzip or zlib data to `bytes`. Fails once there are
// more than `limit` bytes, and on any failure leaves what it has unpacked.
absl::Status Inflate(std::string_view packed, int64_t limit,
                     std::string& bytes);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_COMPRESSION_H_
