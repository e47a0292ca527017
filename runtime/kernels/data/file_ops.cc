// The datasets that read files.

#include <utility>

#include "runtime/formats/records/file_pattern.h"
#include "runtime/formats/records/record_reader.h"
#include "runtime/kernels/data/dataset.h"
#include "runtime/kernels/string/csv.h"

namespace stepscope {
namespace {

using Kind = RecordFormat::Kind;

absl::StatusOr<Element> TextElement(std::string text,
                                    const ElementRequest& request) {
  Element element(1);
  ASSIGN_OR_RETURN(element[0], Tensor::Create(DType::kString, {},
                                              request.resources.allocator));
  *element[0].mutable_data<std::string>() = std::move(text);
  RETURN_IF_ERROR(element[0].CountText());
  return element;
}

struct Files {
  // The paths are input 0, and the compression this input if the node has it.
  static absl::StatusOr<Files> Of(const DatasetNode& node, RecordFormat format,
                                  int compression_input) {
    if (node.inputs[0].rank() > 1)
      return InvalidArgument("the file names must be a scalar or a vector");
    if (compression_input < node.num_inputs()) {
      ASSIGN_OR_RETURN(const std::string name,
                       ScalarOf<std::string>(node.inputs[compression_input],
                                             "the compression type"));
      ASSIGN_OR_RETURN(format.compression, CompressionNamed(name));
    }
    return Files{node.inputs[0], format};
  }

  Tensor paths;
  RecordFormat format;
  // Where each file's first record is. Empty if that is the same for all.
  Tensor offsets;
  bool skips_first_record = false;
  std::function<absl::StatusOr<Element>(std::string, const ElementRequest&)>
      parse = TextElement;
};

// After an error in reading a file, it goes on with the next file.
class FileCursor final : public Cursor::State {
 public:
  explicit FileCursor(Files files) : files_(std::move(files)) {}

  // A file may be compressed, so restoring reads it again up to the position.
  void Keep(Bookmark& bookmark) override {
    const bool is_reading = bookmark.Flag(reader_ != nullptr);
    Index file = {next_file_, files_.paths.num_elements()};
    int64_t records = records_;
    bookmark.Keep(file, records);
    bookmark.Require(!is_reading || file.value > 0);
    if (!bookmark.is_restoring() || !bookmark.ok()) return;
    next_file_ = file.value - (is_reading ? 1 : 0);
    if (is_reading) bookmark.Fail(Reopen(records, bookmark.request()));
  }

  NextElement Next(const ElementRequest& request) override {
    while (reader_ != nullptr || next_file_ < files_.paths.num_elements()) {
      RETURN_IF_ERROR(request.resources.cancellation.status());
      if (reader_ == nullptr) RETURN_IF_ERROR(OpenNext(request));
      absl::StatusOr<std::optional<std::string>> record = reader_->Next();
      if (!record.ok() || !*record) reader_ = nullptr;
      RETURN_IF_ERROR(record.status());
      if (!*record) continue;
      ++records_;
      absl::StatusOr<Element> element =
          files_.parse(**std::move(record), request);
      if (element.ok()) return element;
      return WithContext(element.status(), absl::StrCat("record ", records_,
                                                        " of '", path(), "'"));
    }
    return std::nullopt;
  }

 private:
  const std::string& path() const {
    return files_.paths.data<std::string>()[next_file_ - 1];
  }

  absl::Status Reopen(int64_t records, const ElementRequest& request) {
    RETURN_IF_ERROR(OpenNext(request));
    for (; records_ < records; ++records_) {
      RETURN_IF_ERROR(request.resources.cancellation.status());
      ASSIGN_OR_RETURN(const auto record, reader_->Next());
      if (!record)
        return FailedPrecondition("'", path(), "' has only ", records_,
                                  " records, but ", records, " had been read");
    }
    return absl::OkStatus();
  }

