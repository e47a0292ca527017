#include "runtime/options/option_tree.h"

#include <map>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/strip.h"
#include "runtime/core/nearest_name.h"
#include "runtime/core/status_macros.h"
#include "runtime/options/field_text.h"
#include "runtime/options/switches.h"
#include "runtime/options/text_proto.h"
#include "runtime/options/twin_message.h"
#include "utf8_validity.h"

namespace stepscope {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

constexpr std::string_view kSwitchesPrefix = "stepscope.";
constexpr std::string_view kRunOptionsPrefix = "run_options.";
constexpr std::string_view kCallablePrefix = "callable.";

std::vector<const FieldDescriptor*> PresentFields(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

bool IsSingularMessage(const FieldDescriptor& field) {
  return field.message_type() != nullptr && !field.is_repeated();
}

// Whether a path can name an entry of this field, as in device_count.CPU.
bool IsMapByName(const FieldDescriptor& field) {
  return field.is_map() && field.message_type()->map_key()->type() ==
                               FieldDescriptor::TYPE_STRING;
}

std::string KeyOf(const Message& entry) {
  return entry.GetReflection()->GetString(entry,
                                          entry.GetDescriptor()->map_key());
}

void EraseEntry(Message& message, const FieldDescriptor* map,
                std::string_view key) {
  const Reflection& reflection = *message.GetReflection();
  for (int i = reflection.FieldSize(message, map) - 1; i >= 0; --i) {
    if (KeyOf(reflection.GetRepeatedMessage(message, map, i)) != key) continue;
    reflection.SwapElements(&message, map, i,
                            reflection.FieldSize(message, map) - 1);
    reflection.RemoveLast(&message, map);
  }
}

void AppendLeaves(const Message& message, std::string_view prefix,
                  std::vector<OptionTree::Leaf>& leaves) {
  const Reflection& reflection = *message.GetReflection();
  for (const FieldDescriptor* field : PresentFields(message)) {
    std::string path = absl::StrCat(prefix, field->name());
    if (IsSingularMessage(*field)) {
      AppendLeaves(reflection.GetMessage(message, field), path + ".", leaves);
    } else if (IsMapByName(*field)) {
      std::map<std::string, const Message*> entries;
      for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
        const Message& entry = reflection.GetRepeatedMessage(message, field, i);
        entries[KeyOf(entry)] = &entry;
      }
      for (const auto& [key, entry] : entries) {
        leaves.push_back({absl::StrCat(path, ".", key), entry,
                          field->message_type()->map_value()});
      }
    } else {
      leaves.push_back({std::move(path), &message, field});
    }
  }
}

void RemoveEmptyMessages(Message& message) {
  for (const FieldDescriptor* field : PresentFields(message)) {
    if (!IsSingularMessage(*field)) continue;
    Message& child = *message.GetReflection()->MutableMessage(&message, field);
    RemoveEmptyMessages(child);
    if (child.ByteSizeLong() == 0)
      message.GetReflection()->ClearField(&message, field);
  }
}

}  // namespace

OptionTree::OptionTree(const proto::Options& options)
    : switches_(WithFieldPresence(proto::Switches())),
      run_options_(WithFieldPresence(options.run_options())),
      callable_(WithFieldPresence(options.callable())) {
  tensorflow::ConfigProto config = options.config();
  if (ReadSwitches(config, *switches_).ok()) {
    WriteSwitches(proto::Switches(), config);
  } else {
    switches_->Clear();
  }
  config_ = WithFieldPresence(config);

  for (const std::string& path : options.set_paths()) {
    const absl::StatusOr<Place> place = Find(path);
    if (!place.ok()) continue;
    Message& message = *place->message;
    const FieldDescriptor& field = *place->field;
    if (field.is_repeated() || IsSingularMessage(field) ||
        message.GetReflection()->HasField(message, &field)) {
      continue;
    }
    ABSL_CHECK_OK(
        SetFieldFromText(message, field, FieldToText(message, field)));
  }
  RemoveEmptyMessages(*config_);
  RemoveEmptyMessages(*run_options_);
  RemoveEmptyMessages(*callable_);
}

