// ConfigProto, RunOptions and CallableOptions files: text, JSON or binary
// protos, told apart by content. A field that a file sets to zero or false
// counts as set.

#ifndef STEPSCOPE_RUNTIME_OPTIONS_OPTIONS_FILE_H_
#define STEPSCOPE_RUNTIME_OPTIONS_OPTIONS_FILE_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "proto/stepscope/options.pb.h"

namespace stepscope {

inline constexpr int64_t kMaxOptionsFileBytes = int64_t{4} << 20;

// Each function replaces one part of `options` (the config includes the
// switches), and leaves the other parts alone. On failure `options` is
// unchanged, and the error names the file, the line and, for a typo, the
// nearest field.
absl::Status ReadConfigFile(const std::filesystem::path& path,
                            proto::Options& options);
absl::Status ReadRunOptionsFile(const std::filesystem::path& path,
                                proto::Options& options);

// The file's run_options are merged into those of `options`.
absl::Status ReadCallableFile(const std::filesystem::path& path,
                              proto::Options& options);

// These parse contents that are already in memory. Errors use `name` in place
// of a file's name.
absl::Status ParseConfig(std::string_view contents, std::string_view name,
                         proto::Options& options);
absl::Status ParseRunOptions(std::string_view contents, std::string_view name,
                             proto::Options& options);
absl::Status ParseCallable(std::string_view contents, std::string_view name,
                           proto::Options& options);

// Text protos that TensorFlow reads too. Fields in set_paths are written even
// if they are zero, so reading the text gives the same options.
std::string ConfigToText(const proto::Options& options);
std::string RunOptionsToText(const proto::Options& options);
std::string CallableToText(const proto::Options& options);

enum class OptionsPart { kConfig, kRunOptions, kCallable };
enum class OptionsFormat { kText, kJson, kBinary };

// Chooses the format to write: JSON for ".json", binary for ".pb", and
// otherwise text.
OptionsFormat FormatForName(const std::filesystem::path& path);

// The contents of a file that holds one part.
std::string SerializeOptions(const proto::Options& options, OptionsPart part,
                             OptionsFormat format);

// A Python program that makes `config`, and `run_options` and
// `callable_options` if any of their fields is set.
std::string OptionsToPython(const proto::Options& options);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPTIONS_OPTIONS_FILE_H_
