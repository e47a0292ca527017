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

class StageCursor final : public Cursor::State {
 public:
  StageCursor(std::string_view name, Cursor cursor)
      : name_(name), cursor_(std::move(cursor)) {}

  NextElement Next(const ElementRequest& request) override {
    if (stage_ == nullptr)
      stage_ = std::make_shared<Stage>(request.stage, name_);
    NextElement next = Timed({request.resources, request.pipeline, stage_});
    if (!next.ok() || !*next) return next;
    // Only a damaged bookmark can hold such an element.
    if ((*next)->empty()) return InvalidArgument("an element has no tensors");
    ++elements_;
    return next;
  }

  void Keep(Bookmark& bookmark) override {
    bookmark.EnterStage(name_, elements_);
    bookmark.Keep(cursor_);
    bookmark.LeaveStage();
  }

 private:
  NextElement Timed(const ElementRequest& request) {
    StageLog* log = request.pipeline->host.stage_log.get();
    if (log == nullptr) return cursor_(request);
    if (untimed_ > 0 && !log->is_recording()) {
      --untimed_;
      return cursor_(request);
    }
    const int64_t start = NowNanos();
    NextElement next = cursor_(request);
    const int64_t end = NowNanos();
    untimed_ = end - start < kSlowCallNanos ? kUntimedCalls : 0;
    if (log->is_recording())
      log->Add({stage_, std::this_thread::get_id(), start, end});
    return next;
  }

  const std::string_view name_;
  Cursor cursor_;
  std::shared_ptr<const Stage> stage_;
  int untimed_ = 0;
  int64_t elements_ = 0;
};

}  // namespace

void Cursor::Keep(Bookmark& bookmark) {
  if (bookmark.Flag(is_open())) {
    bookmark.Require(is_open());
    if (bookmark.ok()) state_->Keep(bookmark);
  } else if (bookmark.is_restoring()) {
    Close();
  }
}

void Cursor::Keep(Bookmark& bookmark,
                  absl::FunctionRef<absl::StatusOr<Cursor>()> open) {
  if (!bookmark.Flag(is_open())) return;
  if (bookmark.is_restoring()) {
    absl::StatusOr<Cursor> opened = open();
    if (!opened.ok()) return bookmark.Fail(opened.status());
    *this = *std::move(opened);
  }
  state_->Keep(bookmark);
}

int64_t NowNanos() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

Cursor AsStage(std::string_view name, Cursor cursor) {
  return Cursor::Make<StageCursor>(name, std::move(cursor));
}

absl::StatusOr<Tensor> SessionMark(const KernelHost& host) {
  return host.own_resources.FindOrCreate(
      "_datasets", "session", [] { return std::make_shared<Mark>(); });
}

}  // namespace stepscope
