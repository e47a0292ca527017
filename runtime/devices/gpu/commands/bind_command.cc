#include "runtime/devices/gpu/commands/bind_command.h"

#include <algorithm>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/gpu.h"

namespace stepscope {
namespace {

using RoutineOrRefusal = absl::StatusOr<std::shared_ptr<const Routine>>;

class WorkCollector final : public JobLauncher {
 public:
  WorkCollector(
      const void* scratch,
      absl::FunctionRef<RoutineOrRefusal(const LibraryCall&)> routine_for)
      : scratch_(static_cast<const std::byte*>(scratch)),
        routine_for_(routine_for) {}

  absl::Status Collect(const Command& command,
                       absl::FunctionRef<const void*(Place)> address_of) {
    std::vector<const void*> addresses;
    addresses.reserve(command.reads.size() + command.writes.size());
    for (const Place& place : command.reads)
      addresses.push_back(address_of(place));
    for (const Place& place : command.writes)
      addresses.push_back(address_of(place));
    return command.launch(*this, addresses);
  }

  std::vector<Work>& work() { return work_; }
  int64_t scratch_bytes() const { return scratch_bytes_; }

  void Launch(Work work) override { work_.push_back(std::move(work)); }

  absl::Status Call(const LibraryCall& call,
                    const CallOperands& operands) override {
    ASSIGN_OR_RETURN(auto routine, routine_for_(call));
    Launch(RoutineWork(*this, std::move(routine), operands));
    return absl::OkStatus();
  }

  const void* Scratch(int64_t bytes) override {
    if (bytes == 0) return nullptr;
    return scratch_ +
           std::exchange(scratch_bytes_, scratch_bytes_ + AlignedSize(bytes));
  }

 private:
  const std::byte* const scratch_;
  const absl::FunctionRef<RoutineOrRefusal(const LibraryCall&)> routine_for_;
  std::vector<Work> work_;
  int64_t scratch_bytes_ = 0;
};

// An address that is never used, and is aligned as the real one will be.
const void* StandIn(Place place) {
  constexpr uintptr_t kStandInBytes = uintptr_t{1} << 40;
  return reinterpret_cast<const void*>(
      (static_cast<uintptr_t>(place.buffer) + 2) * kStandInBytes +
      place.offset);
}

}  // namespace

absl::StatusOr<int64_t> MeasureCommand(Gpu& gpu, Command& command) {
  command.calls.clear();
  const auto prepare = [&](const LibraryCall& call) {
    return command.calls.emplace_back(call, gpu.RoutineFor(call)).routine;
  };
  WorkCollector collector(StandIn({}), prepare);
  RETURN_IF_ERROR(collector.Collect(command, StandIn));
  command.num_launches = static_cast<int>(collector.work().size());
  return collector.scratch_bytes();
}

absl::StatusOr<std::vector<Work>> BindCommand(
    const Command& command, absl::FunctionRef<const void*(Place)> address_of,
    const void* scratch) {
  const auto recall = [&](const LibraryCall& call) -> RoutineOrRefusal {
    const auto known =
        std::ranges::find(command.calls, call, &Command::Call::call);
    if (known != command.calls.end()) return known->routine;
    return absl::InternalError("a command's calls depend on its addresses");
  };
  WorkCollector collector(scratch, recall);
  RETURN_IF_ERROR(collector.Collect(command, address_of));
  return std::move(collector.work());
}

Work RoutineWork(JobLauncher& jobs, std::shared_ptr<const Routine> routine,
                 const CallOperands& operands) {
  const void* workspace = jobs.Scratch(routine->workspace_bytes());
  return {routine->name(), RoutineRun{std::move(routine), operands, workspace}};
}

}  // namespace stepscope
