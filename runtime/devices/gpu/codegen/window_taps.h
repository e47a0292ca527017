// Which elements of two images a sliding window pairs up.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_WINDOW_TAPS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_WINDOW_TAPS_H_

#include <string_view>
#include <vector>

#include "runtime/devices/gpu/codegen/value_printer.h"

namespace stepscope {

// One place of the window, as seen from one position.
struct Tap {
  // Which of the caller's positions this belongs to.
  int owner = 0;
  // The position in the other image. It is only valid if `is_inside` holds.
  Index source;
  Condition is_inside;
  // The row-major number of the place within the window.
  Index place;
  // The channel of y.
  Index channel;
};

// The window slides over x and gives y. Both are [batch, spatial..., channels],
// and each channel of x gives the same number of neighbouring channels of y.
struct WindowGeometry {
  enum class Direction { kFromY, kFromX };

  // Returns the element of x that an element of y has at a place of its window.
  Tap FromY(const Index& position, absl::Span<const Index> place) const;
  // Returns the element of y that has an element of x at this place, in the
  // given copy of its channel.
  Tap FromX(const Index& position, absl::Span<const Index> place,
            const Index& copy) const;

  Dims WindowSizes() const;

  Shape x;
  Shape y;
  absl::Span<const gpu_op::WindowAxis> window;
};

// The taps of several positions at a run of the window's places, in the
// window's order.
class TapRow {
 public:
  TapRow(CodeWriter& code, std::vector<Tap> taps)
      : code_(code), taps_(std::move(taps)) {}

  absl::Span<const Tap> taps() const { return taps_; }

  // Returns an element for each tap, which is zero unless the tap is inside.
  // `read` gets the sources of taps that are inside.
  Elements Read(std::string_view type,
                absl::FunctionRef<Elements(Positions)> read) const;

 private:
  CodeWriter& code_;
  std::vector<Tap> taps_;
};

// Prints loops that visit the whole window for each of the positions.
void ForEachTapRow(CodeWriter& code, const WindowGeometry& geometry,
                   WindowGeometry::Direction direction, Positions positions,
                   absl::FunctionRef<void(const TapRow&)> visit);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_WINDOW_TAPS_H_
