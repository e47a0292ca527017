// oneDNN primitives that run on a session's intra-op pool.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CPU_ONEDNN_H_
#define STEPSCOPE_RUNTIME_DEVICES_CPU_ONEDNN_H_

#include <cstddef>
#include <initializer_list>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "oneapi/dnnl/dnnl.hpp"
#include "runtime/core/allocator.h"
#include "runtime/core/intra_op_pool.h"

namespace stepscope {

// float32 elements with these dimensions and strides, both in oneDNN's order.
dnnl::memory::desc StridedFloats(const dnnl::memory::dims& dims,
                                 const dnnl::memory::dims& strides);

// The same strided layout, of another type.
inline dnnl::memory::desc Retyped(const dnnl::memory::desc& layout,
                                  dnnl::memory::data_type type) {
  return {layout.get_dims(), type, layout.get_strides()};
}

// float32 elements in whatever layout the primitive likes best.
dnnl::memory::desc FloatsInAnyLayout(const dnnl::memory::dims& dims);

// Thread-safe: each run gets scratch memory of its own.
class OneDnnPrimitive {
 public:
  // Makes the descriptor from the engine and the attributes that it is given,
  // to which it may add. It may throw dnnl::error.
  using Describe = absl::FunctionRef<dnnl::primitive_desc_base(
      const dnnl::engine&, dnnl::primitive_attr&)>;

  struct Argument {
    // Such as DNNL_ARG_SRC.
    int role;
    // Null leaves the argument out.
    const void* data;
  };

  // oneDNN divides the work when it makes a primitive, so `threads` must be the
  // width of the pool that will run it.
  static absl::StatusOr<OneDnnPrimitive> Create(int threads, Describe describe);

  // Copies from DNNL_ARG_FROM in one layout to DNNL_ARG_TO in another.
  static absl::StatusOr<OneDnnPrimitive> CreateReorder(
      int threads, const dnnl::memory::desc& from,
      const dnnl::memory::desc& to);

  // The layout that the primitive chose for an argument.
  dnnl::memory::desc LayoutOf(int role) const;

  absl::Status Run(std::initializer_list<Argument> arguments, IntraOpPool& pool,
                   Allocator& allocator) const;

 private:
  OneDnnPrimitive(dnnl::primitive_desc_base descriptor,
                  dnnl::primitive primitive);

  const_dnnl_memory_desc_t QueryLayout(int role) const;

  dnnl::primitive_desc_base descriptor_;
  dnnl::primitive primitive_;
  size_t scratch_bytes_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CPU_ONEDNN_H_
