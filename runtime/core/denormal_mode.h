// Whether the calling thread treats denormal floats as zero. TensorFlow's
// kernels do, and without it a model with tiny weights runs many times slower.

#ifndef STEPSCOPE_RUNTIME_CORE_DENORMAL_MODE_H_
#define STEPSCOPE_RUNTIME_CORE_DENORMAL_MODE_H_

#include <pmmintrin.h>

namespace stepscope {

// Sets the calling thread's mode. The destructor restores the previous mode.
class DenormalMode {
 public:
  explicit DenormalMode(bool flush) : previous_(_mm_getcsr()) {
    _mm_setcsr(flush ? previous_ | kFlushBits : previous_ & ~kFlushBits);
  }
  DenormalMode(const DenormalMode&) = delete;
  DenormalMode& operator=(const DenormalMode&) = delete;
  ~DenormalMode() { _mm_setcsr(previous_); }

  static bool IsFlushing() { return (_mm_getcsr() & kFlushBits) != 0; }

 private:
  static constexpr unsigned kFlushBits =
      _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON;

  const unsigned previous_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_DENORMAL_MODE_H_
