#include "runtime/options/option_paths.h"

#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/options/field_text.h"
#include "runtime/options/option_tree.h"

namespace stepscope {

absl::Status SetOption(proto::Options& options, std::string_view path,
                       std::string_view value) {
  OptionTree tree(options);
  absl::Status status = tree.Set(path, value);
  if (status.ok()) status = tree.Store(options);
  return WithContext(status, absl::StrCat("cannot set ", path));
}

absl::Status ClearOption(proto::Options& options, std::string_view path) {
  OptionTree tree(options);
  absl::Status status = tree.Clear(path);
  if (status.ok()) status = tree.Store(options);
  return WithContext(status, absl::StrCat("cannot clear ", path));
}

std::vector<SetField> ListSetOptions(const proto::Options& options) {
  const OptionTree tree(options);
  std::vector<SetField> fields;
  for (OptionTree::Leaf& leaf : tree.Leaves()) {
    fields.push_back(
        {std::move(leaf.path), FieldToText(*leaf.message, *leaf.field)});
  }
  return fields;
}

}  // namespace stepscope
