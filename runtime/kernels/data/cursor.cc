#include "runtime/kernels/data/cursor.h"

#include <chrono>
#include <utility>

namespace stepscope {
namespace {

struct Mark final : Object {
  std::string_view kind() const override { return "a session"; }
};

// A slow call is timed even if no step is being traced, because one may begin
// before the call ends. Fast stages only look now and then whether they still
// are.
constexpr int64_t kSlowCallNanos = 5'000;
constexpr int kUntimedCalls = 64;

}  // namespace

int64_t NowNanos() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

Cursor AsStage(std::string_view name, Cursor cursor) {
  return
      [name, cursor = std::move(cursor), stage = std::shared_ptr<const Stage>(),
       untimed = 0](const ElementRequest& request) mutable {
        if (stage == nullptr)
          stage = std::make_shared<Stage>(request.stage, name);
        const ElementRequest own = {request.resources, request.pipeline, stage};
        StageLog* log = request.pipeline->host.stage_log.get();
        if (log == nullptr) return cursor(own);
        if (untimed > 0 && !log->is_recording()) {
          --untimed;
          return cursor(own);
        }
        const int64_t start = NowNanos();
        NextElement next = cursor(own);
        const int64_t end = NowNanos();
        untimed = end - start < kSlowCallNanos ? kUntimedCalls : 0;
        if (log->is_recording())
          log->Add({stage, std::this_thread::get_id(), start, end});
        return next;
      };
}

absl::StatusOr<Tensor> SessionMark(const KernelHost& host) {
  return host.own_resources.FindOrCreate(
      "_datasets", "session", [] { return std::make_shared<Mark>(); });
}

}  // namespace stepscope
