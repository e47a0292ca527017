#include "runtime/options/switches.h"

#include <algorithm>
#include <vector>

#include "runtime/core/status_macros.h"
#include "runtime/options/field_text.h"
#include "runtime/options/text_proto.h"

namespace stepscope {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr std::string_view kEntryName = "stepscope";

absl::StatusOr<std::string> ParameterText(const tensorflow::AttrValue& value) {
  if (value.has_b()) return value.b() ? "true" : "false";
  if (value.has_i()) return absl::StrCat(value.i());
  if (value.has_f()) return absl::StrCat(value.f());
  if (value.has_s()) return value.s();
  return InvalidArgument("its value must be given as b, i, f or s");
}

absl::Status ReadSwitch(std::string_view name,
                        const tensorflow::AttrValue& value, Message& switches) {
  const FieldDescriptor* field =
      switches.GetDescriptor()->FindFieldByName(name);
  if (field == nullptr)
    return InvalidArgument(NoSuchField(*switches.GetDescriptor(), name));
  ASSIGN_OR_RETURN(const std::string text, ParameterText(value));
  return SetFieldFromText(switches, *field, text);
}

void RemoveEntry(tensorflow::ConfigProto& config) {
  if (config.graph_options().rewrite_options().custom_optimizers().empty())
    return;
  tensorflow::GraphOptions& graph = *config.mutable_graph_options();
  auto& entries = *graph.mutable_rewrite_options()->mutable_custom_optimizers();
  const auto is_ours = [](const auto& entry) {
    return entry.name() == kEntryName;
  };
  entries.erase(std::remove_if(entries.begin(), entries.end(), is_ours),
                entries.end());
  if (graph.rewrite_options().ByteSizeLong() == 0)
    graph.clear_rewrite_options();
  if (graph.ByteSizeLong() == 0) config.clear_graph_options();
}

}  // namespace

absl::StatusOr<proto::Switches> ReadSwitches(
    const tensorflow::ConfigProto& config) {
  proto::Switches switches;
  RETURN_IF_ERROR(ReadSwitches(config, switches));
  return switches;
}

absl::Status ReadSwitches(const tensorflow::ConfigProto& config,
                          Message& switches) {
  for (const auto& entry :
       config.graph_options().rewrite_options().custom_optimizers()) {
    if (entry.name() != kEntryName) continue;
    for (const auto& [name, value] : entry.parameter_map()) {
      RETURN_IF_ERROR(WithContext(ReadSwitch(name, value, switches),
                                  absl::StrCat(kEntryName, ".", name)));
    }
  }
  return absl::OkStatus();
}

void WriteSwitches(const Message& switches, tensorflow::ConfigProto& config) {
  RemoveEntry(config);
  std::vector<const FieldDescriptor*> present;
  switches.GetReflection()->ListFields(switches, &present);
  if (present.empty()) return;
  auto& entry = *config.mutable_graph_options()
                     ->mutable_rewrite_options()
                     ->add_custom_optimizers();
  entry.set_name(kEntryName);
  for (const FieldDescriptor* field : present) {
    tensorflow::AttrValue& value =
        (*entry.mutable_parameter_map())[field->name()];
    if (field->type() == FieldDescriptor::TYPE_BOOL) {
      value.set_b(switches.GetReflection()->GetBool(switches, field));
    } else {
      value.set_s(FieldToText(switches, *field));
    }
  }
}

}  // namespace stepscope
