#include "runtime/devices/gpu/codegen/scan_kernel.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/codegen/arithmetic.h"
#include "runtime/devices/gpu/codegen/scan_matmul.h"

namespace stepscope {
namespace {

using enum CodeWriter::Unrolling;

std::vector<ValueId> AllValues(const GpuProgram& program) {
  std::vector<ValueId> ids(program.size());
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

class ScanPrinter {
 public:
  ScanPrinter(const GpuProgram& program, const FusedLoop& loop,
              const BufferNames& buffers, ValueId owner, ScanShape shape)
      : owner_(owner),
        operands_(program[owner].operands),
        scan_(*program[owner].As<gpu_op::Scan>()),
        body_(*scan_.body),
        shape_(std::move(shape)),
        outer_(program, loop.members, buffers, code_),
        inner_(body_, AllValues(body_), {}, code_),
        example_(code_.Variable("blockIdx.x", shape_.examples)),
        thread_(code_.Variable("threadIdx.x", shape_.threads)) {}

  absl::StatusOr<KernelBody> Print() && {
    for (int i = 0; i < std::ssize(operands_); ++i) DeclareParameter(i);
    for (const ScanMatMul& matmul : shape_.matmuls) DeclareMatMul(matmul);
    code_.Line("__syncthreads();");
    code_.For(scan_.steps, kNever, [&](const Index& step) {
      step_ = step;
      const std::vector<Elements> next_slices = LoadNextSlices();
      PrintMatMuls();
      PrintOutputs();
      StoreNextSlices(next_slices);
      code_.Line("__syncthreads();");
    });
    step_ = scan_.steps;
    for (int i = 0; i < scan_.num_carried; ++i) {
      const ValueId id = body_.parameters[i];
      ForRow(RowOf(id), [&](const Index& /*column*/, const Index& position) {
        outer_.Write(ResultOf(i), {position}, inner_.Read(id, {position}));
      });
    }
    ASSIGN_OR_RETURN(std::string statements, std::move(code_).Finish());
    return KernelBody{"scan", std::move(statements), shape_.examples,
                      shape_.threads};
  }

 private:
  // The example's row of one value, as floats in shared memory. It has two
  // copies, of which each iteration reads one while it writes the other. That
  // saves a barrier.
  struct SharedRow {
    std::string array;
    // The length of one copy, which is padded with zeros.
    int64_t stride = 0;
  };

  int64_t RowOf(ValueId id) const {
    return body_[id].num_elements() / shape_.examples;
  }

  ValueId ResultOf(int index) const { return owner_ + 1 + index; }

  std::string At(ValueId id, const Index& step, const Index& column) {
    const SharedRow& row = rows_.at(id);
    return absl::StrCat(row.array, "[",
                        code_.Print(step % 2 * row.stride + column), "]");
  }

  void Store(ValueId id, const Index& step, const Index& column,
             std::string_view element) {
    code_.Line(At(id, step, column), " = ",
               ConvertText(element, body_[id].dtype, DType::kFloat32), ";");
  }

  // Shares the example's row among the threads. `body` gets a column, and its
  // position in the whole value.
  void ForRow(int64_t row,
              absl::FunctionRef<void(const Index&, const Index&)> body) {
    code_.For(CeilDivide(row, shape_.threads), kNever, [&](const Index& turn) {
      const Index place = turn * shape_.threads + thread_;
      code_.If(Condition::Within(place, row), [&] {
        const Index column = code_.Variable(code_.Print(place), row);
        body(column, example_ * row + column);
      });
    });
  }

  void DeclareRow(ValueId id) {
    const int64_t row = RowOf(id);
    int64_t stride = CeilDivide(row, ScanMatMul::kQuad) * ScanMatMul::kQuad;
    for (const ScanMatMul& matmul : shape_.matmuls) {
      if (body_[matmul.id].operands[0] == id)
        stride = std::max(stride, matmul.padded_depth());
    }
    rows_[id] = {code_.DeclareShared("float", 2 * stride), stride};
    if (stride == row) return;
    ForRow(stride - row, [&](const Index& column, const Index& /*position*/) {
      code_.Line(At(id, 0, column + row), " = ", At(id, 1, column + row),
                 " = 0;");
    });
  }

  void DeclareParameter(int index) {
    const ValueId id = body_.parameters[index];
    if (index >= scan_.num_carried &&
        std::ranges::count(shape_.prefetched, index) == 0) {
      const bool is_sequence = index < scan_.num_carried + scan_.num_sequences;
      const int64_t slice = is_sequence ? body_[id].num_elements() : 0;
      inner_.Substitute(id, [this, index, slice](const Index& position) {
        return outer_.Read(operands_[index], {step_ * slice + position})[0];
      });
      return;
    }
    DeclareRow(id);
    ForRow(RowOf(id), [&](const Index& column, const Index& position) {
      Store(id, 0, column, outer_.Read(operands_[index], {position})[0]);
    });
    inner_.Substitute(id, [this, id](const Index& position) {
      return ConvertText(At(id, step_, position - example_ * RowOf(id)),
                         DType::kFloat32, body_[id].dtype);
    });
  }

  void DeclareMatMul(const ScanMatMul& matmul) {
    const ValueId left = body_[matmul.id].operands[0];
    if (!rows_.contains(left)) {
      DeclareRow(left);
      computed_rows_.insert(left);
    }
    // Only the outer printer can load neighbouring weights at once.
    const ValueId weights = body_[matmul.id].operands[1];
    if (const auto* parameter = body_[weights].As<gpu_op::Parameter>()) {
      matmuls_.try_emplace(matmul.id, matmul, outer_,
                           operands_[parameter->index], thread_);
    } else {
      matmuls_.try_emplace(matmul.id, matmul, inner_, weights, thread_);
    }
    inner_.Substitute(matmul.id, [this, id = matmul.id](const Index& position) {
      return matmuls_.at(id).Product(position - example_ * RowOf(id));
    });
  }

  // The last iteration loads its own slices again.
  std::vector<Elements> LoadNextSlices() {
    std::vector<Elements> slices;
    for (const int index : shape_.prefetched) {
      const int64_t row = RowOf(body_.parameters[index]);
      const Index start =
          (Clamped(code_, step_ + 1, scan_.steps) * shape_.examples +
           example_) *
          row;
      Elements& slice = slices.emplace_back();
      for (int64_t first = 0; first < row; first += shape_.threads) {
        slice.push_back(
            outer_.Read(operands_[index],
                        {start + Clamped(code_, thread_ + first, row)})[0]);
      }
    }
    return slices;
  }

  void StoreNextSlices(absl::Span<const Elements> slices) {
    for (size_t i = 0; i < slices.size(); ++i) {
      const ValueId id = body_.parameters[shape_.prefetched[i]];
      Index column = thread_;
      for (const std::string& element : slices[i]) {
        code_.If(Condition::Within(column, RowOf(id)),
                 [&] { Store(id, step_ + 1, column, element); });
        column = column + shape_.threads;
      }
    }
  }

  void PrintMatMuls() {
    for (auto& [id, matmul] : matmuls_) {
      const ValueId left = body_[id].operands[0];
      if (computed_rows_.erase(left) > 0) {
        ForRow(RowOf(left), [&](const Index& column, const Index& position) {
          Store(left, step_, column, inner_.Read(left, {position})[0]);
        });
        code_.Line("__syncthreads();");
      }
      matmul.Multiply([&](const Index& k) { return At(left, step_, k); });
      code_.Line("__syncthreads();");
    }
  }

  // Outputs of one width are computed together, so they share their operands.
  void PrintOutputs() {
    std::map<int64_t, std::vector<int>> by_row;
    for (int i = 0; i < std::ssize(body_.outputs); ++i)
      by_row[RowOf(body_.outputs[i].value)].push_back(i);
    for (const auto& [row, outputs] : by_row) {
      ForRow(row, [&](const Index& column, const Index& position) {
        // A store to shared memory would keep the later loads waiting.
        std::vector<Elements> values;
        for (const int i : outputs)
          values.push_back(inner_.Read(body_.outputs[i].value, {position}));
        for (auto value = values.begin(); const int i : outputs) {
          if (i < scan_.num_carried) {
            Store(body_.parameters[i], step_ + 1, column, value++->front());
          } else {
            outer_.Write(ResultOf(i),
                         {step_ * (shape_.examples * row) + position},
                         *value++);
          }
        }
      });
    }
  }

  const ValueId owner_;
  const absl::Span<const ValueId> operands_;
  const gpu_op::Scan& scan_;
  const GpuProgram& body_;
  const ScanShape shape_;
  CodeWriter code_;
  // These print the values of the program, and those of the Scan's body.
  ValuePrinter outer_;
  ValuePrinter inner_;
  const Index example_;
  const Index thread_;
  Index step_;
  // The keys of the next three are values of the body.
  std::map<ValueId, SharedRow> rows_;
  // The operands of matmuls whose rows the iteration has yet to fill.
  std::set<ValueId> computed_rows_;
  std::map<ValueId, ScanMatMulPrinter> matmuls_;
};

}  // namespace

absl::StatusOr<KernelBody> PrintScan(const GpuProgram& program,
                                     const FusedLoop& loop,
                                     const BufferNames& buffers) {
  for (const ValueId id : loop.members) {
    const auto* scan = program[id].As<gpu_op::Scan>();
    if (scan == nullptr) continue;
    if (std::optional<ScanShape> shape = ShapeOfScan(*scan))
      return ScanPrinter(program, loop, buffers, id, *std::move(shape)).Print();
  }
  return Unimplemented(
      "no kernel is generated, because its loop does not fit in a block");
}

}  // namespace stepscope
