// Where `--out` leads: the check that it replaces no input, and the files that
// `run` writes.

#ifndef STEPSCOPE_TOOLS_CLI_OUTPUT_FILES_H_
#define STEPSCOPE_TOOLS_CLI_OUTPUT_FILES_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/client/client.h"
#include "daemon/client/input_files.h"
#include "tools/cli/arguments.h"

namespace stepscope {

// Fails if writing to --out would replace or remove the model, a feed or a
// config that the arguments name, the daemon's history, or one of `inputs`.
absl::Status CheckOutIsNoInput(const Arguments& arguments, Client& client,
                               InputFiles inputs = {});

// Like CheckOutIsNoInput, but also protects the inputs of `run`. Only a run
// knows which files its graph reads.
absl::Status CheckOutIsNoInputOf(const proto::Run& run,
                                 const Arguments& arguments, Client& client);

// Writes out0.npy, out1.npy ... and removes the outputs of an earlier run. If
// any file cannot be written, the earlier run's files stay unchanged. Returns
// the paths.
absl::StatusOr<std::vector<std::string>> WriteOutputs(
    const proto::RunResult& result, const std::filesystem::path& directory);

// Whether writing to the path writes to standard output.
bool IsStandardOutput(const std::filesystem::path& path);

}  // namespace stepscope

#endif  // STEPSCOPE_TOOLS_CLI_OUTPUT_FILES_H_
