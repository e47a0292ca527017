#include "tools/cli/progress_line.h"

#include <unistd.h>

#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "tools/cli/printable.h"

namespace stepscope {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

// Safe in a signal handler. If standard error fails, there is nobody to tell.
void Say(std::string_view text) {
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, text.data(), text.size());
}

template <bool kLineIsVisible>
void OnInterrupt(int signal) {
  if (kLineIsVisible) Say(kEraseLine);
  Say("stepscope: cancelled\n");
  raise(signal);
}

bool CanRewriteLines() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

}  // namespace

ProgressLine::ProgressLine() : visible_(CanRewriteLines()) {
  sigaction(SIGINT, nullptr, &previous_);
  // A shell starts background jobs with Ctrl-C ignored.
  if (previous_.sa_handler == SIG_IGN) return;
  struct sigaction action = {};
  action.sa_handler = visible_ ? OnInterrupt<true> : OnInterrupt<false>;
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
}

ProgressLine::~ProgressLine() {
  sigaction(SIGINT, &previous_, nullptr);
  if (visible_) Say(kEraseLine);
}

void ProgressLine::Show(std::string_view phase, int steps_done,
                        int steps_total) const {
  if (!visible_) return;
  Say(absl::StrCat(kEraseLine, Printable(phase),
                   steps_done > 0 ? absl::StrCat(": ", steps_done, " of ",
                                                 steps_total, " steps done")
                                  : "..."));
}

}  // namespace stepscope
