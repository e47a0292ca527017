#include "runtime/executor/regions/input_buffers.h"

#include <algorithm>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/gpu_queue.h"
#include "runtime/devices/gpu/gpu_streams.h"

namespace stepscope {
namespace {

// Up to this size, queueing a copy takes longer than the copy itself.
constexpr int64_t kLargestSharedInput = 4096;
// The libraries choose their fastest kernels for operands that are so aligned.
constexpr int64_t kBufferAlignment = 256;

// For each feed, the first node that reads it.
std::vector<const StepNode*> ReadersOfFeeds(const StepGraph& body) {
  std::vector<const StepNode*> of_node(body.size());
  for (const StepNode& node : body.nodes) {
    for (const Endpoint input : node.inputs) {
      if (of_node[input.node] == nullptr) of_node[input.node] = &node;
    }
  }
  std::vector<const StepNode*> readers;
  readers.reserve(body.feeds.size());
  for (const NodeId feed : body.feeds) readers.push_back(of_node[feed]);
  return readers;
}

}  // namespace

absl::Status CopyToGpu(Gpu& gpu, const Tensor& source, Tensor& target,
                       const DeviceObserver& observer) {
  if (source.device() != nullptr)
    return gpu.streams().Copy(source, target, &observer);
  RETURN_IF_ERROR(GpuQueue(gpu, &observer).Upload(source, target));
  return gpu.streams().AwaitArrival(target.bytes());
}

absl::StatusOr<InputBuffers> InputBuffers::Create(
    Gpu& gpu, const StepGraph& body, absl::Span<const Tensor> inputs,
    absl::Span<const int> indices) {
  const std::vector<const StepNode*> readers = ReadersOfFeeds(body);
  InputBuffers buffers;
  int64_t shared_bytes = 0;
  for (const int index : indices) {
    Input& input = buffers.inputs_.emplace_back(Input{index, readers[index]});
    const int64_t bytes = inputs[index].num_bytes();
    if (inputs[index].device() != nullptr || bytes > kLargestSharedInput)
      continue;
    input.offset = shared_bytes;
    shared_bytes +=
        (bytes + kBufferAlignment - 1) / kBufferAlignment * kBufferAlignment;
  }
  Allocator& memory = gpu.session_allocator();
  ASSIGN_OR_RETURN(buffers.shared_,
                   Tensor::Create(DType::kUint8, {shared_bytes}, memory));
  for (Input& input : buffers.inputs_) {
    const Tensor& like = inputs[input.index];
    if (input.offset == kNotShared) {
      ASSIGN_OR_RETURN(input.buffer,
                       Tensor::Create(like.dtype(), like.shape(), memory));
    } else {
      input.buffer = buffers.shared_.View(input.offset, {like.num_bytes()})
                         .Reinterpreted(like.dtype(), like.shape());
    }
  }
  return buffers;
}

absl::Status InputBuffers::Fill(Gpu& gpu, const KernelContext& context,
                                DeviceObserver observer) {
  if (shared_.num_elements() > 0)
    RETURN_IF_ERROR(FillShared(gpu, context, observer));
  for (Input& input : inputs_) {
    const Tensor& source = context.input(input.index);
    // An input that was in main memory may be on a GPU in another step.
    if (input.offset != kNotShared && source.device() == nullptr) continue;
    observer.node = input.reader;
    RETURN_IF_ERROR(CopyToGpu(gpu, source, input.buffer, observer));
  }
  return absl::OkStatus();
}

absl::Status InputBuffers::FillShared(Gpu& gpu, const KernelContext& context,
                                      DeviceObserver observer) {
  ASSIGN_OR_RETURN(Tensor packed, Tensor::Create(DType::kUint8, shared_.shape(),
                                                 gpu.pinned_allocator()));
  observer.node = nullptr;
  for (const Input& input : inputs_) {
    const Tensor& source = context.input(input.index);
    if (input.offset == kNotShared || source.device() != nullptr) continue;
    std::copy_n(source.bytes(), source.num_bytes(),
                packed.mutable_bytes() + input.offset);
    if (observer.node == nullptr) observer.node = input.reader;
  }
  return observer.node == nullptr ? absl::OkStatus()
                                  : CopyToGpu(gpu, packed, shared_, observer);
}

}  // namespace stepscope
