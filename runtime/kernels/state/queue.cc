#include "runtime/kernels/state/queue.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/kernels/random/source.h"
#include "runtime/ops/deadlock_detector.h"

namespace stepscope {
namespace {

int64_t BytesOf(const Queue::Element& element) {
  int64_t bytes = 0;
  for (const Tensor& tensor : element.tensors) bytes += tensor.num_bytes();
  return bytes;
}

absl::Status Closed() { return absl::CancelledError("the queue is closed"); }

}  // namespace

Queue::Queue(std::string name, Options options)
    : name_(std::move(name)),
      options_(std::move(options)),
      random_(SeededGenerator(options_.seeds.first, options_.seeds.second)) {}

void Queue::Await(Tensor handle, Request request, DeadlockDetector* deadlocks,
                  const KernelContext& context, AsyncKernel::Watch& watch,
                  AsyncKernel::Done done, Deliver deliver) {
  // The callbacks hold the handle, since the step may end while the queue is at
  // work.
  auto* queue = static_cast<Queue*>(handle.object());
  DeadlockDetector::Wait wait;
  if (deadlocks != nullptr)
    wait = deadlocks->BeginWait([handle, queue] { queue->GiveUp(); });
  request.step = &context.resources().cancellation;
  request.finish =
      [deadlocks, wait, done = std::move(done), deliver = std::move(deliver)](
          const absl::Status& status, const std::deque<Element>& taken) {
        if (deadlocks != nullptr) deadlocks->EndWait(wait);
        done(status.ok() && deliver != nullptr ? deliver(taken) : status);
      };
  const Tensor held = handle;
  watch.emplace(context.resources().cancellation,
                [handle = std::move(handle),
                 queue](const absl::Status& /*reason*/) { queue->Abandon(); });
  queue->Submit(std::move(request));
}

void Queue::Clear() {
  std::unique_lock lock(mutex_);
  elements_.clear();
  bytes_ = 0;
  Serve(std::move(lock), {});
}

void Queue::Insert(Element element, bool at_front) {
  bytes_ += BytesOf(element);
  auto place = at_front ? elements_.begin() : elements_.end();
  if (options_.order == Order::kPriority) {
    const auto priority = [](const Element& each) {
      return *each.tensors[0].data<int64_t>();
    };
    place = at_front ? std::ranges::lower_bound(elements_, priority(element),
                                                {}, priority)
                     : std::ranges::upper_bound(elements_, priority(element),
                                                {}, priority);
  }
  elements_.insert(place, std::move(element));
}

Queue::Element Queue::Remove() {
  Element element;
  if (options_.order == Order::kRandom) {
    std::swap(elements_[random_.NextWord() % elements_.size()],
              elements_.back());
    element = std::move(elements_.back());
    elements_.pop_back();
  } else {
    element = std::move(elements_.front());
    elements_.pop_front();
  }
  bytes_ -= BytesOf(element);
  return element;
}

int64_t Queue::size() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(elements_);
}

bool Queue::is_closed() const {
  const std::lock_guard lock(mutex_);
  return is_closed_;
}

void Queue::Submit(Request request) {
  std::unique_lock lock(mutex_);
  const bool puts = request.kind == Request::Kind::kPut;
  // Under the lock, so that Abandon cannot come too early to see the request.
  absl::Status refusal = request.step->status();
  if (puts && is_closed_) refusal.Update(Closed());
  Line ended;
  Line& line = puts ? putters_ : takers_;
  (refusal.ok() ? line : ended).push_back({std::move(request), refusal});
  Serve(std::move(lock), std::move(ended));
}

void Queue::Abandon() {
  std::unique_lock lock(mutex_);
  Line ended;
  for (Line* line : {&putters_, &takers_}) {
    for (auto next = line->begin(); next != line->end();) {
      const auto waiting = next++;
      const Cancellation& step = *waiting->request.step;
      if (step.cancelled()) Fail(*line, waiting, step.status(), ended);
    }
  }
  Serve(std::move(lock), std::move(ended));
}

