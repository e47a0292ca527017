#include "daemon/state/default_options.h"

#include <algorithm>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

bool Has(const std::vector<SetField>& fields, std::string_view path) {
  return std::ranges::find(fields, path, &SetField::path) != fields.end();
}

}  // namespace

bool DefaultOptions::Sets(std::string_view path) const {
  return Has(fields_, path);
}

absl::StatusOr<proto::Options> DefaultOptions::ApplyTo(
    proto::Options own) const {
  if (fields_.empty()) return own;
  const std::vector<SetField> own_fields = ListSetOptions(own);
  for (const SetField& field : fields_) {
    if (!Has(own_fields, field.path))
      RETURN_IF_ERROR(SetOption(own, field.path, field.value));
  }
  return own;
}

}  // namespace stepscope
