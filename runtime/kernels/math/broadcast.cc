#include "runtime/kernels/math/broadcast.h"

#include <algorithm>
#include <cstring>

namespace stepscope {
namespace {

// Short rows are taken a block at a time, to spare a call and a partial vector
// for each. Two blocks fit in the first-level cache beside the stream.
constexpr int64_t kBlockBytes = 4096;
constexpr int64_t kMinRowsInBlock = 8;

// In a longer row, a scalar is cheaper in a register than written out.
constexpr int64_t kMaxScalarRepeats = 12;

template <int kSize>
void RepeatEach(const std::byte* from, std::byte* to, int64_t count,
                int64_t repeats) {
  for (int64_t i = 0; i < count; ++i, from += kSize) {
    for (int64_t j = 0; j < repeats; ++j, to += kSize)
      std::memcpy(to, from, kSize);
  }
}

// One operand as whole adjacent rows, written out if it is broadcast.
class RowSource {
 public:
  RowSource(const Tensor& tensor, int64_t element_size,
            const BroadcastAxes& axes, int operand)
      : data_(tensor.bytes()),
        element_size_(element_size),
        length_(axes[0].size),
        varies_in_row_(axes[0].strides[operand] != 0),
        varies_by_row_(axes[1].strides[operand] != 0) {}

  // The `count` rows that come `skip` rows after the one at `offset`.
  const std::byte* Rows(int64_t offset, int64_t skip, int64_t count) {
    const std::byte* first = data_ + offset * element_size_;
    const int64_t row_bytes = length_ * element_size_;
    if (varies_in_row_ && varies_by_row_) return first + skip * row_bytes;
    if (varies_by_row_) {
      WriteScalars(first + skip * element_size_, count);
    } else {
      if (first != repeated_row_) num_repeats_ = 0;
      repeated_row_ = first;
      for (; num_repeats_ < count; ++num_repeats_)
        std::memcpy(block_.data() + num_repeats_ * row_bytes, first, row_bytes);
    }
    return block_.data();
  }

 private:
  void WriteScalars(const std::byte* scalars, int64_t count) {
    const auto repeat = element_size_ == 1   ? RepeatEach<1>
                        : element_size_ == 2 ? RepeatEach<2>
                        : element_size_ == 4 ? RepeatEach<4>
                        : element_size_ == 8 ? RepeatEach<8>
                                             : RepeatEach<16>;
    repeat(scalars, block_.data(), count, length_);
  }

