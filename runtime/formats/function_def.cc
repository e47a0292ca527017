#include "runtime/formats/function_def.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "proto/tensorflow/function.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/node_attrs.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/graph/node_error.h"

namespace stepscope {
namespace {

absl::StatusOr<Function::Argument> ImportArgument(
    const tensorflow::OpDef::ArgDef& argument) {
  if (argument.type() == tensorflow::DT_INVALID ||
      !argument.number_attr().empty()) {
    return Unimplemented("its argument '", argument.name(),
                         "' has a type or a count that the caller fills in, "
                         "which is not supported");
  }
  return Function::Argument{argument.name(), DTypeFromProto(argument.type())};
}

class FunctionImporter {
 public:
  FunctionImporter(const tensorflow::FunctionDef& def, Allocator& allocator)
      : def_(def), allocator_(allocator) {}

  absl::Status Import(Function& function) {
    for (const auto& argument : def_.signature().input_arg()) {
      arguments_[argument.name()] =
          ~static_cast<NodeId>(function.arguments.size());
      ASSIGN_OR_RETURN(function.arguments.emplace_back(),
                       ImportArgument(argument));
    }
    for (const tensorflow::NodeDef& node : def_.node_def()) {
      if (!nodes_.emplace(node.name(), nodes_.size()).second)
        return InvalidArgument("two nodes are called '", node.name(), "'");
    }
    for (const tensorflow::NodeDef& node : def_.node_def()) {
      if (const absl::Status status =
              ImportNode(node, function.body.emplace_back());
          !status.ok())
        return NodeError(status, node.name(), node.op());
    }
    for (const auto& output : def_.signature().output_arg()) {
      ASSIGN_OR_RETURN(function.outputs.emplace_back(), ImportArgument(output));
      const auto result = def_.ret().find(output.name());
      if (result == def_.ret().end())
        return InvalidArgument("nothing gives its output '", output.name(),
                               "'");
      ASSIGN_OR_RETURN(function.results.emplace_back(),
                       FindTensor(result->second));
    }
    for (const auto& [name, node] : def_.control_ret()) {
      ASSIGN_OR_RETURN(function.targets.emplace_back(), Find(nodes_, node));
    }
    // A map's order changes from run to run.
    std::ranges::sort(function.targets);
    return absl::OkStatus();
  }

 private:
  using Ids = absl::flat_hash_map<std::string_view, NodeId>;

  static absl::StatusOr<NodeId> Find(const Ids& ids, std::string_view name) {
    const auto found = ids.find(name);
    if (found == ids.end())
      return InvalidArgument("'", name, "' is not in the function");
    return found->second;
  }

  // "argument", or "node:output:index".
  absl::StatusOr<FunctionTensor> FindTensor(std::string_view name) const {
    const std::vector<std::string_view> parts = absl::StrSplit(name, ':');
    FunctionTensor tensor;
    if (parts.size() == 3 && absl::SimpleAtoi(parts[2], &tensor.index) &&
        tensor.index >= 0) {
      tensor.output = parts[1];
      ASSIGN_OR_RETURN(tensor.node, Find(nodes_, parts[0]));
    } else {
      ASSIGN_OR_RETURN(tensor.node, Find(arguments_, name));
    }
    return tensor;
  }

  absl::Status ImportNode(const tensorflow::NodeDef& source,
                          FunctionNode& node) const {
    node = {
        .name = source.name(), .op = source.op(), .device = source.device()};
    for (const std::string_view input : source.input()) {
      if (input.starts_with('^')) {
        const std::string_view name = input.substr(1);
        ASSIGN_OR_RETURN(
            node.control_inputs.emplace_back(),
            Find(nodes_.contains(name) ? nodes_ : arguments_, name));
      } else {
        ASSIGN_OR_RETURN(node.inputs.emplace_back(), FindTensor(input));
      }
    }
    ASSIGN_OR_RETURN(node.attrs, ImportNodeAttrs(source, allocator_));
    // The names in `_class` are local to the function, and would mean other
    // nodes once the body is inlined.
    node.attrs.Erase("_class");
    return absl::OkStatus();
  }

  const tensorflow::FunctionDef& def_;
  Allocator& allocator_;
  Ids arguments_;
  Ids nodes_;
};

}  // namespace

std::shared_ptr<const Function> ImportFunctionDef(
    const tensorflow::FunctionDef& def, Allocator& allocator) {
  Function function;
  if (const absl::Status status =
          FunctionImporter(def, allocator).Import(function);
      !status.ok()) {
    function = {.fault = WithContext(
                    status, absl::StrCat("the function '",
                                         def.signature().name(), "'"))};
  }
  function.name = def.signature().name();
  return std::make_shared<const Function>(std::move(function));
}

}  // namespace stepscope
