// Ops that decode, encode and classify Unicode text, with ICU.

#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/uscript.h>

#include <memory>

#include "runtime/kernels/sparse/sparse_tensor.h"
#include "runtime/kernels/string/map_strings.h"
#include "runtime/kernels/string/text_budget.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr int64_t kLastCodePoint = 0x10FFFF;

// What becomes of a malformed character.
struct Repair {
  static absl::StatusOr<Repair> Of(const Attrs& attrs) {
    const int64_t replacement = attrs.Int("replacement_char");
    if (replacement < 0 || replacement > kLastCodePoint)
      return InvalidArgument("replacement_char is no Unicode code point");
    return Repair{attrs.String("errors") == "strict",
                  attrs.String("errors") == "ignore",
                  static_cast<UChar32>(replacement)};
  }

  bool fails;
  bool drops;
  UChar32 replacement;
};

class Decoder {
 public:
  // Strictness extends to control characters only in transcoding.
  absl::Status Open(const Attrs& attrs, bool transcodes) {
    transcodes_ = transcodes;
    ASSIGN_OR_RETURN(repair_, Repair::Of(attrs));
    replaces_controls_ = attrs.Bool("replace_control_characters");
    UErrorCode error = U_ZERO_ERROR;
    converter_.adoptInstead(
        ucnv_open(attrs.String("input_encoding").c_str(), &error));
    ucnv_setToUCallBack(converter_.getAlias(), NoteFault, this, nullptr,
                        nullptr, &error);
    if (U_FAILURE(error))
      return InvalidArgument("there is no encoding '",
                             attrs.String("input_encoding"), "'");
    return absl::OkStatus();
  }

  // Calls `take` with each code point, and the offset of its first byte.
  absl::Status Decode(std::string_view text,
                      absl::FunctionRef<void(UChar32, int64_t)> take) {
    ucnv_resetToUnicode(converter_.getAlias());
    const char* const end = text.data() + text.size();
    for (const char* next = text.data(); next < end;) {
      const int64_t offset = next - text.data();
      is_malformed_ = false;
      UErrorCode error = U_ZERO_ERROR;
      const UChar32 point =
          ucnv_getNextUChar(converter_.getAlias(), &next, end, &error);
      if (U_FAILURE(error)) next = end;
      if (!U_FAILURE(error) && !is_malformed_ &&
          !(replaces_controls_ && point < ' ')) {
        take(point, offset);
      } else if (repair_.fails &&
                 (transcodes_ || is_malformed_ || U_FAILURE(error))) {
        return InvalidArgument("the text is malformed at byte ", offset);
      } else if (!repair_.drops) {
        take(repair_.replacement, offset);
      }
    }
    return absl::OkStatus();
  }

 private:
  static void NoteFault(const void* self, UConverterToUnicodeArgs* arguments,
                        const char* bytes, int32_t length,
                        UConverterCallbackReason reason, UErrorCode* error) {
    if (reason <= UCNV_IRREGULAR)
      static_cast<const Decoder*>(self)->is_malformed_ = true;
    UCNV_TO_U_CALLBACK_SUBSTITUTE(nullptr, arguments, bytes, length, reason,
                                  error);
  }

  Repair repair_ = {};
  bool replaces_controls_ = false;
  bool transcodes_ = false;
  mutable bool is_malformed_ = false;
  icu::LocalUConverterPointer converter_;
};

std::string Encoded(const icu::UnicodeString& text,
                    const std::string& encoding) {
  std::string bytes;
  if (encoding == "UTF-8") return text.toUTF8String(bytes);
  const auto append = [&](uint32_t unit, int size) {
    while (size-- > 0) bytes += static_cast<char>(unit >> 8 * size);
  };
  if (encoding == "UTF-16-BE") {
    for (int32_t i = 0; i < text.length(); ++i) append(text[i], 2);
  } else {
    for (int32_t i = 0; i < text.length(); i = text.moveIndex32(i, 1))
      append(text.char32At(i), 4);
  }
  return bytes;
}

