#include "runtime/devices/simulated/simulated_platform.h"

#include <cstring>
#include <map>
#include <utility>

#include "absl/log/absl_check.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/library_limits.h"
#include "runtime/devices/simulated/contexts.h"
#include "runtime/devices/simulated/host_work.h"
#include "runtime/devices/simulated/late_queue.h"
#include "runtime/devices/simulated/reference_calls.h"
#include "runtime/devices/simulated/reference_plans.h"

namespace stepscope {
namespace {

constexpr std::align_val_t kBlockAlignment{256};

// The tag of the thread's calls, and the tracer's list.
struct Tagged {
  uint64_t tag = 0;
  struct Activities {
    std::mutex mutex;
    std::vector<GpuActivity> list;
  };
  std::shared_ptr<Activities> activities;
};
thread_local Tagged tagged;

class Tracer final : public ActivityTracer {
 public:
  absl::Status BeginTag(uint64_t tag) override {
    tagged = {tag, activities_};
    return absl::OkStatus();
  }
  absl::Status EndTag() override {
    tagged = {};
    return absl::OkStatus();
  }
  absl::StatusOr<std::vector<GpuActivity>> Collect() override {
    const std::lock_guard lock(activities_->mutex);
    return activities_->list;
  }

 private:
  const std::shared_ptr<Tagged::Activities> activities_ =
      std::make_shared<Tagged::Activities>();
};

// The blocks of all GPUs.
class Memory {
 public:
  explicit Memory(std::shared_ptr<SimulatedMachine> machine)
      : machine_(std::move(machine)),
        contexts_(*machine_),
        used_(machine_->physical_gpus) {}

  SimulatedMachine& machine() const { return *machine_; }
  Contexts& contexts() const { return contexts_; }

  absl::StatusOr<int64_t> FreeBytes(int ordinal) {
    RETURN_IF_ERROR(contexts_.Open(ordinal));
    const std::lock_guard lock(mutex_);
    return machine_->bytes_per_gpu - used_[ordinal];
  }

  absl::StatusOr<void*> Take(int ordinal, MemoryKind kind, int64_t bytes) {
    RETURN_IF_ERROR(contexts_.Open(ordinal));
    const std::lock_guard lock(mutex_);
    if (kind == MemoryKind::kDevice &&
        bytes > machine_->bytes_per_gpu - used_[ordinal])
      return absl::ResourceExhaustedError("the GPU is full");
    void* real = ::operator new(bytes, kBlockAlignment);
    std::memset(real, 0xFF, bytes);
    void* address = kind == MemoryKind::kPinned ? real : Resolve<void>(real);
    Count(blocks_[address] = {ordinal, kind, bytes}, 1);
    return address;
  }

  void GiveBack(void* address) {
    const std::lock_guard lock(mutex_);
    const Block block = blocks_.extract(address).mapped();
    Count(block, -1);
    ::operator delete(
        block.kind == MemoryKind::kPinned ? address : Resolve<void>(address),
        kBlockAlignment);
  }

  // The real address of a stretch that must lie in one block of that side.
  void* Checked(const void* address, int64_t bytes, bool is_pinned) {
    const std::lock_guard lock(mutex_);
    const auto after = blocks_.upper_bound(address);
    ABSL_CHECK(after != blocks_.begin());
    const auto& [first, block] = *std::prev(after);
    ABSL_CHECK_EQ(block.kind == MemoryKind::kPinned, is_pinned);
    ABSL_CHECK_LE(reinterpret_cast<uintptr_t>(address) + bytes,
                  reinterpret_cast<uintptr_t>(first) + block.bytes);
    return is_pinned ? const_cast<void*>(address) : Resolve<void>(address);
  }

 private:
  struct Block {
    int ordinal;
    MemoryKind kind;
    int64_t bytes;
  };

  void Count(const Block& block, int sign) {
    if (block.kind == MemoryKind::kUnified)
      machine_->unified_bytes += sign * block.bytes;
    if (block.kind != MemoryKind::kDevice) return;
    used_[block.ordinal] += sign * block.bytes;
    machine_->device_bytes += sign * block.bytes;
  }

