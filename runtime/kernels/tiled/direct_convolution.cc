#include "runtime/kernels/tiled/direct_convolution.h"

#include <array>
#include <cstring>

#include "runtime/core/status_macros.h"
#include "runtime/kernels/tiled/panels.h"
#include "runtime/ops/contraction.h"

namespace stepscope {
namespace {

// A block's rows and results stay cached while the panels pass by.
constexpr int64_t kBlockFloats = 64 << 10;
constexpr int64_t kMinBlockRows = 66;
constexpr int64_t kMaxBlockRows = 192;
constexpr int64_t kMaxWidenedColumns = 64;

// The columns of the image under the windows of that many pixels.
int64_t WidenedWindow(const Sweep& sweep, int pixels) {
  return sweep.window[2] + (pixels - 1) * sweep.stride[2];
}

Panels PanelsOf(const Geometry& geometry, int pixels) {
  return {geometry.sweep.window[1] * WidenedWindow(geometry.sweep, pixels) *
              geometry.input.channels,
          pixels * geometry.output.channels};
}

// Copies each row of the images to `left` of a longer one, `top` rows down, and
// fills the rest with zeros. What does not fit is dropped. Both count floats.
void CopyRows(const float* from, int64_t from_height, int64_t from_width,
              float* to, int64_t to_height, int64_t to_width, int64_t top,
              int64_t left, int64_t images, IntraOpPool& pool) {
  left = std::min(left, to_width);
  const int64_t kept = std::min(from_width, to_width - left);
  pool.ParallelFor(
      images * to_height, static_cast<double>(to_width),
      [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) {
          float* target = to + row * to_width;
          const int64_t y = row % to_height - top;
          if (y < 0 || y >= from_height) {
            std::fill_n(target, to_width, 0.0F);
            continue;
          }
          std::fill_n(target, left, 0.0F);
          std::copy_n(from + (row / to_height * from_height + y) * from_width,
                      kept, target + left);
          std::fill(target + left + kept, target + to_width, 0.0F);
        }
      });
}

// The windows lie inside the images, and each gives one row of the output.
struct Windows {
  const float* images;
  // Across, down, and images; then the floats between them.
  std::array<int64_t, 3> counts;
  std::array<int64_t, 3> steps;
  absl::InlinedVector<int64_t, 64> taps;
  int64_t run;
  // What `images` points into, if they had to be padded.
  Tensor padded;
  // Unless it is empty, only these windows have a row.
  absl::Span<const int64_t> chosen;

  int64_t rows() const {
    return chosen.empty() ? counts[0] * counts[1] * counts[2]
                          : std::ssize(chosen);
  }

  void List(Range rows, const float** starts) const {
    if (chosen.empty()) return ListAdjacent(rows, starts);
    for (const int64_t window : chosen.subspan(rows.begin, rows.size()))
      ListAdjacent({window, window + 1}, starts++);
  }

