// The parts of one step that run on other tasks, as its master sees them.

#ifndef STEPSCOPE_DAEMON_CLUSTER_CLUSTER_STEP_H_
#define STEPSCOPE_DAEMON_CLUSTER_CLUSTER_STEP_H_

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "daemon/cluster/remote_graphs.h"
#include "proto/tensorflow/worker.pb.h"
#include "runtime/session/step_plan.h"

namespace stepscope {

// The first failure, here or on any task, stops them all.
class ClusterStep {
 public:
  // Starts the other tasks' parts. `graphs` must outlive it.
  ClusterStep(const RemoteGraphs& graphs, Task& task,
              const tensorflow::ExecutorOpts& records);
  // Stops what still runs, and has every task forget the step.
  ~ClusterStep();

  // The master's own part of the step runs with these two.
  Rendezvous& rendezvous() { return rendezvous_; }
  Cancellation& aborted() { return step_->aborted; }

  void Abort(const absl::Status& reason) { step_->Abort(reason); }

  // Waits for the other tasks, and returns the step's first error.
  absl::Status Finish(const absl::Status& own);

  // After success, adds what they recorded to what `options` points to.
  void AddRecords(const StepOptions& options);

 private:
  struct Part {
    std::string task;
    Abandon abandon;
    tensorflow::RunGraphResponse response;
    int64_t asked_micros = 0;
    int64_t answered_micros = 0;
  };

  void Answer(Part& part, const absl::StatusOr<absl::Cord>& reply);
  void AddStepStats(Part& part, tensorflow::StepStats& stats) const;

  const RemoteGraphs& graphs_;
  Task& task_;
  const bool is_traced_;
  const int64_t id_ = RandomId();
  const std::shared_ptr<SharedStep> step_;
  Rendezvous rendezvous_;
  std::vector<Part> parts_;

  std::mutex mutex_;
  std::condition_variable answered_;
  size_t answers_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_CLUSTER_STEP_H_
