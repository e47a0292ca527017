// Measures the time since it was made.

#ifndef STEPSCOPE_RUNTIME_RUNNER_STOPWATCH_H_
#define STEPSCOPE_RUNTIME_RUNNER_STOPWATCH_H_

#include <chrono>

namespace stepscope {

class Stopwatch {
 public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(
               std::chrono::steady_clock::now() - start_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point start_ =
      std::chrono::steady_clock::now();
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_STOPWATCH_H_
