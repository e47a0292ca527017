#include "runtime/devices/cpu/instruction_set.h"

#include "hwy/targets.h"
#include "oneapi/dnnl/dnnl.h"

namespace stepscope {
namespace {

// A set has the bits of those that it extends.
bool Has(dnnl_cpu_isa_t set) {
  return (dnnl_get_effective_cpu_isa() & set) == set;
}

}  // namespace

void FollowOneDnnsInstructionSet() {
  // Better targets have lower bits.
  if (!Has(dnnl_cpu_isa_avx512_core)) hwy::DisableTargets(HWY_AVX2 - 1);
}

bool HasBFloat16Arithmetic() { return Has(dnnl_cpu_isa_avx512_core_bf16); }

bool HasInt8DotProduct() {
  return Has(dnnl_cpu_isa_avx512_core_vnni) || Has(dnnl_cpu_isa_avx2_vnni);
}

}  // namespace stepscope