  void ListAdjacent(Range rows, const float** starts) const {
    int64_t x = rows.begin % counts[0];
    for (int64_t line = rows.begin / counts[0], left = rows.size(); left > 0;
         ++line, x = 0) {
      const float* start =
          images + line / counts[1] * steps[2] + line % counts[1] * steps[1];
      for (; x < counts[0] && left > 0; ++x, --left)
        *starts++ = start + x * steps[0];
    }
  }
};

absl::StatusOr<Windows> WindowsOf(const ConvolutionJob& job, int pixels,
                                  const StepResources& resources) {
  const auto& [input, output, sweep, groups] = job.geometry;
  const int64_t across = CeilDivide(output.size[2], pixels);
  const auto reach = [&](int axis, int64_t count) {
    return (count - 1) * sweep.stride[axis] +
           (sweep.window[axis] - 1) * sweep.dilation[axis] + 1;
  };
  int64_t height = reach(1, output.size[1]);
  int64_t width = reach(2, across * pixels);
  Tensor padded;
  if (sweep.pad_before != Spatial{} || height > input.size[1] ||
      width > input.size[2]) {
    ASSIGN_OR_RETURN(
        padded, Tensor::Create(DType::kFloat32,
                               {input.batch, height, width, input.channels},
                               resources.allocator));
    CopyRows(job.input, input.size[1], input.size[2] * input.channels,
             padded.mutable_data<float>(), height, width * input.channels,
             sweep.pad_before[1], sweep.pad_before[2] * input.channels,
             input.batch, resources.pool);
  } else {
    height = input.size[1];
    width = input.size[2];
  }

  const int64_t line = width * input.channels;
  // Without dilation, a row of the window is one run.
  const bool is_dense = sweep.dilation[2] == 1;
  Windows windows{
      .images = padded.has_value() ? padded.data<float>() : job.input,
      .counts = {across, output.size[1], input.batch},
      .steps = {pixels * sweep.stride[2] * input.channels,
                sweep.stride[1] * line, height * line},
      .run = (is_dense ? WidenedWindow(sweep, pixels) : 1) * input.channels,
      .padded = padded};
  for (int64_t y = 0; y < sweep.window[1]; ++y) {
    for (int64_t x = 0; x < (is_dense ? 1 : sweep.window[2]); ++x)
      windows.taps.push_back(y * sweep.dilation[1] * line +
                             x * sweep.dilation[2] * input.channels);
  }
  return windows;
}

void Multiply(const Windows& windows, const Panels& panels, const float* packed,
              float* output, const TileEpilogue& epilogue,
              const LateActivation& activation, IntraOpPool& pool) {
  const Division division(windows.rows(), panels, pool.width());
  const int64_t stride = panels.columns();
  const int64_t most = std::clamp(kBlockFloats / (panels.depth() + stride),
                                  kMinBlockRows, kMaxBlockRows);
  const auto blocks_of = [&](Range rows) {
    return CeilDivide(rows.size(), most);
  };
  division.ForEach(pool, blocks_of, [&](const Division::Task& task) {
    thread_local std::array<const float*, kMaxBlockRows> starts;
    if (task.has_new_rows) windows.List(task.rows, starts.data());
    const int64_t column = panels.FirstColumn(task.panel);
    const int64_t columns = panels.Columns(task.panel);
    const int64_t element = task.rows.begin * stride + column;
    panels.loops().multiply(
        {.rows = absl::MakeSpan(starts).first(task.rows.size()),
         .taps = windows.taps,
         .run = windows.run,
         .panel = packed + panels.Offset(task.panel),
         .columns = columns,
         .output = output + element,
         .output_stride = stride,
         .epilogue = epilogue.At(element, column),
         .prefetch = task.has_next_panel
                         ? panels.depth() * panels.PaddedColumns(task.panel + 1)
                         : 0});
    if (columns == stride)
      return activation.Apply(output + element, task.rows.size() * stride);
    for (int64_t row = 0; activation.exists() && row < task.rows.size(); ++row)
      activation.Apply(output + element + row * stride, columns);
  });
}

}  // namespace

int PixelsAtOnce(const ConvolutionJob& job) {
  const Geometry& geometry = job.geometry;
  if (job.epilogue.addend != nullptr || geometry.sweep.dilation[2] != 1 ||
      geometry.sweep.window[2] == 1)
    return 1;
  const int64_t lanes = BestMatMulLoops().lanes;
  const auto cycles = [&](int pixels) {
    // A tile of one vector waits for its factors to load.
    const double vectors =
        std::max(1.5, static_cast<double>(CeilDivide(
                          pixels * geometry.output.channels, lanes)));
    return vectors *
           static_cast<double>(WidenedWindow(geometry.sweep, pixels) *
                               CeilDivide(geometry.output.size[2], pixels));
  };
  int best = 1;
  for (int pixels = 2; pixels * geometry.output.channels <= kMaxWidenedColumns;
       pixels *= 2) {
    if (cycles(pixels) < 0.8 * cycles(best)) best = pixels;
  }
  return best;
}