absl::Status Decode(KernelContext& context, const Attrs& attrs) {
  Decoder decoder;
  RETURN_IF_ERROR(decoder.Open(attrs, /*transcodes=*/false));
  const auto texts = context.input(0).values<std::string>();
  TextBudget budget(context);
  std::vector<int64_t> splits = {0};
  std::vector<int32_t> points;
  std::vector<int64_t> offsets;
  for (const std::string& text : texts) {
    RETURN_IF_ERROR(
        budget.Spend(text.size() * (sizeof points[0] + sizeof offsets[0])));
    RETURN_IF_ERROR(decoder.Decode(text, [&](UChar32 point, int64_t offset) {
      points.push_back(point);
      offsets.push_back(offset);
    }));
    splits.push_back(std::ssize(points));
  }
  RETURN_IF_ERROR(SetOutputToIntegers(context, 0, attrs.Type("Tsplits"),
                                      {std::ssize(splits)}, splits));
  if (context.num_outputs() > 2)
    RETURN_IF_ERROR(SetOutputToVector(context, 2, std::move(offsets)));
  return SetOutputToVector(context, 1, std::move(points));
}

absl::Status Transcode(KernelContext& context, const Attrs& attrs) {
  Decoder decoder;
  RETURN_IF_ERROR(decoder.Open(attrs, /*transcodes=*/true));
  return MapStrings<std::string>(
      context, [&](const std::string& text, std::string& result) {
        icu::UnicodeString decoded;
        RETURN_IF_ERROR(decoder.Decode(
            text,
            [&](UChar32 point, int64_t /*offset*/) { decoded.append(point); }));
        result = Encoded(decoded, attrs.String("output_encoding"));
        return absl::OkStatus();
      });
}

absl::Status Encode(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const Repair repair, Repair::Of(attrs));
  RETURN_IF_ERROR(CheckRank(context.input(0), 1, "the code points"));
  const auto points = context.input(0).values<int32_t>();
  ASSIGN_OR_RETURN(const Dims splits,
                   RowSplitsOf(context.input(1), std::ssize(points)));
  std::vector<std::string> texts(splits.size() - 1);
  for (size_t row = 0; row < texts.size(); ++row) {
    icu::UnicodeString text;
    for (const UChar32 point :
         points.subspan(splits[row], splits[row + 1] - splits[row])) {
      const bool is_valid = U_IS_UNICODE_CHAR(point);
      if (!is_valid && repair.fails)
        return InvalidArgument(point, " is no Unicode character");
      text.append(is_valid || repair.drops ? point : repair.replacement);
    }
    texts[row] = Encoded(text, attrs.String("output_encoding"));
  }
  return SetOutputToVector(context, 0, std::move(texts));
}

absl::Status Scripts(KernelContext& context) {
  const Tensor& points = context.input(0);
  ASSIGN_OR_RETURN(Tensor * scripts,
                   context.AllocateOutput(0, DType::kInt32, points.shape()));
  std::ranges::transform(points.values<int32_t>(),
                         scripts->mutable_data<int32_t>(), [](UChar32 point) {
                           UErrorCode error = U_ZERO_ERROR;
                           return uscript_getScript(point, &error);
                         });
  return absl::OkStatus();
}

const OpRegistration kOps = {
    PureOp("UnicodeDecode",
           "(input: string) -> (row_splits: Tsplits, char_values: int32)",
           "input_encoding: string; errors: {'strict', 'replace', 'ignore'} = "
           "'replace'; replacement_char: int = 65533; "
           "replace_control_characters: bool = false; Tsplits: type = int64",
           WithAttrs<Decode>),
    PureOp("UnicodeDecodeWithOffsets",
           "(input: string) -> (row_splits: Tsplits, char_values: int32, "
           "char_to_byte_starts: int64)",
           "input_encoding: string; errors: {'strict', 'replace', 'ignore'} = "
           "'replace'; replacement_char: int = 65533; "
           "replace_control_characters: bool = false; Tsplits: type = int64",
           WithAttrs<Decode>),
    PureOp("UnicodeEncode",
           "(input_values: int32, input_splits: Tsplits) -> (output: string)",
           "errors: {'ignore', 'replace', 'strict'} = 'replace'; "
           "output_encoding: {'UTF-8', 'UTF-16-BE', 'UTF-32-BE'}; "
           "replacement_char: int = 65533; Tsplits: type = int64",
           WithAttrs<Encode>),
    PureOp("UnicodeTranscode", "(input: string) -> (output: string)",
           "input_encoding: string; output_encoding: {'UTF-8', 'UTF-16-BE', "
           "'UTF-32-BE'}; errors: {'strict', 'replace', 'ignore'} = 'replace'; "
           "replacement_char: int = 65533; replace_control_characters: bool = "
           "false",
           WithAttrs<Transcode>, SameShapeAsInput),
    PureOp("UnicodeScript", "(input: int32) -> (output: int32)", "",
           FromFunction<Scripts>, SameShapeAsInput),
};

}  // namespace
}  // namespace stepscope
