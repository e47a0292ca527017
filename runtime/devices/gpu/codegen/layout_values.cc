#include "runtime/devices/gpu/codegen/layout_values.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "runtime/devices/gpu/codegen/arithmetic.h"

namespace stepscope {
namespace {

// Assigns the operand's elements at `sources` to the variables at `places`.
void CopyElements(ValuePrinter& printer, ValueId operand, Positions sources,
                  const Elements& variables, absl::Span<const int> places) {
  const Elements elements = printer.Read(operand, sources);
  for (size_t i = 0; i < places.size(); ++i)
    printer.code().Line(variables[places[i]], " = ", elements[i], ";");
}

// Returns where a position of the whole is in a piece, and whether it is there.
std::pair<Index, Condition> FindInPiece(const Index& position,
                                        const Shape& whole,
                                        const gpu_op::Assemble::Piece& piece,
                                        const Shape& shape) {
  const std::vector<Index> coordinates = Coordinates(position, whole.dims());
  Dims strides = RowMajorStrides(shape);
  Index source;
  Condition is_inside;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    if (shape[axis] == whole[axis]) continue;
    const auto [coordinate, gap] =
        (coordinates[axis] - piece.start[axis]).Divide(piece.step[axis]);
    is_inside = is_inside & Condition::Within(coordinate, shape[axis]) &
                Condition::Within(gap, 1);
    if (shape[axis] > 1) source = source + coordinate * strides[axis];
    strides[axis] = 0;
  }
  return {source + Restride(position, whole.dims(), strides), is_inside};
}

// Returns an expression for the row that a tuple names, and one for whether
// each of its indices is in range.
std::pair<std::string, std::string> RowOfTuple(const Elements& tuple,
                                               const Dims& sizes) {
  std::string row = "0";
  std::vector<std::string> tests = {"true"};
  for (size_t i = 0; i < tuple.size(); ++i) {
    row = absl::StrCat("(", row, ") * ", sizes[i], "ll + ", tuple[i]);
    tests.push_back(
        absl::StrCat(tuple[i], " >= 0 && ", tuple[i], " < ", sizes[i]));
  }
  return {row, absl::StrJoin(tests, " && ")};
}

}  // namespace

Elements ComputeView(ValuePrinter& printer, const GpuValue& value,
                     Positions positions) {
  const gpu_op::View& view = *value.As<gpu_op::View>();
  std::vector<Index> sources;
  for (const Index& position : positions)
    sources.push_back(Restride(position, value.shape.dims(), view.strides) +
                      view.offset);
  return printer.Read(value.operands[0], sources);
}

Elements ComputeAssemble(ValuePrinter& printer, const GpuValue& value,
                         Positions positions) {
  CodeWriter& code = printer.code();
  const std::string fill = printer.Read(value.operands[0], {0})[0];
  Elements variables(positions.size());
  for (std::string& variable : variables)
    variable = code.Declare(TypeText(value.dtype), fill);
  const auto& pieces = value.As<gpu_op::Assemble>()->pieces;
  for (size_t i = 0; i < pieces.size() && !code.has_refused(); ++i) {
    const ValueId operand = value.operands[i + 1];
    std::vector<Index> sources;
    std::vector<Condition> conditions;
    for (const Index& position : positions)
      std::tie(sources.emplace_back(), conditions.emplace_back()) = FindInPiece(
          position, value.shape, pieces[i], printer.program()[operand].shape);
    code.IfEach(conditions, [&](absl::Span<const int> places) {
      CopyElements(printer, operand, ItemsAt<Index>(sources, places), variables,
                   places);
    });
  }
  return variables;
}

Elements ComputeGather(ValuePrinter& printer, const GpuValue& value,
                       Positions positions) {
  CodeWriter& code = printer.code();
  const Dims& sizes = value.As<gpu_op::Gather>()->sizes;
  const int64_t depth = std::ssize(sizes);
  const int64_t rows = printer.program()[value.operands[0]].shape[2];
  const int64_t width = value.shape[3];

  // The positions are grouped by their tuple, so that a row is found once.
  Elements variables;
  std::vector<std::pair<Index, std::vector<int>>> tuples;
  for (int i = 0; i < std::ssize(positions); ++i) {
    variables.push_back(
        code.Declare(TypeText(value.dtype), LiteralText({}, value.dtype)));
    const Index tuple =
        Restride(positions[i], value.shape.dims(), {value.shape[2], 0, 1, 0});
    if (tuples.empty() || tuples.back().first != tuple)
      tuples.push_back({tuple, {}});
    tuples.back().second.push_back(i);
  }
  for (const auto& [tuple, places] : tuples) {
    std::vector<Index> indices;
    indices.reserve(depth);
    for (int64_t i = 0; i < depth; ++i) indices.push_back(tuple * depth + i);
    const auto [row_text, is_in_range] =
        RowOfTuple(printer.Read(value.operands[1], indices), sizes);
    code.Block(absl::StrCat("if (", is_in_range, ")"), [&] {
      const Index row = code.Variable(row_text, rows);
      std::vector<Index> sources;
      for (const int place : places)
        sources.push_back(
            row * width +
            Restride(positions[place], value.shape.dims(),
                     {value.shape[1] * rows * width, rows * width, 0, 1}));
      CopyElements(printer, value.operands[0], sources, variables, places);
    });
  }
  return variables;
}

}  // namespace stepscope
