#include "runtime/trace/import/chrome_import.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "runtime/core/status_macros.h"
#include "runtime/trace/import/chrome_profile_reader.h"
#include "runtime/trace/import/profile_import.h"
#include "runtime/trace/import/timeline_reader.h"

namespace stepscope {
namespace {

using Json = nlohmann::json;

// An event has an object of arguments, which may hold a snapshot.
constexpr int kMaxDepth = 32;

class ChromeReader {
 public:
  void Read(const Json& json) {
    // The file's other lists have objects too.
    if (!json.contains("ph")) return;
    const ChromeEvent event(json);
    if (event.phase == "M") return names_.Read(event);
    status_.Update(TimelineReader::Takes(event) ? timeline_.Read(event)
                                                : others_.Read(event));
  }

  absl::Status Finish(proto::Run& run) && {
    RETURN_IF_ERROR(status_);
    ProfileEvents profile = std::move(others_).Finish(names_);
    if (!timeline_.has_ops()) {
      ImportProfile(std::move(profile), run);
      return absl::OkStatus();
    }
    profile.LeaveOut("events that are no ops", std::ssize(profile.events));
    profile.LeaveOut("events on lines that only repeat other lines",
                     timeline_.AddSteps(names_, *run.mutable_trace()));
    NoteLeftOut(profile, run);
    return absl::OkStatus();
  }

 private:
  // The first fault in the events read.
  absl::Status status_;
  ChromeNames names_;
  TimelineReader timeline_;
  ChromeProfileReader others_;
};

}  // namespace

absl::Status ImportChromeTrace(std::string_view json, proto::Run& run) {
  const bool is_array =
      absl::StripLeadingAsciiWhitespace(json).starts_with('[');
  const int event_depth = is_array ? 1 : 2;
  ChromeReader reader;
  bool in_event = false;
  // Each event is dropped once it is read, so the file is never one tree.
  const auto visit = [&](int depth, Json::parse_event_t what, Json& value) {
    if (depth != event_depth) return depth < kMaxDepth;
    if (what == Json::parse_event_t::object_start) return in_event = true;
    if (what == Json::parse_event_t::object_end) reader.Read(value);
    return in_event = false;
  };
  try {
    std::ignore = Json::parse(json, visit);
  } catch (const Json::parse_error& error) {
    // The format lets a bare array go without its closing bracket.
    if (error.byte <= json.size()) {
      return InvalidArgument(
          "it is not valid JSON at line ",
          1 + std::ranges::count(json.substr(0, error.byte), '\n'));
    }
    if (!is_array || in_event)
      return InvalidArgument("the JSON is cut short; copy the file again");
  } catch (const Json::exception& error) {
    return InvalidArgument("its JSON cannot be read: ", error.what());
  }
  return std::move(reader).Finish(run);
}

}  // namespace stepscope
