// TensorFlow 1's readers, which take file names from a queue and return the
// records of those files.

#include <deque>
#include <mutex>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "runtime/formats/records/record_reader.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

using Kind = RecordFormat::Kind;

// What a reader makes of a name from its queue.
enum class Unit { kName, kWholeFile, kRecords };

struct Records {
  std::vector<std::string> keys;
  std::vector<std::string> values;
};

struct Reader final : Object {
  static constexpr std::string_view kKind = "a reader";
  std::string_view kind() const override { return kKind; }

  // Reads up to `count` records, all of one file. Reads none only if it needs
  // another name. The caller holds the mutex.
  absl::Status Read(int64_t count, const KernelContext& context,
                    const KernelHost& host, Records& records) {
    while (!names.empty() && std::ssize(records.keys) < count) {
      RETURN_IF_ERROR(context.resources().cancellation.status());
      const absl::StatusOr<bool> has_more =
          unit == Unit::kRecords ? ReadRecord(context, host, records)
                                 : ReadWhole(context, host, records);
      if (has_more.ok() && *has_more) continue;
      names.pop_front();
      file = nullptr;
      ++units_completed;
      RETURN_IF_ERROR(has_more.status());
      if (!records.keys.empty()) break;
    }
    records_produced += std::ssize(records.keys);
    return absl::OkStatus();
  }

  // These two return whether the file may have more.
  absl::StatusOr<bool> ReadWhole(const KernelContext& context,
                                 const KernelHost& host,
                                 Records& records) const {
    std::vector<Tensor> value = {Tensor::Scalar(names.front())};
    if (unit == Unit::kWholeFile) {
      ASSIGN_OR_RETURN(
          value, Evaluate("ReadFile", {}, value, context.resources(), &host));
    }
    records.keys.push_back(names.front());
    records.values.push_back(std::move(*value[0].mutable_data<std::string>()));
    return false;
  }

  absl::StatusOr<bool> ReadRecord(const KernelContext& context,
                                  const KernelHost& host, Records& records) {
    if (file == nullptr) {
      ASSIGN_OR_RETURN(file, RecordReader::Open(
                                 names.front(), format, host.files,
                                 context.resources().allocator.bytes_limit()));
      position = 0;
    }
    const int64_t offset = file->offset();
    ASSIGN_OR_RETURN(std::optional<std::string> record, file->Next());
    if (!record) return false;
    if (++position <= skipped_lines) return true;
    // As in TensorFlow, lines count from 1 and fixed-length records from 0.
    records.keys.push_back(absl::StrCat(names.front(), ":",
                                        format.kind == Kind::kTfRecord ? offset
                                        : format.kind == Kind::kLine
                                            ? position
                                            : position - 1));
    records.values.push_back(*std::move(record));
    return true;
  }

  Unit unit = Unit::kRecords;
  RecordFormat format;
  int64_t skipped_lines = 0;

  std::mutex mutex;
  // The first is being read. Steps that run at once may each have added one.
  std::deque<std::string> names;
  std::unique_ptr<RecordReader> file;
  int64_t position = 0;
  int64_t records_produced = 0;
  int64_t units_completed = 0;
};

template <Unit kUnit, Kind kKind = Kind::kTfRecord>
absl::StatusOr<std::unique_ptr<Kernel>> Handle(const KernelSpec& spec) {
  const Attrs& attrs = spec.attrs;
  auto reader = std::make_shared<Reader>();
  reader->unit = kUnit;
  RecordFormat& format = reader->format = {kKind};
  for (const std::string_view attr : {"compression_type", "encoding"}) {
    if (attrs.Find(attr) == nullptr) continue;
    ASSIGN_OR_RETURN(format.compression, CompressionNamed(attrs.String(attr)));
  }
  if (kKind == Kind::kLine)
    reader->skipped_lines = attrs.Int("skip_header_lines");
  if (kKind == Kind::kFixedLength) {
    format.header_bytes = attrs.Int("header_bytes");
    format.record_bytes = attrs.Int("record_bytes");
    format.footer_bytes = attrs.Int("footer_bytes");
    format.hop_bytes = attrs.Int("hop_bytes");
  }
  ASSIGN_OR_RETURN(Tensor handle,
                   ResourceOfNode(spec, /*share_by_node_name=*/false,
                                  [&] { return reader; }));
  return MakeValueKernel(std::move(handle));
}

