#include "runtime/devices/gpu/gpu_trace.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/container/flat_hash_map.h"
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

// Adds a span for each kernel or copy that one launch became.
void AddSpans(const GpuSpan& launch, absl::Span<const GpuActivity> activities,
              std::vector<GpuSpan>& spans) {
  const auto longest =
      std::ranges::max_element(activities, {}, [](const GpuActivity& each) {
        return each.end_nanos - each.start_nanos;
      });
  for (const GpuActivity& activity : activities) {
    GpuSpan& span = spans.emplace_back(launch);
    span.name = activity.name;
    span.grid = activity.grid;
    span.start_nanos = activity.start_nanos;
    span.end_nanos = activity.end_nanos;
    if (&activity != &*longest) span.facts.reset();
  }
}

// Sorts the records by the graph's nodes, or returns nothing unless each id has
// exactly one record. CUPTI's ids for a graph and for its instance may agree
// only in their low 32 bits.
std::optional<std::vector<std::vector<GpuActivity>>> MatchRecords(
    const ExpectedReplay& expected, absl::Span<const GpuActivity> activities) {
  absl::flat_hash_map<uint32_t, size_t> unseen;
  for (size_t node = 0; node < expected.ids.size(); ++node) {
    for (const uint64_t id : expected.ids[node]) {
      if (!unseen.emplace(static_cast<uint32_t>(id), node).second)
        return std::nullopt;
    }
  }
  std::vector<std::vector<GpuActivity>> by_node(expected.ids.size());
  for (const GpuActivity& activity : activities) {
    const auto node =
        unseen.extract(static_cast<uint32_t>(activity.graph_node));
    if (node.empty()) return std::nullopt;
    by_node[node.mapped()].push_back(activity);
  }
  if (!unseen.empty()) return std::nullopt;
  return by_node;
}

void AddSpansOfReplay(const GpuSpan& replay, ExpectedReplay& expected,
                      absl::Span<const GpuActivity> activities,
                      std::vector<GpuSpan>& spans) {
  if (const auto by_node = MatchRecords(expected, activities)) {
    for (size_t node = 0; node < by_node->size(); ++node) {
      GpuSpan launch = expected.spans[node];
      if (launch.node == nullptr) launch.node = replay.node;
      launch.launch_nanos = replay.launch_nanos;
      launch.is_of_replay = true;
      AddSpans(launch, (*by_node)[node], spans);
    }
    return;
  }
  expected.has_mismatched = true;
  if (activities.empty()) return;
  GpuSpan& whole = spans.emplace_back(replay);
  whole.start_nanos =
      std::ranges::min(activities, {}, &GpuActivity::start_nanos).start_nanos;
  whole.end_nanos =
      std::ranges::max(activities, {}, &GpuActivity::end_nanos).end_nanos;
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

absl::Status GpuTrace::AddLaunch(GpuSpan span, Stream& stream,
                                 absl::FunctionRef<absl::Status()> queue) {
  return Add({std::move(span), &stream}, queue);
}

absl::Status GpuTrace::AddReplay(const void* node, Stream& stream,
                                 std::shared_ptr<ExpectedReplay> expected,
                                 absl::FunctionRef<absl::Status()> queue) {
  return Add({.span = {.node = node, .name = "cuda_graph"},
              .stream = &stream,
              .replay = std::move(expected)},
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
    std::vector<std::vector<GpuActivity>> by_tag(calls_.size());
    for (GpuActivity& activity : activities) {
      if (activity.tag < calls_.size())
        by_tag[activity.tag].push_back(std::move(activity));
    }
    for (size_t tag = 0; tag < calls_.size(); ++tag) {
      const Call& call = calls_[tag];
      if (call.replay != nullptr) {
        AddSpansOfReplay(call.span, *call.replay, by_tag[tag], spans);
      } else {
        AddSpans(call.span, by_tag[tag], spans);
      }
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
