// One event of a Chrome trace, whose writers are lax about types.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_CHROME_EVENT_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_CHROME_EVENT_H_

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace stepscope {

// Returns a null value if there is no such member.
const nlohmann::json& Member(const nlohmann::json& object,
                             std::string_view key);

// Returns a string or a number as text, and anything else as "".
std::string Text(const nlohmann::json& value);

// Takes a number of microseconds, which some writers put in quotes.
std::optional<int64_t> Nanos(const nlohmann::json& micros);

// A process's id and a thread's id, either of which may be any text.
using ChromeThread = std::pair<std::string, std::string>;

struct ChromeEvent {
  explicit ChromeEvent(const nlohmann::json& json);

  const nlohmann::json& json;
  const nlohmann::json& args;
  std::string phase;
  std::string name;
  ChromeThread thread;
  std::optional<int64_t> time_ns;
};

// What the metadata events call the processes and the threads.
struct ChromeNames {
  void Read(const ChromeEvent& event);
  // A process without a name is called by its id.
  std::string OfProcess(const std::string& id) const;
  std::string OfThread(const ChromeThread& thread) const;

  std::map<std::string, std::string> processes;
  std::map<ChromeThread, std::string> threads;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_CHROME_EVENT_H_
