// gRPC's buffers as a Cord, uncopied.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_BYTE_BUFFER_H_
#define STEPSCOPE_DAEMON_TRANSPORT_BYTE_BUFFER_H_

#include <grpcpp/support/byte_buffer.h>

#include <vector>

#include "absl/strings/cord.h"

namespace stepscope {

inline absl::Cord CordOf(const grpc::ByteBuffer& buffer) {
  std::vector<grpc::Slice> slices;
  absl::Cord bytes;
  // It fails only for a buffer that holds nothing.
  if (!buffer.Dump(&slices).ok()) return bytes;
  for (const grpc::Slice& slice : slices) {
    const std::string_view view(reinterpret_cast<const char*>(slice.begin()),
                                slice.size());
    // A short slice holds its bytes itself.
    bytes.Append(view.size() <= sizeof(grpc_slice)
                     ? absl::Cord(view)
                     : absl::MakeCordFromExternal(view, [slice] {}));
  }
  return bytes;
}

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_BYTE_BUFFER_H_
