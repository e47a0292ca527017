// Draws from a generator by the same steps as TensorFlow's samplers, so that a
// seed gives the same results.

#ifndef STEPSCOPE_RUNTIME_KERNELS_RANDOM_DRAWS_H_
#define STEPSCOPE_RUNTIME_KERNELS_RANDOM_DRAWS_H_

#include <limits>

#include "runtime/ops/portable/distributions.h"

namespace stepscope {

// Returns an integer in [0, count), each equally likely. `count` must not be 0.
template <typename Unsigned>
Unsigned DrawBelow(Philox& random, Unsigned count) {
  const Unsigned least = (count & (count - 1)) == 0
                             ? 0
                             : std::numeric_limits<Unsigned>::max() % count + 1;
  Unsigned bits = 0;
  do {
    bits = random.NextBits<Unsigned>();
  } while (bits < least);
  return bits % count;
}

// Gives the samples of each of a distribution's groups from the last to the
// first.
template <template <typename> class Distribution, typename T>
class BackwardDraws {
 public:
  explicit BackwardDraws(Philox& random) : random_(random) {}

  T operator()() {
    if (left_ == 0) {
      group_ = Distribution<T>().Draw(random_);
      left_ = group_.size();
    }
    return group_[--left_];
  }

 private:
  Philox& random_;
  SampleGroup<T> group_ = {};
  size_t left_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_RANDOM_DRAWS_H_
