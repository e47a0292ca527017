// Reads the Chrome traces of TensorFlow's and JAX's profiler, of PyTorch's, and
// of any other program.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_CHROME_PROFILE_READER_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_CHROME_PROFILE_READER_H_

#include <map>
#include <vector>

#include "absl/status/status.h"
#include "runtime/trace/import/chrome_event.h"
#include "runtime/trace/import/profile_events.h"

namespace stepscope {

class ChromeProfileReader {
 public:
  absl::Status Read(const ChromeEvent& event);

  // Only the whole file tells which profiler wrote it, and so what its threads
  // are.
  ProfileEvents Finish(const ChromeNames& names) &&;

 private:
  struct Thread {
    int track = 0;
    // Set if PyTorch lists GPU work on it.
    std::string gpu;
    // The "B" events that await their "E".
    std::vector<nlohmann::json> open;
  };

  Thread& ThreadOf(const ChromeEvent& event);
  void Add(const ChromeEvent& event, int64_t duration_ns);
  // Returns nothing if the thread's events are left out.
  std::optional<Track> Describe(const ChromeThread& id, const Thread& thread,
                                const ChromeNames& names,
                                bool is_tensorflow) const;

  ProfileEvents profile_;
  std::map<ChromeThread, Thread> threads_;
  bool is_pytorch_ = false;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_CHROME_PROFILE_READER_H_
