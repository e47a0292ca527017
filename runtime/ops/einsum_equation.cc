#include "runtime/ops/einsum_equation.h"

#include <algorithm>
#include <array>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

constexpr char kEllipsis = '.';
constexpr int kNumBytes = 256;

bool HasEllipsis(std::string_view term) {
  return absl::StrContains(term, kEllipsis);
}

// The axes that have a label of their own.
int NamedRank(std::string_view term) {
  return static_cast<int>(term.size()) - (HasEllipsis(term) ? 1 : 0);
}

// A label may be any byte, but a message must be text.
std::string Quoted(char label) {
  return absl::StrCat("'", absl::CHexEscape({&label, 1}), "'");
}

absl::StatusOr<std::string> ParseTerm(std::string_view text) {
  std::string term(text);
  if (const size_t dots = term.find("..."); dots != std::string::npos)
    term.erase(dots, 2);
  if (std::ranges::count(term, kEllipsis) > (term.size() < text.size() ? 1 : 0))
    return InvalidArgument("the only dots in a term can be one '...'");
  if (term.size() > kMaxRank)
    return InvalidArgument("a term can have at most ", kMaxRank, " labels");
  return term;
}

Dims LabelsOf(std::string_view term, int rank) {
  Dims labels;
  for (const char letter : term) {
    if (letter != kEllipsis) {
      labels.push_back(static_cast<unsigned char>(letter));
      continue;
    }
    for (int label = NamedRank(term) - rank; label < 0; ++label)
      labels.push_back(label);
  }
  return labels;
}

}  // namespace

absl::StatusOr<EinsumEquation> EinsumEquation::Parse(std::string_view text,
                                                     int64_t num_operands) {
  const size_t arrow = text.find("->");
  if (arrow == std::string_view::npos || arrow != text.rfind("->"))
    return InvalidArgument("the equation must have exactly one '->'");
  const std::string_view left = text.substr(0, arrow);
  const int64_t num_terms = std::ranges::count(left, ',') + 1;
  if (num_terms != num_operands || num_terms > 2) {
    return InvalidArgument(
        "the equation must have a term for each of one or two inputs, but has ",
        num_terms, " for ", num_operands);
  }
  EinsumEquation equation;
  const size_t comma = left.find(',');
  ASSIGN_OR_RETURN(equation.operands_.emplace_back(),
                   ParseTerm(left.substr(0, comma)));
  if (num_terms == 2) {
    ASSIGN_OR_RETURN(equation.operands_.emplace_back(),
                     ParseTerm(left.substr(comma + 1)));
  }
  ASSIGN_OR_RETURN(equation.output_, ParseTerm(text.substr(arrow + 2)));
  for (const char letter : equation.output_) {
    if (letter != kEllipsis &&
        !absl::StrContains(equation.operands_.front(), letter) &&
        !absl::StrContains(equation.operands_.back(), letter)) {
      return InvalidArgument("the output's label ", Quoted(letter),
                             " is in no input");
    }
  }
  return equation;
}

absl::StatusOr<Shape> EinsumEquation::OutputShape(
    absl::Span<const Shape> operands) const {
  std::array<int64_t, kNumBytes> sizes;
  sizes.fill(kUnknownDim);
  Shape ellipsis;
  for (int operand = 0; operand < std::ssize(operands); ++operand) {
    const Shape& shape = operands[operand];
    const std::string& term = operands_[operand];
    if (!shape.has_rank()) {
      if (HasEllipsis(term)) ellipsis = Shape::UnknownRank();
      continue;
    }
    if (!Fits(operand, shape.rank())) {
      return InvalidArgument("the equation names ", NamedRank(term),
                             " axes of input ", operand, ", but its shape is ",
                             shape);
    }
    const Dims labels = OperandLabels(operand, shape.rank());
    Shape own_ellipsis;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (labels[axis] < 0) {
        own_ellipsis.Append(shape[axis]);
        continue;
      }
      int64_t& size = sizes[labels[axis]];
      if (!DimsAgree(size, shape[axis])) {
        return InvalidArgument(
            "the label ", Quoted(static_cast<char>(labels[axis])),
            " stands for both ", size, " and ", shape[axis], " elements");
      }
      size = std::max(size, shape[axis]);
    }
    ASSIGN_OR_RETURN(ellipsis, BroadcastShapes(ellipsis, own_ellipsis));
  }
  if (!HasEllipsis(output_) && ellipsis.rank() > 0) {
    return InvalidArgument("the output needs a '...' for the dimensions ",
                           ellipsis);
  }
  if (HasEllipsis(output_) && !ellipsis.has_rank()) return ellipsis;
  Shape shape;
  for (const Label label : OutputLabels(NamedRank(output_) + ellipsis.rank())) {
    shape.Append(label < 0 ? ellipsis.dims()[ellipsis.rank() + label]
                           : sizes[label]);
  }
  return shape;
}

bool EinsumEquation::Fits(int operand, int rank) const {
  const std::string& term = operands_[operand];
  return HasEllipsis(term) ? rank >= NamedRank(term) : rank == NamedRank(term);
}

Dims EinsumEquation::OperandLabels(int operand, int rank) const {
  return LabelsOf(operands_[operand], rank);
}

Dims EinsumEquation::OutputLabels(int rank) const {
  return LabelsOf(output_, rank);
}

EinsumEquation::Role EinsumEquation::RoleOf(Label label) const {
  const char letter = label < 0 ? kEllipsis : static_cast<char>(label);
  const bool is_shared = operands_.size() == 2 &&
                         absl::StrContains(operands_[0], letter) &&
                         absl::StrContains(operands_[1], letter);
  if (label < 0) return is_shared ? Role::kBroadcast : Role::kFree;
  if (absl::StrContains(output_, letter))
    return is_shared ? Role::kBatch : Role::kFree;
  return is_shared ? Role::kContracted : Role::kSummed;
}

int64_t EinsumEquation::SharedOrder(Label label) const {
  return static_cast<int64_t>(operands_.back().find(static_cast<char>(label)));
}

}  // namespace stepscope
