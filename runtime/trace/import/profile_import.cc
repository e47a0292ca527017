#include "runtime/trace/import/profile_import.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "runtime/trace/import/absurd_times.h"
#include "runtime/trace/import/profile_steps.h"
#include "runtime/trace/trace_builder.h"

namespace stepscope {
namespace {

// A grid that no GPU could launch is left out.
void AddGrid(std::string_view kernel_details, proto::SpanDetail& detail) {
  for (std::string_view word : absl::StrSplit(kernel_details, ' ')) {
    if (!absl::ConsumePrefix(&word, detail.grid().empty() ? "grid:" : "block:"))
      continue;
    for (const std::string_view text : absl::StrSplit(word, ',')) {
      int32_t size = 0;
      if (!absl::SimpleAtoi(text, &size) || size < 1)
        return detail.clear_grid();
      detail.add_grid(size);
    }
  }
  if (detail.grid_size() != 6) detail.clear_grid();
}

// No profile lasts for a day.
constexpr int64_t kLongestProfileNanos = int64_t{86'400} * 1'000'000'000;
constexpr size_t kMostWarnings = 5;

void SetAsideAbsurdEvents(ProfileEvents& profile, proto::Run& run) {
  // Each host has a clock of its own.
  std::vector<std::vector<int64_t>> begins(profile.hosts.size());
  for (const ProfileEvent& event : profile.events)
    begins[profile.tracks[event.track].host].push_back(event.begin_ns);
  std::vector<PlausibleTimes> hosts;
  hosts.reserve(begins.size());
  for (auto& own : begins)
    hosts.emplace_back(std::move(own), kLongestProfileNanos);
  TextId name = 0;
  const size_t count =
      std::erase_if(profile.events, [&](const ProfileEvent& event) {
        const bool is_absurd = !hosts[profile.tracks[event.track].host].Allow(
            event.begin_ns, event.duration_ns);
        if (is_absurd) name = event.name;
        return is_absurd;
      });
  if (count > 0)
    run.add_notes(
        AbsurdTimesNote(static_cast<int64_t>(count), profile.texts[name]));
}

// A shape is spelled "[2,3]".
void AddOutput(const MemoryEvent& memory, const TextTable& texts,
               proto::SpanDetail& detail) {
  proto::TracedTensor& tensor = *detail.add_outputs();
  tensor.set_port(detail.outputs_size() - 1);
  tensor.set_dtype(static_cast<tensorflow::DataType>(memory.dtype));
  tensor.set_bytes(memory.bytes);
  tensor.set_allocator(texts[memory.allocator]);
  for (const std::string_view word :
       absl::StrSplit(texts[memory.shape], absl::ByAnyChar("[,]"))) {
    if (int64_t size = 0; absl::SimpleAtoi(word, &size)) tensor.add_dims(size);
  }
}

class StepWriter {
 public:
  StepWriter(const UnderstoodProfile& understood, proto::Trace& trace)
      : understood_(understood),
        profile_(understood.profile),
        builder_(trace),
        rows_(understood.size(), kNoRow) {
    for (const Track& track : profile_.tracks) AddLane(track);
    // To an analysis, what is said first of a name stands.
    for (const auto& is_next : {&IsGpuWork, &IsOfGraph}) {
      for (int i = 0; i < understood.size(); ++i) {
        if (is_next(understood.meanings[i].kind)) NodeOf(i);
      }
    }
  }

  // `events` are in the profile's order.
  void Write(const std::vector<int>& events, TimeRange range) {
    FindInnerEvents(events);
    builder_.BeginStep(static_cast<int>(events.size()));
    // Launches come first, so that the GPU's work can name their rows.
    for (const bool is_gpu_work : {false, true}) {
      for (const int i : events) {
        const proto::SpanKind kind = understood_.meanings[i].kind;
        if (IsOnTimeline(kind) && IsGpuWork(kind) == is_gpu_work)
          AddSpans(i, range);
      }
    }
    builder_.SetRange(range);
    AddMemory(events, range);
    builder_.EndStep();
    for (const int i : events) rows_[i] = kNoRow;
  }

  void Finish() { builder_.Finish(); }

 private:
  // What an op's event encloses.
  struct Inner {
    std::vector<int> ops;
    proto::SpanDetail outputs;
  };

  void AddLane(const Track& track) {
    std::string device = track.device;
    if (profile_.hosts.size() > 1)
      device = absl::StrCat("/host:", profile_.hosts[track.host], device);
    const uint32_t thread = track.is_stream() ? 0 : threads_[device]++;
    lanes_.push_back(
        builder_.LaneOf(device, track.stream, thread, track.thread_name));
    devices_.push_back(builder_.NameOf(device));
  }

  int NodeOf(int i) {
    const EventMeaning& meaning = understood_.meanings[i];
    const int device = devices_[understood_.event(i).track];
    const auto [known, is_new] =
        nodes_.try_emplace({meaning.node, meaning.op, device});
    if (is_new) {
      known->second = builder_.AddNode(profile_.texts[meaning.node],
                                       profile_.texts[meaning.op],
                                       builder_.trace().names(device));
    }
    return known->second;
  }

  const MemoryEvent* MemoryOf(int i) const {
    const ProfileEvent& event = understood_.event(i);
    return event.mark == ProfileEvent::Mark::kMemory
               ? &profile_.memory[event.link]
               : nullptr;
  }

  void FindInnerEvents(const std::vector<int>& events) {
    inner_.clear();
    for (const int i : events) {
      const int op = understood_.EnclosingOp(i);
      if (op == kNoRow) continue;
      const proto::SpanKind kind = understood_.meanings[i].kind;
      if ((IsNodeTime(kind) || kind == proto::SPAN_INPUT_WAIT) &&
          IsNodeTime(understood_.meanings[op].kind))
        inner_[op].ops.push_back(i);
      if (const MemoryEvent* memory = MemoryOf(i);
          memory != nullptr && memory->dtype != 0)
        AddOutput(*memory, profile_.texts, inner_[op].outputs);
    }
  }

  int DetailOfGpuWork(int i) {
    const ProfileEvent& event = understood_.event(i);
    const bool is_copy = IsCopy(understood_.meanings[i].kind);
    const auto [known, is_new] = gpu_details_.try_emplace(
        {is_copy ? 0 : event.name, event.kernel_details,
         is_copy ? event.bytes : -1});
    if (!is_new) return known->second;
    const auto [kernel, kernel_details, bytes] = known->first;
    proto::SpanDetail detail;
    detail.set_kernel(profile_.texts[kernel]);
    AddGrid(profile_.texts[kernel_details], detail);
    if (bytes >= 0) detail.set_copied_bytes(bytes);
    return known->second = builder_.DetailOf(detail);
  }

  void AddSpans(int i, TimeRange range) {
    const ProfileEvent& event = understood_.event(i);
    const EventMeaning& meaning = understood_.meanings[i];
    TraceSpan span = {.start_unix_ns = event.begin_ns,
                      .duration_ns = event.duration_ns,
                      .node = NodeOf(i),
                      .lane = lanes_[event.track],
                      .kind = meaning.kind};
    if (IsGpuWork(span.kind)) span.detail = DetailOfGpuWork(i);
    if (meaning.launch != kNoRow) span.launch = rows_[meaning.launch];
    // A call such as the profiler's own may last far beyond the step.
    if (span.kind == proto::SPAN_HOST)
      span.duration_ns =
          std::min(event.end_ns(), range.end_ns) - event.begin_ns;
    const auto inner = inner_.find(i);
    if (inner != inner_.end())
      span.detail = builder_.DetailOf(inner->second.outputs);
    if (inner == inner_.end() || inner->second.ops.empty()) {
      rows_[i] = builder_.AddSpan(span);
      return;
    }
    // Only the time between the inner ops is this op's own.
    TraceSpan part = span;
    span.kind = proto::SPAN_HOST;
    span.detail = 0;
    rows_[i] = builder_.AddSpan(span);
    const auto add_until = [&](int64_t end_ns) {
      part.duration_ns = std::min(end_ns, event.end_ns()) - part.start_unix_ns;
      if (part.duration_ns <= 0 && part.is_resumed) return;
      builder_.AddSpan(part);
      part.is_resumed = true;
    };
    for (const int op : inner->second.ops) {
      add_until(understood_.event(op).begin_ns);
      part.start_unix_ns =
          std::max(part.start_unix_ns, understood_.event(op).end_ns());
    }
    add_until(event.end_ns());
  }

  // An allocator's first change is what it held when the step began.
  void AddMemory(std::vector<int> events, TimeRange range) {
    std::erase_if(events, [&](int i) { return MemoryOf(i) == nullptr; });
    std::ranges::stable_sort(
        events, {}, [&](int i) { return understood_.event(i).begin_ns; });
    absl::flat_hash_map<std::pair<int, TextId>, int> counters;
    for (const int i : events) {
      const MemoryEvent& memory = *MemoryOf(i);
      const int64_t time_ns = understood_.event(i).begin_ns;
      const int host = understood_.track(i).host;
      const auto [counter, is_new] =
          counters.try_emplace({host, memory.allocator});
      if (is_new) {
        counter->second = builder_.NameOf(absl::StrCat(
            profile_.texts[memory.allocator],
            profile_.hosts.size() > 1 ? " on " + profile_.hosts[host] : ""));
        builder_.AddChange(
            {std::min(range.begin_ns, time_ns), counter->second,
             std::max<int64_t>(memory.bytes_in_use - memory.bytes, 0)});
      }
      int owner = understood_.EnclosingOp(i);
      if (owner == kNoRow) owner = understood_.meanings[i].parent;
      builder_.AddChange({time_ns, counter->second, memory.bytes,
                          owner != kNoRow ? rows_[owner] : kNoRow,
                          memory.address});
    }
  }

  const UnderstoodProfile& understood_;
  const ProfileEvents& profile_;
  TraceBuilder builder_;
  // For each track, its lane and the name of its device.
  std::vector<int> lanes_;
  std::vector<int> devices_;
  absl::flat_hash_map<std::string, uint32_t> threads_;
  absl::flat_hash_map<std::tuple<TextId, TextId, int>, int> nodes_;
  absl::flat_hash_map<std::tuple<TextId, TextId, int64_t>, int> gpu_details_;
  // For each event of the present step, its row.
  std::vector<int> rows_;
  absl::flat_hash_map<int, Inner> inner_;
};

// Returns the events of each step, and notes those that no step has.
std::vector<std::vector<int>> EventsByStep(const UnderstoodProfile& understood,
                                           const ProfileSteps& steps) {
  std::vector<std::vector<int>> events(steps.ranges.size());
  int64_t outside = 0;
  double outside_nanos = 0;
  int64_t instants = 0;
  for (int i = 0; i < understood.size(); ++i) {
    const ProfileEvent& event = understood.event(i);
    const proto::SpanKind kind = understood.meanings[i].kind;
    if (!IsOnTimeline(kind) && event.mark != ProfileEvent::Mark::kMemory) {
      ++instants;
    } else if (steps.step_of[i] != kNoRow) {
      events[steps.step_of[i]].push_back(i);
    } else {
      ++outside;
      if (IsNodeTime(kind) && understood.EnclosingOp(i) == kNoRow)
        outside_nanos += static_cast<double>(event.duration_ns);
    }
  }
  understood.profile.LeaveOut(kInstants, instants);
  std::string what = "events before the first step or after the last";
  if (outside_nanos > 0)
    absl::StrAppendFormat(&what, ", whose ops took %.3f ms",
                          outside_nanos / 1e6);
  understood.profile.LeaveOut(what, outside);
  return events;
}

}  // namespace

void NoteLeftOut(const ProfileEvents& profile, proto::Run& run) {
  std::vector<std::string> parts;
  parts.reserve(profile.left_out.size());
  for (const auto& [what, count] : profile.left_out)
    parts.push_back(absl::StrCat(what, " (", count, ")"));
  if (!parts.empty())
    run.add_notes(absl::StrCat(
        "Left out of the trace: ", absl::StrJoin(parts, "; "), "."));
}

void ImportProfile(ProfileEvents profile, proto::Run& run) {
  SetAsideAbsurdEvents(profile, run);
  UnderstoodProfile understood(profile);
  UnderstandThreads(understood);
  UnderstandStreams(understood);
  const ProfileSteps steps = FindSteps(understood);
  const std::vector<std::vector<int>> events = EventsByStep(understood, steps);
  StepWriter writer(understood, *run.mutable_trace());
  for (size_t step = 0; step < events.size(); ++step) {
    if (!events[step].empty()) writer.Write(events[step], steps.ranges[step]);
  }
  writer.Finish();

  run.set_ran_xla(std::ranges::any_of(profile.events, &ProfileEvent::hlo_op));
  if (!steps.note.empty()) run.add_notes(steps.note);
  NoteLeftOut(profile, run);
  for (const std::string& warning :
       absl::MakeConstSpan(profile.warnings).subspan(0, kMostWarnings))
    run.add_notes("The profiler reported: " + warning);
  run.mutable_machine()->set_host_name(absl::StrJoin(profile.hosts, ", "));
  run.mutable_machine()->mutable_gpus()->Add(profile.gpus.begin(),
                                             profile.gpus.end());
}

}  // namespace stepscope
