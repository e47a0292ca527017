// Gathers the kernels and plans that could not be used into a few sentences,
// one for each reason.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_FALLBACK_NOTES_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_FALLBACK_NOTES_H_

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace stepscope {

// Why a kernel or a plan is not used.
struct Rejection {
  // This is a clause in the past tense, such as "did not compile".
  std::string_view reason;
  // This is an error's message, or is empty.
  std::string detail;
};

class FallbackNotes {
 public:
  // `subject` is a noun in the singular. Those with equal keys count once.
  void Add(std::string_view subject, std::string key,
           const Rejection& rejection);

  std::vector<std::string> Sentences() const;

 private:
  struct Note {
    std::set<std::string> keys;
    std::string first_detail;
  };

  // By subject and reason.
  std::map<std::pair<std::string, std::string>, Note> notes_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_FALLBACK_NOTES_H_
