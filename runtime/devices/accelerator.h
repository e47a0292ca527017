// The seam between the runtime and a GPU plug-in. A plug-in shares no symbol
// with the daemon: all that passes between them is declared here and in work/.
//
// Everything is thread-safe, and outlives what was made from it.

#ifndef STEPSCOPE_RUNTIME_DEVICES_ACCELERATOR_H_
#define STEPSCOPE_RUNTIME_DEVICES_ACCELERATOR_H_

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/devices/copy_kind.h"
#include "runtime/devices/work/library_calls.h"

namespace stepscope {

class LoadedKernel;
struct KernelSource;
struct LibraryPlan;
struct Work;

// A point in a stream. It may be destroyed before the stream gets there.
class StreamEvent {
 public:
  virtual ~StreamEvent() = default;

  // An error means that work before it failed.
  virtual absl::StatusOr<bool> IsReached() const = 0;
  virtual absl::Status WaitUntilReached() const = 0;

  // Both events must be timed, on the same GPU, and already reached.
  virtual absl::StatusOr<int64_t> NanosSince(
      const StreamEvent& other) const = 0;
};

// Hands out blocks of a GPU's memory, or of pinned host memory.
class BlockSource {
 public:
  virtual ~BlockSource() = default;

  // Returns a block that is aligned to 256 bytes, or RESOURCE_EXHAUSTED.
  virtual absl::StatusOr<void*> Take(size_t bytes) = 0;
  virtual absl::Status GiveBack(void* block) = 0;
};

enum class MemoryKind {
  kDevice,
  // Paged between the GPU and the host by the driver.
  kUnified,
  // Main memory that every GPU can copy to and from while the host goes on.
  kPinned,
};

// A part of a CUDA graph. Nodes that do not wait for each other may overlap.
struct GraphNode {
  enum class Kind {
    kWork,
    // Runs the body that an int32 chooses, or the last if it is out of range.
    kIf,
    // Runs the one body for as long as a bool is true, which may be never.
    kWhile,
  };

  Kind kind = Kind::kWork;
  const Work* work = nullptr;
  // The earlier nodes of the same list that this node waits for.
  std::vector<int> after;
  // The int32 or the bool, in the GPU's memory.
  const void* condition = nullptr;
  std::vector<std::vector<GraphNode>> bodies;
};

// A list of work that is queued with one call: a CUDA graph.
class CapturedWork {
 public:
  virtual ~CapturedWork() = default;

  // For each outermost GraphNode, the GpuActivity::graph_node of each kernel,
  // copy or fill that it became. Call this only while a tracer is active. It
  // fails if the platform cannot tell.
  virtual absl::StatusOr<std::vector<std::vector<uint64_t>>> ActivityIds()
      const = 0;
};

// Runs what is queued on it in order, some time after the call returns.
class Stream {
 public:
  virtual ~Stream() = default;

  // A job's count must be above zero.
  virtual absl::Status Launch(const Work& work) = 0;

  // Host memory must be pinned. `source_ordinal` is used only by
  // kDeviceToDevice.
  virtual absl::Status Copy(CopyKind kind, void* target, const void* source,
                            size_t bytes, int source_ordinal) = 0;

  virtual absl::StatusOr<std::shared_ptr<StreamEvent>> Mark(bool timed) = 0;
  // Makes later work on this stream wait for the event, which may belong to any
  // stream and GPU.
  virtual absl::Status WaitFor(const StreamEvent& event) = 0;

  // UNIMPLEMENTED, here or from Launch, means that the library refuses the call
  // and has done nothing.
  virtual absl::StatusOr<std::shared_ptr<const Routine>> Prepare(
      const LibraryCall& call, int64_t workspace_limit) = 0;

  // Prepares the library's first, second ... choice of algorithm for a plan of
  // work/library_plans.h. OUT_OF_RANGE means that it has no more choices.
  virtual absl::StatusOr<std::shared_ptr<const Routine>> PreparePlan(
      const LibraryPlan& plan, int choice, int64_t workspace_limit) = 0;

  // `binary` is what GpuPlatform::Compile made of the source.
  virtual absl::StatusOr<std::shared_ptr<const LoadedKernel>> Load(
      const KernelSource& source, std::string_view binary) = 0;

