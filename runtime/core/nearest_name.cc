#include "runtime/core/nearest_name.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace stepscope {
namespace {

// Comparing is quadratic, and nobody types a longer name.
constexpr size_t kMaxLength = 256;

// The Levenshtein distance, or `limit` as soon as it cannot be less.
size_t EditDistance(std::string_view a, std::string_view b, size_t limit) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(
          row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
    if (std::ranges::min(row) >= limit) return limit;
  }
  return row.back();
}

}  // namespace

NearestName::NearestName(std::string_view misspelled)
    : misspelled_(absl::AsciiStrToLower(misspelled)),
      edits_to_beat_(misspelled.size() / 3 + 2) {}

void NearestName::Consider(std::string_view candidate) {
  const size_t longer = std::max(candidate.size(), misspelled_.size());
  if (longer > kMaxLength) return;
  const std::string lower = absl::AsciiStrToLower(candidate);
  // A missing prefix or suffix, as in "logits" for "model/logits", counts as
  // one edit.
  const bool is_part =
      misspelled_.size() >= 4 &&
      (lower.starts_with(misspelled_) || lower.ends_with(misspelled_));
  size_t edits = EditDistance(misspelled_, lower, edits_to_beat_);
  if (is_part) edits = std::min<size_t>(edits, 2);
  if (edits < std::min(edits_to_beat_, longer)) {
    edits_to_beat_ = edits;
    best_ = candidate;
  }
}

std::string NearestName::Suggestion() const {
  return best_.empty() ? "" : absl::StrCat("; did you mean '", best_, "'?");
}

}  // namespace stepscope
