// The instructions that kernels may use. oneDNN decides, from the processor and
// $ONEDNN_MAX_CPU_ISA.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CPU_INSTRUCTION_SET_H_
#define STEPSCOPE_RUNTIME_DEVICES_CPU_INSTRUCTION_SET_H_

namespace stepscope {

// Keeps our own loops off AVX-512 if oneDNN's are. Call it before any kernel is
// made.
void FollowOneDnnsInstructionSet();

bool HasBFloat16Arithmetic();

// Without such an instruction, oneDNN's int8 products saturate or round.
bool HasInt8DotProduct();

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CPU_INSTRUCTION_SET_H_
