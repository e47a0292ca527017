#include "runtime/trace/import/event_file_import.h"

#include "proto/tensorflow/event.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/records/tf_record.h"

namespace stepscope {
namespace {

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
  return RecordLength(head).has_value();
}

absl::Status ImportEventFile(std::string_view bytes, proto::Run& run) {
  for (int64_t record = 1;
       bytes.size() >= kRecordHeaderBytes + kRecordChecksumBytes; ++record) {
    const std::optional<uint64_t> length = RecordLength(bytes);
    const uint64_t size = length.value_or(0);
    bytes.remove_prefix(kRecordHeaderBytes);
    if (size > bytes.size() - kRecordChecksumBytes) break;
    if (!length || !IsRecordIntact(bytes.substr(0, size), bytes.substr(size)) ||
        !ReadEvent(bytes.substr(0, size), run))
      return InvalidArgument("its record ", record,
                             " is damaged or not an event");
    bytes.remove_prefix(size + kRecordChecksumBytes);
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
