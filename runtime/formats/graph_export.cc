#include "runtime/formats/graph_export.h"

#include <limits>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "proto/tensorflow/graph.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/attr_export.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

// The graph version of TensorFlow 2.19, whose ops ours follow.
constexpr int kProducer = 2129;
constexpr int64_t kMaxBytes = std::numeric_limits<int>::max();

// For a Node or a FunctionNode.
template <typename AnyNode>
void ExportAllButInputs(const AnyNode& node, bool keeps_device,
                        tensorflow::NodeDef& def) {
  def.set_name(node.name);
  def.set_op(node.op);
  if (keeps_device) def.set_device(node.device);
  ExportNodeAttrs(node.attrs, INT64_MAX, def);
}

void ExportFunction(const Function& function, bool keeps_devices,
                    tensorflow::FunctionDef& def) {
  const auto name_of = [&](NodeId id) -> const std::string& {
    return id < 0 ? function.arguments[~id].name : function.body[id].name;
  };
  const auto spelled = [&](const FunctionTensor& tensor) {
    return tensor.node < 0 ? name_of(tensor.node)
                           : absl::StrCat(name_of(tensor.node), ":",
                                          tensor.output, ":", tensor.index);
  };
  const auto declare = [](const Function::Argument& argument,
                          tensorflow::OpDef::ArgDef* declared) {
    declared->set_name(argument.name);
    declared->set_type(DTypeToProto(argument.dtype));
  };
  tensorflow::OpDef& signature = *def.mutable_signature();
  signature.set_name(function.name);
  // Otherwise TensorFlow would not look for stateful ops in the body, and might
  // run the calls of a `map` out of order.
  signature.set_is_stateful(true);
  for (const Function::Argument& argument : function.arguments)
    declare(argument, signature.add_input_arg());
  for (size_t i = 0; i < function.outputs.size(); ++i) {
    declare(function.outputs[i], signature.add_output_arg());
    (*def.mutable_ret())[function.outputs[i].name] =
        spelled(function.results[i]);
  }
  for (const NodeId target : function.targets) {
    signature.add_control_output(name_of(target));
    (*def.mutable_control_ret())[name_of(target)] = name_of(target);
  }
  for (const FunctionNode& node : function.body) {
    tensorflow::NodeDef& exported = *def.add_node_def();
    ExportAllButInputs(node, keeps_devices, exported);
    for (const FunctionTensor& input : node.inputs)
      exported.add_input(spelled(input));
    for (const NodeId control : node.control_inputs)
      exported.add_input("^" + name_of(control));
  }
}

}  // namespace

absl::StatusOr<std::string> GraphDefBytes(
    const Graph& graph,
    absl::Span<const std::shared_ptr<const Function>> functions,
    bool keeps_devices) {
  tensorflow::GraphDef def;
  def.mutable_versions()->set_producer(kProducer);
  for (const Node& node : graph.nodes()) {
    tensorflow::NodeDef& exported = *def.add_node();
    ExportAllButInputs(node, keeps_devices, exported);
    for (const Endpoint input : node.inputs)
      exported.add_input(input.port == 0 ? graph[input.node].name
                                         : graph.TensorName(input));
    for (const NodeId control : node.control_inputs)
      exported.add_input("^" + graph[control].name);
  }
  for (const auto& function : functions) {
    RETURN_IF_ERROR(function->fault);
    ExportFunction(*function, keeps_devices,
                   *def.mutable_library()->add_function());
  }
  if (def.ByteSizeLong() > kMaxBytes)
    return InvalidArgument("a GraphDef can have at most 2 GiB");
  std::string bytes;
  {
    // Equal graphs then give equal bytes.
    google::protobuf::io::StringOutputStream sink(&bytes);
    google::protobuf::io::CodedOutputStream stream(&sink);
    stream.SetSerializationDeterministic(true);
    def.SerializeWithCachedSizes(&stream);
  }
  return bytes;
}

}  // namespace stepscope
