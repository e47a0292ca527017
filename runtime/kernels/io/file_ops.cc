// Ops that name or list files, or read or write one whole.

#include <filesystem>
#include <string>

#include "absl/strings/str_format.h"
#include "runtime/formats/checkpoint/confined_file.h"
#include "runtime/formats/records/file_pattern.h"
#include "runtime/ops/host_values.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// Every op here maps scalars to one string, which this returns.
absl::StatusOr<std::string*> ScalarResult(KernelContext& context) {
  for (int i = 0; i < context.num_inputs(); ++i) {
    if (context.input(i).rank() == 0) continue;
    return InvalidArgument("input ", i, " must be a scalar, but its shape is ",
                           context.input(i).shape());
  }
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, DType::kString, {}));
  return output->mutable_data<std::string>();
}

absl::Status ShardedFilename(KernelContext& context) {
  ASSIGN_OR_RETURN(std::string * name, ScalarResult(context));
  *name = absl::StrFormat(
      "%s-%05d-of-%05d", *context.input(0).data<std::string>(),
      *context.input(1).data<int32_t>(), *context.input(2).data<int32_t>());
  return absl::OkStatus();
}

absl::Status ShardedFilespec(KernelContext& context) {
  ASSIGN_OR_RETURN(std::string * pattern, ScalarResult(context));
  *pattern =
      absl::StrFormat("%s-%s-of-%05d", *context.input(0).data<std::string>(),
                      "?????", *context.input(1).data<int32_t>());
  return absl::OkStatus();
}

class ReadFileKernel final : public Kernel {
 public:
  explicit ReadFileKernel(const KernelSpec& spec) : files_(spec.host->files) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(std::string * contents, ScalarResult(context));
    ASSIGN_OR_RETURN(
        const InputFile file,
        InputFile::Open(*context.input(0).data<std::string>(), files_));
    // The allocator does not see the characters of strings.
    const Allocator& allocator = context.resources().allocator;
    if (file.size() > allocator.bytes_limit() - allocator.bytes_in_use()) {
      return absl::ResourceExhaustedError(
          absl::StrCat("no room for the ", file.size(), " bytes of '",
                       file.path(), "' within the memory limit"));
    }
    contents->resize(file.size());
    return file.Read(0, file.size(), contents->data());
  }

 private:
  const FileAccess& files_;
};

absl::Status WriteWholeFile(KernelContext& context, const Attrs& /*attrs*/,
                            const KernelHost& host) {
  ASSIGN_OR_RETURN(const std::string path,
                   ScalarOf<std::string>(context.input(0), "the file name"));
  RETURN_IF_ERROR(CheckRank(context.input(1), 0, "the contents"));
  ASSIGN_OR_RETURN(const std::filesystem::path resolved,
                   host.files.ResolveForWriting(path));
  RETURN_IF_ERROR(CreateFolders(resolved.parent_path().native(), host.files));
  ASSIGN_OR_RETURN(const auto file, OutputFile::Create(path, host.files));
  file->Append(*context.input(1).data<std::string>());
  RETURN_IF_ERROR(file->Close());
  return file->Publish();
}

absl::Status ListFiles(KernelContext& context, const Attrs& /*attrs*/,
                       const KernelHost& host) {
  if (context.input(0).rank() > 1)
    return InvalidArgument("the patterns must be a scalar or a vector");
  std::vector<std::string> paths;
  for (const std::string& pattern : context.input(0).values<std::string>()) {
    ASSIGN_OR_RETURN(
        auto matches,
        ListMatches(pattern, host.files, context.resources().cancellation));
    std::ranges::move(matches, std::back_inserter(paths));
  }
  std::ranges::sort(paths);
  return SetOutputToVector(context, 0, std::move(paths));
}

const OpRegistration kOps = {
    StatefulOp("WriteFile", "(filename: string, contents: string) -> ()", "",
               WithHost<WriteWholeFile>),
    StatefulOp("MatchingFiles", "(pattern: string) -> (filenames: string)", "",
               WithHost<ListFiles>),
    {.name = "ShardedFilename",
     .signature = "(basename: string, shard: int32, num_shards: int32) -> "
                  "(filename: string)",
     .shape = ScalarShape,
     .cost = CopyCost,
     .cpu = FromFunction<ShardedFilename>,
     .traits = op_traits::kCheckpoint},
    {.name = "ShardedFilespec",
     .signature = "(basename: string, num_shards: int32) -> (filename: string)",
     .shape = ScalarShape,
     .cost = CopyCost,
     .cpu = FromFunction<ShardedFilespec>,
     .traits = op_traits::kCheckpoint},
    // Stateful, unlike TensorFlow's, so that no plan keeps a file's old bytes.
    {.name = "ReadFile",
     .signature = "(filename: string) -> (contents: string)",
     .shape = ScalarShape,
     .cost = CopyCost,
     .cpu = Construct<ReadFileKernel>,
     .stateful = true,
     .traits = op_traits::kReadsFile},
};

}  // namespace
}  // namespace stepscope
