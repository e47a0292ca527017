#include "runtime/runner/contention/core_meter.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "runtime/runner/contention/working_thread.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

constexpr double kLeastWatchSeconds = 0.1;

// As given to ThreadPool::Create.
constexpr std::string_view kPoolNames[] = {"intra-op", "inter-op", "shared-op",
                                           "client"};

// The columns of a CPU's line in /proc/stat.
enum Column { kIdle = 4, kWaitingForIo = 5, kStolen = 8 };

double TickSeconds() { return 1.0 / static_cast<double>(sysconf(_SC_CLK_TCK)); }

// The threads of gRPC and of drivers wait too, but no step waits with them.
bool RunsSteps(const fs::path& thread) {
  if (thread.filename() == std::to_string(syscall(SYS_gettid))) return true;
  std::string name;
  std::ifstream(thread / "comm") >> name;
  return std::ranges::any_of(kPoolNames, [&](std::string_view pool) {
    return name.starts_with(pool);
  });
}

std::map<std::string, double> ReadWaits() {
  std::map<std::string, double> waits;
  std::error_code error;
  for (fs::directory_iterator thread("/proc/self/task", error);
       !error && thread != fs::directory_iterator(); thread.increment(error)) {
    int64_t ran_ns = 0;
    int64_t waited_ns = 0;
    if (RunsSteps(thread->path()) &&
        std::ifstream(thread->path() / "schedstat") >> ran_ns >> waited_ns)
      waits[thread->path().filename()] = 1e-9 * static_cast<double>(waited_ns);
  }
  return waits;
}

}  // namespace

CoreMeter::Totals CoreMeter::Totals::Now() {
  Totals totals = {.waits = ReadWaits(),
                   .wall = ClockSeconds(CLOCK_MONOTONIC),
                   .own = ClockSeconds(CLOCK_PROCESS_CPUTIME_ID),
                   .other_calls = WorkingThread::SecondsOfOthers()};
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof(mask), &mask) != 0) return totals;
  std::ifstream stat("/proc/stat");
  for (std::string line; std::getline(stat, line) && line.starts_with("cpu");) {
    const std::vector<std::string_view> columns = absl::StrSplit(line, ' ');
    int cpu = 0;
    if (columns.size() <= kStolen ||
        !absl::SimpleAtoi(absl::StripPrefix(columns[0], "cpu"), &cpu) ||
        !CPU_ISSET(cpu, &mask))
      continue;
    ++totals.cpus;
    for (const Column column : {kIdle, kWaitingForIo, kStolen}) {
      if (double ticks = 0; absl::SimpleAtod(columns[column], &ticks))
        totals.idle += ticks * TickSeconds();
    }
  }
  return totals;
}

std::optional<CoreUse> CoreMeter::Read(double notable_share) const {
  Totals end = Totals::Now();
  const double seconds = end.wall - start_.wall;
  if (end.waits.empty() || seconds <= 0) return std::nullopt;
  CoreUse use = {
      .own = (end.own - start_.own) / seconds,
      .other_calls = (end.other_calls - start_.other_calls) / seconds};
  for (const auto& [thread, waited] : end.waits) {
    const auto before = start_.waits.find(thread);
    // A wait is booked when it ends, and may have begun before the stretch.
    use.waiting += std::clamp(
        (waited - (before != start_.waits.end() ? before->second : 0)) /
            seconds,
        0.0, 1.0);
  }

  if (seconds < kLeastWatchSeconds && use.waiting_share() >= notable_share) {
    absl::SleepFor(absl::Seconds(kLeastWatchSeconds - seconds));
    end = Totals::Now();
  }
  const double watched = end.wall - start_.wall;
  const double rounding = TickSeconds() * std::sqrt(end.cpus);
  const double busy = end.cpus * watched - (end.idle - start_.idle);
  use.other_processes =
      std::max(0.0, busy - (end.own - start_.own) - rounding) / watched;
  return use;
}

}  // namespace stepscope