  const std::shared_ptr<SimulatedMachine> machine_;
  mutable Contexts contexts_;
  std::mutex mutex_;
  std::vector<int64_t> used_;
  std::map<const void*, Block> blocks_;
};

class Source final : public BlockSource {
 public:
  // With a queue, blocks are freed in its order.
  Source(Memory& memory, int ordinal, MemoryKind kind, LateQueue* queue)
      : memory_(memory), ordinal_(ordinal), kind_(kind), queue_(queue) {}
  ~Source() override {
    if (queue_ != nullptr) queue_->Mark()->Wait();
  }

  absl::StatusOr<void*> Take(size_t bytes) override {
    return memory_.Take(ordinal_, kind_, static_cast<int64_t>(bytes));
  }

  absl::Status GiveBack(void* block) override {
    if (queue_ == nullptr) {
      memory_.GiveBack(block);
    } else {
      queue_->Add([&memory = memory_, block] { memory.GiveBack(block); });
    }
    return absl::OkStatus();
  }

 private:
  Memory& memory_;
  const int ordinal_;
  const MemoryKind kind_;
  LateQueue* const queue_;
};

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
    return point->nanos() - earlier.point->nanos();
  }

  SimulatedMachine* machine = nullptr;
  Contexts* contexts = nullptr;
  std::shared_ptr<const LateQueue::Point> point;
  bool timed = false;
};

struct Captured final : CapturedWork {
  absl::StatusOr<std::vector<std::vector<uint64_t>>> ActivityIds()
      const override {
    return Unimplemented("the graph's nodes have no ids");
  }

  std::shared_ptr<const std::vector<Work>> work;
};

class SimulatedStream final : public Stream {
 public:
  SimulatedStream(Memory& memory, int ordinal, const GpuInfo& info)
      : memory_(memory), ordinal_(ordinal), info_(info) {}

  absl::Status Launch(const Work& work) override {
    if (machine().refuses_launches)
      return absl::InternalError("the launch was refused");
    RETURN_IF_ERROR(memory_.contexts().Check());
    RETURN_IF_ERROR(CheckLaunchable(work));
    ++machine().launches;
    Queue(work.name, [this, work] { Run(work); });
    return absl::OkStatus();
  }

  absl::Status Copy(CopyKind kind, void* target, const void* source,
                    size_t bytes, int /*source_ordinal*/) override {
    const bool is_upload = kind == CopyKind::kHostToDevice;
    const bool is_download = kind == CopyKind::kDeviceToHost;
    ++(is_upload     ? machine().uploads
       : is_download ? machine().downloads
                     : machine().peer_copies);
    Queue("", [to = memory_.Checked(target, bytes, is_download),
               from = memory_.Checked(source, bytes, is_upload),
               bytes] { std::memcpy(to, from, bytes); });
    return absl::OkStatus();
  }

