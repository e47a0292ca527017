#include "runtime/trace/import/chrome_event.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/strip.h"
#include "runtime/trace/spans.h"

namespace stepscope {

using Json = nlohmann::json;

const Json& Member(const Json& object, std::string_view key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found != object.end() ? *found : kNull;
}

std::string Text(const Json& value) {
  if (value.is_number()) return value.dump();
  return value.is_string() ? value.get<std::string>() : std::string();
}

std::optional<int64_t> Nanos(const Json& micros) {
  const Json number =
      micros.is_string() ? Json::parse(Text(micros), nullptr, false) : micros;
  if (!number.is_number()) return std::nullopt;
  // A double cannot hold a date in nanoseconds.
  return std::llround(std::clamp<long double>(number.get<long double>() * 1000,
                                              0, kLatestNanos));
}

ChromeEvent::ChromeEvent(const Json& json)
    : json(json),
      args(Member(json, "args")),
      phase(Text(Member(json, "ph"))),
      name(Text(Member(json, "name"))),
      thread(Text(Member(json, "pid")), Text(Member(json, "tid"))),
      time_ns(Nanos(Member(json, "ts"))) {}

void ChromeNames::Read(const ChromeEvent& event) {
  const std::string name = Text(Member(event.args, "name"));
  if (event.name == "process_name")
    processes[event.thread.first] = absl::StripSuffix(name, " Compute");
  if (event.name == "thread_name") threads[event.thread] = name;
}

std::string ChromeNames::OfProcess(const std::string& id) const {
  const auto found = processes.find(id);
  return found != processes.end() && !found->second.empty() ? found->second
                                                            : "process " + id;
}

std::string ChromeNames::OfThread(const ChromeThread& thread) const {
  const auto found = threads.find(thread);
  return found != threads.end() ? found->second : "";
}

}  // namespace stepscope
