#include "runtime/formats/model_objects.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "proto/tensorflow/meta_graph.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/graph/graph.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;

// Bounds the recursion through resources, whose functions capture other
// objects.
constexpr int kMaxDepth = 16;

// The number of arguments that are True, such as `training`.
int CountTrue(const tf::StructuredValue& value) {
  int count = value.bool_value() ? 1 : 0;
  for (const auto& item : value.tuple_value().values())
    count += CountTrue(item);
  for (const auto& [key, item] : value.dict_value().fields())
    count += CountTrue(item);
  return count;
}

class Completer {
 public:
  explicit Completer(tf::MetaGraphDef& def)
      : def_(def), objects_(def.object_graph_def()) {
    for (const tf::NodeDef& node : def.graph_def().node())
      nodes_[node.name()] = &node;
    for (const tf::FunctionDef& function : def.graph_def().library().function())
      functions_[function.signature().name()] = &function;
    // The saver stores the checkpoint's own object graph, which is among its
    // constants.
    const tf::NodeDef* save = NodeOf(def.saver_def().save_tensor_name());
    const tf::NodeDef* last = save != nullptr && !save->input().empty()
                                  ? NodeOf(*save->input().rbegin())
                                  : nullptr;
    if (last == nullptr || !last->attr().contains("value")) return;
    const absl::StatusOr<Tensor> bytes =
        TensorFromProto(last->attr().at("value").tensor());
    if (bytes.ok() && bytes->dtype() == DType::kString && bytes->rank() == 0 &&
        !stored_.ParseFromString(*bytes->data<std::string>()))
      stored_.Clear();
  }

  void RestoreForgottenVariables() {
    const tf::NodeDef* restore = NodeOf(def_.saver_def().restore_op_name());
    if (restore == nullptr) return;
    std::set<std::string> restored(restore->input().begin(),
                                   restore->input().end());
    // The nodes that this adds need no visit.
    for (int i = 0, count = def_.graph_def().node_size(); i < count; ++i) {
      const tf::NodeDef& call = def_.graph_def().node(i);
      const auto function = call.attr().find("f");
      if (function == call.attr().end()) continue;
      const auto& bound = BoundInputs(function->second.func().name());
      const auto controls = std::ranges::count_if(
          call.input(),
          [](const std::string& input) { return input.starts_with('^'); });
      for (int j = 0, first = call.input_size() - controls - bound.size();
           first >= 0 && j < bound.size(); ++j) {
        const tf::SavedObject& object = ObjectAt(bound[j]);
        // Without a stored value, the step reports the variable as
        // uninitialised.
        if (object.has_variable() &&
            restored.insert(call.input(first + j)).second)
          Restore(bound[j], call.input(first + j)).IgnoreError();
      }
    }
    if (restores_.empty()) return;
    restores_.push_back(restore->name());
    def_.mutable_saver_def()->set_restore_op_name(Group("restore", restores_));
  }

  void AddSignatures(std::vector<std::string>& notes) {
    for (const auto& child : ObjectAt(0).children()) {
      const std::string function = FunctionOf(ObjectAt(child.node_id()));
      if (function.empty()) continue;
      if (const absl::Status status =
              AddSignature(child.local_name(), function);
          !status.ok())
        notes.push_back(absl::StrCat("The function '", child.local_name(),
                                     "' was skipped: ", status.message(), "."));
    }
    if (!has_signatures_) return;
    // The model's own ops would load a second copy of everything.
    def_.mutable_saver_def()->set_restore_op_name(Group("restore", restores_));
    (*(*def_.mutable_signature_def())["__saved_model_init_op"]
          .mutable_outputs())["__saved_model_init_op"]
        .set_name(Group("init", initialisers_));
  }

 private:
  const tf::NodeDef* NodeOf(std::string_view tensor) const {
    const auto found = nodes_.find(SplitTensorName(tensor).first);
    return found != nodes_.end() ? found->second : nullptr;
  }

  const tf::SavedObject& ObjectAt(int id) const {
    return id >= 0 && id < objects_.nodes_size()
               ? objects_.nodes(id)
               : tf::SavedObject::default_instance();
  }

  const tf::SavedConcreteFunction& Concrete(const std::string& function) const {
    const auto found = objects_.concrete_functions().find(function);
    return found != objects_.concrete_functions().end()
               ? found->second
               : tf::SavedConcreteFunction::default_instance();
  }
  const google::protobuf::RepeatedField<int32_t>& BoundInputs(
      const std::string& function) const {
    return Concrete(function).bound_inputs();
  }

