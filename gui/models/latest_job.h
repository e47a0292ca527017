// Runs work off the UI thread. Starting new work makes the earlier work stale,
// and a stale result is dropped.

#ifndef STEPSCOPE_GUI_MODELS_LATEST_JOB_H_
#define STEPSCOPE_GUI_MODELS_LATEST_JOB_H_

#include <QtCore/QObject>
#include <QtCore/QThreadPool>
#include <functional>
#include <memory>

#include "runtime/core/cancellation.h"

namespace stepscope::gui {

// Belongs to the UI thread. Declare it after the members that its work uses:
// the destructor cancels the work and waits for it.
class LatestJob {
 public:
  // Runs on the UI thread, unless the job has gone stale by then.
  using Delivery = std::function<void()>;

  struct Context {
    // Cancelled when the job goes stale.
    Cancellation& cancellation;
    // For progress. Deliveries arrive in order, and before the result.
    std::function<void(Delivery)> post;
  };
  using Work = std::function<Delivery(const Context&)>;

  LatestJob();
  ~LatestJob();

  // Makes the previous job stale.
  void Start(Work work);
  void Cancel();

  // True from Start until the result is delivered or the job is cancelled.
  bool running() const { return current_ != nullptr; }

 private:
  std::shared_ptr<Cancellation> current_;
  QObject receiver_;
  QThreadPool pool_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_LATEST_JOB_H_
