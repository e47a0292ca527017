// Finds what a misspelled name probably meant.

#ifndef STEPSCOPE_RUNTIME_CORE_NEAREST_NAME_H_
#define STEPSCOPE_RUNTIME_CORE_NEAREST_NAME_H_

#include <string>
#include <string_view>

namespace stepscope {

class NearestName {
 public:
  explicit NearestName(std::string_view misspelled);

  void Consider(std::string_view candidate);

  // Returns "; did you mean 'NAME'?", or "" if no candidate was close.
  std::string Suggestion() const;

 private:
  std::string misspelled_;
  std::string best_;
  // A candidate must take fewer edits than this.
  size_t edits_to_beat_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_NEAREST_NAME_H_
