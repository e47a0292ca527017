#include "runtime/kernels/tiled/thin_matmul.h"

#include <array>

#include "runtime/kernels/tiled/convolution_job.h"
#include "runtime/kernels/tiled/panels.h"

namespace stepscope {
namespace {

constexpr int64_t kShortSide = 48;
// The large operand must fit the second-level caches.
constexpr int64_t kMaxElements = 1 << 19;
constexpr int64_t kBlockRows = 96;

// `b` is read in place if its rows are contiguous, and otherwise packed.
absl::Status Multiply(const StridedMatrix& a, const StridedMatrix& b,
                      float* product, const StepResources& resources) {
  const Panels panels(b.rows, b.columns);
  // A last panel that is no whole number of vectors would be read past its end.
  const int64_t in_place =
      b.column_step != 1
          ? 0
          : panels.count() - (panels.Padded(b.columns) > b.columns ? 1 : 0);
  const int64_t first_packed = panels.FirstColumn(in_place);
  const int64_t skipped = b.rows * first_packed;
  ASSIGN_OR_RETURN(
      Tensor packed,
      NewFloats(in_place < panels.count() ? panels.size() - skipped : 0,
                resources));
  for (int64_t panel = in_place; panel < panels.count(); ++panel)
    Panels(b.rows, panels.Columns(panel))
        .Pack(b.data + panels.FirstColumn(panel) * b.column_step, b.row_step,
              b.column_step, 0, b.rows,
              packed.mutable_data<float>() + panels.Offset(panel) - skipped);

  const auto blocks_of = [](Range rows) {
    return CeilDivide(rows.size(), kBlockRows);
  };
  Division(a.rows, panels, resources.pool.width())
      .ForEach(resources.pool, blocks_of, [&](const Division::Task& task) {
        std::array<const float*, kBlockRows> starts;
        for (int64_t i = 0; i < task.rows.size(); ++i)
          starts[i] = a.data + (task.rows.begin + i) * a.row_step;
        const int64_t column = panels.FirstColumn(task.panel);
        const bool is_packed = task.panel >= in_place;
        panels.loops().multiply(
            {.rows = absl::MakeSpan(starts).first(task.rows.size()),
             .taps = {0},
             .run = b.rows,
             .panel = is_packed ? packed.data<float>() +
                                      panels.Offset(task.panel) - skipped
                                : b.data + column,
             .columns = panels.Columns(task.panel),
             .output = product + task.rows.begin * b.columns + column,
             .output_stride = b.columns,
             .run_step = a.column_step,
             .panel_step = is_packed ? 0 : b.row_step});
      });
  return absl::OkStatus();
}

}  // namespace

bool IsThin(const StridedMatrix& a, const StridedMatrix& b) {
  if (a.rows <= kShortSide)
    return b.rows * b.columns <= kMaxElements &&
           (b.column_step == 1 || a.rows >= BestMatMulLoops().lanes / 2);
  return a.columns <= kShortSide && b.column_step == 1 &&
         a.rows * b.columns <= kMaxElements;
}

absl::Status MultiplyThin(const StridedMatrix& a, const StridedMatrix& b,
                          float* product, const StepResources& resources) {
  if (b.column_step == 1) return Multiply(a, b, product, resources);
  // The transposed product packs only the small operand.
  ASSIGN_OR_RETURN(Tensor turned, NewFloats(a.rows * b.columns, resources));
  RETURN_IF_ERROR(Multiply(b.Transposed(), a.Transposed(),
                           turned.mutable_data<float>(), resources));
  CopyMatrix({turned.data<float>(), a.rows, b.columns, 1, a.rows}, product,
             b.columns);
  return absl::OkStatus();
}

}  // namespace stepscope
