#include "runtime/devices/gpu/gpu_queue.h"

#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/gpu/gpu_trace.h"
#include "runtime/devices/work/work.h"

namespace stepscope {

absl::Status GpuQueue::Launch(const Work& work) {
  CountLaunch(observer_);
  Stream& stream = gpu_.streams().compute();
  return GpuTrace::Observe(observer_, stream, std::nullopt, work.name, 0,
                           [&] { return stream.Launch(work); });
}

absl::Status GpuQueue::Call(const LibraryCall& call,
                            const CallOperands& operands) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const Routine> routine,
                   gpu_.RoutineFor(call));
  ASSIGN_OR_RETURN(
      const Tensor workspace,
      Tensor::Create(DType::kUint8, {routine->workspace_bytes()}, allocator()));
  absl::Status status = Launch(
      {routine->name(), RoutineRun{routine, operands, workspace.bytes()}});
  if (absl::IsUnimplemented(status)) gpu_.RememberRefusal(call, status);
  return status;
}

absl::StatusOr<Tensor> GpuQueue::OnDevice(const Tensor& tensor) {
  ASSIGN_OR_RETURN(Tensor here, Prefetch(tensor));
  RETURN_IF_ERROR(gpu_.streams().AwaitArrival(here.bytes()));
  return here;
}

absl::StatusOr<Tensor> GpuQueue::Prefetch(const Tensor& tensor) {
  if (tensor.device() == &gpu_.streams() || tensor.num_elements() == 0 ||
      !IsPlainData(tensor.dtype()))
    return tensor;
  if (tensor.device() != nullptr) return tensor.Copy(allocator(), observer_);
  ASSIGN_OR_RETURN(Tensor copy, Tensor::Create(tensor.dtype(), tensor.shape(),
                                               gpu_.session_allocator()));
  RETURN_IF_ERROR(Upload(tensor, copy));
  return copy;
}

absl::Status GpuQueue::Upload(const Tensor& source, Tensor& target) {
  ASSIGN_OR_RETURN(GpuStreams::Transfer upload,
                   gpu_.streams().Upload(source, target, observer_));
  // If it fails, so does the kernel that waits for it.
  gpu_.poller().Then(std::move(upload.done), /*is_awaited=*/false,
                     [held = std::move(upload.held)](const absl::Status&) {});
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Tensor>> GpuQueue::Resident(
    const Tensor& constant) {
  return gpu_.residents().Packed(constant, "",
                                 [&] { return OnDevice(constant); });
}

absl::Status GpuQueue::Download(
    const Tensor& source, std::function<void(absl::StatusOr<Tensor>)> done) {
  ASSIGN_OR_RETURN(Tensor target, Tensor::Create(source.dtype(), source.shape(),
                                                 gpu_.pinned_allocator()));
  ASSIGN_OR_RETURN(GpuStreams::Transfer download,
                   GpuStreams::Of(source)->Download(source, target, observer_));
  CountHostWait(observer_);
  gpu_.poller().Then(
      std::move(download.done), /*is_awaited=*/true,
      [held = std::move(download.held), target = std::move(target),
       done = std::move(done)](const absl::Status& status) mutable {
        // The step may end in `done`, and should hold nothing then.
        held.Reset();
        done(status.ok() ? absl::StatusOr<Tensor>(std::move(target)) : status);
      });
  return absl::OkStatus();
}

}  // namespace stepscope
