// Makes the elements of a stage on background threads, before they are asked
// for.

#ifndef STEPSCOPE_RUNTIME_KERNELS_DATA_RUN_AHEAD_H_
#define STEPSCOPE_RUNTIME_KERNELS_DATA_RUN_AHEAD_H_

#include <atomic>
#include <memory>

#include "runtime/kernels/data/cursor.h"

namespace stepscope {

// One cursor with a buffer in front of it. Destroying it cancels its
// background work, and does not wait for it.
//
// Waking a thread costs more than a tiny element does. So while elements are
// cheap and their reader is in a hurry, the reader makes them itself.
class RunAhead final : public Cursor::State {
 public:
  // The time that recent elements took. Cursors of one kind may share it.
  using Pace = std::atomic<int64_t>;

  struct Options {
    // Both may be kAutotune. Then there is a thread for each core, and the
    // buffer takes 64 elements or 64 MiB. Whatever the capacity, a buffer stops
    // growing while more than half of the memory limit is in use.
    int64_t threads = 1;
    int64_t capacity = 1;
    // If false, an element that is ready may overtake those that are not.
    bool keeps_order = true;
    // Is applied to each element of the input, by several threads at once. It
    // may be null. If it returns nothing, the sequence ends there.
    std::function<NextElement(Element, const ElementRequest&)> transform;
    std::shared_ptr<Pace> pace;
  };

  static Cursor Open(Cursor input, Options options) {
    return Cursor::Make<RunAhead>(std::move(input), std::move(options));
  }

  RunAhead(Cursor input, Options options);
  ~RunAhead() override;

  // Begins to fill the buffer, if that is worth a thread.
  void Start(const ElementRequest& request) const;

  NextElement Next(const ElementRequest& request) override;

  // Waits for the elements that are being made.
  void Keep(Bookmark& bookmark) override;

 private:
  class Buffer;

  // The background threads hold it too.
  const std::shared_ptr<Buffer> buffer_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_DATA_RUN_AHEAD_H_
