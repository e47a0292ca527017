// A new, empty directory that is removed with all that it holds.

#ifndef STEPSCOPE_TESTS_HARNESS_TEMPORARY_DIRECTORY_H_
#define STEPSCOPE_TESTS_HARNESS_TEMPORARY_DIRECTORY_H_

#include <string>

namespace stepscope {

class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_TESTS_HARNESS_TEMPORARY_DIRECTORY_H_