  // Of a function that was traced several times, this takes the first trace
  // that has the fewest flags set.
  std::string FunctionOf(const tf::SavedObject& object) const {
    const auto& traces = object.function().concrete_functions();
    if (traces.empty())
      return object.bare_concrete_function().concrete_function_name();
    return *std::ranges::min_element(traces, {}, [&](const std::string& trace) {
      return CountTrue(Concrete(trace).canonicalized_input_signature());
    });
  }

  tf::NodeDef& Add(std::string_view name, std::string_view op,
                   const std::vector<std::string>& inputs = {}) {
    std::string valid(name);
    std::ranges::replace_if(
        valid,
        [](char each) { return !absl::ascii_isalnum(each) && each != '/'; },
        '_');
    valid.insert(0, "objects/");
    tf::NodeDef& node = *def_.mutable_graph_def()->add_node();
    node.set_name(valid);
    for (int suffix = 1; !nodes_.try_emplace(node.name(), &node).second;
         suffix += nodes_.size())
      node.set_name(absl::StrCat(valid, "_", suffix));
    node.set_op(op);
    node.mutable_input()->Assign(inputs.begin(), inputs.end());
    return node;
  }

  std::string Group(std::string_view name, std::vector<std::string> nodes) {
    for (std::string& node : nodes) node.insert(0, "^");
    return Add(name, "NoOp", nodes).name();
  }

  std::string TextVector(std::string_view name, const std::string& text) {
    tf::NodeDef& node = Add(name, "Const");
    (*node.mutable_attr())["dtype"].set_type(tf::DT_STRING);
    TensorToProto(Tensor::Vector<std::string>({text}),
                  *(*node.mutable_attr())["value"].mutable_tensor());
    return node.name();
  }

  // The two object graphs number their objects alike.
  absl::Status Restore(int id, const std::string& handle) {
    if (id >= stored_.nodes_size() || stored_.nodes(id).attributes_size() != 1)
      return NotFound("the checkpoint has no value for the variable '",
                      ObjectAt(id).variable().name(), "'");
    const tf::DataType dtype = ObjectAt(id).variable().dtype();
    const std::string scope = absl::StrCat("restore_", id, "/");
    tf::NodeDef& read =
        Add(scope + "read", "RestoreV2",
            {def_.saver_def().filename_tensor_name(),
             TextVector(scope + "key",
                        stored_.nodes(id).attributes(0).checkpoint_key()),
             TextVector(scope + "slice", "")});
    (*read.mutable_attr())["dtypes"].mutable_list()->add_type(dtype);
    tf::NodeDef& assign =
        Add(scope + "assign", "AssignVariableOp", {handle, read.name()});
    (*assign.mutable_attr())["dtype"].set_type(dtype);
    restores_.push_back(assign.name());
    return absl::OkStatus();
  }

  // Returns a node that calls the function with `arguments`, and then with what
  // it captured.
  absl::StatusOr<const tf::NodeDef*> Call(std::string_view name,
                                          const std::string& function,
                                          std::vector<std::string> arguments,
                                          int depth) {
    const auto found = functions_.find(function);
    if (found == functions_.end() || depth > kMaxDepth)
      return NotFound("the graph lacks the function '", function, "'");
    for (const int id : BoundInputs(function)) {
      ASSIGN_OR_RETURN(arguments.emplace_back(), TensorOf(id, depth + 1));
    }
    tf::NodeDef& call = Add(name, "StatefulPartitionedCall", arguments);
    auto& attrs = *call.mutable_attr();
    attrs["f"].mutable_func()->set_name(function);
    for (auto& dtypes = *attrs["Tin"].mutable_list();
         const auto& input : found->second->signature().input_arg())
      dtypes.add_type(input.type());
    for (auto& dtypes = *attrs["Tout"].mutable_list();
         const auto& output : found->second->signature().output_arg())
      dtypes.add_type(output.type());
    return &call;
  }

  absl::StatusOr<std::string> TensorOf(int id, int depth) {
    if (const auto found = tensors_.find(id); found != tensors_.end())
      return found->second;
    const tf::SavedObject& object = ObjectAt(id);
    if (object.has_constant()) return object.constant().operation();
    if (const int asset = object.asset().asset_file_def_index();
        object.has_asset() && asset >= 0 && asset < def_.asset_file_def_size())
      return def_.asset_file_def(asset).tensor_info().name();
    if (object.has_resource()) return ResourceOf(id, depth);
    if (!object.has_variable())
      return Unimplemented(
          "it captures an object that is no variable, constant, asset or "
          "table");
    tf::NodeDef& handle = Add(object.variable().name(), "VarHandleOp");
    (*handle.mutable_attr())["dtype"].set_type(object.variable().dtype());
    *(*handle.mutable_attr())["shape"].mutable_shape() =
        object.variable().shape();
    RETURN_IF_ERROR(Restore(id, handle.name()));
    return tensors_[id] = handle.name();
  }

