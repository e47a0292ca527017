#include "runtime/devices/cuda/cuda_stream.h"

#include <cmath>
#include <limits>
#include <mutex>

#include "runtime/devices/cuda/cublas_routines.h"
#include "runtime/devices/cuda/cuda_graph.h"
#include "runtime/devices/cuda/cuda_kernel.h"
#include "runtime/devices/cuda/cuda_status.h"
#include "runtime/devices/cuda/cudnn_graphs.h"
#include "runtime/devices/cuda/cudnn_routines.h"
#include "runtime/devices/cuda/cufft_routine.h"
#include "runtime/devices/cuda/launch_jobs.h"
#include "runtime/devices/library_limits.h"

namespace stepscope {
namespace {

using OwnedStream = Owned<cudaStream_t, cudaStreamDestroy>;

absl::Status Open(OwnedStream& stream) {
  // It must not wait for the default stream, which a library may use.
  RETURN_IF_CUDA_FAILS(cudaStreamCreateWithFlags, stream.out(),
                       cudaStreamNonBlocking);
  return absl::OkStatus();
}

struct Event final : StreamEvent {
  ~Event() override { ChooseGpuForDestructor(ordinal); }

  absl::StatusOr<bool> IsReached() const override {
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal);
    const cudaError_t state = cudaEventQuery(event);
    if (state == cudaErrorNotReady) return false;
    RETURN_IF_ERROR(FromCuda(state, "work on the GPU"));
    return true;
  }

  absl::Status WaitUntilReached() const override {
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal);
    return FromCuda(cudaEventSynchronize(event), "work on the GPU");
  }

  absl::StatusOr<int64_t> NanosSince(const StreamEvent& other) const override {
    float milliseconds = 0;
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal);
    RETURN_IF_CUDA_FAILS(cudaEventElapsedTime, &milliseconds,
                         static_cast<const Event&>(other).event, event);
    return std::llround(milliseconds * 1e6);
  }

  int ordinal = 0;
  Owned<cudaEvent_t, cudaEventDestroy> event;
};

class Sort final : public CudaRoutine {
 public:
  explicit Sort(const SortCall& call) : call_(call) {}

  const char* name() const override { return "cub::DeviceSegmentedRadixSort"; }

  absl::Status Measure() {
    return FromCuda(SortRows(call_, {}, nullptr, workspace_bytes_, nullptr),
                    name());
  }

  absl::Status Queue(const CallOperands& operands, void* workspace,
                     cudaStream_t stream) const override {
    size_t bytes = workspace_bytes_;
    return FromCuda(SortRows(call_, operands, workspace, bytes, stream),
                    name());
  }

 private:
  const SortCall call_;
};

class OrderedPool final : public BlockSource {
 public:
  OrderedPool(int ordinal, cudaStream_t stream)
      : ordinal_(ordinal), stream_(stream) {}

  // Once its last frees have run, destroying the pool gives its memory back.
  ~OrderedPool() override {
    ChooseGpuForDestructor(ordinal_);
    static_cast<void>(cudaStreamSynchronize(stream_));
  }

  absl::Status Open() {
    int is_supported = 0;
    RETURN_IF_CUDA_FAILS(cudaDeviceGetAttribute, &is_supported,
                         cudaDevAttrMemoryPoolsSupported, ordinal_);
    if (is_supported == 0)
      return Unimplemented(
          "this GPU has no asynchronous pool; use allocator_type BFC");
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = ordinal_;
    RETURN_IF_CUDA_FAILS(cudaMemPoolCreate, pool_.out(), &properties);
    // By default it would shrink at the end of each step.
    uint64_t keep = std::numeric_limits<uint64_t>::max();
    RETURN_IF_CUDA_FAILS(cudaMemPoolSetAttribute, pool_,
                         cudaMemPoolAttrReleaseThreshold, &keep);
    return absl::OkStatus();
  }

  absl::StatusOr<void*> Take(size_t bytes) override {
    void* block = nullptr;
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
    RETURN_IF_CUDA_FAILS(cudaMallocFromPoolAsync, &block, bytes, pool_,
                         stream_);
    return block;
  }

