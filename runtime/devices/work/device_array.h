// How a job reads and writes a tensor's elements. The dtype is a value, not a
// template parameter: all threads take the same branch, and one kernel serves
// every dtype.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_DEVICE_ARRAY_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_DEVICE_ARRAY_H_

#include <cstdint>

#include "runtime/core/dtype.h"
#include "runtime/core/portable.h"
#include "runtime/ops/portable/gpu_types.h"

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

namespace stepscope {

// The tests' accelerator flips this bit in its addresses, so that any access
// which does not go through Resolve faults.
inline constexpr uintptr_t kUnmappedBit = uintptr_t{1} << 62;

template <typename T>
STEPSCOPE_PORTABLE T* Resolve(const void* address) {
#ifdef __CUDA_ARCH__
  return static_cast<T*>(const_cast<void*>(address));
#else
  return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(address) ^
                              kUnmappedBit);
#endif
}

// A Value is float, double or int64_t. An integer cannot be loaded from a float
// type, and only a double can be loaded from float64 or stored in it.
struct DeviceArray {
#ifdef __CUDA_ARCH__
  using Half = __half;
  using BrainHalf = __nv_bfloat16;
#else
  using Half = Float16;
  using BrainHalf = BFloat16;
#endif

  template <typename Value = float>
  STEPSCOPE_PORTABLE Value Load(int64_t i) const {
    if constexpr (std::is_same_v<Value, float>) {
      if (dtype == DType::kFloat32) return Resolve<float>(address)[i];
      if (dtype == DType::kFloat16)
        return static_cast<float>(Resolve<Half>(address)[i]);
      if (dtype == DType::kBFloat16)
        return static_cast<float>(Resolve<BrainHalf>(address)[i]);
    }
    if constexpr (std::is_same_v<Value, double>) {
      if (dtype == DType::kFloat64) return Resolve<double>(address)[i];
      if (dtype != DType::kInt32 && dtype != DType::kInt64)
        return Load<float>(i);
    }
    if (dtype == DType::kInt32) return Resolve<int32_t>(address)[i];
    // Only the keys and counters of random ops are uint64.
    if (dtype == DType::kInt64 || dtype == DType::kUint64)
      return Resolve<int64_t>(address)[i];
    return Resolve<uint8_t>(address)[i];
  }

  template <typename Value>
  STEPSCOPE_PORTABLE void Store(int64_t i, Value value) const {
    if constexpr (std::is_same_v<Value, double>) {
      if (dtype == DType::kFloat64) {
        Resolve<double>(address)[i] = value;
        return;
      }
    }
    if (dtype == DType::kFloat32) {
      Resolve<float>(address)[i] = static_cast<float>(value);
    } else if (dtype == DType::kFloat16) {
      Resolve<Half>(address)[i] = static_cast<Half>(static_cast<float>(value));
    } else if (dtype == DType::kBFloat16) {
      Resolve<BrainHalf>(address)[i] =
          static_cast<BrainHalf>(static_cast<float>(value));
    } else if (dtype == DType::kInt32) {
      Resolve<int32_t>(address)[i] = ToInteger<int32_t>(value);
    } else if (dtype == DType::kInt64 || dtype == DType::kUint64) {
      Resolve<int64_t>(address)[i] = ToInteger<int64_t>(value);
    } else {
      Resolve<uint8_t>(address)[i] = static_cast<uint8_t>(
          dtype == DType::kBool ? value != 0 : ToInteger<int32_t>(value));
    }
  }

  // What storing the value in an array of a float type, and loading it, gives.
  STEPSCOPE_PORTABLE static float RoundedTo(DType dtype, float value) {
    if (dtype == DType::kFloat16)
      return static_cast<float>(static_cast<Half>(value));
    if (dtype == DType::kBFloat16)
      return static_cast<float>(static_cast<BrainHalf>(value));
    return value;
  }

  // As on x86, a float that does not fit becomes the lowest integer.
  template <typename Integer, typename Value>
  STEPSCOPE_PORTABLE static Integer ToInteger(Value value) {
    if constexpr (std::is_floating_point_v<Value>) {
      constexpr Value kLimit = sizeof(Integer) == 4 ? 0x1p31F : 0x1p63F;
      if (!(value > -kLimit && value < kLimit)) value = -kLimit;
    }
    return static_cast<Integer>(value);
  }

  const void* address = nullptr;
  DType dtype = DType::kFloat32;
};

// The most axes that a job walks, after neighbours have been merged.
inline constexpr int kMaxJobAxes = 8;

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_DEVICE_ARRAY_H_
