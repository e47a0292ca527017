// The ops that a pass recognises by name, because it rewrites the meaning of
// that one op: x ** 2 becomes a square only for Pow. A property that a second
// op could share belongs in ops/op_traits.h instead.

#ifndef STEPSCOPE_RUNTIME_PASSES_IR_OP_NAMES_H_
#define STEPSCOPE_RUNTIME_PASSES_IR_OP_NAMES_H_

#include <string_view>

namespace stepscope::op_names {

inline constexpr std::string_view kAdd = "AddV2";
inline constexpr std::string_view kAddN = "AddN";
inline constexpr std::string_view kAssignAdd = "AssignAddVariableOp";
inline constexpr std::string_view kAssignSub = "AssignSubVariableOp";
inline constexpr std::string_view kBiasAdd = "BiasAdd";
inline constexpr std::string_view kBroadcastTo = "BroadcastTo";
inline constexpr std::string_view kCast = "Cast";
inline constexpr std::string_view kConcat = "ConcatV2";
inline constexpr std::string_view kEinsum = "Einsum";
inline constexpr std::string_view kGather = "GatherV2";
inline constexpr std::string_view kIdentityN = "IdentityN";
inline constexpr std::string_view kLess = "Less";
inline constexpr std::string_view kLogicalAnd = "LogicalAnd";
inline constexpr std::string_view kMean = "Mean";
inline constexpr std::string_view kNeg = "Neg";
inline constexpr std::string_view kNoOp = "NoOp";
inline constexpr std::string_view kPad = "Pad";
inline constexpr std::string_view kPow = "Pow";
inline constexpr std::string_view kRank = "Rank";
inline constexpr std::string_view kReadVariable = "ReadVariableOp";
inline constexpr std::string_view kReceive = "_Recv";
inline constexpr std::string_view kReshape = "Reshape";
inline constexpr std::string_view kResourceGather = "ResourceGather";
inline constexpr std::string_view kRsqrt = "Rsqrt";
inline constexpr std::string_view kSelect = "SelectV2";
inline constexpr std::string_view kSend = "_Send";
inline constexpr std::string_view kShape = "Shape";
inline constexpr std::string_view kSize = "Size";
inline constexpr std::string_view kSoftmax = "Softmax";
inline constexpr std::string_view kSqrt = "Sqrt";
inline constexpr std::string_view kSquare = "Square";
inline constexpr std::string_view kSquaredDifference = "SquaredDifference";
inline constexpr std::string_view kSymbolicGradient = "SymbolicGradient";
inline constexpr std::string_view kTile = "Tile";
inline constexpr std::string_view kTranspose = "Transpose";
inline constexpr std::string_view kVariableShape = "VariableShape";
inline constexpr std::string_view kWhile = "While";

}  // namespace stepscope::op_names

#endif  // STEPSCOPE_RUNTIME_PASSES_IR_OP_NAMES_H_