  absl::StatusOr<std::shared_ptr<StreamEvent>> Mark(bool timed) override {
    auto event = std::make_shared<Event>();
    event->machine = &machine();
    event->contexts = &memory_.contexts();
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

  absl::StatusOr<std::unique_ptr<CapturedWork>> Capture(
      absl::Span<const Work> work) override {
    for (const Work& each : work) RETURN_IF_ERROR(CheckLaunchable(each));
    auto captured = std::make_unique<Captured>();
    captured->work =
        std::make_shared<const std::vector<Work>>(work.begin(), work.end());
    return captured;
  }

  absl::StatusOr<std::shared_ptr<const LoadedKernel>> Load(
      const KernelSource& /*source*/, std::string_view /*binary*/) override {
    return Unimplemented("the plug-in loads no kernels");
  }

  absl::StatusOr<std::unique_ptr<CapturedWork>> CaptureGraph(
      absl::Span<const GraphNode> nodes) override {
    std::vector<Work> work;
    for (const GraphNode& node : nodes) {
      if (node.kind != GraphNode::Kind::kWork)
        return Unimplemented("the plug-in has no conditional nodes");
      work.push_back(*node.work);
    }
    return Capture(work);
  }

  absl::Status Replay(const CapturedWork& captured) override {
    RETURN_IF_ERROR(memory_.contexts().Check());
    ++machine().replays;
    queue_.Add([this, work = static_cast<const Captured&>(captured).work] {
      for (const Work& each : *work) Run(each);
    });
    return absl::OkStatus();
  }

  absl::StatusOr<std::shared_ptr<const Routine>> PreparePlan(
      const LibraryPlan& plan, int choice, int64_t /*workspace_limit*/) override {
    ++machine().prepared_plans;
    RETURN_IF_ERROR(CheckLibraryLimits(plan, info_));
    RETURN_IF_ERROR(RefusedAt(SimulatedMachine::Refusal::kWhenPrepared));
    return PrepareReferencePlan(plan, choice, machine());
  }

  absl::StatusOr<std::unique_ptr<BlockSource>> NewOrderedPool() override {
    return std::make_unique<Source>(memory_, ordinal_, MemoryKind::kDevice,
                                    &queue_);
  }

 private:
  SimulatedMachine& machine() const { return memory_.machine(); }

  absl::Status RefusedAt(SimulatedMachine::Refusal time) const {
    return machine().library_refusal == time
               ? Unimplemented("the library does not support this call")
               : absl::OkStatus();
  }

  absl::Status CheckLaunchable(const Work& work) const {
    return std::holds_alternative<RoutineRun>(work.what)
               ? RefusedAt(SimulatedMachine::Refusal::kWhenLaunched)
               : absl::OkStatus();
  }

  void Run(const Work& work) {
    memory_.contexts().LookForPlantedFault();
    RunOnHost(work);
  }

  void Queue(const char* name, std::function<void()> task) {
    if (tagged.activities == nullptr) return queue_.Add(std::move(task));
    queue_.Add([name, task = std::move(task), own = tagged] {
      const int64_t start = LateQueue::Now();
      task();
      const std::lock_guard lock(own.activities->mutex);
      own.activities->list.push_back({own.tag, name, start, LateQueue::Now()});
    });
  }

  Memory& memory_;
  const int ordinal_;
  const GpuInfo& info_;
  // It comes last, because its tasks use the rest.
  LateQueue queue_;
};

class Platform final : public GpuPlatform {
 public:
  explicit Platform(const std::shared_ptr<SimulatedMachine>& machine)
      : physical_gpus_(machine->physical_gpus,
                       {"simulated accelerator", machine->generation, 0,
                        machine->bytes_per_gpu}),
        memory_(machine) {
    for (int ordinal = 0; ordinal < machine->physical_gpus; ++ordinal) {
      if ((machine->old_gpus & (1U << ordinal)) != 0)
        physical_gpus_[ordinal].why_unusable = "it is too old";
    }
  }

  absl::Span<const GpuInfo> physical_gpus() const override {
    return physical_gpus_;
  }

  absl::StatusOr<int64_t> FreeBytes(int ordinal) override {
    return memory_.FreeBytes(ordinal);
  }

  std::unique_ptr<BlockSource> NewSource(int ordinal,
                                         MemoryKind kind) override {
    return std::make_unique<Source>(memory_, ordinal, kind, nullptr);
  }

  absl::StatusOr<std::unique_ptr<Stream>> NewStream(int ordinal) override {
    RETURN_IF_ERROR(memory_.contexts().Open(ordinal));
    return std::make_unique<SimulatedStream>(memory_, ordinal,
                                             physical_gpus_[ordinal]);
  }

  std::string DescribeToolchain(int /*ordinal*/) override { return ""; }

  std::vector<absl::StatusOr<std::string>> Compile(
      int /*ordinal*/, absl::Span<const KernelSource* const> sources) override {
    return {sources.size(), Unimplemented("the plug-in has no compiler")};
  }

  absl::StatusOr<std::unique_ptr<ActivityTracer>> NewTracer() override {
    if (!memory_.machine().has_tracer)
      return Unimplemented("there is no tracer");
    return std::make_unique<Tracer>();
  }

  absl::Status lasting_fault() const override {
    return memory_.contexts().lasting_fault();
  }

 private:
  std::vector<GpuInfo> physical_gpus_;
  Memory memory_;
};

}  // namespace

std::shared_ptr<GpuPlatform> NewSimulatedPlatform(
    const std::shared_ptr<SimulatedMachine>& machine) {
  return std::make_shared<Platform>(machine);
}

}  // namespace stepscope
