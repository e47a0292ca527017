// InitializeTableFromTextFileV2, which fills a table from a vocabulary file
// with one entry on each line.

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "runtime/formats/file.h"
#include "runtime/kernels/table/table.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// Where a key or a value comes from, if not from a column.
constexpr int64_t kLineNumber = -1;
constexpr int64_t kWholeLine = -2;

constexpr int64_t kAllLines = -1;

constexpr auto kFieldTypes = kIndexTypes + Types<float, double, std::string>();

absl::Status CheckSource(int64_t source, DType dtype) {
  if (source == kLineNumber && dtype != DType::kInt64)
    return InvalidArgument("line numbers are int64, not ", dtype);
  if (source == kWholeLine && kFloatTypes.Contains(dtype))
    return InvalidArgument("a whole line cannot be read as ", dtype);
  return absl::OkStatus();
}

// Wraps around.
int64_t Plus(uint64_t a, uint64_t b) { return static_cast<int64_t>(a + b); }

// The lines of `text`, without carriage returns, each ending in a line feed.
std::string WithPlainLineEnds(std::string text) {
  std::erase(text, '\r');
  if (!text.empty() && text.back() != '\n') text += '\n';
  return text;
}

class TextFileKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    if (spec.attrs.String("delimiter").size() != 1)
      return InvalidArgument("the delimiter must be one byte");
    return std::unique_ptr<Kernel>(new TextFileKernel(spec));
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(Table * table, ObjectOf<Table>(context.input(0)));
    if (table->mode() != Table::Mode::kFixed)
      return InvalidArgument("a mutable table cannot be filled from a file");
    RETURN_IF_ERROR(CheckSource(key_source_, table->key_dtype()));
    RETURN_IF_ERROR(CheckSource(value_source_, table->value_dtype()));
    const Tensor& name = context.input(1);
    if (name.rank() != 0 || name.data<std::string>()->empty())
      return InvalidArgument("the file name must be one non-empty string");

    const std::string& given = *name.data<std::string>();
    ASSIGN_OR_RETURN(const std::string path, files_.Resolve(given));
    const Allocator& allocator = context.resources().allocator;
    ASSIGN_OR_RETURN(
        std::string text,
        ReadFile(path, std::min(kMaxFileBytes, allocator.bytes_limit())));
    // Models run their initialisers more than once. Only the first run fills
    // the table.
    if (table->is_filled()) return absl::OkStatus();
    return WithContext(
        Fill(WithPlainLineEnds(std::move(text)), *table, context),
        absl::StrCat("'", absl::Utf8SafeCEscape(given), "'"));
  }

 private:
  explicit TextFileKernel(const KernelSpec& spec)
      : files_(spec.host->files),
        key_source_(spec.attrs.Int("key_index")),
        value_source_(spec.attrs.Int("value_index")),
        vocab_size_(spec.attrs.Int("vocab_size")),
        offset_(spec.attrs.Int("offset")),
        delimiter_(spec.attrs.String("delimiter")[0]) {}

  absl::Status Fill(std::string_view text, Table& table,
                    const KernelContext& context) const {
    const int64_t lines = std::ranges::count(text, '\n');
    if (lines < vocab_size_) {
      return InvalidArgument("it has ", lines, " lines, but 'vocab_size' is ",
                             vocab_size_);
    }
    const int64_t count = vocab_size_ == kAllLines ? lines : vocab_size_;
    if (count == 0) return absl::OutOfRangeError("the vocabulary is empty");
    ASSIGN_OR_RETURN(Tensor keys,
                     context.AllocateTemporary(table.key_dtype(), {count}));
    ASSIGN_OR_RETURN(Tensor values,
                     context.AllocateTemporary(table.value_dtype(), {count}));
    for (int64_t i = 0; i < count; ++i) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(line.size() + 1);
      absl::Status status = Read(line, key_source_, keys, i);
      status.Update(Read(line, value_source_, values, i));
      if (!status.ok())
        return WithContext(status, absl::StrCat("line ", i + 1));
    }
    return table.Fill(keys, values, context);
  }

  // Sets element `i` of `target` from line `i`.
  absl::Status Read(std::string_view line, int64_t source, Tensor& target,
                    int64_t i) const {
    if (line.empty()) return InvalidArgument("it is empty");
    if (source == kLineNumber) {
      target.mutable_data<int64_t>()[i] = Plus(i, offset_);
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const std::string_view field, Field(line, source));
    return VisitDType(kFieldTypes, target.dtype(), [&]<typename T>() {
      if (Parse(field, target.mutable_data<T>()[i])) return absl::OkStatus();
      return InvalidArgument("cannot read '",
                             absl::CEscape(field.substr(0, 40)), "' as ",
                             target.dtype());
    });
  }

  absl::StatusOr<std::string_view> Field(std::string_view line,
                                         int64_t source) const {
    if (source == kWholeLine) return line;
    int64_t column = 0;
    for (const std::string_view field : absl::StrSplit(line, delimiter_)) {
      if (column++ == source) return field;
    }
    return InvalidArgument("it has ", column,
                           " columns, so none has the index ", source);
  }

  template <typename T>
  bool Parse(std::string_view field, T& value) const {
    if constexpr (std::is_same_v<T, std::string>) {
      value = field;
      return true;
    } else if constexpr (std::is_same_v<T, float>) {
      return absl::SimpleAtof(field, &value);
    } else if constexpr (std::is_same_v<T, double>) {
      return absl::SimpleAtod(field, &value);
    } else {
      if (!absl::SimpleAtoi(field, &value)) return false;
      // TensorFlow adds the offset to int32 fields too, but not to int64
      // fields.
      if constexpr (std::is_same_v<T, int32_t>) value = Plus(value, offset_);
      return true;
    }
  }

  const FileAccess& files_;
  const int64_t key_source_;
  const int64_t value_source_;
  const int64_t vocab_size_;
  const int64_t offset_;
  const char delimiter_;
};

constexpr OpDefinition TextFileOp(std::string_view name,
                                  std::string_view signature) {
  return {.name = name,
          .signature = signature,
          .attrs =
              "key_index: int >= -2; value_index: int >= -2; "
              "vocab_size: int >= -1 = -1; delimiter: string = '\t'; "
              "offset: int = 0",
          .shape = UnknownShape,
          .cost = NoCost,
          .cpu = TextFileKernel::Create,
          .stateful = true,
          .traits = op_traits::kReadsFile};
}

const OpRegistration kOps = {
    TextFileOp("InitializeTableFromTextFile",
               "(table_handle: Ref(string), filename: string) -> ()"),
    TextFileOp("InitializeTableFromTextFileV2",
               "(table_handle: resource, filename: string) -> ()"),
};

}  // namespace
}  // namespace stepscope
