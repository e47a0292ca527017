#include "runtime/executor/regions/lower/form_scan.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "runtime/devices/gpu/codegen/scan_shape.h"
#include "runtime/executor/regions/lower/program_edits.h"

namespace stepscope {
namespace {

using enum Recurrence::Source::Kind;
using Need = Recurrence::Need;

// A loop may be there to save memory, so a larger value stays inside it.
constexpr int64_t kMaxHoistedBytes = int64_t{1} << 29;

class ScanFormer {
 public:
  ScanFormer(const Recurrence& loop, ProgramBuilder& outer)
      : loop_(loop),
        iteration_(loop.iteration),
        outer_(outer),
        kinds_(iteration_.size(), kCarried),
        hoisted_(iteration_.size(), kNoValue),
        inner_ids_(iteration_.size(), kNoValue) {}

  std::optional<std::vector<ValueId>> Form() && {
    for (ValueId id = 0; id < iteration_.size(); ++id) Hoist(id);
    std::vector<ValueId> results(loop_.needs.size(), kNoValue);
    // The outputs that the body gives as sequences.
    std::vector<int> collected;
    for (int output = 0; output < std::ssize(results); ++output) {
      const ValueId id = iteration_.outputs[output].value;
      if (loop_.needs[output] == Need::kNone) continue;
      if (kinds_[id] != kCarried) {
        results[output] = AllSteps(id);
      } else if (CarrierOf(output) < 0) {
        collected.push_back(output);
      }
    }
    for (const ValueId id : iteration_.parameters) {
      if (kinds_[id] == kCarried) carried_.push_back(id);
    }
    if (carried_.empty() && collected.empty()) return results;

    const std::vector<ValueId> ends = AddScan(collected);
    if (loop_.may_unroll &&
        !CanGenerateScan(outer_.program(),
                         outer_.program()[ends[0]].operands[0]))
      return std::nullopt;
    for (size_t i = 0; i < collected.size(); ++i)
      results[collected[i]] = ends[carried_.size() + i];
    for (int output = 0; output < std::ssize(results); ++output) {
      if (results[output] == kNoValue && loop_.needs[output] != Need::kNone)
        results[output] = ends[CarrierOf(output)];
    }
    return results;
  }

 private:
  Shape WithSteps(Shape shape) const {
    shape.Insert(0, loop_.steps);
    return shape;
  }

  // Returns a hoisted value with an axis for the iterations.
  ValueId AllSteps(ValueId id) {
    return outer_.Broadcast(hoisted_[id], WithSteps(iteration_[id].shape));
  }

  const Recurrence::Source& SourceOf(ValueId parameter) const {
    return loop_.sources[iteration_[parameter].As<gpu_op::Parameter>()->index];
  }

  // Returns which carried value ends as all that is needed of an output, or -1.
  int CarrierOf(int output) const {
    if (loop_.needs[output] != Need::kLast) return -1;
    const GpuValue& whole = iteration_[iteration_.outputs[output].value];
    int carrier = 0;
    for (const ValueId id : iteration_.parameters) {
      if (SourceOf(id).kind != kCarried) continue;
      if (SourceOf(id).output == output &&
          iteration_[id].num_elements() == whole.num_elements())
        return carrier;
      ++carrier;
    }
    return -1;
  }

  // Computes the value before the loop, if that can be done.
  void Hoist(ValueId id) {
    const GpuValue& value = iteration_[id];
    const auto any_operand_is = [&](Recurrence::Source::Kind kind) {
      return std::ranges::any_of(value.operands, [&](ValueId operand) {
        return kinds_[operand] == kind;
      });
    };
    if (value.Is<gpu_op::Parameter>()) {
      kinds_[id] = SourceOf(id).kind;
      hoisted_[id] = SourceOf(id).value;
    } else if (any_operand_is(kCarried)) {
      kinds_[id] = kCarried;
    } else if (any_operand_is(kSequence)) {
      outer_.set_node(value.node);
      hoisted_[id] = ForAllSteps(value);
      kinds_[id] = hoisted_[id] != kNoValue ? kSequence : kCarried;
    } else {
      CopyValue(outer_, iteration_, id, hoisted_);
      kinds_[id] = kInvariant;
    }
  }