  // Capturing runs nothing. The routines and kernels must outlive the result.
  virtual absl::StatusOr<std::unique_ptr<CapturedWork>> CaptureGraph(
      absl::Span<const GraphNode> nodes) = 0;
  virtual absl::Status Replay(const CapturedWork& work) = 0;

  // The driver's pool, whose blocks are valid in this stream's order.
  virtual absl::StatusOr<std::unique_ptr<BlockSource>> NewOrderedPool() = 0;
};

// What the GPU did for one call on a stream.
struct GpuActivity {
  uint64_t tag = 0;
  std::string name;
  // On the host's steady clock.
  int64_t start_nanos = 0;
  int64_t end_nanos = 0;
  // In a replay, this tells the graph's nodes apart. It is 0 otherwise.
  uint64_t graph_node = 0;
  // As in SpanDetail.grid. It is all zeros for a copy, or if it is unknown.
  std::array<int32_t, 6> grid = {};
};

// Times kernels and copies on the GPU itself, for as long as it lives.
class ActivityTracer {
 public:
  virtual ~ActivityTracer() = default;

  // Call BeginTag before and EndTag after a call on a stream, on the same
  // thread. The call's activities then carry the tag.
  virtual absl::Status BeginTag(uint64_t tag) = 0;
  virtual absl::Status EndTag() = 0;

  // Call this once all tagged work has finished.
  virtual absl::StatusOr<std::vector<GpuActivity>> Collect() = 0;
};

struct GpuInfo {
  std::string name;
  // The compute capability.
  int major = 0;
  int minor = 0;
  int64_t total_bytes = 0;
  // Empty unless the plug-in can tell, without opening the GPU, that it will
  // never run there.
  std::string why_unusable;
};

// The highest rates that a GPU reached, each per second.
struct GpuPeaks {
  // Counts both the bytes read and the bytes written.
  double bytes = 0;
  // The floating-point operations of a large matmul.
  double float32_flops = 0;
  double tf32_flops = 0;
  double float16_flops = 0;
};

// What all processes together are using of a GPU.
struct GpuUse {
  int64_t used_bytes = 0;
  int64_t total_bytes = 0;
  // For how much of the driver's last sample period a kernel ran.
  std::optional<int> busy_percent;
};

// A GPU's ordinal is its index in physical_gpus(). Its first stream opens it,
// which takes time and some of its memory. Listing GPUs, Use and NewSource open
// nothing.
class GpuPlatform {
 public:
  virtual ~GpuPlatform() = default;

  // A platform has at least one GPU.
  virtual absl::Span<const GpuInfo> physical_gpus() const = 0;

  virtual absl::StatusOr<GpuUse> Use(int ordinal) = 0;
  virtual absl::StatusOr<int64_t> FreeBytes(int ordinal) = 0;
  // No stream may still use a block that is given back to it.
  virtual std::unique_ptr<BlockSource> NewSource(int ordinal,
                                                 MemoryKind kind) = 0;
  virtual absl::StatusOr<std::unique_ptr<Stream>> NewStream(int ordinal) = 0;

  // Names the compiler, the libraries and their versions, and the GPU's model
  // and driver. Cached binaries and checks hold only for the same text.
  virtual std::string DescribeToolchain(int ordinal) = 0;

  // Compiles the sources in parallel, and returns a binary or an error for
  // each. It opens no GPU.
  virtual std::vector<absl::StatusOr<std::string>> Compile(
      int ordinal, absl::Span<const KernelSource* const> sources) = 0;

  // The first call that succeeds measures them, which opens the GPU and keeps
  // it busy for a moment.
  virtual absl::StatusOr<GpuPeaks> Peaks(int ordinal) = 0;

  // Fails if the platform cannot trace, or if another tracer is active.
  virtual absl::StatusOr<std::unique_ptr<ActivityTracer>> NewTracer() = 0;

  // OK until a call meets an error that only a new process can recover from.
  virtual absl::Status lasting_fault() const = 0;
};

// What a plug-in exports with C linkage. An error says why there is no GPU. The
// number rises with every change to this seam, so that a plug-in of another
// release is refused.
using OpenPlatformFunction =
    void (*)(absl::StatusOr<std::shared_ptr<GpuPlatform>>* platform);
inline constexpr const char* kOpenPlatformSymbol = "StepscopeOpenPlatform5";

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_ACCELERATOR_H_
