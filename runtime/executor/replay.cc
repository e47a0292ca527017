#include "runtime/executor/replay.h"

#include <algorithm>
#include <utility>

#include "runtime/devices/gpu/gpu_queue.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/gpu/recording.h"
#include "runtime/devices/work/device_array.h"
#include "runtime/executor/tracing/listing.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

template <typename Types>
bool HaveTypes(absl::Span<const Tensor> tensors, const Types& types) {
  return std::ranges::equal(
      tensors, types, [](const Tensor& tensor, const TensorType& type) {
        return tensor.dtype() == type.dtype && tensor.shape() == type.shape;
      });
}

// Empty if nothing in the plan itself is in the way.
std::string WhyNeverReplayed(const Executor& executor,
                             absl::Span<const Device> devices) {
  const Listing listing(executor);
  for (const auto& [plan, positions] : listing.positions()) {
    for (const Instruction& instruction : plan->instructions()) {
      const StepNode& node = plan->graph().nodes[instruction.node];
      if (node.op->stateful && !instruction.has_bodies)
        return absl::StrCat("'", node.name, "' (", node.shown_op,
                            ") has state or an effect");
    }
  }
  const StepGraph& graph = executor.plan().graph();
  const auto is_feed = [&](Endpoint tensor) {
    return graph.nodes[tensor.node].kind == StepNode::Kind::kFeed;
  };
  for (const StepNode& node : graph.nodes) {
    const bool is_on_gpu = devices[node.placement.device].is_gpu();
    for (Endpoint input : node.inputs) {
      if (node.is_transfer && !is_on_gpu &&
          graph.nodes[input.node].is_transfer &&
          !graph.nodes[input.node].inputs.empty())
        input = graph.nodes[input.node].inputs[0];
      if (is_feed(input) && node.shown_op != op_names::kSend)
        return absl::StrCat("'", node.name, "' reads a feed on the CPU");
    }
  }
  return "";
}

}  // namespace

struct Replay::Recorded {
  // First, since the rest is in its memory.
  std::unique_ptr<Recording> recording;
  std::vector<TensorType> types;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  std::unique_ptr<CapturedWork> work;
};

Replay::Replay(std::shared_ptr<const Executor> executor,
               absl::Span<const Device> devices, ThreadPool& caller_only)
    : executor_(std::move(executor)), caller_only_(caller_only) {
  const std::vector<std::shared_ptr<Gpu>> gpus = GpusOf(*executor_, devices);
  why_not_ = gpus.size() == 1 ? WhyNeverReplayed(*executor_, devices)
                              : "the step is on several GPUs";
  if (!why_not_.empty()) return;
  gpu_ = gpus[0];
  why_not_ = "too few untraced steps had the same shapes, and no timeout";
}

Replay::~Replay() = default;

std::optional<absl::StatusOr<std::vector<Tensor>>> Replay::TryToRun(
    absl::Span<const Tensor> feeds, Cancellation* cancellation) {
  if (gpu_ == nullptr) return std::nullopt;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock.owns_lock()) return std::nullopt;
  if (!HaveTypes(feeds, last_feeds_)) {
    last_feeds_.clear();
    for (const Tensor& feed : feeds)
      last_feeds_.push_back({feed.dtype(), feed.shape()});
    repeats_ = 0;
  }
  if (recorded_ != nullptr && HaveTypes(feeds, recorded_->types))
    return RunRecorded(feeds);
  // The steps before have chosen algorithms and prepared weights.
  if (repeats_++ != repeats_needed_) return std::nullopt;
  repeats_ += repeats_needed_;
  repeats_needed_ *= 2;
  recorded_.reset();
  why_not_ = Record(feeds, cancellation).message();
  if (recorded_ == nullptr) return std::nullopt;
  return RunRecorded(feeds);
}

std::string Replay::Describe() {
  const std::lock_guard lock(mutex_);
  if (recorded_ != nullptr)
    return "Warm steps replay as one CUDA graph. Traced steps launch their "
           "kernels one by one.";
  return absl::StrCat("Steps do not replay as a CUDA graph: ", why_not_, ".");
}

absl::Status Replay::Record(absl::Span<const Tensor> feeds,
                            Cancellation* cancellation) {
  auto recorded = std::make_unique<Recorded>(gpu_->NewRecording(), last_feeds_);
  for (const Tensor& feed : feeds) {
    if (!kGpuTypes.Contains(feed.dtype()))
      return FailedPrecondition("a feed is ", feed.dtype());
    ASSIGN_OR_RETURN(recorded->inputs.emplace_back(),
                     Tensor::Create(feed.dtype(), feed.shape(),
                                    recorded->recording->allocator()));
  }
  ASSIGN_OR_RETURN(recorded->outputs,
                   executor_->Run({recorded->inputs,
                                   cancellation,
                                   {.inter_op_pool = &caller_only_,
                                    .recording = recorded->recording.get()}}));
  ASSIGN_OR_RETURN(recorded->work, recorded->recording->Capture());
  recorded_ = std::move(recorded);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Tensor>> Replay::RunRecorded(
    absl::Span<const Tensor> feeds) {
  GpuStreams& streams = gpu_->streams();
  for (size_t i = 0; i < feeds.size(); ++i) {
    if (feeds[i].num_elements() == 0) continue;
    RETURN_IF_ERROR(
        GpuQueue(*gpu_, nullptr).Upload(feeds[i], recorded_->inputs[i]));
    RETURN_IF_ERROR(streams.AwaitArrival(recorded_->inputs[i].bytes()));
  }
  RETURN_IF_ERROR(streams.compute().Replay(*recorded_->work));
  std::vector<Tensor> fetches;
  for (const Tensor& output : recorded_->outputs) {
    ASSIGN_OR_RETURN(fetches.emplace_back(),
                     output.OnHost(gpu_->pinned_allocator()));
  }
  return fetches;
}

std::vector<std::shared_ptr<Gpu>> GpusOf(const Executor& executor,
                                         absl::Span<const Device> devices) {
  std::vector<std::shared_ptr<Gpu>> gpus;
  if (std::ranges::none_of(devices, &Device::is_gpu)) return gpus;
  const Listing listing(executor);
  for (const Listing::Entry& entry : listing.entries()) {
    const std::shared_ptr<Gpu>& gpu = devices[entry.node->placement.device].gpu;
    if (gpu != nullptr && std::ranges::count(gpus, gpu) == 0)
      gpus.push_back(gpu);
  }
  return gpus;
}

}  // namespace stepscope
