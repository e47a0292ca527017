// One pass over a dataset: a chain of cursors, one for each stage, through
// which an iterator pulls elements.

#ifndef STEPSCOPE_RUNTIME_KERNELS_DATA_CURSOR_H_
#define STEPSCOPE_RUNTIME_KERNELS_DATA_CURSOR_H_

#include <functional>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "runtime/kernels/data/bookmark.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/stage_log.h"

namespace stepscope {

using Element = std::vector<Tensor>;

// What the stages of one pass share.
struct Pipeline {
  // See SessionMark.
  Tensor session;
  const KernelHost& host;
  // Null if no stage may run ahead.
  std::shared_ptr<BackgroundWork> background;
  // See StepResources::iterator_state.
  ResourceStore state;
};

// Who asks for an element: a step, or a thread that runs ahead of the steps.
struct ElementRequest {
  const StepResources& resources;
  const std::shared_ptr<Pipeline>& pipeline;
  // The stage that asks, or null.
  const std::shared_ptr<const Stage>& stage;
};

// Nothing at the end, and from then on.
using NextElement = absl::StatusOr<std::optional<Element>>;

// Gives the elements of one stage. It is called by one thread at a time. Copies
// share one position. A cursor that is not open has no elements.
class Cursor {
 public:
  class State {
   public:
    virtual ~State() = default;
    virtual NextElement Next(const ElementRequest& request) = 0;
    // Lists all that Next changes. To restore, the state is new.
    virtual void Keep(Bookmark& bookmark) = 0;
  };

  Cursor() = default;
  explicit Cursor(std::shared_ptr<State> state) : state_(std::move(state)) {}

  template <typename Derived, typename... Arguments>
  static Cursor Make(Arguments&&... arguments) {
    return Cursor(
        std::make_shared<Derived>(std::forward<Arguments>(arguments)...));
  }

  NextElement operator()(const ElementRequest& request) const {
    if (!is_open()) return std::nullopt;
    return state_->Next(request);
  }

  bool is_open() const { return state_ != nullptr; }
  // This stops whatever runs ahead.
  void Close() { state_ = nullptr; }

  // To restore an open cursor, this one must be open too.
  void Keep(Bookmark& bookmark);
  // The same for a cursor that is opened late. `open` opens it again.
  void Keep(Bookmark& bookmark,
            absl::FunctionRef<absl::StatusOr<Cursor>()> open);

 private:
  std::shared_ptr<State> state_;
};

// Returns a cursor that calls `next(request, values...)`. Only the values may
// change from call to call, and a bookmark keeps them.
template <typename Function, typename... Values>
Cursor CursorOf(Function next, Values... values) {
  struct State final : Cursor::State {
    explicit State(Function next, Values... values)
        : next(std::move(next)), values(std::move(values)...) {}
    NextElement Next(const ElementRequest& request) override {
      return std::apply(
          [&](Values&... each) -> NextElement {
            return next(request, each...);
          },
          values);
    }
    void Keep(Bookmark& bookmark) override {
      std::apply([&](Values&... each) { bookmark.Keep(each...); }, values);
    }

    const Function next;
    std::tuple<Values...> values;
  };
  return Cursor::Make<State>(std::move(next), std::move(values)...);
}

// For the loops that may pass many elements before they give one.
inline NextElement NextUnlessStopped(const Cursor& cursor,
                                     const ElementRequest& request) {
  RETURN_IF_ERROR(request.resources.cancellation.status());
  return cursor(request);
}

// Returns a cursor whose calls appear in traces as the stage `name`.
Cursor AsStage(std::string_view name, Cursor cursor);

// Tells a session from all others, for as long as the tensor is held.
absl::StatusOr<Tensor> SessionMark(const KernelHost& host);

int64_t NowNanos();

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_DATA_CURSOR_H_
