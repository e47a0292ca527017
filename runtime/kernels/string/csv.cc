#include "runtime/kernels/string/csv.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

constexpr Types<float, double, int32_t, int64_t, std::string> kColumnTypes;

// Removes one field from `rest`, but not the delimiter after it. `unquoted`
// holds the field if it had quotes.
absl::StatusOr<std::string_view> TakeField(const CsvFormat& format,
                                           std::string_view& rest,
                                           std::string& unquoted) {
  if (!format.has_quotes || !rest.starts_with('"')) {
    const std::string_view field =
        rest.substr(0, rest.find(format.delimiter[0]));
    if (field.find_first_of(format.has_quotes ? "\"\r\n" : "\r\n") !=
        std::string_view::npos)
      return InvalidArgument(
          "a field without quotes cannot hold a quote or a line break");
    rest.remove_prefix(field.size());
    return field;
  }
  unquoted.clear();
  while (true) {
    const size_t quote = rest.find('"', 1);
    if (quote == std::string_view::npos)
      return InvalidArgument("a field lacks its closing quote");
    unquoted.append(rest.substr(1, quote - 1));
    rest.remove_prefix(quote + 1);
    if (rest.empty() || rest[0] == format.delimiter[0]) return unquoted;
    if (rest[0] != '"')
      return InvalidArgument("a quote inside a field must be doubled");
    unquoted += '"';
  }
}

bool Convert(std::string_view text, float& value) {
  return absl::SimpleAtof(text, &value);
}
bool Convert(std::string_view text, double& value) {
  return absl::SimpleAtod(text, &value);
}
bool Convert(std::string_view text, std::integral auto& value) {
  return absl::SimpleAtoi(text, &value);
}
bool Convert(std::string_view text, std::string& value) {
  value = text;
  return true;
}

}  // namespace

absl::Status CsvFormat::Check() const {
  if (delimiter.size() != 1)
    return InvalidArgument("field_delim must be one character");
  if (!selected.empty() &&
      (selected.size() != defaults.size() || !excluded.empty()))
    return InvalidArgument(
        "select_cols needs one default for each column, and no exclude_cols");
  for (const std::vector<int64_t>* list : {&selected, &excluded}) {
    if (!list->empty() &&
        (list->front() < 0 || std::ranges::adjacent_find(
                                  *list, std::greater_equal()) != list->end()))
      return InvalidArgument("the listed columns must ascend, from 0 or more");
  }
  for (const Tensor& value : defaults) {
    if (!kColumnTypes.Contains(value.dtype()))
      return UnsupportedDType(value.dtype());
    if (value.rank() > 1 || value.num_elements() > 1)
      return InvalidArgument(
          "a column has at most one default value, but one has the shape ",
          value.shape());
  }
  return absl::OkStatus();
}

absl::Status CsvFormat::Parse(std::string_view record,
                              absl::Span<Tensor> columns, int64_t row) const {
  std::string unquoted;
  size_t column = 0;
  for (int64_t position = 0;; ++position) {
    ASSIGN_OR_RETURN(const std::string_view field,
                     TakeField(*this, record, unquoted));
    const bool is_column = selected.empty()
                               ? !std::ranges::binary_search(excluded, position)
                               : selected[column] == position;
    if (is_column && column < columns.size()) {
      const Tensor& fallback = defaults[column];
      RETURN_IF_ERROR(
          VisitDType(kColumnTypes, fallback.dtype(), [&]<typename T>() {
            T& value = columns[column].mutable_data<T>()[row];
            if (!field.empty() && field != missing)
              return Convert(field, value)
                         ? absl::OkStatus()
                         : InvalidArgument(
                               "field ", position, " is not a valid ",
                               fallback.dtype(), ": '",
                               absl::CEscape(field.substr(0, 80)), "'");
            if (fallback.num_elements() == 0)
              return InvalidArgument("field ", position,
                                     " is required, but is missing");
            value = *fallback.data<T>();
            return absl::OkStatus();
          }));
    }
    if (is_column) ++column;
    if (record.empty() || (!selected.empty() && column == selected.size()))
      break;
    record.remove_prefix(1);
  }
  if (column == columns.size()) return absl::OkStatus();
  return InvalidArgument("a record must have ", columns.size(),
                         " fields, but has ", column);
}

}  // namespace stepscope
