#include "tests/harness/temporary_directory.h"

#include <cstdlib>
#include <filesystem>

#include "absl/log/check.h"

namespace stepscope {

TemporaryDirectory::TemporaryDirectory() {
  const char* bazel_directory = std::getenv("TEST_TMPDIR");
  const std::filesystem::path parent =
      bazel_directory != nullptr ? bazel_directory
                                 : std::filesystem::temp_directory_path();
  path_ = parent / "stepscope-XXXXXX";
  PCHECK(mkdtemp(path_.data()) != nullptr) << path_;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace stepscope
