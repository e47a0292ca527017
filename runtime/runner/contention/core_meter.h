// Who used this process's CPUs during a stretch of time, as Linux accounts for
// it.

#ifndef STEPSCOPE_RUNTIME_RUNNER_CONTENTION_CORE_METER_H_
#define STEPSCOPE_RUNTIME_RUNNER_CONTENTION_CORE_METER_H_

#include <map>
#include <optional>
#include <string>

namespace stepscope {

// Each figure is a mean over the stretch, in cores.
struct CoreUse {
  // What this process used.
  double own = 0;
  // The time in which the meter's thread and the sessions' threads were ready
  // to run, but had no core.
  double waiting = 0;
  // The part of `own` that other calls' own threads used, without their pools.
  double other_calls = 0;
  double other_processes = 0;

  // The share of what this process asked for that it did not get.
  double waiting_share() const {
    return waiting > 0 ? waiting / (own + waiting) : 0;
  }
};

// Measures from when it is made. It is read on the thread that made it.
class CoreMeter {
 public:
  // Returns nothing if the kernel does not say how long threads wait.
  //
  // The kernel reports other processes' time in hundredths of a second. So if
  // the stretch was too short for that, and the waiting share has reached
  // `notable_share`, this watches them for up to a tenth of a second more.
  std::optional<CoreUse> Read(double notable_share) const;

 private:
  // These are running totals in seconds, so only their differences have a
  // meaning.
  struct Totals {
    static Totals Now();

    // How long each thread has waited for a core, by thread id.
    std::map<std::string, double> waits;
    double wall = 0;
    double own = 0;
    double other_calls = 0;
    // Over the CPUs that this process may use, the time in which they ran
    // nothing of this machine's.
    double idle = 0;
    int cpus = 0;
  };

  Totals start_ = Totals::Now();
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_CONTENTION_CORE_METER_H_
