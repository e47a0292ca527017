// A run's progress on standard error, if that is a terminal, and Ctrl-C.

#ifndef STEPSCOPE_TOOLS_CLI_PROGRESS_LINE_H_
#define STEPSCOPE_TOOLS_CLI_PROGRESS_LINE_H_

#include <csignal>
#include <string_view>

namespace stepscope {

// Only one ProgressLine may exist at a time. While it exists, Ctrl-C erases the
// line and says "cancelled". The signal then ends the process as usual, so that
// a calling script stops too. The daemon cancels the run when the connection
// closes.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  // Erases the line.
  ~ProgressLine();

  void Show(std::string_view phase, int steps_done = 0,
            int steps_total = 0) const;

 private:
  bool visible_;
  struct sigaction previous_ = {};
};

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_PROGRESS_LINE_H_
