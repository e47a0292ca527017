// One side of a comparison or a tuning trial: a warm run that takes turns with
// the other side, and is then stored.

#ifndef STEPSCOPE_DAEMON_EXPERIMENTS_TIMED_CANDIDATE_H_
#define STEPSCOPE_DAEMON_EXPERIMENTS_TIMED_CANDIDATE_H_

#include <functional>
#include <memory>
#include <optional>

#include "runtime/core/host_allocator.h"
#include "runtime/core/thread_pool.h"
#include "runtime/profile/tuning/tuner.h"
#include "runtime/runner/contention/core_meter.h"
#include "runtime/runner/runner.h"

namespace stepscope {

// What an experiment takes from the daemon.
struct ExperimentContext {
  RunContext run;
  proto::Machine machine;
  // Gives the run its id, and stores it.
  std::function<absl::Status(proto::Run&)> record;
};

class TimedCandidate final : public Candidate {
 public:
  struct Setup {
    // As in Workload::Start.
    int64_t batch_size = 0;
    // If above 0, this many threads run steps at once, and a turn gives the
    // time of an example.
    int clients = 0;
    // Fewer steps are traced if they are slow.
    int traced_steps = 3;
  };

  // `workload` and `context` must outlive the result.
  static absl::StatusOr<std::unique_ptr<TimedCandidate>> Open(
      Workload& workload, const Settings& settings, const Setup& setup,
      const ExperimentContext& context);

  // What the first step fetched. The tensors must not outlive the candidate.
  const std::vector<Tensor>& outputs() const { return started_.outputs; }
  const std::vector<Tensor>& feeds() const { return started_.feeds; }
  int64_t batch_size() const { return started_.batch_size; }

  absl::StatusOr<double> TakeTurn() override;
  int64_t memory_bytes() const override { return memory_bytes_; }
  const proto::Run& run() const override { return started_.run; }
  absl::StatusOr<proto::RunSummary> Store(
      std::string_view name, const proto::Interleaving* interleaving) override;

 private:
  TimedCandidate(const Workload& workload, const ExperimentContext& context);

  // Runs steps until both `milliseconds` and `least` steps are done.
  absl::StatusOr<std::vector<double>> TimeSteps(double milliseconds, int least);
  absl::StatusOr<double> TakeTurnWithClients();
  void Keep(absl::Span<const double> step_ms);
  absl::Status MeasureMemoryAndTrace(int traced_steps);

  const Workload& workload_;
  const ExperimentContext& context_;
  // Each candidate has its own allocator, so that the peak is its own.
  HostAllocator allocator_;
  StartedRun started_;
  // Null if one step runs at a time.
  std::unique_ptr<ThreadPool> clients_;
  // The meter runs from the end of the warm-up, unless the engine is a server.
  std::optional<CoreMeter> meter_;
  // A rough time of one step, with one client.
  double step_ms_ = 0;
  int64_t memory_bytes_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_EXPERIMENTS_TIMED_CANDIDATE_H_
