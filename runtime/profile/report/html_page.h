// Writes one HTML page that needs no other file and no script. Every argument
// is plain text, which this class escapes.

#ifndef STEPSCOPE_RUNTIME_PROFILE_REPORT_HTML_PAGE_H_
#define STEPSCOPE_RUNTIME_PROFILE_REPORT_HTML_PAGE_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"

namespace stepscope {

class HtmlPage {
 public:
  explicit HtmlPage(std::string_view title);

  void AddHeading(std::string_view text);
  // These two add nothing for an empty text.
  void AddParagraph(std::string_view text);
  void AddRemark(std::string_view text);
  // A box with a title and a paragraph for each line.
  void AddCard(std::string_view title, absl::Span<const std::string> lines);

  struct Row {
    std::vector<std::string> cells;
    // The row ends with a bar for each of these, whose full length is 1.
    std::vector<double> bars;
  };
  // The first row names the columns. `alignments` has '<' or '>' for each.
  void AddTable(std::string_view alignments, absl::Span<const Row> rows);

  struct Part {
    std::string label;
    double share = 0;
  };
  // One bar of coloured parts, with a legend.
  void AddStack(std::string_view caption, absl::Span<const Part> parts);

  struct Series {
    std::string label;
    std::vector<double> milliseconds;
  };
  // A line for each series, on one axis that begins at zero.
  void AddLines(absl::Span<const Series> series);

  std::string Finish() &&;

 private:
  void AddLegendEntry(size_t color, std::string_view label);

  std::string html_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_REPORT_HTML_PAGE_H_
