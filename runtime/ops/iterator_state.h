// The state of the dataset iterator whose functions the calling thread is
// running. As in TensorFlow, a seeded random op in them starts anew for each
// iterator.

#ifndef STEPSCOPE_RUNTIME_OPS_ITERATOR_STATE_H_
#define STEPSCOPE_RUNTIME_OPS_ITERATOR_STATE_H_

#include <utility>

#include "runtime/ops/resource_store.h"

namespace stepscope {

class IteratorState {
 public:
  // It is the current one while this lives.
  explicit IteratorState(ResourceStore& store)
      : outer_(std::exchange(current_, &store)) {}
  IteratorState(const IteratorState&) = delete;
  IteratorState& operator=(const IteratorState&) = delete;
  ~IteratorState() { current_ = outer_; }

  // Null outside an iterator.
  static ResourceStore* Current() { return current_; }

 private:
  static inline thread_local ResourceStore* current_ = nullptr;
  ResourceStore* const outer_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_ITERATOR_STATE_H_
