// Lets a trace see when the threads of an intra-op pool worked for a kernel.

#ifndef STEPSCOPE_RUNTIME_CORE_HELPER_LOG_H_
#define STEPSCOPE_RUNTIME_CORE_HELPER_LOG_H_

#include <cstdint>
#include <vector>

namespace stepscope {

struct HelperWork {
  // The thread's number in its pool, from 1.
  int thread = 0;
  // On the steady clock.
  int64_t start_nanos = 0;
  int64_t end_nanos = 0;
};

// While a HelperLog lives, the work that pool threads do for this thread's jobs
// is appended to `work`, before each job returns. A null `work` pauses the
// recording of an enclosing log.
class HelperLog {
 public:
  explicit HelperLog(std::vector<HelperWork>* work);
  HelperLog(const HelperLog&) = delete;
  HelperLog& operator=(const HelperLog&) = delete;
  ~HelperLog();

 private:
  std::vector<HelperWork>* const outer_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_HELPER_LOG_H_
