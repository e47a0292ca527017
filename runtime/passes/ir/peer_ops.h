// The ops that exchange tensors with other plans, as passes tell them apart.

#ifndef STEPSCOPE_RUNTIME_PASSES_IR_PEER_OPS_H_
#define STEPSCOPE_RUNTIME_PASSES_IR_PEER_OPS_H_

#include <string_view>

#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

inline bool IsSend(std::string_view op) {
  return op == "_Send" || op == "_HostSend";
}

inline bool IsReceive(std::string_view op) {
  return op == "_Recv" || op == "_HostRecv";
}

inline bool IsTransfer(std::string_view op) {
  return IsSend(op) || IsReceive(op);
}

// Switch aside. The second is how a stock master spells a Case.
inline bool MayGiveDeadTensor(std::string_view op) {
  return IsReceive(op) || op == "_SwitchN";
}

// Placement gives it the attribute `_member`, with its device's name.
inline bool IsCollective(std::string_view op) {
  return op.starts_with("Collective");
}

// Empty for a feed or a constant.
inline std::string_view OpOf(const StepNode& node) {
  return node.op != nullptr ? node.op->name : "";
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_IR_PEER_OPS_H_
