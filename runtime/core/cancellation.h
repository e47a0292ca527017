// Asks a step to stop, from any thread.

#ifndef STEPSCOPE_RUNTIME_CORE_CANCELLATION_H_
#define STEPSCOPE_RUNTIME_CORE_CANCELLATION_H_

#include <atomic>
#include <functional>
#include <mutex>

#include "absl/status/status.h"

namespace stepscope {

// Thread-safe.
class Cancellation {
 public:
  using Callback = std::function<void(const absl::Status& reason)>;

  // While a Subscription lives, cancelling `source` calls `callback`. If
  // `source` is already cancelled, the constructor calls it. The destructor
  // waits for a call in progress, so the callback must not destroy the
  // Subscription, nor subscribe to the same Cancellation.
  class Subscription {
   public:
    Subscription(Cancellation& source, Callback callback);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

   private:
    friend class Cancellation;

    Cancellation& source_;
    Callback callback_;
    Subscription* previous_ = nullptr;
    Subscription* next_ = nullptr;
  };

  // `reason` is an error, usually CANCELLED. Only the first call counts.
  void Cancel(const absl::Status& reason);

  bool cancelled() const { return cancelled_.load(std::memory_order_acquire); }

  // Returns the reason for the cancellation, or OK if there has been none.
  absl::Status status() const {
    return cancelled() ? reason_ : absl::OkStatus();
  }

  // Undoes a cancellation, so that the object can serve another step. No other
  // thread may be using the object.
  void Reset();

 private:
  std::atomic<bool> cancelled_ = false;
  // Written once, before `cancelled_`.
  absl::Status reason_;
  std::mutex mutex_;
  Subscription* subscriptions_ = nullptr;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_CANCELLATION_H_
