// Makes the small objects of lists from recycled memory, so that a warm step
// takes nothing from the heap.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LIST_RECYCLED_H_
#define STEPSCOPE_RUNTIME_KERNELS_LIST_RECYCLED_H_

#include <memory>
#include <memory_resource>
#include <utility>

namespace stepscope {

inline std::pmr::memory_resource* RecycledMemory() {
  static auto* const pool = new std::pmr::synchronized_pool_resource();
  return pool;
}

template <typename T, typename... Arguments>
std::shared_ptr<T> MakeRecycled(Arguments&&... arguments) {
  return std::allocate_shared<T>(
      std::pmr::polymorphic_allocator<T>(RecycledMemory()),
      std::forward<Arguments>(arguments)...);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LIST_RECYCLED_H_
