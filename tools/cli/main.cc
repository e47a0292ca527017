// stepscope: the daemon's work, for terminals, scripts and CI.

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/strings/str_cat.h"
#include "tools/cli/command_line.h"
#include "tools/cli/commands.h"
#include "tools/cli/output_files.h"
#include "tools/cli/printable.h"

namespace stepscope {
namespace {

using enum ExitStatus;

void Tell(std::string_view message) {
  std::fprintf(stderr, "stepscope: %s\n", PrintableParagraph(message).c_str());
}

ExitStatus Print(const std::string& text, std::FILE* stream = stdout) {
  if (std::fputs(text.c_str(), stream) != EOF && std::fflush(stream) == 0)
    return kSuccess;
  Tell(absl::StrCat("cannot write to standard output: ", std::strerror(errno)));
  return kFailure;
}

ExitStatus Main(const std::vector<std::string>& words) {
  const auto parsed = ParseCommandLine(words);
  if (const auto* help = std::get_if<HelpText>(&parsed))
    return Print(help->text);
  if (const auto* error = std::get_if<UsageError>(&parsed)) {
    Tell(error->message);
    return kWrongUsage;
  }
  const auto& arguments = std::get<Arguments>(parsed);
  // A file that is written to standard output has that to itself.
  std::FILE* report = IsStandardOutput(arguments.out) ? stderr : stdout;
  ExitStatus status = kSuccess;
  const absl::StatusOr<std::string> output =
      Execute(arguments,
              {.target = arguments.target,
               .state_dir = arguments.state_dir,
               .tls_dir = arguments.tls_dir,
               .on_notice = Tell},
              status);
  if (output.ok())
    return Print(*output, report) == kSuccess ? status : kFailure;
  Tell(output.status().message());
  return kFailure;
}

}  // namespace
}  // namespace stepscope

int main(int argc, char** argv) {
  // Whatever gRPC and protobuf would log also reaches us as a status.
  absl::InitializeLog();
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  // SIGXFSZ would end the process in the middle of writing a file. With the
  // signal ignored, the write fails with an error.
  std::signal(SIGXFSZ, SIG_IGN);
  return static_cast<int>(stepscope::Main({argv + 1, argv + argc}));
}
