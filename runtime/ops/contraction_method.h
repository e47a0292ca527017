// How the CPU computes a convolution, a matmul or a max pooling.
// passes/precision/choose_methods.h picks the tiled kernels where they apply,
// and records that choice in an attribute of the node.

#ifndef STEPSCOPE_RUNTIME_OPS_CONTRACTION_METHOD_H_
#define STEPSCOPE_RUNTIME_OPS_CONTRACTION_METHOD_H_

#include <cstdint>
#include <string_view>

#include "runtime/graph/attrs.h"

namespace stepscope {

enum class ContractionMethod : int64_t {
  // oneDNN, which is the default for sums in float32.
  kOneDnn,
  // BLAS or plain loops, for the sum types that oneDNN lacks.
  kLoops,
  // For a matmul whose weights change. Thin matrices run on the tiled kernels
  // without being packed, and others on oneDNN.
  kTiledInPlace,
  // Our own float32 kernels, in kernels/tiled.
  kTiled,
  // The tiled kernels, which may then also use Winograd's method or widen a
  // filter.
  kTiledOrTransformed,
};

inline constexpr std::string_view kMethodAttr = "_method";

inline bool IsTiled(ContractionMethod method) {
  return method >= ContractionMethod::kTiled;
}

inline void SetMethod(ContractionMethod method, Attrs& attrs) {
  attrs.Set(kMethodAttr, static_cast<int64_t>(method));
}

inline ContractionMethod MethodOf(const Attrs& attrs) {
  return attrs.Find(kMethodAttr) != nullptr
             ? static_cast<ContractionMethod>(attrs.Int(kMethodAttr))
             : ContractionMethod::kOneDnn;
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_CONTRACTION_METHOD_H_
