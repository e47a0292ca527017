#include "runtime/devices/gpu/codegen/generate.h"

namespace stepscope {

absl::StatusOr<GeneratedKernel> GenerateKernel(const GpuProgram& /*program*/,
                                               const Group& /*group*/) {
  return absl::UnimplementedError("there is no generator");
}

bool ReadsInPlace(const GpuProgram& /*program*/, const Group& /*group*/,
                  ValueId /*input*/, ValueId /*output*/) {
  return false;
}

}  // namespace stepscope
