// Counts what a program takes from the heap. Linking this replaces operator
// new.

#ifndef STEPSCOPE_TOOLS_BENCH_HEAP_COUNTER_H_
#define STEPSCOPE_TOOLS_BENCH_HEAP_COUNTER_H_

#include <cstdint>

namespace stepscope {

// The calls so far, on any thread, of operator new, and of aligned_alloc from
// our own code.
int64_t HeapAllocations();

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_BENCH_HEAP_COUNTER_H_
