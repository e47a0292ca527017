// The search for better options. Each candidate races the best so far in
// interleaved rounds, and the last winner must beat the start again in fresh
// sessions. What runs the steps is behind an interface.

#ifndef STEPSCOPE_RUNTIME_PROFILE_TUNING_TUNER_H_
#define STEPSCOPE_RUNTIME_PROFILE_TUNING_TUNER_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "proto/stepscope/run.pb.h"
#include "proto/stepscope/tuning.pb.h"

namespace stepscope {

// One set of options under trial, in a session that has been warmed up.
class Candidate {
 public:
  virtual ~Candidate() = default;

  // Runs a few steps, and gives a time as in TuneTrial::ms.
  virtual absl::StatusOr<double> TakeTurn() = 0;

  virtual int64_t memory_bytes() const = 0;

  // The run so far, which has a traced step and the times of the turns.
  virtual const proto::Run& run() const = 0;

  // Adds the run to the history. `interleaving` may be null.
  virtual absl::StatusOr<proto::RunSummary> Store(
      std::string_view name, const proto::Interleaving* interleaving) = 0;
};

class TrialRunner {
 public:
  virtual ~TrialRunner() = default;

  // The first call is for the options that tuning starts from. A later call
  // fails if the candidate's outputs differ from the start's. At most two
  // candidates live at once.
  virtual absl::StatusOr<std::unique_ptr<Candidate>> Open(
      const proto::Options& options, int64_t batch_size) = 0;

  // What the engine would do with each field.
  virtual absl::StatusOr<proto::OptionsReport> Check(
      const proto::Options& options) = 0;

  // The seconds since tuning began.
  virtual double seconds() = 0;

  // Not OK once the user has cancelled.
  virtual absl::Status cancelled() = 0;

  virtual void ShowPhase(std::string_view phase) = 0;
  virtual void ShowTrial(const proto::TuneTrial& trial) = 0;
};

// Fills in the defaults, or says what is out of range.
absl::StatusOr<proto::TuneSettings> CompleteTuneSettings(
    proto::TuneSettings settings, int cores);

// `settings` come from CompleteTuneSettings.
absl::StatusOr<proto::TuneResult> Tune(const proto::Options& start,
                                       const proto::TuneSettings& settings,
                                       int cores, TrialRunner& runner);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_TUNING_TUNER_H_
