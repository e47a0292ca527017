#include "runtime/devices/simulated/simulated_platform.h"

#include <cstring>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/library_limits.h"
#include "runtime/devices/simulated/host_work.h"
#include "runtime/devices/simulated/late_queue.h"
#include "runtime/devices/simulated/reference_calls.h"
#include "runtime/devices/simulated/reference_plans.h"
#include "runtime/devices/simulated/simulated_graph.h"
#include "runtime/devices/simulated/simulated_kernels.h"
#include "runtime/devices/simulated/simulated_memory.h"
#include "runtime/devices/simulated/simulated_tracer.h"

namespace stepscope {
namespace {

constexpr int64_t kDryGpuBytes = int64_t{80} << 30;

// What work takes on the virtual clock.
constexpr int64_t kLaunchNanos = 5'000;
constexpr int64_t kGeneratedKernelNanos = 4'000;
constexpr int64_t kSlowKernelNanos = 100'000'000;

// A GPU's virtual time, in nanoseconds.
using VirtualClock = std::atomic<int64_t>;

struct Event final : StreamEvent {
  absl::StatusOr<bool> IsReached() const override {
    if (!point->IsReached()) return false;
    RETURN_IF_ERROR(contexts->Check());
    return true;
  }

  absl::Status WaitUntilReached() const override {
    ++machine->waits;
    point->Wait();
    return contexts->Check();
  }

  absl::StatusOr<int64_t> NanosSince(const StreamEvent& other) const override {
    const auto& earlier = static_cast<const Event&>(other);
    if (!timed || !earlier.timed || !point->IsReached() ||
        !earlier.point->IsReached())
      return FailedPrecondition("both events must be timed and reached");
    if (machine->has_virtual_clock ||
        (stream == earlier.stream && direct_calls == earlier.direct_calls &&
         replays != earlier.replays))
      return *virtual_nanos - *earlier.virtual_nanos;
    return point->nanos() - earlier.point->nanos();
  }

  SimulatedMachine* machine = nullptr;
  Contexts* contexts = nullptr;
  std::shared_ptr<const LateQueue::Point> point;
  bool timed = false;
  // The stream, and what had been queued on it before the event.
  const Stream* stream = nullptr;
  int64_t direct_calls = 0;
  int64_t replays = 0;
  // This is null unless the event is timed.
  std::shared_ptr<int64_t> virtual_nanos;
};

struct Captured final : CapturedWork {
  absl::StatusOr<std::vector<std::vector<uint64_t>>> ActivityIds()
      const override {
    if (machine->active_tracers == 0)
      return FailedPrecondition("no tracer is active");
    if (machine->record_fault == SimulatedMachine::RecordFault::kNoIds)
      return Unimplemented("the graph's nodes have no ids");
    return graph->Ids();
  }

  SimulatedMachine* machine = nullptr;
  std::shared_ptr<const SimulatedGraph> graph;
  mutable std::atomic<uint32_t> replays = 0;
};

// Does a stream's work, on the stream's thread.
class Runner final : public SimulatedGraph::Runner {
 public:
  // The runner takes the tag of the calling thread.
  Runner(SimulatedMemory& memory, VirtualClock& clock)
      : memory_(memory), clock_(clock), tag_(ActivityTag::Current()) {}

  void Run(const Work& work, uint64_t id) override {
    memory_.contexts().LookForPlantedFault();
    if (const auto* run = std::get_if<KernelRun>(&work.what)) {
      const KernelSource& source =
          static_cast<const SimulatedKernel&>(*run->kernel).source();
      return tag_.Run(
          work.name, id, [&] { RunKernel(*run); },
          {static_cast<int32_t>(source.blocks), 1, 1, source.threads, 1, 1});
    }
    tag_.Run(work.name, id, [&] {
      clock_ += kLaunchNanos;
      if (!memory_.machine().is_dry) RunOnHost(work);
    });
  }

  uint32_t Read(const void* address, int bytes) override {
    uint32_t value = 0;
    const void* source = memory_.Checked(address, bytes, /*is_pinned=*/false);
    // After a crash, a loop's condition might never change.
    if (!memory_.machine().is_dry && !memory_.contexts().has_crashed())
      std::memcpy(&value, source, bytes);
    return value;
  }

 private:
  void RunKernel(const KernelRun& run) {
    const auto& kernel = static_cast<const SimulatedKernel&>(*run.kernel);
    clock_ += kernel.fault() == SimulatedMachine::KernelFault::kSlow
                  ? kSlowKernelNanos
                  : kGeneratedKernelNanos;
    if (const absl::Status status = kernel.Run(run.arguments); !status.ok())
      memory_.contexts().Crash(absl::StrCat("kernel '", kernel.source().name,
                                            "': ", status.message()));
  }

  SimulatedMemory& memory_;
  VirtualClock& clock_;
  const ActivityTag tag_;
};

class SimulatedStream final : public Stream {
 public:
  SimulatedStream(SimulatedMemory& memory, int ordinal, const GpuInfo& info,
                  VirtualClock& clock)
      : memory_(memory), ordinal_(ordinal), info_(info), clock_(clock) {}

