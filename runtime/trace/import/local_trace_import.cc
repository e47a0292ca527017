#include "runtime/trace/import/local_trace_import.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/profilers/trace_events.pb.h"
#include "re2/re2.h"
#include "runtime/core/status_macros.h"
#include "runtime/trace/import/tensorflow_spans.h"

namespace stepscope {
namespace {

using tensorflow::profiler::Trace;
using tensorflow::profiler::TraceEvent;

// Returns kNoRow for a thread that only repeats others.
int AddTrack(const Trace& trace, const TraceEvent& event,
             const absl::flat_hash_set<std::string_view>& repeated,
             ProfileEvents& profile) {
  const auto device = trace.devices().find(event.device_id());
  if (device == trace.devices().end() ||
      repeated.contains(device->second.name()))
    return kNoRow;
  const auto& threads = device->second.resources();
  const auto thread = threads.find(event.resource_id());
  std::optional<Track> track =
      Track::OfTensorFlow(device->second.name(),
                          thread != threads.end() ? thread->second.name() : "",
                          absl::StrCat(event.resource_id()));
  if (!track) return kNoRow;
  profile.tracks.push_back(*std::move(track));
  return static_cast<int>(profile.tracks.size()) - 1;
}

// The executor's events have the op only in their label, "NODE = OP(INPUTS)".
std::string NameOf(const TraceEvent& event) {
  static const LazyRE2 kLabel = {R"((\S+) = (\w+)\()"};
  const auto label = event.args().find("label");
  std::string node;
  std::string op;
  return label != event.args().end() &&
                 RE2::PartialMatch(label->second, *kLabel, &node, &op)
             ? absl::StrCat(node, ":", op)
             : event.name();
}

}  // namespace

absl::Status ReadLocalTrace(std::string_view bytes, ProfileEvents& profile) {
  Trace trace;
  if (!trace.ParseFromString(bytes))
    return InvalidArgument("it is a truncated or damaged local.trace");
  profile.hosts.emplace_back();
  absl::flat_hash_set<std::string_view> devices;
  for (const TraceEvent& event : trace.trace_events()) {
    if (const auto device = trace.devices().find(event.device_id());
        device != trace.devices().end())
      devices.insert(device->second.name());
  }
  const auto repeated = RepeatedDevices(devices);
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, int> tracks;
  for (const TraceEvent& event : trace.trace_events()) {
    const auto [track, is_new] =
        tracks.try_emplace({event.device_id(), event.resource_id()});
    if (is_new) track->second = AddTrack(trace, event, repeated, profile);
    if (track->second == kNoRow) {
      profile.LeaveOut("events on lines that only repeat other lines");
      continue;
    }
    EventFields fields;
    for (const auto& [key, value] : event.args())
      fields.Set(EventFields::KeyNamed(key), value);
    profile.Add(track->second, NameOf(event),
                static_cast<int64_t>(event.timestamp_ps() / 1000),
                static_cast<int64_t>(event.duration_ps() / 1000), fields);
  }
  return absl::OkStatus();
}

}  // namespace stepscope
