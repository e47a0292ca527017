// Stacks an allocator's larger blocks at any moment, so that each can be drawn
// as a band that lasts as long as its tensor.

#ifndef STEPSCOPE_GUI_MODELS_LIFETIMES_H_
#define STEPSCOPE_GUI_MODELS_LIFETIMES_H_

#include <vector>

#include "runtime/profile/analysis/memory_use.h"

namespace stepscope::gui {

class Lifetimes {
 public:
  // The blocks of `use` must outlive this.
  explicit Lifetimes(const AllocatorUse& use);

  // Returns those of the larger blocks that are alive, from the bottom up. A
  // block stays below all that begin later.
  std::vector<const MemoryBlock*> At(int64_t time_ns) const;

 private:
  std::vector<const MemoryBlock*> blocks_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_LIFETIMES_H_
