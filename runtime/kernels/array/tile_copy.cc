#include "runtime/kernels/array/tile_copy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <utility>

#include "runtime/core/object.h"

namespace stepscope {
namespace {

// The width of the vectors that every 64-bit processor has. These loops wait
// for memory, so wider ones would gain little.
constexpr int kVectorBytes = 16;

// The ways to move one unit.

template <int kSize>
struct Exactly {
  static constexpr int kBytes = kSize;
  static void Move(const std::byte* from, std::byte* to, int64_t /*bytes*/) {
    std::memcpy(to, from, kSize);
  }
};

// Two overlapping moves cover any size up to twice their own, such as that of
// an RGB pixel, without a call.
template <int kHalf>
struct UpToTwice {
  static void Move(const std::byte* from, std::byte* to, int64_t bytes) {
    std::memcpy(to, from, kHalf);
    std::memcpy(to + bytes - kHalf, from + bytes - kHalf, kHalf);
  }
};

struct AnySize {
  static void Move(const std::byte* from, std::byte* to, int64_t bytes) {
    std::memcpy(to, from, bytes);
  }
};

template <typename T>
struct Assigned {
  static void Move(const std::byte* from, std::byte* to, int64_t bytes) {
    std::copy_n(reinterpret_cast<const T*>(from), bytes / sizeof(T),
                reinterpret_cast<T*>(to));
  }
};

template <typename Unit>
void CopyOneByOne(const std::byte* from, std::byte* to, CopyLoop rows,
                  CopyLoop columns, int64_t unit_bytes) {
  // A very short inner loop would cost more than its moves.
  if (columns.size < 8 && rows.size > columns.size) std::swap(rows, columns);
  for (int64_t row = 0; row < rows.size; ++row) {
    const std::byte* source = from + row * rows.from_stride;
    std::byte* target = to + row * rows.to_stride;
#pragma GCC unroll 4
    for (int64_t i = 0; i < columns.size; ++i) {
      Unit::Move(source + i * columns.from_stride,
                 target + i * columns.to_stride, unit_bytes);
    }
  }
}

// Each row repeats one unit, for at least kVectorBytes.
template <int kBytes>
void FillRows(const std::byte* from, std::byte* to, CopyLoop rows,
              int64_t row_bytes) {
  for (int64_t row = 0; row < rows.size; ++row) {
    std::array<std::byte, kVectorBytes> pattern;
    for (int i = 0; i < kVectorBytes; i += kBytes)
      std::memcpy(&pattern[i], from + row * rows.from_stride, kBytes);
    std::byte* target = to + row * rows.to_stride;
    const int64_t last = row_bytes - kVectorBytes;
#pragma GCC unroll 4
    for (int64_t i = 0; i < last; i += kVectorBytes)
      std::memcpy(target + i, pattern.data(), kVectorBytes);
    std::memcpy(target + last, pattern.data(), kVectorBytes);
  }
}

void Transpose4x4(const std::byte* from, int64_t from_stride, std::byte* to,
                  int64_t to_stride) {
  using Lanes = uint32_t __attribute__((vector_size(kVectorBytes)));
  const auto load = [&](int i) {
    Lanes lanes;
    std::memcpy(&lanes, from + i * from_stride, kVectorBytes);
    return lanes;
  };
  const auto store = [&](int i, Lanes lanes) {
    std::memcpy(to + i * to_stride, &lanes, kVectorBytes);
  };
  const Lanes low01 = __builtin_shufflevector(load(0), load(1), 0, 4, 1, 5);
  const Lanes high01 = __builtin_shufflevector(load(0), load(1), 2, 6, 3, 7);
  const Lanes low23 = __builtin_shufflevector(load(2), load(3), 0, 4, 1, 5);
  const Lanes high23 = __builtin_shufflevector(load(2), load(3), 2, 6, 3, 7);
  store(0, __builtin_shufflevector(low01, low23, 0, 1, 4, 5));
  store(1, __builtin_shufflevector(low01, low23, 2, 3, 6, 7));
  store(2, __builtin_shufflevector(high01, high23, 0, 1, 4, 5));
  store(3, __builtin_shufflevector(high01, high23, 2, 3, 6, 7));
}

// Four-byte units, where columns are contiguous in the source and rows in the
// target. Both sizes are at least 4; the last squares overlap their neighbours.
void TransposeWords(const std::byte* from, std::byte* to, CopyLoop rows,
                    CopyLoop columns) {
  // Source lines that lie a page apart compete for the same few places in the
  // cache, so only so many are read together.
  const int64_t lines = columns.from_stride > rows.to_stride ? 8 : columns.size;
  for (int64_t first = 0; first < columns.size; first += lines) {
    const int64_t end = std::min(first + lines, columns.size);
    for (int64_t next_row = 0; next_row < rows.size; next_row += 4) {
      const int64_t row = std::min(next_row, rows.size - 4);
      for (int64_t next = first; next < end; next += 4) {
        const int64_t column = std::min(next, columns.size - 4);
        Transpose4x4(from + row * 4 + column * columns.from_stride,
                     columns.from_stride,
                     to + row * rows.to_stride + column * 4, rows.to_stride);
      }
    }
  }
}

template <typename Unit>
void CopyTile(const std::byte* from, std::byte* to, CopyLoop rows,
              CopyLoop columns, int64_t unit_bytes) {
  const int64_t row_bytes = columns.size * unit_bytes;
  if constexpr (requires { Unit::kBytes; }) {
    if (columns.to_stride == unit_bytes && row_bytes >= kVectorBytes) {
      if (columns.from_stride == unit_bytes) {
        CopyOneByOne<AnySize>(from, to, {}, rows, row_bytes);
        return;
      }
      if (columns.from_stride == 0) {
        FillRows<Unit::kBytes>(from, to, rows, row_bytes);
        return;
      }
      if (Unit::kBytes == 4 && rows.from_stride == 4 && rows.size >= 4) {
        TransposeWords(from, to, rows, columns);
        return;
      }
    }
  }
  CopyOneByOne<Unit>(from, to, rows, columns, unit_bytes);
}

template <typename Unit>
void GatherUnits(const std::byte* from, absl::Span<const int64_t> offsets,
                 int64_t element_bytes, std::byte* to, int64_t unit_bytes) {
  for (const int64_t offset : offsets) {
    Unit::Move(from + offset * element_bytes, to, unit_bytes);
    to += unit_bytes;
  }
}

template <typename Unit>
constexpr UnitCopier kCopier = {CopyTile<Unit>, GatherUnits<Unit>};

}  // namespace

UnitCopier ChooseUnitCopier(DType dtype, int64_t unit_bytes) {
  if (dtype == DType::kString) return kCopier<Assigned<std::string>>;
  if (HoldsObject(dtype)) return kCopier<Assigned<ObjectElement>>;
  if (unit_bytes == 1) return kCopier<Exactly<1>>;
  if (unit_bytes == 2) return kCopier<Exactly<2>>;
  if (unit_bytes < 4) return kCopier<UpToTwice<2>>;
  if (unit_bytes == 4) return kCopier<Exactly<4>>;
  if (unit_bytes < 8) return kCopier<UpToTwice<4>>;
  if (unit_bytes == 8) return kCopier<Exactly<8>>;
  if (unit_bytes < 16) return kCopier<UpToTwice<8>>;
  if (unit_bytes == 16) return kCopier<Exactly<16>>;
  if (unit_bytes <= 32) return kCopier<UpToTwice<16>>;
  return kCopier<AnySize>;
}

}  // namespace stepscope
