#include "runtime/trace/import/chrome_profile_reader.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "runtime/core/status_macros.h"
#include "runtime/trace/import/tensorflow_spans.h"

namespace stepscope {
namespace {

using Key = EventFields::Key;

constexpr char kHalfSpans[] = "spans without a beginning or an end";

bool IsAnyOf(std::string_view word,
             std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

// The categories are in lower case. Older versions of PyTorch have the shorter
// ones.
bool IsPyTorchGpuWork(std::string_view category, const nlohmann::json& args) {
  return IsAnyOf(category,
                 {"kernel", "gpu_memcpy", "gpu_memset", "memcpy", "memset"}) &&
         args.contains("correlation");
}

bool IsPyTorchSummary(std::string_view category, std::string_view name) {
  return IsAnyOf(category, {"gpu_user_annotation", "cuda_sync"}) ||
         (category == "trace" && name.starts_with("PyTorch Profiler"));
}

// PyTorch numbers the CPU as -1.
std::string PyTorchAllocator(const nlohmann::json& args) {
  const std::string device = Text(Member(args, "Device Id"));
  return device.starts_with('-') ? "cpu" : "cuda:" + device;
}

// Spells a kernel's grid as TensorFlow does. Empty for any other event.
std::string PyTorchGrid(const nlohmann::json& args) {
  std::string text;
  for (const char* key : {"grid", "block"}) {
    const nlohmann::json& sizes = Member(args, key);
    if (!sizes.is_array() || sizes.size() != 3) return "";
    absl::StrAppend(&text, " ", key, ":", Text(sizes[0]), ",", Text(sizes[1]),
                    ",", Text(sizes[2]));
  }
  return text;
}

}  // namespace

ChromeProfileReader::Thread& ChromeProfileReader::ThreadOf(
    const ChromeEvent& event) {
  const int next = static_cast<int>(threads_.size());
  return threads_.try_emplace(event.thread, Thread{next}).first->second;
}

absl::Status ChromeProfileReader::Read(const ChromeEvent& event) {
  const std::optional<int64_t> duration = Nanos(Member(event.json, "dur"));
  const bool is_span = IsAnyOf(event.phase, {"X", "B", "E"});
  if (!event.time_ns) {
    if (is_span)
      return InvalidArgument("the event '", event.name,
                             "' has no number as its 'ts'");
    profile_.LeaveOut(kInstants);
  } else if (event.phase == "X") {
    // The format lets an instant go without a duration, but not with a bad one.
    if (!duration && event.json.contains("dur"))
      return InvalidArgument("the event '", event.name,
                             "' has no number as its 'dur'");
    Add(event, duration.value_or(0));
  } else if (event.phase == "B") {
    ThreadOf(event).open.push_back(event.json);
  } else if (event.phase == "E" && !ThreadOf(event).open.empty()) {
    std::vector<nlohmann::json>& open = ThreadOf(event).open;
    const ChromeEvent begun(open.back());
    Add(begun, *event.time_ns - begun.time_ns.value_or(0));
    open.pop_back();
  } else if (event.name == "[memory]" ||
             event.args.contains("allocator_name")) {
    Add(event, 0);
  } else if (IsAnyOf(event.phase, {"b", "e", "S", "F"})) {
    profile_.LeaveOut("asynchronous events, which belong to no thread");
  } else {
    profile_.LeaveOut(is_span ? kHalfSpans : kInstants);
  }
  return absl::OkStatus();
}

void ChromeProfileReader::Add(const ChromeEvent& event, int64_t duration_ns) {
  const std::string category = Text(Member(event.json, "cat"));
  const std::string lower = absl::AsciiStrToLower(category);
  is_pytorch_ |= event.args.contains("External id") || lower == "cpu_op";
  if (IsPyTorchSummary(lower, event.name))
    return profile_.LeaveOut("events that only sum up others");
  Thread& thread = ThreadOf(event);
  if (IsPyTorchGpuWork(lower, event.args)) {
    thread.gpu = event.args.contains("device")
                     ? Text(Member(event.args, "device"))
                     : event.thread.first;
  }
  EventFields fields{.category = category};
  for (const auto& [name, value] : event.args.items()) {
    const Key key = EventFields::KeyNamed(name);
    if (value.is_string()) {
      fields.Set(key, value.get_ref<const std::string&>());
    } else if (value.is_number_integer()) {
      fields.Set(key, value.get<int64_t>());
    }
  }
  const std::string allocator =
      event.name == "[memory]" ? PyTorchAllocator(event.args) : "";
  if (!allocator.empty()) fields.Set(Key::kAllocator, allocator);
  const std::string grid = PyTorchGrid(event.args);
  if (!grid.empty()) fields.Set(Key::kKernelDetails, grid);
  profile_.Add(thread.track, event.name, event.time_ns.value_or(0), duration_ns,
               fields);
}

std::optional<Track> ChromeProfileReader::Describe(const ChromeThread& id,
                                                   const Thread& thread,
                                                   const ChromeNames& names,
                                                   bool is_tensorflow) const {
  const std::string process = names.OfProcess(id.first);
  const std::string name = names.OfThread(id);
  if (is_tensorflow) return Track::OfTensorFlow(process, name, id.second);
  if (!thread.gpu.empty())
    return Track{"/device:GPU:" + thread.gpu, "stream:" + id.second};
  return Track{.device = is_pytorch_ ? "/device:CPU:0" : process,
               .thread_name = name.empty() ? "thread " + id.second : name,
               .is_plain = !is_pytorch_};
}

ProfileEvents ChromeProfileReader::Finish(const ChromeNames& names) && {
  absl::flat_hash_set<std::string_view> processes;
  bool is_tensorflow = false;
  for (const auto& [id, name] : names.processes) {
    processes.insert(name);
    is_tensorflow |= absl::StrContains(name, "/host:") ||
                     absl::StrContains(name, "/device:");
  }
  const auto repeated = RepeatedDevices(processes);
  profile_.hosts.emplace_back();
  profile_.tracks.resize(threads_.size());
  std::vector<bool> is_left_out(threads_.size());
  for (const auto& [id, thread] : threads_) {
    const std::optional<Track> track =
        Describe(id, thread, names, is_tensorflow);
    is_left_out[thread.track] =
        !track || repeated.contains(names.OfProcess(id.first));
    profile_.tracks[thread.track] = track.value_or(Track());
    profile_.LeaveOut(kHalfSpans, std::ssize(thread.open));
  }
  const size_t derived = std::erase_if(
      profile_.events,
      [&](const ProfileEvent& event) { return is_left_out[event.track]; });
  profile_.LeaveOut(kDeviceLines, static_cast<int64_t>(derived));
  return std::move(profile_);
}

}  // namespace stepscope
