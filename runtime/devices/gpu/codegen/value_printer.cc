#include "runtime/devices/gpu/codegen/value_printer.h"

#include <cmath>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "runtime/devices/gpu/codegen/arithmetic.h"
#include "runtime/devices/gpu/codegen/layout_values.h"
#include "runtime/devices/gpu/codegen/window_values.h"

namespace stepscope {
namespace {

constexpr int kMaxAccessBytes = 16;

// The longest chain of members. It bounds the printer's use of the stack.
constexpr int kMaxDepth = 600;

// Divides positions among loads or stores. Each access lists the places of
// consecutive positions, of which the first is a multiple of their number.
std::vector<std::vector<int>> PlanAccesses(Positions positions, DType dtype) {
  absl::flat_hash_map<std::string, int> remaining;
  for (int i = 0; i < std::ssize(positions); ++i)
    remaining[positions[i].Key()] = i;
  std::vector<std::vector<int>> accesses;
  for (int width = kMaxAccessBytes / DTypeSize(dtype); width > 0; width /= 2) {
    for (const Index& first : positions) {
      if (first.step() % width != 0 || first.constant() % width != 0) continue;
      std::vector<int> access;
      while (std::ssize(access) < width) {
        const auto next = remaining.find((first + std::ssize(access)).Key());
        if (next == remaining.end()) break;
        access.push_back(next->second);
      }
      if (std::ssize(access) < width) continue;
      for (const int place : access) remaining.erase(positions[place].Key());
      accesses.push_back(std::move(access));
    }
  }
  return accesses;
}

std::string PackText(DType dtype, size_t width) {
  return absl::StrCat("Pack<", TypeText(dtype), ", ", width, ">");
}

// Whether the compiler may see that an element is 0, 1 or -1. It would then
// drop a multiplication or a subtraction, and with it the flush of a denormal.
bool MayBeNeutral(const GpuProgram& program, ValueId id) {
  const GpuValue& value = program[StridesOf(program, id).base];
  if (const auto* literal = value.As<gpu_op::Literal>())
    return literal->real == 0 || std::abs(literal->real) == 1;
  if (const auto* map = value.As<gpu_op::Map>())
    return map->op >= ScalarOp::kLess || map->op == ScalarOp::kNot ||
           map->op == ScalarOp::kSign;
  if (value.Is<gpu_op::Convert>())
    return program[value.operands[0]].dtype == DType::kBool;
  return value.Is<gpu_op::Assemble>();
}

}  // namespace

ValuePrinter::ValuePrinter(const GpuProgram& program,
                           absl::Span<const ValueId> members,
                           BufferNames buffers, CodeWriter& code)
    : program_(program),
      members_(members.begin(), members.end()),
      buffers_(std::move(buffers)),
      code_(code),
      key_prefix_(code.NewName()) {}

void ValuePrinter::Substitute(ValueId id,
                              std::function<std::string(const Index&)> reader) {
  substitutes_[id] = std::move(reader);
}

Elements ValuePrinter::Read(ValueId id, Positions positions) {
  if (depth_ > kMaxDepth) code_.Refuse("its chain of values is too long");
  if (TypeText(program_[id].dtype).empty())
    code_.Refuse(absl::StrCat("it has the dtype ", program_[id].dtype));
  if (code_.has_refused()) return Elements(positions.size());

  const auto key_of = [&](const Index& position) {
    return absl::StrCat(key_prefix_, " ", id, " at ", position.Key());
  };
  std::vector<Index> missing;
  for (const Index& position : positions) {
    if (code_.Recall(key_of(position)) == nullptr &&
        !absl::c_linear_search(missing, position))
      missing.push_back(position);
  }
  if (!missing.empty()) {
    ++depth_;
    Elements computed = Compute(id, missing);
    --depth_;
    for (size_t i = 0; i < missing.size(); ++i)
      code_.Remember(key_of(missing[i]), std::move(computed[i]));
  }
  Elements elements;
  for (const Index& position : positions)
    elements.push_back(*code_.Recall(key_of(position)));
  return elements;
}

Elements ValuePrinter::Compute(ValueId id, Positions positions) {
  const GpuValue& value = program_[id];
  const std::string_view type = TypeText(value.dtype);
  Elements elements;
  if (const auto found = substitutes_.find(id); found != substitutes_.end()) {
    for (const Index& position : positions)
      elements.push_back(code_.Let(type, found->second(position)));
    return elements;
  }
  if (!members_.contains(id)) return Load(id, positions);
  if (const auto* literal = value.As<gpu_op::Literal>())
    return Elements(positions.size(), LiteralText(*literal, value.dtype));
  if (value.Is<gpu_op::Iota>()) {
    for (const Index& position : positions)
      elements.push_back(code_.Let(type, code_.Print(position)));
    return elements;
  }
  if (value.Is<gpu_op::Convert, gpu_op::RoundToTf32>()) {
    const DType from = program_[value.operands[0]].dtype;
    for (const std::string& x : Read(value.operands[0], positions))
      elements.push_back(code_.Let(
          type, value.Is<gpu_op::Convert>() ? ConvertText(x, from, value.dtype)
                                            : absl::StrCat("ToTf32(", x, ")")));
    return elements;
  }
  if (value.Is<gpu_op::Store>()) return Read(value.operands[0], positions);
  if (value.Is<gpu_op::Map>()) return ComputeMap(value, positions);
  if (value.Is<gpu_op::Random>()) return ComputeRandom(value, positions);
  if (value.Is<gpu_op::View>()) return ComputeView(*this, value, positions);
  if (value.Is<gpu_op::Gather>()) return ComputeGather(*this, value, positions);
  if (value.Is<gpu_op::Pool>()) return ComputePool(*this, value, positions);
  if (value.Is<gpu_op::Assemble>())
    return ComputeAssemble(*this, value, positions);
  if (value.Is<gpu_op::Convolution>())
    return ComputeDepthwise(*this, value, positions);
  code_.Refuse("one of its values cannot be computed where it is read");
  return Elements(positions.size());
}

Elements ValuePrinter::ComputeMap(const GpuValue& value, Positions positions) {
  const ScalarOp op = value.As<gpu_op::Map>()->op;
  std::vector<Elements> operands;
  for (const ValueId operand : value.operands)
    operands.push_back(Read(operand, positions));
  const bool needs_flush = value.dtype == DType::kFloat32 &&
                           (op == ScalarOp::kAdd || op == ScalarOp::kSub ||
                            op == ScalarOp::kMul || op == ScalarOp::kDiv) &&
                           absl::c_any_of(value.operands, [&](ValueId operand) {
                             return MayBeNeutral(program_, operand);
                           });
  Elements elements;
  for (size_t i = 0; i < positions.size(); ++i) {
    Elements arguments;
    for (const Elements& operand : operands) arguments.push_back(operand[i]);
    std::string text = PrimitiveText(op, value.dtype, arguments);
    if (text.empty())
      code_.Refuse(absl::StrCat("a primitive does not take ", value.dtype));
    if (needs_flush) text = absl::StrCat("Flush(", text, ")");
    elements.push_back(code_.Let(TypeText(value.dtype), text));
  }
  return elements;
}

Elements ValuePrinter::ComputeRandom(const GpuValue& value,
                                     Positions positions) {
  using enum gpu_op::Random::Distribution;
  const auto distribution = value.As<gpu_op::Random>()->distribution;
  const std::string_view draw = distribution == kUniform  ? "DrawUniform("
                                : distribution == kNormal ? "DrawNormal("
                                                          : "DrawTruncated(";
  const std::string state =
      absl::StrJoin(Read(value.operands[0], {0, 1, 2}), ", ");
  Elements elements;
  for (const Index& position : positions) {
    const auto [group, place] = position.Divide(4);
    const std::string samples =
        code_.Let(PackText(DType::kFloat32, 4),
                  absl::StrCat(draw, state, ", ", code_.Print(group), ")"));
    elements.push_back(code_.Let(
        "float",
        absl::StrCat("Sample(", samples, ", ", code_.Print(place), ")")));
  }
  return elements;
}

std::string ValuePrinter::BufferOf(ValueId id) {
  const auto buffer = buffers_.find(id);
  if (buffer != buffers_.end()) return buffer->second;
  code_.Refuse("one of its values has no buffer");
  return "";
}

Elements ValuePrinter::Load(ValueId id, Positions positions) {
  const DType dtype = program_[id].dtype;
  const std::string buffer = BufferOf(id);
  Elements elements(positions.size());
  for (const std::vector<int>& access : PlanAccesses(positions, dtype)) {
    const std::string element =
        absl::StrCat(buffer, "[", code_.Print(positions[access[0]]), "]");
    if (access.size() == 1) {
      elements[access[0]] = code_.Let(TypeText(dtype), element);
      continue;
    }
    const std::string type = PackText(dtype, access.size());
    const std::string pack =
        code_.Let(type, absl::StrCat("*(const ", type, "*)&", element));
    for (size_t i = 0; i < access.size(); ++i)
      elements[access[i]] = absl::StrCat(pack, ".at[", i, "]");
  }
  return elements;
}

void ValuePrinter::Write(ValueId id, Positions positions,
                         const Elements& elements) {
  if (code_.has_refused()) return;
  const DType dtype = program_[id].dtype;
  const std::string buffer = BufferOf(id);
  for (const std::vector<int>& access : PlanAccesses(positions, dtype)) {
    const std::string element =
        absl::StrCat(buffer, "[", code_.Print(positions[access[0]]), "]");
    const std::string values =
        absl::StrJoin(ItemsAt<std::string>(elements, access), ", ");
    if (access.size() == 1) {
      code_.Line(element, " = ", values, ";");
    } else {
      const std::string type = PackText(dtype, access.size());
      code_.Line("*(", type, "*)&", element, " = ", type, "{{", values, "}};");
    }
  }
}

void ValuePrinter::ReadAndWrite(absl::Span<const ValueId> ids,
                                Positions positions,
                                const Condition& condition) {
  if (ids.empty()) return;
  std::vector<Elements> elements;
  for (const ValueId id : ids) elements.push_back(Read(id, positions));
  code_.If(condition, [&] {
    for (size_t i = 0; i < ids.size(); ++i)
      Write(ids[i], positions, elements[i]);
  });
}

}  // namespace stepscope
