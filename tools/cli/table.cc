#include "tools/cli/table.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "tools/cli/printable.h"

namespace stepscope {
namespace {

// A longer cell pushes its own row out of line, instead of widening every row.
constexpr size_t kMaxColumnWidth = 72;

size_t CharacterCount(std::string_view utf8) {
  return std::ranges::count_if(utf8,
                               [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

Table::Table(std::string_view alignments)
    : alignments_(alignments), widths_(alignments.size()) {}

void Table::AddRow(std::vector<std::string> cells) {
  cells.resize(widths_.size());
  for (size_t column = 0; column < cells.size(); ++column) {
    cells[column] = Printable(cells[column]);
    const size_t width = CharacterCount(cells[column]);
    if (width <= kMaxColumnWidth)
      widths_[column] = std::max(widths_[column], width);
  }
  rows_.push_back(std::move(cells));
}

std::string Table::ToString(std::string_view indent) const {
  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    std::string line(indent);
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string& cell = row[column];
      const std::string padding(
          widths_[column] - std::min(widths_[column], CharacterCount(cell)),
          ' ');
      line += alignments_[column] == '>' ? padding + cell : cell + padding;
      line += "  ";
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

std::string Table::ToSection(std::string_view title) const {
  return empty() ? "" : absl::StrCat("\n", title, "\n", ToString("  "));
}

}  // namespace stepscope
