// TensorFlow 2's summary ops, which write to an event file on the daemon's
// machine.

#include <unistd.h>

#include <array>
#include <atomic>
#include <climits>
#include <mutex>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "runtime/formats/checkpoint/confined_file.h"
#include "runtime/formats/records/tf_record.h"
#include "runtime/formats/summary.h"
#include "runtime/kernels/summary/summarise.h"
#include "runtime/ops/host_values.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// Thread-safe. Each event is in the file when its op ends, so there is nothing
// to flush or to lose.
class Writer final : public Object {
 public:
  static constexpr std::string_view kKind = "a summary writer";
  std::string_view kind() const override { return kKind; }

  // Does nothing if the writer is open.
  absl::Status Open(const std::string& folder, std::string_view suffix,
                    const FileAccess& files) {
    static std::atomic<int64_t> opened = 0;
    const std::lock_guard lock(mutex_);
    if (!path_.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(CreateFolders(folder, files));
    std::array<char, HOST_NAME_MAX + 1> host = {};
    gethostname(host.data(), HOST_NAME_MAX);
    std::string path =
        absl::StrFormat("%s/events.out.tfevents.%010d.%s.%d.%d%s%s", folder,
                        absl::ToUnixSeconds(absl::Now()), host.data(), getpid(),
                        opened++, suffix.starts_with('.') ? "" : ".", suffix);
    RETURN_IF_ERROR(
        AppendToFile(path, FramedRecord(FileVersionEvent()), files));
    path_ = std::move(path);
    return absl::OkStatus();
  }

  absl::Status Write(std::string_view records, const FileAccess& files) {
    const std::lock_guard lock(mutex_);
    if (path_.empty())
      return NotFound("the summary writer is closed, or was never opened");
    return AppendToFile(path_, records, files);
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    path_.clear();
  }

 private:
  std::mutex mutex_;
  std::string path_;
};

absl::Status NewWriter(KernelContext& context) {
  return SetOutputToObject(context, 0, DType::kResource,
                           std::make_shared<Writer>());
}

absl::StatusOr<std::unique_ptr<Kernel>> Handle(const KernelSpec& spec) {
  if (spec.attrs.String("shared_name") == kAnonymousName)
    return FromFunction<NewWriter>(spec);
  ASSIGN_OR_RETURN(Tensor handle,
                   ResourceOfNode(spec, /*share_by_node_name=*/false,
                                  [] { return std::make_shared<Writer>(); }));
  return MakeValueKernel(std::move(handle));
}

absl::Status Open(KernelContext& context, const Attrs& /*attrs*/,
                  const KernelHost& host) {
  ASSIGN_OR_RETURN(Writer * writer, ObjectOf<Writer>(context.input(0)));
  ASSIGN_OR_RETURN(const std::string folder,
                   ScalarOf<std::string>(context.input(1), "logdir"));
  ASSIGN_OR_RETURN(const std::string suffix,
                   ScalarOf<std::string>(context.input(4), "filename_suffix"));
  return writer->Open(folder, suffix, host.files);
}

absl::Status Flush(KernelContext& context, const Attrs& /*attrs*/,
                   const KernelHost& host) {
  ASSIGN_OR_RETURN(Writer * writer, ObjectOf<Writer>(context.input(0)));
  return writer->Write("", host.files);
}

absl::Status Close(KernelContext& context) {
  ASSIGN_OR_RETURN(Writer * writer, ObjectOf<Writer>(context.input(0)));
  writer->Close();
  return absl::OkStatus();
}

// The inputs are the writer and the step, and then what is summarised.
constexpr int kFirstValue = 2;

Summarised SummariseTensor(const KernelContext& context, const Attrs& /*attrs*/,
                           int first) {
  ASSIGN_OR_RETURN(const std::string tag,
                   ScalarOf<std::string>(context.input(first + 1), "the tag"));
  ASSIGN_OR_RETURN(
      const std::string metadata,
      ScalarOf<std::string>(context.input(first + 2), "the metadata"));
  return TensorSummary(tag, context.input(first), metadata);
}

Summarised JoinGiven(const KernelContext& context, const Attrs& /*attrs*/,
                     int first) {
  return absl::StrJoin(context.input(first).values<std::string>(), "");
}

Summarised GraphAsGiven(const KernelContext& context, const Attrs& /*attrs*/,
                        int first) {
  return ScalarOf<std::string>(context.input(first), "the graph");
}

template <auto kSummarise, auto kMakeEvent = SummaryEvent>
absl::Status Write(KernelContext& context, const Attrs& attrs,
                   const KernelHost& host) {
  ASSIGN_OR_RETURN(Writer * writer, ObjectOf<Writer>(context.input(0)));
  ASSIGN_OR_RETURN(const int64_t step,
                   ScalarOf<int64_t>(context.input(1), "the step"));
  ASSIGN_OR_RETURN(const std::string summary,
                   kSummarise(context, attrs, kFirstValue));
  ASSIGN_OR_RETURN(const std::string event,
                   Summarised(kMakeEvent(step, summary)));
  return writer->Write(FramedRecord(event), host.files);
}

absl::Status Now(KernelContext& context) {
  context.SetOutput(
      0,
      Tensor::Scalar(absl::ToDoubleSeconds(absl::Now() - absl::UnixEpoch())));
  return absl::OkStatus();
}

const OpRegistration kOps = {
    StatefulOp("SummaryWriter", "() -> (writer: resource)",
               "shared_name: string = ''; container: string = ''", Handle,
               ScalarShape)
        .With(op_traits::kSummary),
    StatefulOp("CreateSummaryFileWriter",
               "(writer: resource, logdir: string, max_queue: int32, "
               "flush_millis: int32, filename_suffix: string) -> ()",
               "", WithHost<Open>)
        .With(op_traits::kSummary),
    StatefulOp("FlushSummaryWriter", "(writer: resource) -> ()", "",
               WithHost<Flush>)
        .With(op_traits::kSummary),
    StatefulOp("CloseSummaryWriter", "(writer: resource) -> ()", "",
               FromFunction<Close>)
        .With(op_traits::kSummary),
    StatefulOp("WriteSummary",
               "(writer: resource, step: int64, tensor: T, tag: string, "
               "summary_metadata: string) -> ()",
               "T: type", WithHost<Write<SummariseTensor>>)
        .With(op_traits::kSummary),
    StatefulOp("WriteRawProtoSummary",
               "(writer: resource, step: int64, tensor: string) -> ()", "",
               WithHost<Write<JoinGiven>>)
        .With(op_traits::kSummary),
    StatefulOp("WriteGraphSummary",
               "(writer: resource, step: int64, tensor: string) -> ()", "",
               WithHost<Write<GraphAsGiven, GraphEvent>>)
        .With(op_traits::kSummary),
    StatefulOp("WriteScalarSummary",
               "(writer: resource, step: int64, tag: string, value: T) -> ()",
               "T: type", WithHost<Write<SummariseScalars>>)
        .With(op_traits::kSummary),
    StatefulOp("WriteHistogramSummary",
               "(writer: resource, step: int64, tag: string, values: T) -> ()",
               "T: type = float32", WithHost<Write<SummariseHistogram>>)
        .With(op_traits::kSummary),
    StatefulOp("WriteImageSummary",
               "(writer: resource, step: int64, tag: string, tensor: T, "
               "bad_color: uint8) -> ()",
               "max_images: int >= 1 = 3; T: type = float32",
               WithHost<Write<SummariseImages>>)
        .With(op_traits::kSummary),
    StatefulOp("WriteAudioSummary",
               "(writer: resource, step: int64, tag: string, tensor: float32, "
               "sample_rate: float32) -> ()",
               "max_outputs: int >= 1 = 3", WithHost<Write<SummariseAudio>>)
        .With(op_traits::kSummary),
    StatefulOp("Timestamp", "() -> (ts: float64)", "", FromFunction<Now>,
               ScalarShape),
};

}  // namespace
}  // namespace stepscope
