// Text in aligned columns.

#ifndef STEPSCOPE_TOOLS_CLI_TABLE_H_
#define STEPSCOPE_TOOLS_CLI_TABLE_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace stepscope {

class Table {
 public:
  // One character for each column: '<' aligns it left, and '>' right.
  explicit Table(std::string_view alignments);

  // Cells are made printable. A row may leave out its last columns.
  void AddRow(std::vector<std::string> cells);

  bool empty() const { return rows_.empty(); }

  // One line for each row.
  std::string ToString(std::string_view indent = "") const;

  // Returns a blank line, the title and the indented table, or "" if there are
  // no rows.
  std::string ToSection(std::string_view title) const;

 private:
  std::string alignments_;
  std::vector<size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_TABLE_H_
