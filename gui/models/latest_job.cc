#include "gui/models/latest_job.h"

#include <utility>

namespace stepscope::gui {

// A stale job that cannot be interrupted must not hold up its successor.
LatestJob::LatestJob() { pool_.setMaxThreadCount(4); }

LatestJob::~LatestJob() {
  Cancel();
  pool_.waitForDone();
}

void LatestJob::Start(Work work) {
  Cancel();
  current_ = std::make_shared<Cancellation>();
  pool_.start([this, job = current_, work = std::move(work)] {
    const auto post = [this, job](Delivery delivery) {
      QMetaObject::invokeMethod(
          &receiver_,
          [this, job, delivery = std::move(delivery)] {
            if (job == current_) delivery();
          },
          Qt::QueuedConnection);
    };
    post([this, result = work({*job, post})] {
      current_.reset();
      result();
    });
  });
}

void LatestJob::Cancel() {
  if (!current_) return;
  pool_.clear();
  std::exchange(current_, nullptr)->Cancel(absl::CancelledError("cancelled"));
}

}  // namespace stepscope::gui