  absl::Status GiveBack(void* block) override {
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
    RETURN_IF_CUDA_FAILS(cudaFreeAsync, block, stream_);
    return absl::OkStatus();
  }

 private:
  const int ordinal_;
  cudaStream_t stream_;
  Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
};

absl::Status Queue(const RoutineRun& run, const char* /*name*/,
                   cudaStream_t stream) {
  return static_cast<const CudaRoutine&>(*run.routine)
      .Queue(run.operands, const_cast<void*>(run.workspace), stream);
}

absl::Status Queue(const KernelRun& run, const char* /*name*/,
                   cudaStream_t stream) {
  return static_cast<const CudaKernel&>(*run.kernel)
      .Queue(run.arguments, stream);
}

template <typename Jobs>
absl::Status Queue(const Jobs& job, const char* name, cudaStream_t stream) {
  return FromCuda(LaunchJob(job, stream), name);
}

absl::Status QueueWork(const Work& work, cudaStream_t stream) {
  return std::visit(
      [&](const auto& what) { return Queue(what, work.name, stream); },
      work.what);
}

// Any thread may call, so each call first makes the GPU its current device.
class CudaStream final : public Stream {
 public:
  CudaStream(int ordinal, const GpuInfo& info)
      : ordinal_(ordinal), info_(info) {}

  absl::Status Start() {
    // This makes the GPU's context, if the process has none.
    RETURN_IF_ERROR(FromUnopenedGpu(cudaSetDevice(ordinal_), "cudaSetDevice"));
    return Open(stream_);
  }

  absl::Status Launch(const Work& work) override {
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
    return Explained(QueueWork(work, stream_));
  }

