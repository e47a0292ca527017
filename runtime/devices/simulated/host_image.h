// Reads and writes the tensors of the simulated libraries by their descriptors.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_IMAGE_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_IMAGE_H_

#include <array>
#include <bit>
#include <vector>

#include "runtime/devices/work/device_array.h"
#include "runtime/devices/work/library_calls.h"

namespace stepscope {

// A Value is double for a float64 call, and float for any other. TF32 keeps 10
// bits of a float's fraction.
template <typename Value>
Value LoadOperand(const DeviceArray& array, int64_t index, bool tf32) {
  const auto x = array.Load<Value>(index);
  if constexpr (std::is_same_v<Value, float>) {
    if (tf32)
      return std::bit_cast<float>(std::bit_cast<uint32_t>(x) &
                                  ~uint32_t{0x1FFF});
  }
  return x;
}

// An image in host memory, with its channels adjacent.
template <typename Value = float>
class HostImage {
 public:
  explicit HostImage(const ImageDescriptor& layout) : layout_(layout) {
    for (int axis = 2; axis < layout.rank; ++axis)
      size_[axis - 2] = layout.sizes[axis];
    values_.resize(int64_t{layout.sizes[0]} * pixels() * channels());
  }

  HostImage(const ImageDescriptor& layout, const void* address,
            bool tf32 = false)
      : HostImage(layout) {
    const DeviceArray array{address, layout.dtype};
    ForEach([&](Value& value, int64_t place) {
      value = LoadOperand<Value>(array, place, tf32);
    });
  }

  void WriteTo(const void* address) {
    const DeviceArray array{address, layout_.dtype};
    ForEach([&](Value value, int64_t place) { array.Store(place, value); });
  }

  int channels() const { return layout_.sizes[1]; }
  int64_t pixels() const { return int64_t{size_[0]} * size_[1] * size_[2]; }
  // Of all images.
  int64_t places() const { return layout_.sizes[0] * pixels(); }
  Value* At(int64_t place) { return &values_[place * channels()]; }

  // Calls visit(tap, place) for each place of this image that the window of the
  // place `output` of `y` covers.
  template <typename Visit>
  void UnderWindow(const WindowDescriptor& window, const HostImage& y,
                   int64_t output, const Visit& visit) const {
    const Position corner = Split(output % y.pixels(), y.size_);
    for (int tap = 0; tap < window.size[0] * window.size[1] * window.size[2];
         ++tap) {
      const Position step = Split(tap, window.size);
      int64_t place = output / y.pixels();
      bool is_inside = true;
      for (int axis = 0; axis < 3; ++axis) {
        const int at = corner[axis] * window.stride[axis] -
                       window.padding[axis] +
                       step[axis] * window.dilation[axis];
        is_inside &= at >= 0 && at < size_[axis];
        place = place * size_[axis] + at;
      }
      if (is_inside) visit(tap, place);
    }
  }

 private:
  using Position = std::array<int, 3>;

  static Position Split(int64_t index, const Position& size) {
    return {static_cast<int>(index / size[2] / size[1]),
            static_cast<int>(index / size[2] % size[1]),
            static_cast<int>(index % size[2])};
  }

  template <typename Visit>
  void ForEach(const Visit& visit) {
    for (int64_t place = 0; place < places(); ++place) {
      const Position position = Split(place % pixels(), size_);
      int64_t first = place / pixels() * layout_.strides[0];
      for (int axis = 2; axis < layout_.rank; ++axis)
        first += int64_t{position[axis - 2]} * layout_.strides[axis];
      for (int c = 0; c < channels(); ++c)
        visit(At(place)[c], first + int64_t{c} * layout_.strides[1]);
    }
  }

  const ImageDescriptor layout_;
  Position size_ = {1, 1, 1};
  std::vector<Value> values_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_IMAGE_H_
