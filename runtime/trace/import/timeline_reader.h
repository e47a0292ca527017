// Reads the Chrome traces of TensorFlow 1's timeline.py and of our own export,
// whose events name their node, its op and its inputs.

#ifndef STEPSCOPE_RUNTIME_TRACE_IMPORT_TIMELINE_READER_H_
#define STEPSCOPE_RUNTIME_TRACE_IMPORT_TIMELINE_READER_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "runtime/trace/import/chrome_event.h"
#include "runtime/trace/import/tensorflow_spans.h"

namespace stepscope {

class TimelineReader {
 public:
  // Whether the event is an op or a tensor of such a trace.
  static bool Takes(const ChromeEvent& event);

  absl::Status Read(const ChromeEvent& event);
  bool has_ops() const { return !spans_.empty(); }

  // Returns the number of events that only repeat others, and are left out.
  int64_t AddSteps(const ChromeNames& names, proto::Trace& trace);

 private:
  struct Span {
    ChromeThread thread;
    std::string step;
    TimedOp op;
  };
  struct Snapshot {
    proto::TracedTensor tensor;
    uint64_t address = 0;
  };

  static Snapshot ReadSnapshot(int port, std::string_view text);
  static size_t CountFirstStep(absl::Span<const Span> spans);
  int64_t AddStep(absl::Span<const Span> spans, const ChromeNames& names,
                  NamedTraceBuilder& builder);
  void AddOutputs(const TimedOp& op, TraceBuilder& builder, TraceSpan& row);

  std::vector<Span> spans_;
  // By node, and then by time.
  std::map<std::string, std::multimap<int64_t, Snapshot>> outputs_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_TRACE_IMPORT_TIMELINE_READER_H_
