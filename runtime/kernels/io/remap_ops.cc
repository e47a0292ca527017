// Finds where the words of a new vocabulary were in an old one.

#include "absl/container/flat_hash_map.h"
#include "runtime/core/memory_charge.h"
#include "runtime/formats/records/record_reader.h"
#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/io/text_inputs.h"
#include "runtime/ops/host_values.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// Visits the first `count` lines, or all if that is negative.
absl::Status ForEachLine(
    const KernelContext& context, int input, int64_t count,
    const FileAccess& files,
    absl::FunctionRef<absl::Status(int64_t, const std::string&)> visit) {
  constexpr int64_t kMaxLineBytes = 1 << 20;
  ASSIGN_OR_RETURN(const std::string_view path,
                   OneText(context.input(input), "the file's name"));
  ASSIGN_OR_RETURN(const auto reader,
                   RecordReader::Open(path, {.kind = RecordFormat::Kind::kLine},
                                      files, kMaxLineBytes));
  for (int64_t number = 0; number != count; ++number) {
    ASSIGN_OR_RETURN(const std::optional<std::string> line, reader->Next());
    if (!line && count < 0) break;
    if (!line)
      return InvalidArgument("'", path, "' has ", number, " lines, and not ",
                             count);
    RETURN_IF_ERROR(visit(number, *line));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Kernel>> Remapping(const KernelSpec& spec) {
  return MakeClosureKernel([attrs = spec.attrs,
                            &files = spec.host->files](KernelContext& context) {
    absl::flat_hash_map<std::string, int64_t> old_ids;
    MemoryCharge room;
    double bytes = 0;
    RETURN_IF_ERROR(ForEachLine(
        context, 1, attrs.Int("old_vocab_size"), files,
        [&](int64_t id, const std::string& word) {
          bytes +=
              2.0 * sizeof(*old_ids.begin()) + static_cast<double>(word.size());
          if (!old_ids.emplace(word, id).second)
            return FailedPrecondition("line ", id + 1,
                                      " of the old vocabulary repeats a word");
          return room.Resize(context.resources().allocator, bytes);
        }));
    const int64_t first = attrs.Int("new_vocab_offset");
    ASSIGN_OR_RETURN(const int64_t end,
                     AddDims(first, attrs.Int("num_new_vocab")));
    ASSIGN_OR_RETURN(Tensor * ids,
                     context.AllocateOutput(0, DType::kInt64, {end - first}));
    int32_t present = 0;
    RETURN_IF_ERROR(ForEachLine(context, 0, end, files,
                                [&](int64_t id, const std::string& word) {
                                  if (id < first) return absl::OkStatus();
                                  const auto old = old_ids.find(word);
                                  ids->mutable_data<int64_t>()[id - first] =
                                      old != old_ids.end() ? old->second : -1;
                                  present += old != old_ids.end() ? 1 : 0;
                                  return absl::OkStatus();
                                }));
    context.SetOutput(1, Tensor::Scalar(present));
    return absl::OkStatus();
  });
}

const OpRegistration kOps = {
    StatefulOp("GenerateVocabRemapping",
               "(new_vocab_file: string, old_vocab_file: string) -> "
               "(remapping: int64, num_present: int32)",
               "new_vocab_offset: int >= 0; num_new_vocab: int >= 0; "
               "old_vocab_size: int >= -1 = -1",
               Remapping),
};

}  // namespace
}  // namespace stepscope
