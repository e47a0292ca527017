#include "runtime/session/placement_trial.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

// A plan is specialised and compiled during its first three steps. Long steps
// vary little, so fewer of them are timed.
constexpr int kSteps = 12;
constexpr int kLongSteps = 4;
constexpr double kLongMicros = 2e6;

// Opening a GPU and compiling for it take longer than this, so a session that
// has done less work is better left alone. Each step counts as at least
// kLeastStepMicros, which bounds the length of the trial.
constexpr double kWorkBeforeGpuMicros = 200e3;
constexpr double kLeastStepMicros = 10;

// In a tie the CPU is kept, which leaves the GPU's memory to others.
constexpr double kWinningRatio = 0.9;

}  // namespace

void PlacementTrial::Record(double micros) {
  if (is_over_) return;
  Side& side = wants_gpu_ ? gpu_ : cpu_;
  side.best_micros =
      side.steps++ == 0 ? micros : std::min(side.best_micros, micros);
  const double work = static_cast<double>(side.steps) *
                      std::max(side.best_micros, kLeastStepMicros);
  if (side.steps < (work < kLongMicros ? kSteps : kLongSteps)) return;
  if (wants_gpu_) {
    End(gpu_.best_micros < kWinningRatio * cpu_.best_micros,
        absl::StrCat(" and ", FormatMicros(gpu_.best_micros), " on the GPU"));
  } else if (cpu_.best_micros < least_gpu_micros_) {
    End(false, ", which the GPU cannot beat");
  } else {
    wants_gpu_ = is_hasty_ || work >= kWorkBeforeGpuMicros;
  }
}

void PlacementTrial::GiveUpMeasuring(bool on_gpu) {
  is_over_ = true;
  wants_gpu_ = on_gpu;
  outcome_ =
      "the likelier device was taken, because timing both would use up the "
      "step's queue or iterator";
}

void PlacementTrial::GiveUpOnGpu(std::string_view why) {
  End(false, absl::StrCat(", and the GPU failed: ", why));
}

void PlacementTrial::End(bool on_gpu, std::string_view about_gpu) {
  is_over_ = true;
  wants_gpu_ = on_gpu;
  outcome_ =
      absl::StrCat("a step was measured at ", FormatMicros(cpu_.best_micros),
                   " on the CPU", about_gpu);
}

}  // namespace stepscope
