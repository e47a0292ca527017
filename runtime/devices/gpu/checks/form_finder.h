// Finds the generated kernel or the library plan of a group: it compiles or
// prepares it, checks it, and caches the binary and the outcome. Equal groups
// share one form and one check.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_FORM_FINDER_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_FORM_FINDER_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/cancellation.h"
#include "runtime/devices/gpu/checks/fallback_notes.h"
#include "runtime/devices/gpu/checks/kernel_cache.h"
#include "runtime/devices/gpu/commands/scheduled_program.h"

namespace stepscope {

class Gpu;

enum class Checks {
  // A kernel or plan is used only if it passes its check on this GPU.
  kRequired,
  // Every kernel and plan is trusted, so that a test sees their own results.
  kSkipped,
};

class FormFinder {
 public:
  // The GPU is open. It and `cancellation` must outlive the finder.
  FormFinder(Gpu& gpu, Checks checks, const Cancellation& cancellation);

  // After a cancellation or a lasting fault of the GPU, nothing more is found.
  absl::Status status() const;
  // Whether a check has run, and so has used some of the GPU's memory.
  bool has_checked() const { return has_checked_; }
  std::vector<std::string> fallbacks() const { return notes_.Sentences(); }

  struct Plan {
    // This is null if none of the library's choices can be used.
    std::shared_ptr<const FastForm> form;
    // This is set if the library has no plan at all. That is usual for a group
    // that fuses much, so it is noted only by NoteRefusal.
    std::optional<Rejection> refusal;
    std::string key;
  };
  // The result lives as long as the finder.
  const Plan& FindPlan(const GpuProgram& program, const Group& group);
  void NoteRefusal(const Plan& plan);

  // Sets the fast form of each GeneratedGroup that can have one. The kernels
  // that the cache lacks are compiled together, and so in parallel.
  void FindKernels(absl::Span<ScheduledProgram* const> programs);

 private:
  struct Kernel;

  std::optional<Rejection> TryChoices(const GpuProgram& program,
                                      const Group& group, Plan& plan);
  void FindBinaries(absl::Span<Kernel> kernels);
  std::optional<Rejection> LoadAndCheck(const Kernel& kernel);

  // What is known of a form: whether it has passed, or else why not.
  struct Standing {
    bool has_passed = false;
    std::optional<Rejection> rejection;
  };
  Standing Recall(const std::string& key) const;
  std::optional<Rejection> Check(const std::string& key,
                                 const GpuProgram& program, const Group& group,
                                 const std::shared_ptr<const FastForm>& form);

  Gpu& gpu_;
  const Checks checks_;
  const Cancellation& cancellation_;
  KernelCache cache_;
  FallbackNotes notes_;
  bool has_checked_ = false;
  // Both are by key. A kernel's form is null if it cannot be used.
  std::map<std::string, Plan> plans_;
  std::map<std::string, std::shared_ptr<const FastForm>> kernels_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_FORM_FINDER_H_
