// Does what a step's watches ask with each tensor that they see.

#ifndef STEPSCOPE_RUNTIME_SESSION_WATCH_RECORDER_H_
#define STEPSCOPE_RUNTIME_SESSION_WATCH_RECORDER_H_

#include <mutex>

#include "proto/stepscope/watch.pb.h"
#include "runtime/devices/device.h"
#include "runtime/executor/step.h"
#include "runtime/graph/step_signature.h"
#include "runtime/ops/file_access.h"

namespace stepscope {

// Thread-safe. A recorder serves one step, and its arguments must outlive it.
class WatchRecorder final : public Watcher {
 public:
  WatchRecorder(absl::Span<const TensorWatch> watches,
                absl::Span<const WatchSite> sites,
                absl::Span<const Device> devices, const FileAccess& files)
      : watches_(watches), sites_(sites), devices_(devices), files_(files) {}

  absl::Status See(int site, const Tensor& tensor) override;

  // Call this after the step has ended.
  proto::WatchReport TakeReport() { return std::move(report_); }

 private:
  // As TensorFlow's debugger lays a dump out: an Event in
  // FOLDER/_tfdbg_device_DEVICE/NODE_PORT_OP_MICROS.
  absl::Status Dump(const WatchSite& site, const Tensor& result,
                    int64_t micros) const;

  const absl::Span<const TensorWatch> watches_;
  const absl::Span<const WatchSite> sites_;
  const absl::Span<const Device> devices_;
  const FileAccess& files_;
  std::mutex mutex_;
  proto::WatchReport report_;
  size_t report_bytes_ = 0;
  int64_t last_micros_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_WATCH_RECORDER_H_
