// Settles a close call between the CPU and a GPU by the times of a client's own
// steps. The first steps run with the call on the CPU, the next ones with it on
// the GPU, and all later steps wherever the fastest step was.

#ifndef STEPSCOPE_RUNTIME_SESSION_PLACEMENT_TRIAL_H_
#define STEPSCOPE_RUNTIME_SESSION_PLACEMENT_TRIAL_H_

#include <cstdint>
#include <string>

namespace stepscope {

// Not thread-safe. All times are in microseconds.
class PlacementTrial {
 public:
  // The GPU is not tried if the CPU's steps are below `least_gpu_micros`.
  explicit PlacementTrial(double least_gpu_micros)
      : least_gpu_micros_(least_gpu_micros) {}

  bool is_over() const { return is_over_; }
  // Where the next step should run.
  bool wants_gpu() const { return wants_gpu_; }

  // Takes the time of a step that ran where wants_gpu said.
  void Record(double micros);

  // Tries the GPU however little work the session has done.
  void Hasten() { is_hasty_ = true; }

  // Ends the trial on the device that the estimates favour.
  void GiveUpMeasuring(bool on_gpu);

  // Ends the trial on the CPU, because the step cannot run on the GPU.
  void GiveUpOnGpu(std::string_view why);

  // Says what has been measured so far, as a clause for the user.
  const std::string& outcome() const { return outcome_; }

 private:
  // Planning, compiling and other processes only ever slow a step down, so a
  // side is judged by its fastest step.
  struct Side {
    int64_t steps = 0;
    double best_micros = 0;
  };

  void End(bool on_gpu, std::string_view about_gpu);

  double least_gpu_micros_;
  Side cpu_;
  Side gpu_;
  bool is_hasty_ = false;
  bool wants_gpu_ = false;
  bool is_over_ = false;
  std::string outcome_ = "the two devices have not both been measured yet";
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_PLACEMENT_TRIAL_H_