absl::StatusOr<OptionTree::Place> OptionTree::Find(std::string_view path) {
  if (!utf8_range::IsStructurallyValid(path))
    return InvalidArgument("the name is not UTF-8 text");
  Message* message = config_.get();
  if (absl::ConsumePrefix(&path, kSwitchesPrefix)) {
    message = switches_.get();
  } else if (absl::ConsumePrefix(&path, kRunOptionsPrefix)) {
    message = run_options_.get();
  } else if (absl::ConsumePrefix(&path, kCallablePrefix)) {
    message = callable_.get();
  }
  while (true) {
    const std::string_view name = path.substr(0, path.find('.'));
    const google::protobuf::Descriptor& type = *message->GetDescriptor();
    const FieldDescriptor* field = type.FindFieldByName(name);
    if (field == nullptr) {
      return InvalidArgument(message == config_.get()
                                 ? NoSuchOption(name)
                                 : NoSuchField(type, name));
    }
    if (name.size() == path.size()) return Place{message, field};
    path.remove_prefix(name.size() + 1);
    if (IsMapByName(*field)) {
      if (path.empty()) return InvalidArgument("a key must follow the dot");
      return Place{message, field, path};
    }
    if (field->is_repeated()) {
      return InvalidArgument(
          "'", name, "' is a list, which is set as a whole: ", name,
          field->message_type() ? "=[{...}, {...}]" : "=[a, b]");
    }
    if (!IsSingularMessage(*field))
      return InvalidArgument("'", name, "' has no fields of its own");
    message = message->GetReflection()->MutableMessage(message, field);
  }
}

// A path's first name may have been meant for any of the messages.
std::string OptionTree::NoSuchOption(std::string_view name) const {
  const std::string problem = absl::StrCat("there is no option '", name, "'");
  NearestName nearest(name);
  for (const auto& [prefix, root] :
       {std::pair(std::string_view(), config_.get()),
        std::pair(kSwitchesPrefix, switches_.get()),
        std::pair(kRunOptionsPrefix, run_options_.get()),
        std::pair(kCallablePrefix, callable_.get())}) {
    if (const auto path = FindNestedField(*root->GetDescriptor(), name))
      return absl::StrCat(problem, "; did you mean '", prefix, *path, "'?");
    nearest.Consider(prefix);
  }
  const google::protobuf::Descriptor& config = *config_->GetDescriptor();
  for (int i = 0; i < config.field_count(); ++i)
    nearest.Consider(config.field(i)->name());
  return problem + nearest.Suggestion();
}

absl::Status OptionTree::Set(std::string_view path, std::string_view value) {
  ASSIGN_OR_RETURN(const Place place, Find(path));
  if (!place.key) return SetFieldFromText(*place.message, *place.field, value);
  EraseEntry(*place.message, place.field, *place.key);
  Message& entry =
      *place.message->GetReflection()->AddMessage(place.message, place.field);
  entry.GetReflection()->SetString(&entry, entry.GetDescriptor()->map_key(),
                                   std::string(*place.key));
  return SetFieldFromText(entry, *entry.GetDescriptor()->map_value(), value);
}

absl::Status OptionTree::Clear(std::string_view path) {
  ASSIGN_OR_RETURN(const Place place, Find(path));
  if (place.key) {
    EraseEntry(*place.message, place.field, *place.key);
  } else {
    place.message->GetReflection()->ClearField(place.message, place.field);
  }
  return absl::OkStatus();
}

std::vector<OptionTree::Leaf> OptionTree::Leaves() const {
  std::vector<Leaf> leaves;
  AppendLeaves(*config_, "", leaves);
  AppendLeaves(*switches_, kSwitchesPrefix, leaves);
  AppendLeaves(*run_options_, kRunOptionsPrefix, leaves);
  AppendLeaves(*callable_, kCallablePrefix, leaves);
  return leaves;
}

absl::Status OptionTree::Store(proto::Options& options) {
  RemoveEmptyMessages(*config_);
  RemoveEmptyMessages(*run_options_);
  RemoveEmptyMessages(*callable_);
  proto::Options stored;
  tensorflow::ConfigProto& config = *stored.mutable_config();
  if (!config.ParseFromString(config_->SerializeAsString()) ||
      !stored.mutable_run_options()->ParseFromString(
          run_options_->SerializeAsString()) ||
      !stored.mutable_callable()->ParseFromString(
          callable_->SerializeAsString())) {
    return InvalidArgument("a string is not UTF-8 text");
  }
  // The user may have written switches in their wire form.
  RETURN_IF_ERROR(ReadSwitches(config, *switches_));
  WriteSwitches(*switches_, config);
  if (config.ByteSizeLong() == 0) stored.clear_config();
  if (run_options_->ByteSizeLong() == 0) stored.clear_run_options();
  if (callable_->ByteSizeLong() == 0) stored.clear_callable();

  // In that case our own leaves still include custom_optimizers, while those
  // of a tree made from the result do not.
  for (const Leaf& leaf : Leaves()) stored.add_set_paths(leaf.path);
  const OptionTree reloaded(stored);
  stored.clear_set_paths();
  for (const Leaf& leaf : reloaded.Leaves()) stored.add_set_paths(leaf.path);
  options = std::move(stored);
  return absl::OkStatus();
}

}  // namespace stepscope