  alignas(kAlignment) std::array<std::byte, kBlockBytes> block_;
  const std::byte* const data_;
  const int64_t element_size_;
  const int64_t length_;
  // At least one holds: otherwise the two axes would have collapsed.
  const bool varies_in_row_;
  const bool varies_by_row_;
  // What `block_` already holds.
  const std::byte* repeated_row_ = nullptr;
  int64_t num_repeats_ = 0;
};

bool HasShortRows(const BroadcastAxes& axes, int64_t element_size) {
  const BroadcastAxis& row = axes[0];
  const bool has_scalar = row.strides[0] == 0 || row.strides[1] == 0;
  return axes.size() > 1 && axes[1].size >= kMinRowsInBlock &&
         row.size * element_size <= kBlockBytes / kMinRowsInBlock &&
         (!has_scalar || row.size <= kMaxScalarRepeats);
}

void BroadcastInBlocks(IntraOpPool& pool, const ElementFunction& function,
                       const BroadcastAxes& axes, const Tensor& x,
                       const Tensor& y, Tensor& z) {
  const int64_t length = axes[0].size;
  const int64_t rows_in_block =
      kBlockBytes / (length * function.operand_size());
  const auto run_rows = [&](int64_t begin, int64_t end) {
    RowSource xs(x, function.operand_size(), axes, 0);
    RowSource ys(y, function.operand_size(), axes, 1);
    ForEachRun(absl::MakeConstSpan(axes).subspan(1), begin, end,
               [&](int64_t row, const OperandOffsets& offsets, int64_t count) {
                 for (int64_t done = 0; done < count; done += rows_in_block) {
                   const int64_t rows = std::min(rows_in_block, count - done);
                   function.Apply(
                       OperandForm::kVectorVector,
                       xs.Rows(offsets[0], done, rows),
                       ys.Rows(offsets[1], done, rows),
                       z.mutable_bytes() +
                           (row + done) * length * function.result_size(),
                       rows * length);
                 }
               });
  };
  pool.ParallelFor(z.num_elements() / length,
                   function.cycles_each() * static_cast<double>(length),
                   run_rows);
}

OperandForm FormOf(const OperandOffsets& strides) {
  if (strides[0] == strides[1]) return OperandForm::kVectorVector;
  return strides[1] == 0 ? OperandForm::kVectorScalar
                         : OperandForm::kScalarVector;
}

}  // namespace

BroadcastAxes CollapseBroadcast(const Shape& result,
                                std::initializer_list<const Shape*> operands) {
  BroadcastAxes axes;
  OperandOffsets next_strides = {1, 1, 1};
  for (int from_end = 1; from_end <= result.rank(); ++from_end) {
    BroadcastAxis axis{.size = result[result.rank() - from_end]};
    if (axis.size == 1) continue;
    bool continues_last = !axes.empty();
    for (size_t i = 0; i < operands.size(); ++i) {
      const Shape& shape = *operands.begin()[i];
      const bool varies =
          from_end <= shape.rank() && shape[shape.rank() - from_end] != 1;
      if (varies) {
        axis.strides[i] = next_strides[i];
        next_strides[i] *= axis.size;
      }
      continues_last =
          continues_last && varies == (axes.back().strides[i] != 0);
    }
    if (continues_last) {
      axes.back().size *= axis.size;
    } else {
      axes.push_back(axis);
    }
  }
  if (axes.empty()) axes.emplace_back();
  return axes;
}

void ForEachRun(
    absl::Span<const BroadcastAxis> axes, int64_t begin, int64_t end,
    absl::FunctionRef<void(int64_t, const OperandOffsets&, int64_t)> visit) {
  Dims index(axes.size(), 0);
  OperandOffsets offsets = {};
  const auto step = [&](size_t axis, int64_t distance) {
    index[axis] += distance;
    for (size_t i = 0; i < offsets.size(); ++i)
      offsets[i] += distance * axes[axis].strides[i];
  };
  for (int64_t axis = 0, rest = begin; rest > 0; rest /= axes[axis++].size)
    step(axis, rest % axes[axis].size);

  for (int64_t position = begin;;) {
    const int64_t count = std::min(end - position, axes[0].size - index[0]);
    visit(position, offsets, count);
    position += count;
    if (position == end) return;
    size_t axis = 0;
    do {
      step(axis, -index[axis]);
      ++axis;
    } while (index[axis] + 1 == axes[axis].size);
    step(axis, 1);
  }
}

void Broadcast(IntraOpPool& pool, const ElementFunction& function,
               const Tensor& x, const Tensor& y, Tensor& z) {
  const int64_t total = z.num_elements();
  if (total == 0) return;
  const auto run = [&](OperandForm form, int64_t position,
                       const OperandOffsets& offsets, int64_t count) {
    function.Apply(form, x.bytes() + offsets[0] * function.operand_size(),
                   y.bytes() + offsets[1] * function.operand_size(),
                   z.mutable_bytes() + position * function.result_size(),
                   count);
  };

  const auto is_flat = [&](const Tensor& operand) {
    return operand.num_elements() == total || operand.num_elements() == 1;
  };
  if (is_flat(x) && is_flat(y)) {
    const OperandOffsets strides = {x.num_elements() > 1 ? 1 : 0,
                                    y.num_elements() > 1 ? 1 : 0};
    pool.ParallelFor(
        total, function.cycles_each(), [&](int64_t begin, int64_t end) {
          run(FormOf(strides), begin, {begin * strides[0], begin * strides[1]},
              end - begin);
        });
    return;
  }

  const BroadcastAxes axes =
      CollapseBroadcast(z.shape(), {&x.shape(), &y.shape()});
  if (IsPlainData(x.dtype()) && HasShortRows(axes, function.operand_size())) {
    BroadcastInBlocks(pool, function, axes, x, y, z);
    return;
  }
  const OperandForm form = FormOf(axes[0].strides);
  pool.ParallelFor(
      total, function.cycles_each(), [&](int64_t begin, int64_t end) {
        ForEachRun(axes, begin, end,
                   [&](int64_t position, const OperandOffsets& offsets,
                       int64_t count) { run(form, position, offsets, count); });
      });
}

absl::Status AdmitBroadcastText(const Tensor& x, const Tensor& y, Tensor& z) {
  if (z.dtype() != DType::kString || z.num_elements() == 0)
    return absl::OkStatus();
  const auto repeated = [&](const Tensor& operand) {
    const int64_t copies = z.num_elements() / operand.num_elements();
    return static_cast<double>(TextBytes(operand.values<std::string>())) *
           static_cast<double>(copies);
  };
  return z.ReserveText(repeated(x) + repeated(y)) ? absl::OkStatus()
                                                  : z.CountText();
}

}  // namespace stepscope