void Queue::GiveUp() {
  std::unique_lock lock(mutex_);
  Line ended;
  if (!takers_.empty()) {
    const Request& request = takers_.front().request;
    Fail(takers_, takers_.begin(),
         absl::DeadlineExceededError(absl::StrCat(
             "it would wait for ever: the queue '", name_, "' has ",
             request.elements.size(), " of the ", request.count,
             " elements that are asked for, and nothing else runs that could "
             "fill it; give this node's outputs with --feed or --shape, or "
             "fill the queue with --init NODE")),
         ended);
  } else if (!putters_.empty()) {
    Fail(putters_, putters_.begin(),
         absl::DeadlineExceededError(absl::StrCat(
             "it would wait for ever: the queue '", name_, "' is full with ",
             elements_.size(),
             " elements, and nothing else runs that could drain it; dequeue in "
             "the same step, or run fewer steps")),
         ended);
  }
  Serve(std::move(lock), std::move(ended));
}

void Queue::Close(bool cancel_waiting_puts) {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  Line ended;
  while (cancel_waiting_puts && !putters_.empty())
    Fail(putters_, putters_.begin(), Closed(), ended);
  Serve(std::move(lock), std::move(ended));
}

void Queue::Serve(std::unique_lock<std::mutex> lock, Line ended) {
  while (ServePut(ended) || ServeTake(ended)) {
  }
  lock.unlock();
  for (const Waiting& each : ended)
    each.request.finish(each.outcome, each.request.elements);
}

bool Queue::ServePut(Line& ended) {
  if (putters_.empty()) return false;
  std::deque<Element>& rest = putters_.front().request.elements;
  if (rest.empty()) {
    ended.splice(ended.end(), putters_, putters_.begin());
    return true;
  }
  if (options_.capacity >= 0 && std::ssize(elements_) >= options_.capacity)
    return false;
  if (const int64_t bytes = BytesOf(rest.front());
      options_.max_bytes > 0 && bytes > options_.max_bytes - bytes_) {
    if (bytes <= options_.max_bytes) return false;
    Fail(putters_, putters_.begin(),
         absl::ResourceExhaustedError(absl::StrCat(
             "an element of ", bytes, " bytes passes the memory_limit of ",
             options_.max_bytes)),
         ended);
    return true;
  }
  Insert(std::move(rest.front()), /*at_front=*/false);
  rest.pop_front();
  return true;
}

bool Queue::ServeTake(Line& ended) {
  if (takers_.empty()) return false;
  Request& request = takers_.front().request;
  if (request.kind == Request::Kind::kPeek ||
      request.kind == Request::Kind::kTakeAll) {
    if (std::ssize(elements_) < request.count) return false;
    if (request.kind == Request::Kind::kPeek)
      request.elements.push_back({elements_[request.count - 1].tensors});
    while (request.kind == Request::Kind::kTakeAll && !elements_.empty())
      request.elements.push_back(Remove());
    ended.splice(ended.end(), takers_, takers_.begin());
    return true;
  }
  const int64_t taken = std::ssize(request.elements);
  if (taken < request.count &&
      std::ssize(elements_) > (is_closed_ ? 0 : options_.min_after_take)) {
    request.elements.push_back(Remove());
    return true;
  }
  const bool is_drained = is_closed_ && putters_.empty();
  if (taken == request.count ||
      (is_drained && taken > 0 && request.kind == Request::Kind::kTakeUpTo)) {
    ended.splice(ended.end(), takers_, takers_.begin());
    return true;
  }
  if (!is_drained) return false;
  Fail(takers_, takers_.begin(),
       absl::OutOfRangeError(absl::StrCat("the queue is closed, and has ",
                                          taken, " of the ", request.count,
                                          " elements that are asked for")),
       ended);
  return true;
}

void Queue::Fail(Line& line, Line::iterator waiting, absl::Status error,
                 Line& ended) {
  std::deque<Element>& held = waiting->request.elements;
  for (; &line == &takers_ && !held.empty(); held.pop_back())
    Insert(std::move(held.back()), /*at_front=*/true);
  held.clear();
  waiting->outcome = std::move(error);
  ended.splice(ended.end(), line, waiting);
}

}  // namespace stepscope