  absl::Status Copy(CopyKind kind, void* target, const void* source,
                    size_t bytes, int source_ordinal) override {
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
    if (kind == CopyKind::kDeviceToDevice && source_ordinal != ordinal_) {
      RETURN_IF_CUDA_FAILS(cudaMemcpyPeerAsync, target, ordinal_, source,
                           source_ordinal, bytes, stream_);
    } else {
      // The addresses tell the direction, and whether the memory is unified.
      RETURN_IF_CUDA_FAILS(cudaMemcpyAsync, target, source, bytes,
                           cudaMemcpyDefault, stream_);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::shared_ptr<StreamEvent>> Mark(bool timed) override {
    auto mark = std::make_shared<Event>();
    mark->ordinal = ordinal_;
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
    RETURN_IF_CUDA_FAILS(cudaEventCreateWithFlags, mark->event.out(),
                         timed ? cudaEventDefault : cudaEventDisableTiming);
    RETURN_IF_CUDA_FAILS(cudaEventRecord, mark->event, stream_);
    return mark;
  }

  absl::Status WaitFor(const StreamEvent& event) override {
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
    RETURN_IF_CUDA_FAILS(cudaStreamWaitEvent, stream_,
                         static_cast<const Event&>(event).event,
                         cudaEventWaitDefault);
    return absl::OkStatus();
  }

  RoutineOrError Prepare(const LibraryCall& call,
                         int64_t workspace_limit) override {
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
    RETURN_IF_ERROR(CheckLibraryLimits(call, info_));
    RoutineOrError routine = AskLibrary(call, workspace_limit);
    RETURN_IF_ERROR(Explained(routine.status()));
    return routine;
  }

  absl::StatusOr<std::shared_ptr<const LoadedKernel>> Load(
      const KernelSource& source, std::string_view binary) override {
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
    return CudaKernel::Load(source, binary, ordinal_, stream_);
  }

  absl::StatusOr<std::unique_ptr<CapturedWork>> CaptureGraph(
      absl::Span<const GraphNode> nodes) override {
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
    const std::lock_guard lock(capture_mutex_);
    if (capturing_ == nullptr) RETURN_IF_ERROR(Open(capturing_));
    return CudaGraph::Capture(nodes, ordinal_, capturing_, QueueWork);
  }

  absl::Status Replay(const CapturedWork& work) override {
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
    return static_cast<const CudaGraph&>(work).Replay(stream_);
  }

  RoutineOrError PreparePlan(const LibraryPlan& plan, int choice,
                             int64_t workspace_limit) override {
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
    RETURN_IF_ERROR(CheckLibraryLimits(plan, info_));
    RoutineOrError routine = std::visit(
        [&](const auto& what) { return Choose(what, choice, workspace_limit); },
        plan.what);
    RETURN_IF_ERROR(Explained(routine.status()));
    return routine;
  }

  absl::StatusOr<std::unique_ptr<BlockSource>> NewOrderedPool() override {
    auto pool = std::make_unique<OrderedPool>(ordinal_, stream_);
    RETURN_IF_CUDA_FAILS(cudaSetDevice, ordinal_);
    RETURN_IF_ERROR(pool->Open());
    return pool;
  }

 private:
  RoutineOrError AskLibrary(const LibraryCall& call, int64_t workspace_limit) {
    if (const auto* sort = std::get_if<SortCall>(&call)) {
      auto routine = std::make_shared<Sort>(*sort);
      RETURN_IF_ERROR(routine->Measure());
      return routine;
    }
    if (const auto* fft = std::get_if<FftCall>(&call))
      return PrepareFft(*fft, workspace_limit);
    if (const auto* product = std::get_if<MatMulCall>(&call))
      return Choose(*product, 0, workspace_limit);
    RETURN_IF_ERROR(OpenCudnn());
    if (const auto* convolution = std::get_if<ConvolutionCall>(&call))
      return PrepareConvolution(cudnn_, *convolution, workspace_limit);
    if (const auto* pooling = std::get_if<PoolingCall>(&call))
      return PreparePooling(cudnn_, *pooling);
    return PrepareBatchNorm(cudnn_, std::get<BatchNormCall>(call));
  }

  // Each handle takes time and memory, so it is made for its first call.
  RoutineOrError Choose(const MatMulCall& call, int choice,
                        int64_t workspace_limit) {
    const std::lock_guard lock(mutex_);
    if (cublas_ == nullptr)
      RETURN_IF_ERROR(
          FromCublas(cublasLtCreate(cublas_.out()), "cublasLtCreate"));
    return PrepareMatMul(cublas_, call, choice, workspace_limit);
  }

  template <typename CudnnPlan>
  RoutineOrError Choose(const CudnnPlan& plan, int choice,
                        int64_t workspace_limit) {
    RETURN_IF_ERROR(OpenCudnn());
    return PrepareGraph(cudnn_, plan, choice, workspace_limit);
  }

  absl::Status OpenCudnn() {
    const std::lock_guard lock(mutex_);
    if (cudnn_.handle == nullptr)
      RETURN_IF_CUDNN_FAILS(cudnnCreate, cudnn_.handle.out());
    return absl::OkStatus();
  }

  // A library reports a sticky error as a failure of its own, so the stream is
  // asked whether that is the cause.
  absl::Status Explained(absl::Status status) const {
    if (status.ok()) return status;
    const cudaError_t state = cudaStreamQuery(stream_);
    if (state != cudaErrorNotReady)
      RETURN_IF_ERROR(FromCuda(state, "work on the GPU"));
    return status;
  }

  const int ordinal_;
  const GpuInfo& info_;
  OwnedStream stream_;
  // Graphs are captured on a stream of their own, so that other steps go on
  // meanwhile, and a failed capture does not touch them.
  std::mutex capture_mutex_;
  OwnedStream capturing_;
  // Guards the making of the handles.
  std::mutex mutex_;
  Owned<cublasLtHandle_t, cublasLtDestroy> cublas_;
  CudnnHandle cudnn_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Stream>> NewCudaStream(int ordinal,
                                                      const GpuInfo& info) {
  auto stream = std::make_unique<CudaStream>(ordinal, info);
  RETURN_IF_ERROR(stream->Start());
  return stream;
}

}  // namespace stepscope
