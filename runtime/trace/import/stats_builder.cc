#include "runtime/trace/import/stats_builder.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "re2/re2.h"
#include "runtime/profile/stats_fields.h"

namespace stepscope {

bool SplitOpName(std::string_view name, TimedOp& op) {
  static const LazyRE2 kName = {R"(([^\s:#]+):([A-Z_]\w*)(?:#.*)?)"};
  return RE2::FullMatch(name, *kName, &op.node, &op.op);
}

void StatsBuilder::BeginStep() {
  step_ = run_.add_traced_steps()->mutable_metadata()->mutable_step_stats();
  devices_.clear();
}

tensorflow::NodeExecStats& StatsBuilder::Add(const std::string& device,
                                             const std::string& thread,
                                             const std::string& thread_name,
                                             const TimedOp& op) {
  tensorflow::DeviceStepStats*& listed = devices_[device];
  if (listed == nullptr) {
    listed = step_->add_dev_stats();
    listed->set_device(device);
  }
  auto& threads = threads_[device];
  const uint32_t id = threads.try_emplace(thread, threads.size()).first->second;
  if (!thread_name.empty()) (*listed->mutable_thread_names())[id] = thread_name;

  tensorflow::NodeExecStats& stats = *listed->add_node_stats();
  stats.set_node_name(ListedDevice(device).stream.empty()
                          ? op.node
                          : absl::StrCat(op.node, ":", op.op));
  stats.set_timeline_label(absl::StrCat(op.node, " = ", op.op, "(",
                                        absl::StrJoin(op.inputs, ", "), ")"));
  stats.set_thread_id(id);
  stats.set_all_start_nanos(op.begin_ns);
  stats.set_op_end_rel_nanos(op.duration_ns);
  stats.set_all_end_rel_nanos(op.duration_ns);
  stats.set_all_start_micros(op.begin_ns / 1000);
  stats.set_op_end_rel_micros(op.duration_ns / 1000);
  stats.set_all_end_rel_micros(op.duration_ns / 1000);
  return stats;
}

}  // namespace stepscope