  // Returns kNoValue for an operation that has no form with one more axis.
  ValueId ForAllSteps(const GpuValue& value) {
    const Shape shape = WithSteps(value.shape);
    const ValueId first = value.operands[0];
    if (!value.Is<gpu_op::View>() &&
        value.num_bytes() > kMaxHoistedBytes / loop_.steps)
      return kNoValue;
    if (value.Is<gpu_op::Map, gpu_op::Convert>()) {
      absl::InlinedVector<ValueId, 3> operands;
      for (const ValueId operand : value.operands)
        operands.push_back(AllSteps(operand));
      return outer_.Add(value.operation, operands, value.dtype, shape);
    }
    if (const auto* view = value.As<gpu_op::View>()) {
      Dims strides = view->strides;
      strides.insert(strides.begin(), iteration_[first].num_elements());
      return outer_.View(hoisted_[first], shape, strides, view->offset);
    }
    if (const auto* reduce = value.As<gpu_op::Reduce>()) {
      gpu_op::Reduce all = *reduce;
      all.outer *= loop_.steps;
      return outer_.Add(all, {hoisted_[first]}, value.dtype, shape);
    }
    if (!value.Is<gpu_op::MatMul>() || value.shape.rank() != 2 ||
        kinds_[value.operands[1]] != kInvariant)
      return kNoValue;
    const int64_t rows = loop_.steps * value.shape[0];
    const ValueId left =
        outer_.Reshape(hoisted_[first], {rows, iteration_[first].shape[1]});
    return outer_.Reshape(
        outer_.Add(value.operation, {left, hoisted_[value.operands[1]]},
                   value.dtype, {rows, value.shape[1]}),
        shape);
  }

  bool IsLiteral(ValueId id) const {
    return kinds_[id] == kInvariant &&
           outer_.program()[hoisted_[id]].Is<gpu_op::Literal>();
  }

  bool IsComputedInBody(ValueId id) const {
    return kinds_[id] == kCarried && !iteration_[id].Is<gpu_op::Parameter>();
  }

  std::vector<bool> FindUsedInBody(absl::Span<const int> collected) const {
    std::vector<bool> is_used(iteration_.size());
    for (const int output : collected)
      is_used[iteration_.outputs[output].value] = true;
    for (const ValueId id : carried_)
      is_used[id] = is_used[iteration_.outputs[SourceOf(id).output].value] =
          true;
    for (ValueId id = iteration_.size() - 1; id >= 0; --id) {
      if (!is_used[id] || !IsComputedInBody(id)) continue;
      for (const ValueId operand : iteration_[id].operands)
        is_used[operand] = true;
    }
    return is_used;
  }

  // Returns the Scan's results.
  std::vector<ValueId> AddScan(absl::Span<const int> collected) {
    const std::vector<bool> is_used = FindUsedInBody(collected);
    ProgramBuilder body;
    gpu_op::Scan scan = {.steps = loop_.steps,
                         .num_carried = static_cast<int>(carried_.size())};
    std::vector<ValueId> operands;
    for (const Recurrence::Source::Kind kind :
         {kCarried, kSequence, kInvariant}) {
      for (ValueId id = 0; id < iteration_.size(); ++id) {
        if (!is_used[id] || kinds_[id] != kind || IsComputedInBody(id) ||
            IsLiteral(id))
          continue;
        inner_ids_[id] =
            body.Parameter(iteration_[id].dtype, iteration_[id].shape);
        operands.push_back(hoisted_[id]);
        if (kind == kSequence) ++scan.num_sequences;
      }
    }
    for (ValueId id = 0; id < iteration_.size(); ++id) {
      const GpuValue& value = iteration_[id];
      if (is_used[id] && IsLiteral(id)) {
        inner_ids_[id] = body.Add(outer_.program()[hoisted_[id]].operation, {},
                                  value.dtype, value.shape);
      } else if (is_used[id] && IsComputedInBody(id)) {
        CopyValue(body, iteration_, id, inner_ids_);
      }
    }

    std::vector<ProgramOutput> outputs;
    std::vector<ProgramBuilder::ResultType> types;
    for (const ValueId id : carried_) {
      const Shape& shape = iteration_[id].shape;
      const ValueId next = iteration_.outputs[SourceOf(id).output].value;
      outputs.push_back(
          {body.View(inner_ids_[next], shape, RowMajorStrides(shape),
                     SourceOf(id).offset)});
      types.push_back({iteration_[id].dtype, shape});
    }
    for (const int output : collected) {
      const ValueId id = iteration_.outputs[output].value;
      outputs.push_back({inner_ids_[id]});
      types.push_back({iteration_[id].dtype, WithSteps(iteration_[id].shape)});
    }
    scan.body = std::make_shared<GpuProgram>(
        std::move(body).Finish(std::move(outputs)));
    outer_.set_node(loop_.node);
    return outer_.AddWithResults(std::move(scan), operands, types);
  }

  const Recurrence& loop_;
  const GpuProgram& iteration_;
  ProgramBuilder& outer_;
  // The next three have an entry for each value of the iteration. A value that
  // must stay in the loop counts as carried.
  std::vector<Recurrence::Source::Kind> kinds_;
  std::vector<ValueId> hoisted_;
  std::vector<ValueId> inner_ids_;
  // The parameters that are carried.
  std::vector<ValueId> carried_;
};

}  // namespace

std::optional<std::vector<ValueId>> FormScan(const Recurrence& loop,
                                             ProgramBuilder& builder) {
  return ScanFormer(loop, builder).Form();
}

}  // namespace stepscope
