#include "runtime/trace/import/event_file_import.h"

#include <crc32c/crc32c.h>

#include <bit>
#include <cstring>

#include "proto/tensorflow/event.pb.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// A record is its length, that length's checksum, its data and their checksum.
constexpr size_t kLengthBytes = sizeof(uint64_t);
constexpr size_t kChecksumBytes = sizeof(uint32_t);
constexpr size_t kHeaderBytes = kLengthBytes + kChecksumBytes;

template <typename Number>
Number Load(std::string_view bytes) {
  Number number = 0;
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

// Whether the first `size` bytes are followed by their masked CRC-32C.
bool IsIntact(std::string_view bytes, size_t size) {
  constexpr uint32_t kMaskDelta = 0xa282ead8;
  return std::rotr(crc32c::Crc32c(bytes.data(), size), 15) + kMaskDelta ==
         Load<uint32_t>(bytes.substr(size));
}

bool ReadEvent(std::string_view record, proto::Run& run) {
  tensorflow::Event event;
  if (!event.ParseFromString(record)) return false;
  if (event.has_tagged_run_metadata()) {
    return run.add_traced_steps()->mutable_metadata()->ParseFromString(
        event.tagged_run_metadata().run_metadata());
  }
  if (!event.has_graph_def()) return true;
  tensorflow::GraphDef graph;
  if (!graph.ParseFromString(event.graph_def())) return false;
  run.clear_graph();
  for (const tensorflow::NodeDef& node : graph.node()) {
    proto::OutlineNode& outlined = *run.mutable_graph()->add_nodes();
    outlined.set_name(node.name());
    outlined.set_op(node.op());
    outlined.set_device(node.device());
    *outlined.mutable_inputs() = node.input();
  }
  return true;
}

}  // namespace

bool IsEventFile(std::string_view head) {
  return head.size() >= kHeaderBytes && IsIntact(head, kLengthBytes);
}

absl::Status ImportEventFile(std::string_view bytes, proto::Run& run) {
  for (int64_t record = 1; bytes.size() >= kHeaderBytes + kChecksumBytes;
       ++record) {
    const auto size = Load<uint64_t>(bytes);
    const bool has_length = IsEventFile(bytes);
    bytes.remove_prefix(kHeaderBytes);
    if (has_length && size > bytes.size() - kChecksumBytes) break;
    if (!has_length || !IsIntact(bytes, size) ||
        !ReadEvent(bytes.substr(0, size), run))
      return InvalidArgument("its record ", record,
                             " is damaged or not an event");
    bytes.remove_prefix(size + kChecksumBytes);
  }
  if (!bytes.empty())
    run.add_notes("The file's last record is incomplete, and was left out.");
  if (!run.traced_steps().empty()) return absl::OkStatus();
  return InvalidArgument(
      "it is an event file without run metadata, which "
      "FileWriter.add_run_metadata writes; for TensorFlow 2, import the "
      ".xplane.pb under plugins/profile");
}

}  // namespace stepscope
