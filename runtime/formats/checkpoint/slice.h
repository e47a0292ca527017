// A rectangular part of a tensor. A checkpoint stores a partitioned variable as
// several slices, and an op may save or restore any slice.

#ifndef STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_SLICE_H_
#define STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_SLICE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "runtime/core/shape.h"

namespace tensorflow {
class TensorSliceProto;
}  // namespace tensorflow

namespace stepscope {

// A Slice always lies within its tensor.
class Slice {
 public:
  // `whole` is a valid shape.
  static Slice Everything(const Shape& whole);

  // Parses the notation of the save and restore ops: the whole tensor's
  // dimensions, then "start,length" or "-" for each, as in "4 6 0,2:-". Returns
  // nothing for the empty string.
  static absl::StatusOr<std::optional<Slice>> Parse(std::string_view text);

  // Fails with DATA_LOSS unless the slice lies within `whole`, which must be a
  // valid shape.
  static absl::StatusOr<Slice> FromProto(
      const tensorflow::TensorSliceProto& proto, const Shape& whole);
  void ToProto(tensorflow::TensorSliceProto& proto) const;

  const Shape& whole() const { return whole_; }
  const Shape& shape() const { return shape_; }
  int64_t start(int axis) const { return start_[axis]; }
  bool IsEverything() const { return shape_ == whole_; }

  // The elements that two slices of one tensor share, which may be none.
  Slice Intersection(const Slice& other) const;

  // Returns the key under which a checkpoint's table stores this slice of the
  // named tensor.
  std::string Key(std::string_view name) const;

 private:
  explicit Slice(const Shape& whole);

  // False if the range does not fit.
  bool Narrow(int axis, int64_t start, int64_t length);

  Shape whole_;
  Shape shape_;
  Dims start_;
  // For each axis, whether it was given as "start,length" and not as "-". The
  // two forms can select the same elements, but they have different keys.
  absl::InlinedVector<bool, 6> has_length_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_FORMATS_CHECKPOINT_SLICE_H_