  absl::Status OpenNext(const ElementRequest& request) {
    RecordFormat format = files_.format;
    if (files_.offsets.num_elements() > 0)
      format.header_bytes = files_.offsets.data<int64_t>()[next_file_];
    ++next_file_;
    ASSIGN_OR_RETURN(
        auto reader,
        RecordReader::Open(path(), format, request.pipeline->host.files,
                           request.resources.allocator.bytes_limit()));
    records_ = files_.skips_first_record ? 1 : 0;
    if (files_.skips_first_record) {
      ASSIGN_OR_RETURN(const std::optional<std::string> header, reader->Next());
      if (!header)
        return InvalidArgument("'", path(),
                               "' is empty, so it lacks its header");
    }
    reader_ = std::move(reader);
    return absl::OkStatus();
  }

  Files files_;
  std::unique_ptr<RecordReader> reader_;
  int64_t next_file_ = 0;
  int64_t records_ = 0;
};

absl::Status SetFiles(std::string_view stage,
                      const absl::StatusOr<Files>& files, Dataset& dataset) {
  RETURN_IF_ERROR(files.status());
  dataset.stage = stage;
  dataset.open = [files = *files] { return Cursor::Make<FileCursor>(files); };
  return absl::OkStatus();
}

absl::Status TfRecords(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(Files files, Files::Of(node, {Kind::kTfRecord}, 1));
  if (node.num_inputs() > 3) files.offsets = node.inputs[3];
  if (const int64_t count = files.offsets.num_elements();
      count > 0 && count != files.paths.num_elements())
    return InvalidArgument("there are ", count, " byte offsets for ",
                           files.paths.num_elements(), " files");
  return SetFiles("TFRecord", files, dataset);
}

absl::Status TextLines(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(Files files, Files::Of(node, {Kind::kLine}, 1));
  files.parse = [](std::string line, const ElementRequest& request) {
    // TensorFlow's dataset drops the carriage returns inside a line too.
    std::erase(line, '\r');
    return TextElement(std::move(line), request);
  };
  return SetFiles("TextLine", files, dataset);
}

absl::Status FixedLengthRecords(const DatasetNode& node, Dataset& dataset) {
  RecordFormat format = {.kind = Kind::kFixedLength, .refuses_remainder = true};
  ASSIGN_OR_RETURN(format.header_bytes, node.Integer(1, "header_bytes"));
  ASSIGN_OR_RETURN(format.record_bytes, node.Positive(2, "record_bytes"));
  ASSIGN_OR_RETURN(format.footer_bytes, node.Integer(3, "footer_bytes"));
  return SetFiles("FixedLengthRecord", Files::Of(node, format, 5), dataset);
}

absl::Status CsvRows(const DatasetNode& node, Dataset& dataset) {
  enum Input {
    kCompression = 1,
    kHeader = 3,
    kDelimiter,
    kQuotes,
    kMissing,
    kSelected,
    kDefaults
  };
  const auto listed = [](const Tensor& list) {
    return std::vector(list.values<int64_t>().begin(),
                       list.values<int64_t>().end());
  };
  const auto defaults_end = node.inputs.begin() + kDefaults +
                            std::ssize(node.attrs().TypeList("output_types"));
  CsvFormat csv = {.defaults = {node.inputs.begin() + kDefaults, defaults_end},
                   .selected = listed(node.inputs[kSelected])};
  if (defaults_end != node.inputs.end()) csv.excluded = listed(*defaults_end);
  ASSIGN_OR_RETURN(csv.delimiter, ScalarOf<std::string>(node.inputs[kDelimiter],
                                                        "field_delim"));
  ASSIGN_OR_RETURN(csv.has_quotes,
                   ScalarOf<bool>(node.inputs[kQuotes], "use_quote_delim"));
  ASSIGN_OR_RETURN(csv.missing,
                   ScalarOf<std::string>(node.inputs[kMissing], "na_value"));
  RETURN_IF_ERROR(csv.Check());
  ASSIGN_OR_RETURN(Files files, Files::Of(node,
                                          {.kind = Kind::kCsvRow,
                                           .delimiter = csv.delimiter[0],
                                           .has_quotes = csv.has_quotes},
                                          kCompression));
  ASSIGN_OR_RETURN(files.skips_first_record,
                   ScalarOf<bool>(node.inputs[kHeader], "header"));
  files.parse = [csv](
                    const std::string& record,
                    const ElementRequest& request) -> absl::StatusOr<Element> {
    Element element(csv.defaults.size());
    for (size_t i = 0; i < element.size(); ++i) {
      ASSIGN_OR_RETURN(element[i], Tensor::Create(csv.defaults[i].dtype(), {},
                                                  request.resources.allocator));
    }
    RETURN_IF_ERROR(csv.Parse(record, absl::MakeSpan(element), 0));
    for (const Tensor& field : element) RETURN_IF_ERROR(field.CountText());
    return element;
  };
  return SetFiles("CSV", files, dataset);
}

absl::Status Matches(const DatasetNode& node, Dataset& dataset) {
  dataset.stage = "MatchingFiles";
  dataset.open = [patterns = node.inputs[0]] {
    return CursorOf(
        [patterns](const ElementRequest& request, Index& pattern,
                   std::deque<std::string>& matches,
                   bool& has_matched) -> NextElement {
          while (matches.empty()) {
            if (pattern.at_end()) {
              if (!has_matched) return NotFound("no file matches the patterns");
              return std::nullopt;
            }
            ASSIGN_OR_RETURN(
                const auto more,
                ListMatches(patterns.data<std::string>()[pattern.value++],
                            request.pipeline->host.files,
                            request.resources.cancellation));
            matches.assign(more.begin(), more.end());
          }
          has_matched = true;
          std::string path = std::move(matches.front());
          matches.pop_front();
          return TextElement(std::move(path), request);
        },
        Index{.size = patterns.num_elements()}, std::deque<std::string>(),
        false);
  };
  return absl::OkStatus();
}

const OpRegistration kOps = {
    DatasetOp<TfRecords>("TFRecordDataset",
                         "(filenames: string, compression_type: string, "
                         "buffer_size: int64) -> (handle: variant)",
                         "metadata: string = ''", true),
    DatasetOp<TfRecords>(
        "TFRecordDatasetV2",
        "(filenames: string, compression_type: string, buffer_size: int64, "
        "byte_offsets: int64) -> (handle: variant)",
        "metadata: string = ''", true),
    DatasetOp<TextLines>("TextLineDataset",
                         "(filenames: string, compression_type: string, "
                         "buffer_size: int64) -> (handle: variant)",
                         "metadata: string = ''", true),
    DatasetOp<FixedLengthRecords>(
        "FixedLengthRecordDataset",
        "(filenames: string, header_bytes: int64, record_bytes: int64, "
        "footer_bytes: int64, buffer_size: int64) -> (handle: variant)",
        "metadata: string = ''", true),
    DatasetOp<FixedLengthRecords>(
        "FixedLengthRecordDatasetV2",
        "(filenames: string, header_bytes: int64, record_bytes: int64, "
        "footer_bytes: int64, buffer_size: int64, compression_type: string) -> "
        "(handle: variant)",
        "metadata: string = ''", true),
    DatasetOp<CsvRows>(
        "CSVDataset",
        "(filenames: string, compression_type: string, buffer_size: int64, "
        "header: bool, field_delim: string, use_quote_delim: bool, na_value: "
        "string, select_cols: int64, record_defaults: output_types) -> "
        "(handle: variant)",
        STEPSCOPE_ELEMENT_ATTRS, true),
    DatasetOp<CsvRows>(
        "CSVDatasetV2",
        "(filenames: string, compression_type: string, buffer_size: int64, "
        "header: bool, field_delim: string, use_quote_delim: bool, na_value: "
        "string, select_cols: int64, record_defaults: output_types, "
        "exclude_cols: int64) -> (handle: variant)",
        STEPSCOPE_ELEMENT_ATTRS, true),
    DatasetOp<Matches>("MatchingFilesDataset",
                       "(patterns: string) -> (handle: variant)", "", true),
};

}  // namespace
}  // namespace stepscope
