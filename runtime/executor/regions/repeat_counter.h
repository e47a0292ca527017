// Decides when a region's shapes have come often enough to be worth compiling.
// Each compile raises the bar, so shapes that keep changing cause little
// compiling.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_REPEAT_COUNTER_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_REPEAT_COUNTER_H_

#include <cstdint>
#include <vector>

namespace stepscope {

// Not thread-safe. A key is a hash of the shapes.
class RepeatCounter {
 public:
  // The first compile needs the same key in this many steps.
  explicit RepeatCounter(int64_t steps_needed) : steps_needed_(steps_needed) {}

  // Returns whether the key is now due. A key counts once in each step, however
  // often a loop brings it.
  bool Count(uint64_t key, int64_t step);

  // Returns whether the key is still due. If so, forgets the key and raises the
  // bar.
  bool Take(uint64_t key);

 private:
  struct Seen {
    uint64_t key = 0;
    int64_t last_step = -1;
    int64_t steps = 0;
  };

  int64_t steps_needed_;
  std::vector<Seen> seen_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_REPEAT_COUNTER_H_
