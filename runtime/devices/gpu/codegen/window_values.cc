#include "runtime/devices/gpu/codegen/window_values.h"

#include <cfloat>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "runtime/devices/gpu/codegen/arithmetic.h"

namespace stepscope {
namespace {

using enum WindowGeometry::Direction;

Elements DeclareEach(CodeWriter& code, Positions positions,
                     std::string_view type, std::string_view initial) {
  Elements variables(positions.size());
  for (std::string& variable : variables)
    variable = code.Declare(type, initial);
  return variables;
}

// Returns the number of elements of x in the window of an element of y.
std::string CountInside(CodeWriter& code, const WindowGeometry& geometry,
                        const Index& position) {
  const std::vector<Index> at = Coordinates(position, geometry.y.dims());
  std::vector<std::string> counts;
  for (int i = 0; i < std::ssize(geometry.window); ++i) {
    const gpu_op::WindowAxis& axis = geometry.window[i];
    const Index begin = at[i + 1] * axis.stride - axis.pad_before;
    const std::string end = code.Print(begin + axis.size);
    counts.push_back(absl::Substitute("(Least($0, $1) + Least($2, 0))", end,
                                      geometry.x[i + 1],
                                      code.Print(begin * -1)));
  }
  return code.Let("float", absl::StrJoin(counts, " * "));
}

Elements DivideByCounts(CodeWriter& code, const WindowGeometry& geometry,
                        Positions positions, Elements elements) {
  for (size_t i = 0; i < positions.size(); ++i)
    elements[i] = code.Let(
        "float", absl::StrCat(elements[i], " / ",
                              CountInside(code, geometry, positions[i])));
  return elements;
}

// Sums what `read` gives for the taps of each position.
Elements SumOverWindows(CodeWriter& code, const WindowGeometry& geometry,
                        WindowGeometry::Direction direction,
                        Positions positions,
                        absl::FunctionRef<Elements(Positions)> read) {
  Elements sums = DeclareEach(code, positions, "float", "0");
  ForEachTapRow(code, geometry, direction, positions, [&](const TapRow& row) {
    const Elements terms = row.Read("float", read);
    for (size_t i = 0; i < terms.size(); ++i)
      code.Line(sums[row.taps()[i].owner], " += ", terms[i], ";");
  });
  return sums;
}

Elements Maxima(ValuePrinter& printer, const WindowGeometry& geometry,
                ValueId x, Positions positions) {
  CodeWriter& code = printer.code();
  Elements maxima = DeclareEach(code, positions, "float",
                                LiteralText({-FLT_MAX}, DType::kFloat32));
  ForEachTapRow(code, geometry, kFromY, positions, [&](const TapRow& row) {
    const Elements values = ReadFactors(printer, x, row);
    for (size_t i = 0; i < values.size(); ++i) {
      const Tap& tap = row.taps()[i];
      const std::string& maximum = maxima[tap.owner];
      code.Assign(maximum,
                  absl::Substitute("$1 > $0 ? $1 : $0", maximum, values[i]),
                  tap.is_inside);
    }
  });
  for (std::string& maximum : maxima)
    maximum = code.Let("float", absl::StrCat("Flush(", maximum, ")"));
  return maxima;
}

// Returns the place of each window's first maximum, as WindowMaxJob finds it.
Elements Winners(ValuePrinter& printer, const WindowGeometry& geometry,
                 ValueId x, Positions positions) {
  CodeWriter& code = printer.code();
  const Elements maxima = DeclareEach(code, positions, "float", "0");
  Elements winners = DeclareEach(code, positions, "int", "-1");
  ForEachTapRow(code, geometry, kFromY, positions, [&](const TapRow& row) {
    const Elements values = ReadFactors(printer, x, row);
    for (size_t i = 0; i < values.size(); ++i) {
      const Tap& tap = row.taps()[i];
      code.Line(absl::Substitute(
          "if ($4 && ($2 > $0 || $1 < 0)) { $0 = $2; $1 = $3; }",
          maxima[tap.owner], winners[tap.owner], values[i],
          code.Print(tap.place), code.Print(tap.is_inside)));
    }
  });
  return winners;
}

// Each element of x looks through the windows that it is in, so that nothing is
// scattered.
Elements MaxGradients(ValuePrinter& printer, const WindowGeometry& geometry,
                      ValueId x, ValueId dy, Positions positions) {
  CodeWriter& code = printer.code();
  Elements sums = DeclareEach(code, positions, "float", "0");
  ForEachTapRow(code, geometry, kFromX, positions, [&](const TapRow& row) {
    const Elements gradients = ReadFactors(printer, dy, row);
    const Elements winners = row.Read("int", [&](Positions windows) {
      return Winners(printer, geometry, x, windows);
    });
    // The gradient of a tap that is outside is zero.
    for (size_t i = 0; i < winners.size(); ++i) {
      const Tap& tap = row.taps()[i];
      code.Line("if (", winners[i], " == ", code.Print(tap.place), ") ",
                sums[tap.owner], " += ", gradients[i], ";");
    }
  });
  return sums;
}

}  // namespace

DType SumTypeOf(DType dtype) {
  return dtype == DType::kFloat64 ? dtype : DType::kFloat32;
}

Elements ReadFactors(ValuePrinter& printer, ValueId id, Positions positions) {
  const DType dtype = printer.program()[id].dtype;
  Elements factors = printer.Read(id, positions);
  if (dtype == DType::kFloat32) return factors;
  for (std::string& factor : factors)
    factor = printer.code().Let(
        TypeText(SumTypeOf(dtype)),
        dtype == DType::kFloat64 ? absl::StrCat("Flush(", factor, ")")
                                 : ConvertText(factor, dtype, DType::kFloat32));
  return factors;
}

Elements ReadFactors(ValuePrinter& printer, ValueId id, const TapRow& row) {
  return row.Read(
      TypeText(SumTypeOf(printer.program()[id].dtype)),
      [&](Positions sources) { return ReadFactors(printer, id, sources); });
}

void AddProduct(CodeWriter& code, DType dtype, std::string_view sum,
                std::string_view x, std::string_view y,
                const Condition& condition) {
  code.Assign(sum,
              absl::StrCat(dtype == DType::kFloat64 ? "fma(" : "fmaf(", x, ", ",
                           y, ", ", sum, ")"),
              condition);
}

std::string FinishSum(CodeWriter& code, DType dtype, const std::string& sum) {
  if (dtype == DType::kFloat32) return sum;
  return code.Let(TypeText(dtype),
                  dtype == DType::kFloat64
                      ? absl::StrCat("Flush(", sum, ")")
                      : ConvertText(sum, DType::kFloat32, dtype));
}

Elements ComputeDepthwise(ValuePrinter& printer, const GpuValue& value,
                          Positions positions) {
  using Result = gpu_op::Convolution::Result;
  CodeWriter& code = printer.code();
  const gpu_op::Convolution& convolution = *value.As<gpu_op::Convolution>();
  const bool gives_y = convolution.result == Result::kY;
  const ValueId image = value.operands[gives_y ? 0 : 1];
  const ValueId filter = value.operands[gives_y ? 1 : 0];
  const Shape& other = printer.program()[image].shape;
  const WindowGeometry geometry = {gives_y ? other : value.shape,
                                   gives_y ? value.shape : other,
                                   convolution.window};
  if (convolution.result == Result::kW ||
      convolution.groups != geometry.x.back()) {
    code.Refuse("it has a convolution that only a library computes");
    return Elements(positions.size());
  }

  const DType sum_type = SumTypeOf(value.dtype);
  Elements sums = DeclareEach(code, positions, TypeText(sum_type), "0");
  ForEachTapRow(code, geometry, gives_y ? kFromY : kFromX, positions,
                [&](const TapRow& row) {
                  std::vector<Index> weight_positions;
                  for (const Tap& tap : row.taps())
                    weight_positions.push_back(tap.place * geometry.y.back() +
                                               tap.channel);
                  const Elements values = ReadFactors(printer, image, row);
                  const Elements weights =
                      ReadFactors(printer, filter, weight_positions);
                  // The padding is skipped, since zero times an infinite weight
                  // is NaN.
                  for (size_t i = 0; i < values.size(); ++i) {
                    const Tap& tap = row.taps()[i];
                    AddProduct(code, sum_type, sums[tap.owner], values[i],
                               weights[i], tap.is_inside);
                  }
                });
  for (std::string& sum : sums) sum = FinishSum(code, value.dtype, sum);
  return sums;
}

Elements ComputePool(ValuePrinter& printer, const GpuValue& value,
                     Positions positions) {
  using enum gpu_op::Pool::Kind;
  CodeWriter& code = printer.code();
  const gpu_op::Pool& pool = *value.As<gpu_op::Pool>();
  if (value.dtype != DType::kFloat32 ||
      absl::c_any_of(pool.window,
                     [](const auto& axis) { return axis.dilation != 1; })) {
    code.Refuse("its pooling is dilated, or is not of float32");
    return Elements(positions.size());
  }
  const ValueId last = value.operands.back();
  const Shape& other = printer.program()[last].shape;
  const bool gives_y = pool.kind == kMax || pool.kind == kAverage;
  const WindowGeometry geometry = {gives_y ? other : value.shape,
                                   gives_y ? value.shape : other, pool.window};
  if (pool.kind == kMax) return Maxima(printer, geometry, last, positions);
  if (pool.kind == kMaxGradient)
    return MaxGradients(printer, geometry, value.operands[0], last, positions);
  if (pool.kind == kAverage)
    return DivideByCounts(code, geometry, positions,
                          SumOverWindows(code, geometry, kFromY, positions,
                                         [&](Positions sources) {
                                           return printer.Read(last, sources);
                                         }));
  return SumOverWindows(code, geometry, kFromX, positions,
                        [&](Positions windows) {
                          return DivideByCounts(code, geometry, windows,
                                                printer.Read(last, windows));
                        });
}

}  // namespace stepscope
