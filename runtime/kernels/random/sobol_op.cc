// Sobol's low-discrepancy sequence, with Joe and Kuo's direction numbers from
// Boost.

#include <limits>

#include "boost/random/sobol.hpp"
#include "runtime/ops/host_values.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

absl::Status Sobol(KernelContext& context, const Attrs& attrs) {
  using Engine = boost::random::sobol_engine<uint32_t, 32>;
  constexpr int32_t kMaxDims =
      boost::random::default_sobol_table::max_dimension;
  ASSIGN_OR_RETURN(const int32_t dims,
                   ScalarOf<int32_t>(context.input(0), "dim"));
  ASSIGN_OR_RETURN(const int32_t count,
                   ScalarOf<int32_t>(context.input(1), "num_results"));
  ASSIGN_OR_RETURN(const int32_t skip,
                   ScalarOf<int32_t>(context.input(2), "skip"));
  if (dims < 1 || dims > kMaxDims)
    return InvalidArgument("dim must be between 1 and ", kMaxDims, ", not ",
                           dims);
  if (count < 1 || skip < 0 || count >= INT32_MAX - skip)
    return InvalidArgument(
        "num_results must be positive, skip must not be negative, and their "
        "sum must be below ",
        INT32_MAX);
  const DType dtype = attrs.Type("dtype");
  return VisitDType(Types<float, double>(), dtype, [&]<typename T>() {
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, dtype, {count, dims}));
    // The checks above rule out the engine's exceptions.
    Engine engine(dims);
    engine.seed(skip);
    for (T& sample : output->mutable_values<T>())
      sample = static_cast<T>(0x1p-32 * engine());
    return absl::OkStatus();
  });
}

const OpRegistration kOps = {
    PureOp("SobolSample",
           "(dim: int32, num_results: int32, skip: int32) -> (samples: dtype)",
           "dtype: type = float32", WithAttrs<Sobol>),
};

}  // namespace
}  // namespace stepscope
