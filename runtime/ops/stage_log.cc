#include "runtime/ops/stage_log.h"

#include "absl/strings/str_cat.h"

namespace stepscope {

std::string Stage::Path() const {
  return absl::StrCat(reader != nullptr ? reader->Path() : "Iterator",
                      "::", name);
}

StageLog::Recording::Recording(StageLog& log, std::vector<StageCall>& calls)
    : log_(log), calls_(calls) {
  const std::lock_guard lock(log_.mutex_);
  log_.recordings_.push_back(&calls_);
  log_.is_recording_ = true;
}

StageLog::Recording::~Recording() {
  const std::lock_guard lock(log_.mutex_);
  std::erase(log_.recordings_, &calls_);
  log_.is_recording_ = !log_.recordings_.empty();
}

void StageLog::Add(const StageCall& call) {
  const std::lock_guard lock(mutex_);
  for (std::vector<StageCall>* calls : recordings_) {
    if (calls->size() < kMaxCalls) calls->push_back(call);
  }
}

}  // namespace stepscope
