// A queue of tuples of tensors, which steps share. Staging areas, mutexes and
// gradient accumulators are made of one too.

#ifndef STEPSCOPE_RUNTIME_KERNELS_STATE_QUEUE_H_
#define STEPSCOPE_RUNTIME_KERNELS_STATE_QUEUE_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/cancellation.h"
#include "runtime/core/tensor.h"
#include "runtime/kernels/list/held_element.h"
#include "runtime/ops/kernel.h"
#include "runtime/ops/portable/philox.h"

namespace stepscope {

class DeadlockDetector;

// Thread-safe. Requests that must wait are served in order, and hold no thread.
class Queue final : public Object {
 public:
  static constexpr std::string_view kKind = "a queue";

  using Element = HeldElement;

  // For kPriority, an element's first component is an int64, and the lowest
  // comes first.
  enum class Order { kFirstInFirstOut, kRandom, kPriority };

  struct Options {
    std::vector<DType> dtypes;
    // One for each component, or none.
    std::vector<Shape> shapes;
    // Negative for no limit.
    int64_t capacity;
    Order order = Order::kFirstInFirstOut;
    // While the queue is open, takers leave it this many elements.
    int64_t min_after_take = 0;
    // For kRandom. If both are 0, the order differs from run to run.
    std::pair<int64_t, int64_t> seeds;
    // The most that the elements' tensors may take together, or 0 for no limit.
    int64_t max_bytes = 0;

    bool operator==(const Options&) const = default;
  };

  struct Request {
    // kTakeAll waits for `count` elements and takes all that there are. kPeek
    // waits for as many, and copies the last of them.
    enum class Kind { kPut, kTake, kTakeUpTo, kTakeAll, kPeek };

    Kind kind;
    // What is still to be put, or has been taken so far.
    std::deque<Element> elements;
    // To take.
    int64_t count = 0;
    // That of the step, which must call Abandon when it is cancelled.
    const Cancellation* step = nullptr;
    // Called once, without the queue's lock.
    std::function<void(const absl::Status&, const std::deque<Element>& taken)>
        finish;
  };

  Queue(std::string name, Options options);

  std::string_view kind() const override { return kKind; }
  const Options& options() const { return options_; }
  int64_t size() const;
  bool is_closed() const;

  void Submit(Request request);

  // Submits the request of an asynchronous kernel, and then calls `deliver`
  // with what was taken. `handle` holds the queue. `deadlocks` is null if
  // another step may come to serve the request.
  using Deliver = std::function<absl::Status(const std::deque<Element>& taken)>;
  static void Await(Tensor handle, Request request, DeadlockDetector* deadlocks,
                    const KernelContext& context, AsyncKernel::Watch& watch,
                    AsyncKernel::Done done, Deliver deliver);

  // Drops the elements.
  void Clear();

  // Ends the requests of steps that are cancelled. What they took goes back.
  void Abandon();

  // Fails the first request that waits, as one that nobody will ever serve.
  void GiveUp();

  // Nothing more may be put. Takers fail once what is left cannot serve them.
  void Close(bool cancel_waiting_puts);

 private:
  struct Waiting {
    Request request;
    absl::Status outcome;
  };
  using Line = std::list<Waiting>;

  // Serves whom it can, lets go of the lock, and finishes those and `ended`.
  void Serve(std::unique_lock<std::mutex> lock, Line ended);
  // Whether anything moved.
  bool ServePut(Line& ended);
  bool ServeTake(Line& ended);
  void Insert(Element element, bool at_front);
  Element Remove();
  void Fail(Line& line, Line::iterator waiting, absl::Status error,
            Line& ended);

  const std::string name_;
  const Options options_;
  mutable std::mutex mutex_;
  std::deque<Element> elements_;
  int64_t bytes_ = 0;
  Philox random_;
  Line putters_;
  Line takers_;
  bool is_closed_ = false;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_STATE_QUEUE_H_