// While the queue is empty, this holds its thread but not the reader.
absl::Status Read(KernelContext& context, const Attrs& /*attrs*/,
                  const KernelHost& host) {
  ASSIGN_OR_RETURN(Reader * reader, ObjectOf<Reader>(context.input(0)));
  const bool is_batch = context.num_inputs() > 2;
  ASSIGN_OR_RETURN(
      const int64_t count,
      is_batch ? ScalarOf<int64_t>(context.input(2), "num_records") : 1);
  Records records;
  absl::Status of_queue;
  for (std::unique_lock lock(reader->mutex); count > 0;) {
    RETURN_IF_ERROR(reader->Read(count, context, host, records));
    if (!records.keys.empty()) break;
    RETURN_IF_ERROR(of_queue);
    lock.unlock();
    const auto name = Evaluate(
        "QueueDequeueV2", {{"component_types", std::vector{DType::kString}}},
        {context.input(1)}, context.resources(), &host);
    lock.lock();
    of_queue = name.status();
    if (!name.ok()) continue;
    if ((*name)[0].num_elements() != 1)
      return InvalidArgument("each element of the queue must be one file name");
    reader->names.push_back(*(*name)[0].data<std::string>());
  }
  const Shape shape = is_batch ? Shape{std::ssize(records.keys)} : Shape();
  RETURN_IF_ERROR(
      SetOutputToValues(context, 0, shape, std::move(records.keys)));
  return SetOutputToValues(context, 1, shape, std::move(records.values));
}

template <absl::Status (*Run)(KernelContext&, Reader&)>
absl::Status Locked(KernelContext& context) {
  ASSIGN_OR_RETURN(Reader * reader, ObjectOf<Reader>(context.input(0)));
  const std::lock_guard lock(reader->mutex);
  return Run(context, *reader);
}

template <auto kCounter>
absl::Status Count(KernelContext& context, Reader& reader) {
  context.SetOutput(0, Tensor::Scalar(reader.*kCounter));
  return absl::OkStatus();
}

absl::Status Reset(KernelContext& /*context*/, Reader& reader) {
  reader.names.clear();
  reader.file = nullptr;
  reader.records_produced = reader.units_completed = 0;
  return absl::OkStatus();
}

// As in TensorFlow, only a reader that is never inside a file has a state to
// save: its count.
absl::Status SaveState(KernelContext& context, Reader& reader) {
  if (reader.unit == Unit::kRecords)
    return Unimplemented("a reader of records cannot save its state");
  context.SetOutput(0, Tensor::Scalar(absl::StrCat(reader.records_produced, ",",
                                                   reader.units_completed)));
  return absl::OkStatus();
}

absl::Status RestoreState(KernelContext& context, Reader& reader) {
  if (reader.unit == Unit::kRecords)
    return Unimplemented("a reader of records cannot restore its state");
  ASSIGN_OR_RETURN(const std::string state,
                   ScalarOf<std::string>(context.input(1), "the state"));
  const std::pair<std::string_view, std::string_view> counts =
      absl::StrSplit(state, absl::MaxSplits(',', 1));
  if (absl::SimpleAtoi(counts.first, &reader.records_produced) &&
      absl::SimpleAtoi(counts.second, &reader.units_completed))
    return absl::OkStatus();
  RETURN_IF_ERROR(Reset(context, reader));
  return InvalidArgument(
      "the state is not one that a reader of Stepscope saved");
}

