#include "runtime/devices/gpu/gpu_trace.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// Keeps the trace of an endless loop from filling the memory.
constexpr size_t kMaxCalls = 200'000;

int64_t HostNanos() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

// An event, and the host's time at which it was reached.
struct Anchor {
  std::shared_ptr<StreamEvent> event;
  int64_t nanos = 0;
};

absl::StatusOr<Anchor> DropAnchor(Stream& stream) {
  ASSIGN_OR_RETURN(auto event, stream.Mark(/*timed=*/true));
  RETURN_IF_ERROR(event->WaitUntilReached());
  return Anchor{std::move(event), HostNanos()};
}

}  // namespace

GpuTrace::GpuTrace(GpuPlatform& platform)
    : tracer_(platform.NewTracer().value_or(nullptr)) {}

absl::Status GpuTrace::Observe(const DeviceObserver* observer, Stream& stream,
                               std::optional<CopyKind> copy, const char* name,
                               int64_t bytes,
                               absl::FunctionRef<absl::Status()> queue) {
  if (observer == nullptr || observer->trace == nullptr) return queue();
  return observer->trace->Add({{observer->node, copy, name, bytes}, &stream},
                              queue);
}

absl::Status GpuTrace::Add(Call call, absl::FunctionRef<absl::Status()> queue) {
  // Held throughout, so that no other node's work gets between the events.
  const std::lock_guard lock(mutex_);
  if (calls_.size() == kMaxCalls) return queue();
  call.span.launch_nanos = HostNanos();
  if (tracer_ != nullptr) {
    RETURN_IF_ERROR(tracer_->BeginTag(calls_.size()));
    calls_.push_back(std::move(call));
    absl::Status status = queue();
    status.Update(tracer_->EndTag());
    return status;
  }
  ASSIGN_OR_RETURN(call.begin, call.stream->Mark(/*timed=*/true));
  RETURN_IF_ERROR(queue());
  ASSIGN_OR_RETURN(call.end, call.stream->Mark(/*timed=*/true));
  calls_.push_back(std::move(call));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<GpuSpan>> GpuTrace::Finish() {
  const std::lock_guard lock(mutex_);
  // Waits for every stream too.
  std::map<const Stream*, Anchor> anchors;
  for (const Call& call : calls_) {
    if (anchors.contains(call.stream)) continue;
    ASSIGN_OR_RETURN(anchors[call.stream], DropAnchor(*call.stream));
  }
  std::vector<GpuSpan> spans;
  if (tracer_ != nullptr) {
    ASSIGN_OR_RETURN(std::vector<GpuActivity> activities, tracer_->Collect());
    for (GpuActivity& activity : activities) {
      if (activity.tag >= calls_.size()) continue;
      GpuSpan& span = spans.emplace_back(calls_[activity.tag].span);
      span.name = std::move(activity.name);
      span.start_nanos = activity.start_nanos;
      span.end_nanos = activity.end_nanos;
    }
  } else {
    for (const Call& call : calls_) {
      const Anchor& anchor = anchors[call.stream];
      ASSIGN_OR_RETURN(const int64_t ago,
                       anchor.event->NanosSince(*call.begin));
      ASSIGN_OR_RETURN(const int64_t duration,
                       call.end->NanosSince(*call.begin));
      GpuSpan& span = spans.emplace_back(call.span);
      span.start_nanos = anchor.nanos - ago;
      span.end_nanos = span.start_nanos + duration;
    }
  }
  std::ranges::stable_sort(spans, {}, &GpuSpan::start_nanos);
  return spans;
}

}  // namespace stepscope
