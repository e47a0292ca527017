// Launches the simple jobs that copy, map and fold arrays. It merges axes, and
// picks the smallest job and the widest unit that will do.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_JOBS_STRIDED_JOBS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_JOBS_STRIDED_JOBS_H_

#include <cstdint>
#include <initializer_list>

#include "absl/types/span.h"
#include "runtime/core/shape.h"
#include "runtime/devices/gpu/program/job_launcher.h"

namespace stepscope {

// Some elements of an array on the GPU, like a NumPy view. None is empty.
struct StridedArray {
  static StridedArray Dense(DeviceArray array, const Shape& shape) {
    return {array, shape, RowMajorStrides(shape)};
  }

  // The array that starts with the first of these elements.
  DeviceArray First() const;
  // Whether the elements lie in order and without gaps.
  bool IsContiguous() const;
  // Axis i of the result is axis order[i] of this array.
  StridedArray Transposed(absl::Span<const int64_t> order) const;

  DeviceArray array;
  Shape shape;
  // These count elements.
  Dims strides;
  int64_t offset = 0;
};

// The widest unit, of at most 16 bytes, that divides all of these counts of
// bytes and addresses.
int WidestUnit(std::initializer_list<int64_t> bytes,
               std::initializer_list<const void*> addresses);

// A dense array in scratch memory.
StridedArray NewScratch(JobLauncher& jobs, DType dtype, const Shape& shape);

// The two arrays have the same shape and dtype.
void LaunchCopy(JobLauncher& jobs, const StridedArray& from,
                const StridedArray& to);
void LaunchZeros(JobLauncher& jobs, const StridedArray& to);

// Returns the elements in order and aligned for a library. They are copied to
// scratch memory unless they are so already.
DeviceArray Packed(JobLauncher& jobs, const StridedArray& array);

// Runs the steps on each element of the inputs, which have this shape. It
// computes in float64 if an input or the output is float64, in integers if all
// inputs are integers, and otherwise in float32.
void LaunchMap(JobLauncher& jobs, const Shape& shape,
               absl::Span<const ScalarStep> steps,
               absl::Span<const StridedArray> inputs, DeviceArray output);
void LaunchConvert(JobLauncher& jobs, const StridedArray& from, DeviceArray to);

// Joins [outer, length, inner] along its middle axis, which may be empty, and
// divides the result by `divisor`.
struct Fold {
  ScalarOp join = ScalarOp::kAdd;
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
  int64_t divisor = 1;
};
void LaunchFold(JobLauncher& jobs, const Fold& fold, DeviceArray input,
                DeviceArray output);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_JOBS_STRIDED_JOBS_H_