  absl::Status Launch(const Work& work) override {
    if (machine().refuses_launches)
      return absl::InternalError("the launch was refused");
    RETURN_IF_ERROR(memory_.contexts().Check());
    RETURN_IF_ERROR(CheckLaunchable(work));
    ++machine().launches;
    ++direct_calls_;
    queue_.Add([runner = Runner(memory_, clock_), work]() mutable {
      runner.Run(work, 0);
    });
    return absl::OkStatus();
  }

  absl::Status Copy(CopyKind kind, void* target, const void* source,
                    size_t bytes, int /*source_ordinal*/) override {
    const bool is_upload = kind == CopyKind::kHostToDevice;
    const bool is_download = kind == CopyKind::kDeviceToHost;
    ++(is_upload     ? machine().uploads
       : is_download ? machine().downloads
                     : machine().peer_copies);
    ++direct_calls_;
    if (kind == CopyKind::kDeviceToDevice)
      queue_.Add([this] { clock_ += kLaunchNanos; });
    queue_.Add([to = memory_.Checked(target, bytes, is_download),
                from = memory_.Checked(source, bytes, is_upload), bytes,
                is_dry = machine().is_dry, is_download,
                tag = ActivityTag::Current()] {
      tag.Run("", 0, [&] {
        if (!is_dry) std::memcpy(to, from, bytes);
        if (is_dry && is_download) std::memset(to, 0, bytes);
      });
    });
    return absl::OkStatus();
  }

  absl::StatusOr<std::shared_ptr<StreamEvent>> Mark(bool timed) override {
    auto event = std::make_shared<Event>();
    event->machine = &machine();
    event->contexts = &memory_.contexts();
    if (timed) {
      event->stream = this;
      event->direct_calls = direct_calls_;
      event->replays = replays_;
      event->virtual_nanos = std::make_shared<int64_t>();
      queue_.Add([this, nanos = event->virtual_nanos] { *nanos = clock_; });
    }
    event->point = queue_.Mark();
    event->timed = timed;
    return event;
  }

  absl::Status WaitFor(const StreamEvent& event) override {
    queue_.Add(
        [point = static_cast<const Event&>(event).point] { point->Wait(); });
    return absl::OkStatus();
  }

  absl::StatusOr<std::shared_ptr<const Routine>> Prepare(
      const LibraryCall& call, int64_t /*workspace_limit*/) override {
    ++machine().prepared_calls;
    RETURN_IF_ERROR(CheckLibraryLimits(call, info_));
    RETURN_IF_ERROR(RefusedAt(SimulatedMachine::Refusal::kWhenPrepared));
    return ReferenceRoutine::Create(call);
  }

  absl::StatusOr<std::shared_ptr<const LoadedKernel>> Load(
      const KernelSource& source, std::string_view binary) override {
    return SimulatedKernel::Load(machine(), source, binary);
  }

  absl::StatusOr<std::unique_ptr<CapturedWork>> CaptureGraph(
      absl::Span<const GraphNode> nodes) override {
    if (machine().refuses_captures)
      return absl::InternalError("the capture was refused");
    ASSIGN_OR_RETURN(
        SimulatedGraph graph,
        SimulatedGraph::Create(nodes, [this](const GraphNode& node) {
          if (node.kind == GraphNode::Kind::kWork)
            return CheckLaunchable(*node.work);
          return machine().refuses_conditional_nodes
                     ? Unimplemented("the driver has no conditional nodes")
                     : absl::OkStatus();
        }));
    ++machine().captures;
    auto captured = std::make_unique<Captured>();
    captured->machine = &machine();
    captured->graph = std::make_shared<const SimulatedGraph>(std::move(graph));
    return captured;
  }

  absl::Status Replay(const CapturedWork& work) override {
    RETURN_IF_ERROR(memory_.contexts().Check());
    ++machine().replays;
    ++replays_;
    const auto& captured = static_cast<const Captured&>(work);
    queue_.Add(
        [runner = Runner(memory_, clock_), graph = captured.graph,
         seed = ++captured.replays]() mutable { graph->Replay(runner, seed); });
    return absl::OkStatus();
  }

  absl::StatusOr<std::shared_ptr<const Routine>> PreparePlan(
      const LibraryPlan& plan, int choice,
      int64_t /*workspace_limit*/) override {
    ++machine().prepared_plans;
    RETURN_IF_ERROR(CheckLibraryLimits(plan, info_));
    RETURN_IF_ERROR(RefusedAt(SimulatedMachine::Refusal::kWhenPrepared));
    return PrepareReferencePlan(plan, choice, machine());
  }

  absl::StatusOr<std::unique_ptr<BlockSource>> NewOrderedPool() override {
    return memory_.NewSource(ordinal_, MemoryKind::kDevice, &queue_);
  }

 private:
  SimulatedMachine& machine() const { return memory_.machine(); }

  absl::Status RefusedAt(SimulatedMachine::Refusal time) const {
    return machine().library_refusal == time
               ? Unimplemented("the library does not support this call")
               : absl::OkStatus();
  }

