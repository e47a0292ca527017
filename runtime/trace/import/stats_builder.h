// Writes step stats as TensorFlow spells them, for the kinds of trace that have
// none.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_STATS_BUILDER_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_STATS_BUILDER_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "proto/stepscope/run.pb.h"

namespace stepscope {

struct TimedOp {
  std::string node;
  std::string op;
  std::vector<std::string> inputs;
  int64_t begin_ns = 0;
  int64_t duration_ns = 0;
};

// The profiler calls an op "NODE:OP". False for any other name.
bool SplitOpName(std::string_view name, TimedOp& op);

class StatsBuilder {
 public:
  explicit StatsBuilder(proto::Run& run) : run_(run) {}

  void BeginStep();

  // To the step that was begun last. `thread` is any key; its name may be
  // empty.
  tensorflow::NodeExecStats& Add(const std::string& device,
                                 const std::string& thread,
                                 const std::string& thread_name,
                                 const TimedOp& op);

 private:
  proto::Run& run_;
  tensorflow::StepStats* step_ = nullptr;
  std::map<std::string, tensorflow::DeviceStepStats*> devices_;
  // By device and key. A thread keeps its number from step to step.
  std::map<std::string, std::map<std::string, uint32_t>> threads_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_STATS_BUILDER_H_
