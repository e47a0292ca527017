// Prints one matmul of a scan kernel; see ScanMatMul.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_SCAN_MATMUL_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_SCAN_MATMUL_H_

#include <string>
#include <vector>

#include "runtime/devices/gpu/codegen/scan_shape.h"
#include "runtime/devices/gpu/codegen/value_printer.h"

namespace stepscope {

// Returns the index, or count - 1 where the index is greater.
Index Clamped(CodeWriter& code, const Index& index, int64_t count);

class ScanMatMulPrinter {
 public:
  // This is called before the loop, and prints the loads of the weights that
  // stay in registers. `weights` is a value of the printer's program.
  ScanMatMulPrinter(const ScanMatMul& matmul, ValuePrinter& printer,
                    ValueId weights, const Index& thread);

  // `factor` gives an element of the example's row as a float, or zero between
  // the row's end and the padded depth. A barrier must follow.
  void Multiply(absl::FunctionRef<std::string(const Index&)> factor);

  // Returns an expression for one element of the result.
  std::string Product(const Index& column);

 private:
  // Returns one row of the thread's tile, as floats.
  Elements LoadWeights(const Index& tile_row);
  std::string PartialSum(const Index& part, const Index& column);

  const ScanMatMul matmul_;
  ValuePrinter& printer_;
  const ValueId weights_;
  const DType dtype_;
  CodeWriter& code_;
  const Index thread_;
  // A thread that has no tile of its own takes the last one's place.
  Index part_;
  Index group_;
  // The array in shared memory, which has a row for each part.
  const std::string partial_sums_;
  std::vector<Elements> kept_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_SCAN_MATMUL_H_