// An old-style op calls its handle a reference to a string.
const OpRegistration kOps = {
    StatefulOp("IdentityReader", "() -> (reader_handle: Ref(string))",
               "container: string = ''; shared_name: string = ''",
               Handle<Unit::kName>),
    StatefulOp("IdentityReaderV2", "() -> (reader_handle: resource)",
               "container: string = ''; shared_name: string = ''",
               Handle<Unit::kName>),
    StatefulOp("WholeFileReader", "() -> (reader_handle: Ref(string))",
               "container: string = ''; shared_name: string = ''",
               Handle<Unit::kWholeFile>),
    StatefulOp("WholeFileReaderV2", "() -> (reader_handle: resource)",
               "container: string = ''; shared_name: string = ''",
               Handle<Unit::kWholeFile>),
    StatefulOp("TFRecordReader", "() -> (reader_handle: Ref(string))",
               "container: string = ''; shared_name: string = ''; "
               "compression_type: string = ''",
               Handle<Unit::kRecords>),
    StatefulOp("TFRecordReaderV2", "() -> (reader_handle: resource)",
               "container: string = ''; shared_name: string = ''; "
               "compression_type: string = ''",
               Handle<Unit::kRecords>),
    StatefulOp("TextLineReader", "() -> (reader_handle: Ref(string))",
               "skip_header_lines: int = 0; container: string = ''; "
               "shared_name: string = ''",
               Handle<Unit::kRecords, Kind::kLine>),
    StatefulOp("TextLineReaderV2", "() -> (reader_handle: resource)",
               "skip_header_lines: int = 0; container: string = ''; "
               "shared_name: string = ''",
               Handle<Unit::kRecords, Kind::kLine>),
    StatefulOp(
        "FixedLengthRecordReader", "() -> (reader_handle: Ref(string))",
        "header_bytes: int = 0; record_bytes: int; footer_bytes: int = 0; "
        "hop_bytes: int = 0; container: string = ''; shared_name: string = ''",
        Handle<Unit::kRecords, Kind::kFixedLength>),
    StatefulOp("FixedLengthRecordReaderV2", "() -> (reader_handle: resource)",
               "header_bytes: int = 0; record_bytes: int; footer_bytes: int = "
               "0; hop_bytes: int = 0; container: string = ''; shared_name: "
               "string = ''; encoding: string = ''",
               Handle<Unit::kRecords, Kind::kFixedLength>),
    StatefulOp("ReaderRead",
               "(reader_handle: Ref(string), queue_handle: Ref(string)) -> "
               "(key: string, value: string)",
               "", WithHost<Read>)
        .With(op_traits::kDequeue),
    StatefulOp("ReaderReadV2",
               "(reader_handle: resource, queue_handle: resource) -> (key: "
               "string, value: string)",
               "", WithHost<Read>)
        .With(op_traits::kDequeue),
    StatefulOp("ReaderReadUpTo",
               "(reader_handle: Ref(string), queue_handle: Ref(string), "
               "num_records: int64) -> (keys: string, values: string)",
               "", WithHost<Read>)
        .With(op_traits::kDequeue),
    StatefulOp("ReaderReadUpToV2",
               "(reader_handle: resource, queue_handle: resource, num_records: "
               "int64) -> (keys: string, values: string)",
               "", WithHost<Read>)
        .With(op_traits::kDequeue),
    StatefulOp("ReaderNumRecordsProduced",
               "(reader_handle: Ref(string)) -> (records_produced: int64)", "",
               FromFunction<Locked<Count<&Reader::records_produced>>>),
    StatefulOp("ReaderNumRecordsProducedV2",
               "(reader_handle: resource) -> (records_produced: int64)", "",
               FromFunction<Locked<Count<&Reader::records_produced>>>),
    StatefulOp("ReaderNumWorkUnitsCompleted",
               "(reader_handle: Ref(string)) -> (units_completed: int64)", "",
               FromFunction<Locked<Count<&Reader::units_completed>>>),
    StatefulOp("ReaderNumWorkUnitsCompletedV2",
               "(reader_handle: resource) -> (units_completed: int64)", "",
               FromFunction<Locked<Count<&Reader::units_completed>>>),
    StatefulOp("ReaderReset", "(reader_handle: Ref(string)) -> ()", "",
               FromFunction<Locked<Reset>>),
    StatefulOp("ReaderResetV2", "(reader_handle: resource) -> ()", "",
               FromFunction<Locked<Reset>>),
    StatefulOp("ReaderSerializeState",
               "(reader_handle: Ref(string)) -> (state: string)", "",
               FromFunction<Locked<SaveState>>),
    StatefulOp("ReaderSerializeStateV2",
               "(reader_handle: resource) -> (state: string)", "",
               FromFunction<Locked<SaveState>>),
    StatefulOp("ReaderRestoreState",
               "(reader_handle: Ref(string), state: string) -> ()", "",
               FromFunction<Locked<RestoreState>>),
    StatefulOp("ReaderRestoreStateV2",
               "(reader_handle: resource, state: string) -> ()", "",
               FromFunction<Locked<RestoreState>>),
};

}  // namespace
}  // namespace stepscope