  absl::Status CheckLaunchable(const Work& work) const {
    if (const auto* run = std::get_if<KernelRun>(&work.what))
      return CheckArguments(*run);
    return std::holds_alternative<RoutineRun>(work.what)
               ? RefusedAt(SimulatedMachine::Refusal::kWhenLaunched)
               : absl::OkStatus();
  }

  absl::Status CheckArguments(const KernelRun& run) const {
    const KernelSource& source =
        static_cast<const SimulatedKernel&>(*run.kernel).source();
    if (run.arguments.size() != source.argument_bytes.size())
      return InvalidArgument("kernel '", source.name, "' takes ",
                             source.argument_bytes.size(), " arguments, not ",
                             run.arguments.size());
    for (size_t i = 0; i < run.arguments.size(); ++i) {
      const int64_t bytes = source.argument_bytes[i];
      if (reinterpret_cast<uintptr_t>(run.arguments[i]) % 16 != 0 ||
          (bytes > 0 &&
           !memory_.Holds(run.arguments[i], bytes, /*is_pinned=*/false)))
        return InvalidArgument("argument ", i, " of kernel '", source.name,
                               "' is not ", bytes,
                               " bytes on the GPU, aligned to 16");
    }
    return absl::OkStatus();
  }

  SimulatedMemory& memory_;
  const int ordinal_;
  const GpuInfo& info_;
  VirtualClock& clock_;
  std::atomic<int64_t> direct_calls_ = 0;
  std::atomic<int64_t> replays_ = 0;
  // It comes last, because its tasks use the rest.
  LateQueue queue_;
};

class Platform final : public GpuPlatform {
 public:
  explicit Platform(const std::shared_ptr<SimulatedMachine>& machine)
      : physical_gpus_(machine->physical_gpus,
                       {"simulated accelerator", machine->generation, 0,
                        machine->bytes_per_gpu}),
        clocks_(machine->physical_gpus),
        memory_(machine) {
    for (int ordinal = 0; ordinal < machine->physical_gpus; ++ordinal) {
      if ((machine->old_gpus & (1U << ordinal)) != 0)
        physical_gpus_[ordinal].why_unusable = "it is too old";
    }
  }

  absl::Span<const GpuInfo> physical_gpus() const override {
    return physical_gpus_;
  }

  absl::StatusOr<GpuUse> Use(int ordinal) override {
    return GpuUse{memory_.UsedBytes(ordinal), memory_.machine().bytes_per_gpu};
  }

  absl::StatusOr<int64_t> FreeBytes(int ordinal) override {
    return memory_.FreeBytes(ordinal);
  }

  std::unique_ptr<BlockSource> NewSource(int ordinal,
                                         MemoryKind kind) override {
    return memory_.NewSource(ordinal, kind, nullptr);
  }

  absl::StatusOr<std::unique_ptr<Stream>> NewStream(int ordinal) override {
    RETURN_IF_ERROR(memory_.contexts().Open(ordinal));
    return std::make_unique<SimulatedStream>(
        memory_, ordinal, physical_gpus_[ordinal], clocks_[ordinal]);
  }

  std::string DescribeToolchain(int ordinal) override {
    const SimulatedMachine& machine = memory_.machine();
    // The planted faults are named, so that no other test gets their verdicts.
    return absl::StrCat(
        physical_gpus_[ordinal].name, " of generation ", machine.generation,
        machine.is_dry ? ", dry" : "", ", compiler ",
        static_cast<int>(machine.compiler), ", library refusal ",
        static_cast<int>(machine.library_refusal.load()), ", plans ",
        machine.refuses_plans.load(), " ", machine.longest_epilogue.load(), " ",
        machine.first_relu_loses_nan.load(), ", kernel fault ",
        static_cast<int>(machine.kernel_fault.load()), " in '",
        machine.faulty_text, "'");
  }

  std::vector<absl::StatusOr<std::string>> Compile(
      int /*ordinal*/, absl::Span<const KernelSource* const> sources) override {
    return CompileSimulatedKernels(memory_.machine(), sources);
  }

  absl::StatusOr<GpuPeaks> Peaks(int ordinal) override {
    RETURN_IF_ERROR(memory_.contexts().Open(ordinal));
    return memory_.machine().peaks;
  }

  absl::StatusOr<std::unique_ptr<ActivityTracer>> NewTracer() override {
    if (!memory_.machine().has_tracer)
      return Unimplemented("there is no tracer");
    return NewSimulatedTracer(memory_.machine());
  }

  absl::Status lasting_fault() const override {
    return memory_.contexts().lasting_fault();
  }

 private:
  std::vector<GpuInfo> physical_gpus_;
  std::vector<VirtualClock> clocks_;
  SimulatedMemory memory_;
};

}  // namespace

std::shared_ptr<GpuPlatform> NewSimulatedPlatform(
    const std::shared_ptr<SimulatedMachine>& machine) {
  if (machine->is_dry) machine->bytes_per_gpu = kDryGpuBytes;
  return std::make_shared<Platform>(machine);
}

}  // namespace stepscope
