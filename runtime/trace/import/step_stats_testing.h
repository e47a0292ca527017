// Lets a test write step stats as TensorFlow spells them, and then read them as
// a run with a trace.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_STEP_STATS_TESTING_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_STEP_STATS_TESTING_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/trace/import/run_metadata_import.h"
#include "runtime/trace/import/tensorflow_spans.h"

namespace stepscope {

inline proto::Run Imported(proto::Run run) {
  MoveMetadataToTrace(run);
  return run;
}

// Writes one traced step of the run.
class StepStatsBuilder {
 public:
  explicit StepStatsBuilder(proto::Run& run)
      : step_(
            *run.add_traced_steps()->mutable_metadata()->mutable_step_stats()) {
  }

  tensorflow::NodeExecStats& Add(const std::string& device,
                                 const std::string& thread, const TimedOp& op) {
    tensorflow::DeviceStepStats*& listed = devices_[device];
    if (listed == nullptr) {
      listed = step_.add_dev_stats();
      listed->set_device(device);
    }
    const uint32_t id =
        threads_.try_emplace(thread, threads_.size()).first->second;
    (*listed->mutable_thread_names())[id] = thread;
    tensorflow::NodeExecStats& stats = *listed->add_node_stats();
    stats.set_node_name(ListedDevice(device).stream.empty()
                            ? op.node
                            : absl::StrCat(op.node, ":", op.op));
    stats.set_timeline_label(absl::StrCat(op.node, " = ", op.op, "(",
                                          absl::StrJoin(op.inputs, ", "), ")"));
    stats.set_thread_id(id);
    stats.set_all_start_nanos(op.begin_ns);
    stats.set_all_end_rel_nanos(op.duration_ns);
    return stats;
  }

 private:
  tensorflow::StepStats& step_;
  std::map<std::string, tensorflow::DeviceStepStats*> devices_;
  std::map<std::string, uint32_t> threads_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_STEP_STATS_TESTING_H_
