// Weights cut into panels of a few columns, and how threads share a matmul.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_PANELS_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_PANELS_H_

#include <algorithm>
#include <cstdint>
#include <utility>

#include "runtime/core/intra_op_pool.h"
#include "runtime/kernels/tiled/task_lists.h"
#include "runtime/kernels/tiled/tile_loops.h"

namespace stepscope {

inline int64_t CeilDivide(int64_t a, int64_t b) { return (a + b - 1) / b; }

struct StridedMatrix {
  const float* data;
  int64_t rows;
  int64_t columns;
  int64_t row_step;
  int64_t column_step;

  StridedMatrix Transposed() const {
    return {data, columns, rows, column_step, row_step};
  }
};

// The rows of the copy are contiguous, and `row_step` apart.
void CopyMatrix(const StridedMatrix& from, float* to, int64_t row_step);

// Panels follow each other in memory. All but the last are equally wide.
class Panels {
 public:
  Panels(int64_t depth, int64_t columns);

  const MatMulLoops& loops() const { return loops_; }
  int64_t depth() const { return depth_; }
  int64_t columns() const { return columns_; }
  int64_t count() const { return CeilDivide(columns_, width_); }
  // The size and the offsets count floats.
  int64_t size() const { return depth_ * Padded(columns_); }

  int64_t FirstColumn(int64_t panel) const {
    return std::min(panel * width_, columns_);
  }
  int64_t Columns(int64_t panel) const {
    return FirstColumn(panel + 1) - FirstColumn(panel);
  }
  int64_t PaddedColumns(int64_t panel) const { return Padded(Columns(panel)); }
  int64_t Offset(int64_t panel) const { return depth_ * panel * width_; }

  int64_t Padded(int64_t floats) const {
    return CeilDivide(floats, loops_.lanes) * loops_.lanes;
  }

  // Fills `count` rows from `first` on, of every panel, from a strided matrix.
  void Pack(const float* from, int64_t row_step, int64_t column_step,
            int64_t first, int64_t count, float* packed) const;

 private:
  const MatMulLoops& loops_;
  int64_t depth_;
  int64_t columns_;
  int64_t width_;
};

struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  bool operator==(const Range&) const = default;
  int64_t size() const { return end - begin; }
  // Cuts the range into `parts` nearly equal parts, and returns number `part`.
  Range Part(int64_t part, int64_t parts) const {
    return {begin + size() * part / parts, begin + size() * (part + 1) / parts};
  }
};

// A grid of rows by panels, with one cell for each thread that is worth waking.
// If the rows are divided, each thread reads all the weights. If the panels are
// divided, each thread reads all the rows.
class Division {
 public:
  Division(int64_t rows, const Panels& panels, int threads);

  int shards() const { return static_cast<int>(row_parts_ * panel_parts_); }
  Range RowsOf(int shard) const {
    return rows_.Part(shard / panel_parts_, row_parts_);
  }
  Range PanelsOf(int shard) const {
    return panels_.Part(shard % panel_parts_, panel_parts_);
  }

  // A block of rows times a panel.
  struct Task {
    int shard;
    Range rows;
    // Whether the shard's last task had other rows.
    bool has_new_rows;
    int64_t panel;
    // Whether the shard's next task is likely to have the next panel.
    bool has_next_panel;
  };

  // Runs every task. `blocks_of(rows)` is the number of blocks of a cell.
  template <typename BlocksOf, typename Run>
  void ForEach(IntraOpPool& pool, const BlocksOf& blocks_of,
               const Run& run) const {
    TaskLists lists(shards(), [&](int cell) {
      return blocks_of(RowsOf(cell)) * PanelsOf(cell).size();
    });
    pool.RunShards(shards(), [&](int shard) {
      int last_cell = -1;
      Range rows;
      Range panels;
      int64_t blocks = 0;
      Range last_block;
      lists.Work(shard, [&](int cell, int64_t task) {
        if (std::exchange(last_cell, cell) != cell) {
          rows = RowsOf(cell);
          panels = PanelsOf(cell);
          blocks = blocks_of(rows);
        }
        const Range block = rows.Part(task / panels.size(), blocks);
        const int64_t panel = panels.begin + task % panels.size();
        run(Task{shard, block, std::exchange(last_block, block) != block, panel,
                 cell == shard && panel + 1 < panels.end});
      });
    });
  }

 private:
  Range rows_;
  Range panels_;
  int64_t row_parts_ = 1;
  int64_t panel_parts_ = 1;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_PANELS_H_
