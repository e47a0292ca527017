#include "runtime/trace/import/xplane_import.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/arena.h"
#include "proto/tensorflow/xplane.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/trace/spans.h"

namespace stepscope {
namespace {

using tensorflow::profiler::XEvent;
using tensorflow::profiler::XEventMetadata;
using tensorflow::profiler::XLine;
using tensorflow::profiler::XPlane;
using tensorflow::profiler::XSpace;
using tensorflow::profiler::XStat;

class PlaneReader {
 public:
  explicit PlaneReader(const XPlane& plane) : plane_(plane) {
    for (const auto& [id, stat] : plane.stat_metadata())
      keys_[id] = EventFields::KeyNamed(stat.name());
  }

  // Returns null if there is no such stat.
  template <typename Stats>
  const XStat* Find(const Stats& stats, std::string_view name) const {
    const auto found = std::ranges::find_if(stats, [&](const XStat& stat) {
      return StatName(stat.metadata_id()) == name;
    });
    return found != stats.end() ? &*found : nullptr;
  }

  std::string_view TextOf(const XStat& stat) const {
    return stat.has_ref_value() ? StatName(stat.ref_value()) : stat.str_value();
  }

  void ReadLines(int64_t origin_ns, ProfileEvents& profile) const {
    for (const XLine& line : plane_.lines()) {
      std::optional<Track> track = Track::OfTensorFlow(
          plane_.name(), line.name(), absl::StrCat(line.id()));
      if (!track) {
        profile.LeaveOut(kDeviceLines, line.events_size());
        continue;
      }
      track->host = static_cast<int>(profile.hosts.size()) - 1;
      profile.tracks.push_back(*std::move(track));
      const int64_t start_ns =
          std::clamp<int64_t>(line.timestamp_ns(), 0, kLatestNanos - origin_ns);
      for (const XEvent& event : line.events())
        ReadEvent(event, origin_ns + start_ns, profile);
    }
  }

  void ReadPrograms(ProfileEvents& profile) const {
    for (const auto& [id, program] : plane_.event_metadata()) {
      if (const XStat* hlo = Find(program.stats(), "Hlo Proto"))
        profile.programs.try_emplace(program.name(), hlo->bytes_value());
    }
  }

 private:
  std::string_view StatName(int64_t id) const {
    const auto found = plane_.stat_metadata().find(id);
    if (found == plane_.stat_metadata().end()) return {};
    return found->second.name();
  }

  void ReadStat(const XStat& stat, EventFields& fields) const {
    const auto key = keys_.find(stat.metadata_id());
    if (key == keys_.end() || key->second == EventFields::Key::kIgnored) return;
    if (stat.has_int64_value()) {
      fields.Set(key->second, stat.int64_value());
    } else if (stat.has_uint64_value()) {
      fields.Set(key->second, static_cast<int64_t>(stat.uint64_value()));
    } else {
      fields.Set(key->second, TextOf(stat));
    }
  }

  void ReadEvent(const XEvent& event, int64_t line_ns,
                 ProfileEvents& profile) const {
    const auto found = plane_.event_metadata().find(event.metadata_id());
    const XEventMetadata& shared = found != plane_.event_metadata().end()
                                       ? found->second
                                       : XEventMetadata::default_instance();
    EventFields fields;
    for (const XStat& stat : shared.stats()) ReadStat(stat, fields);
    for (const XStat& stat : event.stats()) ReadStat(stat, fields);
    profile.Add(static_cast<int>(profile.tracks.size()) - 1, shared.name(),
                line_ns + event.offset_ps() / 1000, event.duration_ps() / 1000,
                fields);
  }

  const XPlane& plane_;
  absl::flat_hash_map<int64_t, EventFields::Key> keys_;
};

// Newer profilers count their lines' times from this date.
int64_t OriginOf(const XSpace& space) {
  for (const XPlane& plane : space.planes()) {
    if (plane.name() != "Task Environment") continue;
    if (const XStat* start =
            PlaneReader(plane).Find(plane.stats(), "profile_start_time")) {
      const auto origin = static_cast<int64_t>(std::min<uint64_t>(
          start->uint64_value() + start->int64_value(), kLatestNanos));
      const bool is_dated =
          std::ranges::any_of(space.planes(), [&](const XPlane& each) {
            return !each.lines().empty() &&
                   each.lines(0).timestamp_ns() > origin / 2;
          });
      return is_dated ? 0 : origin;
    }
  }
  return 0;
}

}  // namespace

absl::Status ReadXSpace(std::string_view bytes, std::string_view file_stem,
                        ProfileEvents& profile) {
  google::protobuf::Arena arena;
  XSpace& space = *google::protobuf::Arena::Create<XSpace>(&arena);
  if (!space.ParseFromString(bytes))
    return InvalidArgument("it is a truncated or damaged XSpace");
  profile.hosts.emplace_back(space.hostnames().empty() ? file_stem
                                                       : space.hostnames(0));
  for (const auto* texts : {&space.errors(), &space.warnings()})
    profile.warnings.insert(profile.warnings.end(), texts->begin(),
                            texts->end());
  const int64_t origin_ns = OriginOf(space);
  for (const XPlane& plane : space.planes()) {
    const PlaneReader reader(plane);
    reader.ReadLines(origin_ns, profile);
    if (plane.name() == "/host:metadata") reader.ReadPrograms(profile);
    if (!plane.name().starts_with("/device:GPU:")) continue;
    const XStat* name = reader.Find(plane.stats(), "gpu_device_name");
    profile.gpus.emplace_back(name != nullptr ? reader.TextOf(*name) : "GPU");
  }
  return absl::OkStatus();
}

}  // namespace stepscope
