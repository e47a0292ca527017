// How the CPU computes a float32 convolution, matrix product or pooling.
// passes/choose_methods.h decides, and notes it in an attribute of the node.

#ifndef STEPSCOPE_RUNTIME_OPS_CONTRACTION_METHOD_H_
#define STEPSCOPE_RUNTIME_OPS_CONTRACTION_METHOD_H_

#include <cstdint>

#include "runtime/graph/attrs.h"

namespace stepscope {

enum class ContractionMethod : int64_t {
  kOneDnn,
  // oneDNN, with the operands rounded to bfloat16.
  kBFloat16,
  // Our own kernels.
  kTiled,
  // The same, and they may use Winograd's method or widen a filter.
  kTiledOrTransformed,
};

inline constexpr const char* kMethodAttr = "_method";

inline ContractionMethod MethodOf(const Attrs& attrs) {
  return attrs.Find(kMethodAttr) != nullptr
             ? static_cast<ContractionMethod>(attrs.Int(kMethodAttr))
             : ContractionMethod::kOneDnn;
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_CONTRACTION_METHOD_H_