absl::StatusOr<Tensor> PackDirectFilter(const ConvolutionJob& job, int pixels,
                                        const StepResources& resources) {
  const Sweep& sweep = job.geometry.sweep;
  const int64_t inputs = job.geometry.input.channels;
  const int64_t outputs = job.geometry.output.channels;
  const Panels panels = PanelsOf(job.geometry, pixels);
  const int64_t width = WidenedWindow(sweep, pixels);
  const FilterView& filter = job.filter;
  ASSIGN_OR_RETURN(Tensor packed, NewFloats(panels.size(), resources));
  float* to = packed.mutable_data<float>();
  resources.pool.ParallelFor(
      panels.depth(), 2.0 * static_cast<double>(panels.columns()),
      [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end;) {
          const int64_t tap = row / inputs;
          const float* from = filter.data + row % inputs * filter.input_step;
          if (pixels == 1) {
            // A few rows at a time, so that they are still cached for each
            // panel.
            const int64_t count =
                std::min({end - row, inputs - row % inputs, int64_t{16}});
            panels.Pack(from + tap * filter.tap_step, filter.input_step,
                        filter.output_step, row, count, to);
            row += count;
            continue;
          }
          std::array<float, kMaxWidenedColumns> widened = {};
          for (int pixel = 0; pixel < pixels; ++pixel) {
            const int64_t x = tap % width - pixel * sweep.stride[2];
            for (int64_t o = 0; x >= 0 && x < sweep.window[2] && o < outputs;
                 ++o)
              widened[pixel * outputs + o] =
                  from[(tap / width * sweep.window[2] + x) * filter.tap_step +
                       o * filter.output_step];
          }
          panels.Pack(widened.data(), 0, 1, row++, 1, to);
        }
      });
  return packed;
}

absl::Status ConvolveDirectly(const ConvolutionJob& job, int pixels,
                              const Tensor& packed,
                              const StepResources& resources) {
  const ImageDims& output = job.geometry.output;
  ASSIGN_OR_RETURN(const Windows windows, WindowsOf(job, pixels, resources));
  const int64_t across = windows.counts[0];
  TileEpilogue epilogue = job.epilogue;
  std::array<float, Epilogue::kMaxSteps * kMaxWidenedColumns> operands;
  if (pixels > 1) {
    for (int64_t i = 0; i < std::ssize(epilogue.steps) * pixels; ++i)
      std::copy_n(epilogue.operands + i / pixels * epilogue.operand_stride,
                  output.channels, &operands[i * output.channels]);
    epilogue.operands = operands.data();
    epilogue.operand_stride = pixels * output.channels;
  }
  const int64_t lines = output.batch * output.size[1];
  const int64_t wide_line = across * pixels * output.channels;
  Tensor wide;
  if (across * pixels != output.size[2]) {
    ASSIGN_OR_RETURN(wide, NewFloats(lines * wide_line, resources));
  }
  Multiply(windows, PanelsOf(job.geometry, pixels), packed.data<float>(),
           wide.has_value() ? wide.mutable_data<float>() : job.output, epilogue,
           job.activation, resources.pool);
  if (wide.has_value())
    CopyRows(wide.data<float>(), lines, wide_line, job.output, lines,
             output.size[2] * output.channels, 0, 0, 1, resources.pool);
  return absl::OkStatus();
}

absl::Status ConvolvePixels(const ConvolutionJob& job,
                            absl::Span<const int64_t> chosen,
                            const Tensor& packed,
                            const StepResources& resources) {
  const int64_t channels = job.geometry.output.channels;
  ASSIGN_OR_RETURN(Windows windows, WindowsOf(job, 1, resources));
  windows.chosen = chosen;
  ASSIGN_OR_RETURN(Tensor results,
                   NewFloats(windows.rows() * channels, resources));
  auto* rows = results.mutable_data<float>();
  TileEpilogue epilogue = job.epilogue;
  if (epilogue.addend != nullptr) {
    for (int64_t i = 0; i < windows.rows(); ++i)
      std::copy_n(epilogue.addend + chosen[i] * channels, channels,
                  rows + i * channels);
    epilogue.addend = rows;
  }
  Multiply(windows, PanelsOf(job.geometry, 1), packed.data<float>(), rows,
           epilogue, job.activation, resources.pool);
  for (int64_t i = 0; i < windows.rows(); ++i)
    std::copy_n(rows + i * channels, channels,
                job.output + chosen[i] * channels);
  return absl::OkStatus();
}

}  // namespace stepscope
