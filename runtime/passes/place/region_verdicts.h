// Says on which device each free region of a step finishes first, and why. A
// close call is a region whose two estimates are near each other, or depend on
// sizes or trip counts that are not known.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_REGION_VERDICTS_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_REGION_VERDICTS_H_

#include <string>
#include <string_view>
#include <vector>

namespace stepscope {

struct RegionTime {
  double cpu_micros = 0;
  double gpu_micros = 0;

  bool operator==(const RegionTime&) const = default;
};

// The placement reason of a node in a close call ends with these words.
inline constexpr std::string_view kCloseCallWords =
    "which leaves the choice open";

struct RegionVerdict {
  // Gives both estimates, for the placement reason of the region's nodes.
  std::string Reason() const;

  RegionTime time;
  // Whether unknown sizes or trip counts may make the region take longer.
  bool is_lower_bound = false;
  bool is_close = false;
  bool is_on_gpu = false;
};

enum class CloseCalls { kOnCpu, kOnGpu, kByEstimate };

struct RegionVerdicts {
  // Takes the times that the regions have if all that is unknown is small, and
  // if it is large. The close calls are placed by their estimates.
  static RegionVerdicts Judge(const std::vector<RegionTime>& smallest,
                              const std::vector<RegionTime>& largest);

  RegionVerdicts With(CloseCalls close_calls) const;

  bool has_close_call() const;
  bool UsesSameDevices(const RegionVerdicts& other) const;
  // No step is likely to be shorter than this with its close calls on the GPU.
  double LeastGpuMicros() const;

  // Says in a sentence or two where the step runs, for a run's notes.
  std::string Describe() const;

  std::vector<RegionVerdict> regions;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_REGION_VERDICTS_H_