  absl::StatusOr<std::string> ResourceOf(int id, int depth) {
    if (id < stored_.nodes_size() && stored_.nodes(id).attributes_size() > 0)
      return Unimplemented(
          "it uses a mutable table; save the model with a signature for it");
    const auto method = [&](std::string_view name) {
      const auto& children = ObjectAt(id).children();
      const auto child = std::ranges::find_if(children, [&](const auto& each) {
        return each.local_name() == name;
      });
      return child != children.end() ? FunctionOf(ObjectAt(child->node_id()))
                                     : "";
    };
    ASSIGN_OR_RETURN(const tf::NodeDef* handle,
                     Call(absl::StrCat("resource_", id),
                          method("_create_resource"), {}, depth));
    tensors_[id] = handle->name();
    const absl::StatusOr<const tf::NodeDef*> initialiser =
        Call(absl::StrCat("initialise_", id), method("_initialize"), {}, depth);
    if (!initialiser.ok()) {
      tensors_.erase(id);
      return initialiser.status();
    }
    initialisers_.push_back((*initialiser)->name());
    return handle->name();
  }

  absl::Status AddSignature(const std::string& name,
                            const std::string& function) {
    const auto found = functions_.find(function);
    if (found == functions_.end()) return NotFound("the graph lacks it");
    const tf::FunctionDef& definition = *found->second;
    const tf::OpDef& declared = definition.signature();
    tf::SignatureDef signature;
    std::vector<std::string> arguments;
    for (int i = 0;
         i < declared.input_arg_size() - BoundInputs(function).size(); ++i) {
      const tf::OpDef::ArgDef& argument = declared.input_arg(i);
      tf::NodeDef& input =
          Add(absl::StrCat(name, "_", argument.name()), "Placeholder");
      (*input.mutable_attr())["dtype"].set_type(argument.type());
      if (const auto shapes = definition.attr().find("_input_shapes");
          shapes != definition.attr().end() &&
          i < shapes->second.list().shape_size())
        *(*input.mutable_attr())["shape"].mutable_shape() =
            shapes->second.list().shape(i);
      tf::TensorInfo& info = (*signature.mutable_inputs())[argument.name()];
      info.set_name(arguments.emplace_back(input.name()));
      info.set_dtype(argument.type());
    }
    ASSIGN_OR_RETURN(const tf::NodeDef* call,
                     Call(name, function, std::move(arguments), 0));
    // A dictionary's values are returned in the order of their keys.
    std::set<std::string> keys;
    for (const auto& [key, value] :
         Concrete(function).output_signature().dict_value().fields()) {
      if (value.has_tensor_spec_value()) keys.insert(key);
    }
    auto key = keys.begin();
    for (int i = 0; i < declared.output_arg_size(); ++i) {
      tf::TensorInfo& info =
          (*signature.mutable_outputs())[std::ssize(keys) ==
                                                 declared.output_arg_size()
                                             ? *key++
                                             : absl::StrCat("output_", i)];
      info.set_name(absl::StrCat(call->name(), ":", i));
      info.set_dtype(declared.output_arg(i).type());
    }
    (*def_.mutable_signature_def())[name] = std::move(signature);
    has_signatures_ = true;
    return absl::OkStatus();
  }

  tf::MetaGraphDef& def_;
  const tf::SavedObjectGraph& objects_;
  tf::TrackableObjectGraph stored_;
  absl::flat_hash_map<std::string, const tf::NodeDef*> nodes_;
  absl::flat_hash_map<std::string_view, const tf::FunctionDef*> functions_;
  // The tensor of each variable and resource, by its object's number.
  std::map<int, std::string> tensors_;
  std::vector<std::string> restores_;
  std::vector<std::string> initialisers_;
  bool has_signatures_ = false;
};

}  // namespace

void CompleteFromObjects(tensorflow::MetaGraphDef& def,
                         std::vector<std::string>& notes) {
  if (def.object_graph_def().nodes().empty()) return;
  Completer completer(def);
  if (std::ranges::all_of(def.signature_def(), [](const auto& entry) {
        return entry.first.starts_with("__saved_model_");
      })) {
    completer.AddSignatures(notes);
  } else {
    completer.RestoreForgottenVariables();
  }
}

}  // namespace stepscope
