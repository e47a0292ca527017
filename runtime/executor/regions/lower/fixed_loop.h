// A loop whose count the host knows. Each iteration is built as a program of
// its own. If they turn out to do the same steps, the loop may become one Scan,
// and otherwise it is unrolled.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_FIXED_LOOP_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_FIXED_LOOP_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/executor/regions/lower/form_scan.h"
#include "runtime/executor/regions/lower/symbolic_tensors.h"

namespace stepscope {

// The most values that unrolling may bring a program to.
inline constexpr int64_t kMaxUnrolledValues = 50'000;

class FixedLoop {
 public:
  explicit FixedLoop(SymbolicTensors& tensors) : tensors_(tensors) {}

  // These open and close the scope of one run of a body or of a condition.
  void BeginIteration() { tensors_.OpenIteration(); }
  absl::Status EndIteration();

  // Adds the loop to the open scope. The tensors that its iterations made then
  // stand for values of that scope.
  absl::Status Finish();

 private:
  struct Iteration {
    int scope;
    // Neighbours that do the same steps share this.
    std::shared_ptr<const GpuProgram> program;
    std::vector<Symbol> captures;
  };

  // Returns the symbol's iteration, or -1 if it comes from outside the loop.
  int IterationOf(const Symbol& symbol) const;
  // Returns nothing unless the parameter follows one pattern in all iterations.
  std::optional<Recurrence::Source> SourceOf(int parameter);
  // Returns the parameter's values in all iterations, or nothing if they are no
  // sequence of known tensors.
  std::optional<Recurrence::Source> KnownSourceOf(int parameter);
  // Both redirect the symbols that outlive the loop.
  bool TryScan(absl::Span<Symbol* const> results);
  absl::Status Unroll(absl::Span<Symbol* const> results);

  SymbolicTensors& tensors_;
  // Only those that leave some value behind.
  std::vector<Iteration> iterations_;
  // The size of the distinct programs.
  int64_t num_values_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_FIXED_LOOP_H_
