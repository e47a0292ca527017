#include "runtime/devices/gpu/codegen/scan_matmul.h"

#include <tuple>

#include "absl/strings/str_join.h"
#include "runtime/devices/gpu/codegen/arithmetic.h"

namespace stepscope {

Index Clamped(CodeWriter& code, const Index& index, int64_t count) {
  if (index.high() < count) return index;
  return code.Variable(
      absl::StrCat("Least(", code.Print(index), ", ", count - 1, ")"), count);
}

ScanMatMulPrinter::ScanMatMulPrinter(const ScanMatMul& matmul,
                                     ValuePrinter& printer, ValueId weights,
                                     const Index& thread)
    : matmul_(matmul),
      printer_(printer),
      weights_(weights),
      dtype_(printer.program()[weights].dtype),
      code_(printer.code()),
      thread_(thread),
      partial_sums_(code_.DeclareShared(
          "float", matmul.parts * matmul.padded_columns())) {
  std::tie(part_, group_) = Clamped(code_, thread, matmul.parts * matmul.groups)
                                .Divide(matmul.groups);
  for (int64_t row = 0; row < matmul.kept_rows; ++row)
    kept_.push_back(LoadWeights(row));
}

void ScanMatMulPrinter::Multiply(
    absl::FunctionRef<std::string(const Index&)> factor) {
  constexpr int64_t kQuad = ScanMatMul::kQuad;
  code_.If(Condition::Within(thread_, matmul_.parts * matmul_.groups), [&] {
    Elements sums(matmul_.tile_columns);
    for (std::string& sum : sums) sum = code_.Declare("float", "0");
    const auto add = [&](const Index& tile_row, const Elements& weights) {
      const std::string x =
          code_.Let("float", factor(part_ * matmul_.tile_rows + tile_row));
      for (size_t i = 0; i < sums.size(); ++i)
        code_.Line(sums[i], " = fmaf(", x, ", ", weights[i], ", ", sums[i],
                   ");");
    };
    for (int64_t row = 0; row < matmul_.kept_rows; ++row) add(row, kept_[row]);
    // Unrolled, these loads would be moved before the loop, where no registers
    // are left for them.
    if (const int64_t rest = matmul_.tile_rows - matmul_.kept_rows; rest > 0) {
      code_.For(rest / kQuad, CodeWriter::Unrolling::kNever,
                [&](const Index& turn) {
                  for (int64_t i = 0; i < kQuad; ++i) {
                    const Index row = turn * kQuad + matmul_.kept_rows + i;
                    add(row, LoadWeights(row));
                  }
                });
    }
    for (int64_t i = 0; i < matmul_.tile_columns; ++i) {
      code_.Line(PartialSum(part_, group_ * matmul_.tile_columns + i), " = ",
                 sums[i], ";");
    }
  });
}

std::string ScanMatMulPrinter::Product(const Index& column) {
  Elements parts;
  for (int64_t part = 0; part < matmul_.parts; ++part)
    parts.push_back(PartialSum(part, column));
  return ConvertText(code_.Let("float", absl::StrJoin(parts, " + ")),
                     DType::kFloat32, dtype_);
}

// Rows beyond the weights are zeros, since an infinity there would meet a zero
// factor. Nothing reads the sums of the columns beyond the weights.
Elements ScanMatMulPrinter::LoadWeights(const Index& tile_row) {
  const Shape& shape = printer_.program()[weights_].shape;
  const Index row = part_ * matmul_.tile_rows + tile_row;
  std::vector<Index> positions;
  positions.reserve(matmul_.tile_columns);
  for (int64_t i = 0; i < matmul_.tile_columns; ++i) {
    positions.push_back(
        Clamped(code_, row, shape[0]) * shape[1] +
        Clamped(code_, group_ * matmul_.tile_columns + i, shape[1]));
  }
  Elements weights = printer_.Read(weights_, positions);
  const std::string is_inside = code_.Print(Condition::Within(row, shape[0]));
  for (std::string& weight : weights) {
    weight = ConvertText(weight, dtype_, DType::kFloat32);
    if (is_inside != "true")
      weight = absl::StrCat(is_inside, " ? ", weight, " : 0.f");
    weight = code_.Let("float", weight);
  }
  return weights;
}

std::string ScanMatMulPrinter::PartialSum(const Index& part,
                                          const Index& column) {
  return absl::StrCat(partial_sums_, "[",
                      code_.Print(part * matmul_.padded_columns() + column),
                      "]");
}

}  // namespace stepscope
