#include "runtime/executor/regions/lower/fixed_loop.h"

#include <algorithm>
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
  return Unroll(results);
}

int FixedLoop::IterationOf(const Symbol& symbol) const {
  const auto found = std::ranges::lower_bound(iterations_, symbol.scope, {},
                                              &Iteration::scope);
  return found != iterations_.end() && found->scope == symbol.scope
             ? static_cast<int>(found - iterations_.begin())
             : -1;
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
