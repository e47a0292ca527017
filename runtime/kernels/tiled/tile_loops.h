// The inner loops of our own float32 convolutions and matmuls, for the
// best instruction set of this processor. Each keeps a tile of its result in
// registers. Channels are the last axis everywhere.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_TILE_LOOPS_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_TILE_LOOPS_H_

#include <cstdint>
#include <limits>
#include <string_view>

#include "absl/types/span.h"

namespace stepscope {

// The part of an epilogue that runs while a sum is in a register: the steps,
// the addend and a clamp, in that order. The clamp passes NaN on.
struct TileEpilogue {
  // See Epilogue in ops/contraction.h. The operands of consecutive steps are
  // `operand_stride` floats apart.
  std::string_view steps;
  const float* operands = nullptr;
  int64_t operand_stride = 0;
  // The addend is null or has the output's layout. It may be the output itself.
  const float* addend = nullptr;
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  // Returns the epilogue for the part of the output that starts at this element
  // and channel.
  TileEpilogue At(int64_t element, int64_t channel) const {
    TileEpilogue part = *this;
    if (!steps.empty()) part.operands += channel;
    if (addend != nullptr) part.addend += element;
    return part;
  }
};

// Rows times a panel, which is a few columns of the weights. A row consists of
// `run` floats at each of the offsets `taps` from its start.
struct PanelMatMul {
  absl::Span<const float* const> rows;
  absl::Span<const int64_t> taps;
  int64_t run = 0;
  // Row-major, with the columns padded to whole vectors.
  const float* panel = nullptr;
  // At most MatMulLoops::max_columns.
  int64_t columns = 0;
  float* output = nullptr;
  int64_t output_stride = 0;
  TileEpilogue epilogue;
  // This many floats after the panel are fetched into the cache meanwhile.
  int64_t prefetch = 0;
  // For operands that are read in place: the floats from one element of a row
  // to the next, and from one row of the panel to the next. The second is 0 if
  // the panel is packed.
  int64_t run_step = 1;
  int64_t panel_step = 0;
};

struct MatMulLoops {
  int64_t lanes;
  int64_t max_columns;
  void (*multiply)(const PanelMatMul&);
  // Applies an epilogue to sums that oneDNN computed. `sums` may be `output`.
  void (*finish_rows)(const float* sums, int64_t rows, int64_t channels,
                      float* output, const TileEpilogue& epilogue);
};

// Adjacent output pixels whose windows have the same taps inside the image.
// Steps count floats.
struct WindowRun {
  // Both pointers are at the first tap that lies inside the image.
  const float* input = nullptr;
  const float* weights = nullptr;
  int64_t pixels = 0;
  int64_t channels = 0;
  int64_t pixel_step = 0;
  int64_t tap_rows = 0;
  int64_t tap_columns = 0;
  int64_t tap_row_step = 0;
  int64_t tap_column_step = 0;
  int64_t weight_row_step = 0;
  float* output = nullptr;
  TileEpilogue epilogue;
};

// For a whole row of windows three wide, with a stride of 1 or 2 and no
// dilation. The run's input is then at the image's left edge, and its weights
// at a row's start.
struct Border {
  int64_t image_width = 0;
  int64_t pad_before = 0;
};

// Whether weighted_sum_of_threes can run the steps. They must be "+*+", which
// is a batch norm, or "+*+" with some steps left out.
inline bool FitsThrees(std::string_view steps) {
  for (const char step : {'+', '*', '+'}) {
    if (steps.starts_with(step)) steps.remove_prefix(1);
  }
  return steps.empty();
}

struct WindowLoops {
  // A depthwise convolution.
  void (*weighted_sum)(const WindowRun&);
  // A faster depthwise convolution, which loads each pixel once. It takes
  // windows three wide and up to three high, and steps that FitsThrees accepts.
  void (*weighted_sum_of_threes)(const WindowRun&, Border);
  // Max pooling. It reads no weights, and ignores NaN.
  void (*maximum)(const WindowRun&);
  // For a depthwise filter's gradient. Adds the products of `pixels` pairs of
  // pixels to `sums`, channel by channel. Those of `y` are adjacent.
  void (*add_products)(const float* x, int64_t x_step, const float* y,
                       int64_t pixels, int64_t channels, float* sums);
};

// How large the values of one pixel are, for winograd_guard.h. Each field is
// NaN if any value is NaN.
struct PixelSizes {
  // The sum of their magnitudes.
  float plain = 0;
  // The sum of magnitude times channel weight, and the sum of the squares of
  // those terms.
  float weighted = 0;
  float energy = 0;
};

// Winograd's F(m x m, 3 x 3). A patch of (m + 2)^2 pixels, and likewise a
// filter, becomes as many points, which are `stride` floats apart.
struct WinogradLoops {
  void (*from_patch)(const float* const* pixels, int64_t channels,
                     float* points, int64_t stride);
  void (*from_filter)(const float* const* taps, int64_t channels, float* points,
                      int64_t stride);
  // `pixels` has the offset in `output` of each of the m^2, or less than 0 to
  // drop it.
  void (*to_pixels)(const float* points, int64_t stride, int64_t channels,
                    const int64_t* pixels, float* output,
                    const TileEpilogue& epilogue);
};

const MatMulLoops& BestMatMulLoops();
const WindowLoops& BestWindowLoops();
// `m` is 2 or 4.
const WinogradLoops& BestWinogradLoops(int m);

void MeasurePixels(const float* input, int64_t pixels, int64_t channels,
                   const float* weights, PixelSizes* sizes);
bool AreFinite(const float* values, int64_t count);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_TILE_LOOPS_H_
