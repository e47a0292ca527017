#include "runtime/devices/gpu/checks/fallback_notes.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace stepscope {

void FallbackNotes::Add(std::string_view subject, std::string key,
                        const Rejection& rejection) {
  Note& note = notes_[{std::string(subject), std::string(rejection.reason)}];
  // A compiler's message may go on for pages.
  if (note.keys.empty())
    note.first_detail = rejection.detail.substr(0, rejection.detail.find('\n'));
  note.keys.insert(std::move(key));
}

std::vector<std::string> FallbackNotes::Sentences() const {
  std::vector<std::string> sentences;
  sentences.reserve(notes_.size());
  for (const auto& [topic, note] : notes_) {
    sentences.push_back(
        absl::StrCat("Simpler kernels replace ", note.keys.size(), " ",
                     topic.first, note.keys.size() == 1 ? "" : "s", " that ",
                     topic.second, note.first_detail.empty() ? "" : ": ",
                     absl::StripSuffix(note.first_detail, "."), "."));
  }
  return sentences;
}

}  // namespace stepscope
