#include "runtime/profile/report/html_page.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

// The policy is a second guard against a name that passes for markup.
constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --faint: #8883; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
h1 { font-size: 1.5em; } h2 { font-size: 1.15em; margin: 1.6em 0 .4em; }
p { margin: .4em 0; } .remark, th, text { opacity: .7; } text { fill: currentColor; font-size: 12px; }
.card { border: 1px solid var(--faint); border-radius: 6px; padding: .4em .9em; margin: .6em 0; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; padding: .15em .8em .15em 0; border-bottom: 1px solid var(--faint); unicode-bidi: isolate; min-width: 4em; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.bars { width: 22%; } .bars div { height: .55em; margin: 2px 0; }
.stack { display: flex; height: 1.7em; margin: .3em 0; }
.key { display: inline-block; margin-right: 1.2em; } .key i { display: inline-block; width: .8em; height: .8em; margin-right: .35em; }
svg { width: 100%; } polyline { fill: none; stroke-width: 1.5; }
.c0 { background: #3b76c9; stroke: #3b76c9; } .c1 { background: #e08a1e; stroke: #e08a1e; }
.c2 { background: #c9483b; } .c3 { background: #8a63c9; } .c4 { background: #2fa198; } .c5 { background: #9a9a9a; }
</style>
)";

// A longer series is drawn by the slowest step of each stretch.
constexpr size_t kMostPoints = 400;

std::string Escaped(std::string_view text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"},
                                    {"<", "&lt;"},
                                    {">", "&gt;"},
                                    {"\"", "&quot;"},
                                    {"'", "&#39;"}});
}

// A share that is no number becomes 0.
double Clamped(double share) { return share > 0 ? std::min(share, 1.0) : 0; }

std::string Block(size_t color, double share) {
  return absl::StrFormat(R"(<div class="c%d" style="width:%.2f%%"></div>)",
                         color, 100 * Clamped(share));
}

}  // namespace

HtmlPage::HtmlPage(std::string_view title)
    : html_(absl::StrCat(kHead, "<title>", Escaped(title),
                         "</title></head><body>\n<h1>", Escaped(title),
                         "</h1>\n")) {}

void HtmlPage::AddHeading(std::string_view text) {
  absl::StrAppend(&html_, "<h2>", Escaped(text), "</h2>\n");
}

void HtmlPage::AddParagraph(std::string_view text) {
  if (!text.empty()) absl::StrAppend(&html_, "<p>", Escaped(text), "</p>\n");
}

void HtmlPage::AddRemark(std::string_view text) {
  if (!text.empty())
    absl::StrAppend(&html_, R"(<p class="remark">)", Escaped(text), "</p>\n");
}

void HtmlPage::AddCard(std::string_view title,
                       absl::Span<const std::string> lines) {
  absl::StrAppend(&html_, R"(<div class="card"><p><b>)", Escaped(title),
                  "</b></p>\n");
  for (const std::string& line : lines) AddParagraph(line);
  html_ += "</div>\n";
}

void HtmlPage::AddTable(std::string_view alignments,
                        absl::Span<const Row> rows) {
  html_ += "<table>\n";
  for (const Row& row : rows) {
    const std::string_view tag = &row == rows.data() ? "th" : "td";
    html_ += "<tr>";
    for (size_t i = 0; i < row.cells.size(); ++i) {
      absl::StrAppend(&html_, "<", tag,
                      alignments[i] == '>' ? R"( class="number">)" : ">",
                      Escaped(row.cells[i]), "</", tag, ">");
    }
    if (!row.bars.empty()) {
      html_ += R"(<td class="bars">)";
      for (size_t i = 0; i < row.bars.size(); ++i)
        html_ += Block(i, row.bars[i]);
      html_ += "</td>";
    }
    html_ += "</tr>\n";
  }
  html_ += "</table>\n";
}

void HtmlPage::AddLegendEntry(size_t color, std::string_view label) {
  absl::StrAppend(&html_, R"(<span class="key"><i class="c)", color,
                  R"("></i>)", Escaped(label), "</span>\n");
}

void HtmlPage::AddStack(std::string_view caption,
                        absl::Span<const Part> parts) {
  AddParagraph(caption);
  html_ += R"(<div class="stack">)";
  for (size_t i = 0; i < parts.size(); ++i) html_ += Block(i, parts[i].share);
  html_ += "</div>\n";
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].share > 0) AddLegendEntry(i, parts[i].label);
  }
}

void HtmlPage::AddLines(absl::Span<const Series> series) {
  constexpr double kLeft = 64;
  constexpr double kWidth = 900;
  constexpr double kBottom = 128;
  constexpr double kHeight = 120;
  double most = 0;
  for (const Series& each : series) {
    for (const double time : each.milliseconds) most = std::max(most, time);
  }
  absl::StrAppendFormat(
      &html_,
      R"(<svg viewBox="0 0 %g %g" role="img" aria-label="Step times in order">)"
      R"(<text y="12">%s</text><text y="%g">0</text>)"
      R"(<path d="M%g 0V%gH%g" fill="none" stroke="#888"/>)",
      kWidth, kBottom + 4, FormatMillis(most), kBottom, kLeft, kBottom, kWidth);
  for (size_t color = 0; color < series.size(); ++color) {
    const std::vector<double>& times = series[color].milliseconds;
    std::vector<double> points(std::min(times.size(), kMostPoints));
    for (size_t i = 0; i < times.size(); ++i) {
      double& point = points[i * points.size() / times.size()];
      point = std::max(point, times[i]);
    }
    if (points.size() == 1) points.push_back(points[0]);
    absl::StrAppend(&html_, R"(<polyline class="c)", color, R"(" points=")");
    for (size_t i = 0; i < points.size(); ++i) {
      absl::StrAppendFormat(&html_, "%.1f,%.1f ",
                            kLeft + (kWidth - kLeft) * static_cast<double>(i) /
                                        static_cast<double>(points.size() - 1),
                            kBottom - kHeight * Clamped(points[i] / most));
    }
    html_ += R"("/>)";
  }
  html_ += "</svg>\n";
  for (size_t color = 0; color < series.size(); ++color)
    AddLegendEntry(color, series[color].label);
}

std::string HtmlPage::Finish() && {
  return std::move(html_) + "</body></html>\n";
}

}  // namespace stepscope
