// Stores the steps that a TensorFlow client traces or watches, as runs.

#ifndef STEPSCOPE_DAEMON_MASTER_CLIENT_HISTORY_H_
#define STEPSCOPE_DAEMON_MASTER_CLIENT_HISTORY_H_

#include <map>
#include <mutex>
#include <string>

#include "proto/stepscope/run.pb.h"
#include "runtime/core/tensor.h"
#include "runtime/graph/step_signature.h"
#include "runtime/session/pin_outcome.h"
#include "runtime/session/settings.h"

namespace stepscope {

struct DaemonState;

// Thread-safe. Each MasterSession has its own.
class ClientHistory {
 public:
  // `name` stands for the graph in the list of runs.
  ClientHistory(const DaemonState& daemon, std::string name, OptionsFrom source)
      : daemon_(daemon), name_(std::move(name)), source_(source) {}

  void CountOps(const tensorflow::GraphDef& nodes);

  // Resolves the options of `run`, which are the session's with those of one
  // step, and adds their outcomes and the effective settings.
  absl::Status Report(const PinTargets& targets, proto::Run& run) const;

  // `run` has its options and their outcomes, and what the step recorded. A
  // failure only goes to the log, since the client wants its results in any
  // case.
  void Store(const StepSignature& signature, absl::Span<const Tensor> feeds,
             absl::Span<const Tensor> fetched, proto::Run run) const;

 private:
  proto::ModelInfo DescribeGraph() const;
  absl::Status Complete(proto::Run& run) const;

  const DaemonState& daemon_;
  const std::string name_;
  const OptionsFrom source_;
  mutable std::mutex mutex_;
  std::map<std::string, int64_t> nodes_by_op_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_MASTER_CLIENT_HISTORY_H_
