#include "gui/models/option_schema.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/log/check.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/descriptor.pb.h"
#include "gui/models/text.h"
#include "proto/stepscope/options.pb.h"

namespace stepscope::gui {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::DescriptorPool;
using google::protobuf::FieldDescriptor;

constexpr std::array kEssentialPaths = {
    "intra_op_parallelism_threads",
    "inter_op_parallelism_threads",
    "device_count.CPU",
    "allow_soft_placement",
    "stepscope.pin",
    "graph_options.optimizer_options.opt_level",
    "graph_options.optimizer_options.global_jit_level",
    "graph_options.optimizer_options.max_folded_constant_in_bytes",
    "graph_options.rewrite_options.constant_folding",
    "graph_options.rewrite_options.remapping",
    "run_options.trace_level",
    "run_options.timeout_in_ms",
};

constexpr std::array kEssentialGpuPaths = {
    "device_count.GPU",
    "stepscope.allow_tf32",
    "graph_options.rewrite_options.auto_mixed_precision",
    "stepscope.prefer_gpu",
    "gpu_options.allow_growth",
    "gpu_options.per_process_gpu_memory_fraction",
};

// Generated code has no comments, so the build embeds descriptors that do.
constexpr unsigned char kCommentedDescriptors[] = {
#include "gui/models/commented_descriptors.inc"
};

const DescriptorPool& CommentedPool() {
  static const DescriptorPool* const pool = [] {
    google::protobuf::FileDescriptorSet files;
    CHECK(files.ParseFromArray(kCommentedDescriptors,
                               sizeof kCommentedDescriptors));
    auto* built = new DescriptorPool;
    for (const auto& file : files.file()) CHECK(built->BuildFile(file));
    return built;
  }();
  return *pool;
}

// On one line.
template <typename AnyDescriptor>
QString Comment(const AnyDescriptor& descriptor) {
  google::protobuf::SourceLocation location;
  descriptor.GetSourceLocation(&location);
  return ToQt(location.leading_comments + location.trailing_comments)
      .simplified();
}

QString Help(const FieldDescriptor& generated) {
  const FieldDescriptor& field =
      *CommentedPool().FindFieldByName(generated.full_name());
  QString help = Comment(field);
  if (help.isEmpty() && field.message_type() != nullptr) {
    help = Comment(*field.message_type());
  }
  if (const auto* type = field.enum_type()) {
    for (int i = 0; i < type->value_count(); ++i) {
      const QString comment = Comment(*type->value(i));
      if (comment.isEmpty()) continue;
      help += '\n' + ToQt(type->value(i)->name()) + ": " + comment;
    }
  }
  return help.trimmed();
}

FieldKind ElementKind(const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return FieldKind::kGroup;
    case FieldDescriptor::CPPTYPE_BOOL:
      return FieldKind::kBool;
    case FieldDescriptor::CPPTYPE_ENUM:
      return FieldKind::kEnum;
    case FieldDescriptor::CPPTYPE_STRING:
      return FieldKind::kText;
    case FieldDescriptor::CPPTYPE_FLOAT:
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return FieldKind::kReal;
    default:
      return FieldKind::kInteger;
  }
}

QString ElementType(const FieldDescriptor& field) {
  if (field.message_type()) return ToQt(field.message_type()->name());
  if (field.enum_type()) return ToQt(field.enum_type()->name());
  return ToQt(field.type_name());
}

class SchemaBuilder {
 public:
  std::vector<OptionField> Build() && {
    const int essentials =
        Add(0, {.label = "Essentials",
                .help = "The settings that most often change a step's time."});
    AddSection("ConfigProto", *tensorflow::ConfigProto::descriptor(), "");
    AddSection("RunOptions", *tensorflow::RunOptions::descriptor(),
               "run_options.");
    AddSection("CallableOptions", *tensorflow::CallableOptions::descriptor(),
               "callable.");
    AddSection("Stepscope switches", *proto::Switches::descriptor(),
               "stepscope.");
    for (const char* path : kEssentialGpuPaths) {
      OptionField field = Shortcut(path);
      field.needs_gpu = true;
      Add(essentials, std::move(field));
    }
    for (const char* path : kEssentialPaths) Add(essentials, Shortcut(path));
    return std::move(fields_);
  }

 private:
  int Add(int parent, OptionField field) {
    const int index = static_cast<int>(fields_.size());
    field.parent = parent;
    field.row = static_cast<int>(fields_[parent].children.size());
    fields_[parent].children.push_back(index);
    fields_.push_back(std::move(field));
    return index;
  }

  void AddSection(const QString& label, const Descriptor& message,
                  const QString& prefix) {
    const QString help =
        Comment(*CommentedPool().FindMessageTypeByName(message.full_name()));
    AddFields(Add(0, {.label = label, .help = help}), message, prefix);
  }

  // The only recursive message in reach, AttrValue, is inside a list.
  void AddFields(int parent, const Descriptor& message, const QString& prefix) {
    for (int i = 0; i < message.field_count(); ++i) {
      OptionField field = DescribeField(*message.field(i));
      field.path = prefix + field.label;
      // The form's own RunOptions section takes the place of these fields.
      if (field.path == "callable.run_options") continue;
      if (field.kind == FieldKind::kInteger && field.label.endsWith("_bytes"))
        field.kind = FieldKind::kBytes;
      const int index = Add(parent, field);
      if (field.kind == FieldKind::kGroup) {
        AddFields(index, *message.field(i)->message_type(), field.path + '.');
      }
    }
  }

  // A copy of a leaf, or a field for one entry of a map.
  OptionField Shortcut(const QString& path) const {
    const auto leaf = std::ranges::find(fields_, path, &OptionField::path);
    if (leaf != fields_.end()) return *leaf;
    const auto map = std::ranges::find(fields_, path.section('.', 0, -2),
                                       &OptionField::path);
    CHECK(map != fields_.end() && map->descriptor->is_map());
    OptionField entry =
        DescribeField(*map->descriptor->message_type()->map_value());
    entry.path = path;
    entry.label = path.section('.', -2);
    entry.help = map->help;
    return entry;
  }

  std::vector<OptionField> fields_ = std::vector<OptionField>(1);
};

}  // namespace

const std::vector<OptionField>& OptionSchema() {
  static const std::vector<OptionField> schema = SchemaBuilder().Build();
  return schema;
}

OptionField DescribeField(const FieldDescriptor& field) {
  OptionField described = {.label = ToQt(field.name()),
                           .kind = ElementKind(field),
                           .type = ElementType(field),
                           .help = Help(field),
                           .descriptor = &field};
  if (const auto* type = field.enum_type()) {
    for (int i = 0; i < type->value_count(); ++i) {
      described.choices.append(ToQt(type->value(i)->name()));
    }
  }
  if (field.is_map()) {
    const Descriptor& entry = *field.message_type();
    described.type = "map from " + ElementType(*entry.map_key()) + " to " +
                     ElementType(*entry.map_value());
  } else if (field.is_repeated()) {
    described.type.prepend("list of ");
  }
  if (field.is_repeated()) described.kind = FieldKind::kList;
  return described;
}

OptionField DescribeElement(const FieldDescriptor& field) {
  OptionField described = DescribeField(field);
  described.kind = ElementKind(field);
  described.type = ElementType(field);
  return described;
}

}  // namespace stepscope::gui
