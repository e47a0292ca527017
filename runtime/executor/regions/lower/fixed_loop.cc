#include "runtime/executor/regions/lower/fixed_loop.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/executor/regions/lower/program_edits.h"

namespace stepscope {
namespace {

absl::Status CheckSize(int64_t num_values) {
  if (num_values <= kMaxUnrolledValues) return absl::OkStatus();
  return Unimplemented("unrolling the loop would take more than ",
                       kMaxUnrolledValues, " operations");
}

}  // namespace

absl::Status FixedLoop::EndIteration() {
  Subprogram built = tensors_.CloseIteration();
  if (built.program.outputs.empty()) return absl::OkStatus();
  std::shared_ptr<const GpuProgram> program;
  if (!iterations_.empty() &&
      AreAlike(*iterations_.back().program, built.program)) {
    program = iterations_.back().program;
  } else {
    num_values_ += built.program.size();
    program = std::make_shared<GpuProgram>(std::move(built.program));
  }
  iterations_.push_back(
      {built.scope, std::move(program), std::move(built.captures)});
  return CheckSize(num_values_);
}

absl::Status FixedLoop::Finish() {
  if (iterations_.empty()) return absl::OkStatus();
  const std::vector<Symbol*> results =
      tensors_.SymbolsFrom(iterations_.front().scope);
  return TryScan(results) ? absl::OkStatus() : Unroll(results);
}

int FixedLoop::IterationOf(const Symbol& symbol) const {
  const auto found = std::ranges::lower_bound(iterations_, symbol.scope, {},
                                              &Iteration::scope);
  return found != iterations_.end() && found->scope == symbol.scope
             ? static_cast<int>(found - iterations_.begin())
             : -1;
}

std::optional<Recurrence::Source> FixedLoop::SourceOf(int parameter) {
  using enum Recurrence::Source::Kind;
  const Symbol& first = iterations_[0].captures[parameter];
  const Symbol& second = iterations_[1].captures[parameter];
  const bool is_carried = IterationOf(second) >= 0;
  bool is_invariant = true;
  for (int step = 1; step < std::ssize(iterations_); ++step) {
    const Symbol& symbol = iterations_[step].captures[parameter];
    if (IterationOf(symbol) != (is_carried ? step - 1 : -1))
      return std::nullopt;
    if (is_carried &&
        (symbol.value != second.value || symbol.offset != second.offset))
      return std::nullopt;
    is_invariant &= symbol.scope == first.scope &&
                    symbol.value == first.value &&
                    symbol.offset == first.offset;
  }
  if (is_carried)
    return {{kCarried, tensors_.ValueOf(first), second.value, second.offset}};
  if (is_invariant) return {{kInvariant, tensors_.ValueOf(first)}};
  if (std::optional<Recurrence::Source> known = KnownSourceOf(parameter))
    return known;
  std::vector<ValueId> slices;
  slices.reserve(iterations_.size());
  for (const Iteration& iteration : iterations_)
    slices.push_back(tensors_.ValueOf(iteration.captures[parameter]));
  return {{kSequence, StackValues(tensors_.builder(), slices)}};
}

std::optional<Recurrence::Source> FixedLoop::KnownSourceOf(int parameter) {
  using enum Recurrence::Source::Kind;
  std::vector<Tensor> slices;
  for (const Iteration& iteration : iterations_) {
    const Symbol& symbol = iteration.captures[parameter];
    if (symbol.scope != Symbol::kKnown) return std::nullopt;
    slices.push_back(tensors_.KnownOf(symbol));
  }
  if (std::ranges::all_of(slices, std::bind_front(AreIdentical, slices[0])))
    return {{kInvariant, tensors_.ValueOf(iterations_[0].captures[parameter])}};
  Shape shape = slices[0].shape();
  shape.Insert(0, std::ssize(slices));
  absl::StatusOr<Tensor> stack = Tensor::Create(slices[0].dtype(), shape);
  if (!stack.ok()) return std::nullopt;
  std::byte* next = stack->mutable_bytes();
  for (const Tensor& slice : slices)
    next = std::copy_n(slice.bytes(), slice.num_bytes(), next);
  return {{kSequence, tensors_.builder().Constant(*stack)}};
}

bool FixedLoop::TryScan(absl::Span<Symbol* const> results) {
  using Need = Recurrence::Need;
  const int64_t steps = std::ssize(iterations_);
  if (steps < 2 || iterations_.front().program != iterations_.back().program)
    return false;
  const GpuProgram& program = *iterations_.front().program;
  ProgramBuilder& builder = tensors_.builder();
  const int64_t unrolled_size =
      builder.program().size() + steps * program.size();
  Recurrence loop = {.iteration = program,
                     .steps = steps,
                     .needs = {program.outputs.size(), Need::kNone},
                     .node = tensors_.node(),
                     .may_unroll = unrolled_size <= kMaxUnrolledValues};
  for (int i = 0; i < std::ssize(program.parameters); ++i) {
    const std::optional<Recurrence::Source> source = SourceOf(i);
    if (!source) return false;
    loop.sources.push_back(*source);
  }
  for (const Symbol* result : results) {
    Need& need = loop.needs[result->value];
    need = std::max(
        need, IterationOf(*result) == steps - 1 ? Need::kLast : Need::kAll);
  }
  const std::optional<std::vector<ValueId>> values = FormScan(loop, builder);
  if (!values) return false;
  for (Symbol* result : results) {
    const ValueId value = (*values)[result->value];
    const int64_t slice =
        program[program.outputs[result->value].value].num_elements();
    // The last iteration's slice ends the value, whether or not it has others.
    result->offset += builder.program()[value].num_elements() -
                      (steps - IterationOf(*result)) * slice;
    result->scope = tensors_.scope();
    result->value = value;
  }
  return true;
}

absl::Status FixedLoop::Unroll(absl::Span<Symbol* const> results) {
  ProgramBuilder& builder = tensors_.builder();
  std::vector<std::vector<ValueId>> outputs;
  const auto redirect = [&](Symbol& symbol) {
    const int iteration = IterationOf(symbol);
    if (iteration < 0) return;
    symbol.scope = tensors_.scope();
    symbol.value = outputs[iteration][symbol.value];
  };
  for (Iteration& iteration : iterations_) {
    std::vector<ValueId> arguments;
    for (Symbol& capture : iteration.captures) {
      redirect(capture);
      arguments.push_back(tensors_.ValueOf(capture));
    }
    outputs.push_back(InlineProgram(builder, *iteration.program, arguments));
    RETURN_IF_ERROR(CheckSize(builder.program().size()));
  }
  for (Symbol* result : results) redirect(*result);
  return absl::OkStatus();
}

}  // namespace stepscope
