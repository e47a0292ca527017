// Counts what a program takes from the heap. Linking this replaces operator
// new.

#ifndef STEPSCOPE_TOOLS_BENCH_HEAP_COUNTER_H_
#define STEPSCOPE_TOOLS_BENCH_HEAP_COUNTER_H_

#include <cstdint>

namespace stepscope {

// Returns how often, on any thread, the program has called operator new, or our
// own code has called aligned_alloc.
int64_t HeapAllocations();

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_BENCH_HEAP_COUNTER_H_
