#include "runtime/formats/model_kind.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "google/protobuf/io/coded_stream.h"
#include "proto/tensorflow/saved_model.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/model_text.h"
#include "runtime/formats/model_wire.h"

namespace stepscope {
namespace {

// How much of a file's beginning is examined.
constexpr size_t kHeadBytes = size_t{64} << 10;

// The end of a LevelDB table, which holds a checkpoint's index.
constexpr std::string_view kTableMagic = "\x57\xFB\x80\x8B\x24\x75\x47\xDB";

std::optional<FileKind> KindBySignature(std::string_view bytes) {
  if (bytes.starts_with("\x89HDF\r\n\x1A\n")) return FileKind::kHdf5;
  if (bytes.starts_with("\x93NUMPY")) return FileKind::kTensor;
  if (bytes.starts_with("\x1F\x8B")) return FileKind::kGzip;
  if (bytes.starts_with("version https://git-lfs"))
    return FileKind::kGitLfsPointer;
  if (bytes.starts_with("PK\x03\x04")) {
    // An archive lists its members at its end.
    const std::string_view tail =
        bytes.substr(bytes.size() - std::min(bytes.size(), kHeadBytes));
    return absl::StrContains(tail, "model.weights.") ? FileKind::kKeras
                                                     : FileKind::kZip;
  }
  // The identifier follows a small, little-endian offset.
  if (bytes.size() >= 8 && bytes[3] == '\0' && bytes.substr(4, 4) == "TFL3")
    return FileKind::kTfLite;
  if (bytes.ends_with(kTableMagic)) return FileKind::kCheckpoint;
  const std::string_view text = absl::StripLeadingAsciiWhitespace(bytes);
  if (absl::StartsWithIgnoreCase(text, "<!doctype html") ||
      absl::StartsWithIgnoreCase(text, "<html")) {
    return FileKind::kWebPage;
  }
  // A byte-order mark, and then an ASCII character in two bytes.
  if (bytes.size() >= 4 &&
      ((bytes.starts_with("\xFF\xFE") && bytes[3] == '\0') ||
       (bytes.starts_with("\xFE\xFF") && bytes[2] == '\0'))) {
    return FileKind::kUtf16Text;
  }
  return std::nullopt;
}

bool CouldBeText(std::string_view bytes) {
  return std::ranges::none_of(bytes, [](unsigned char c) {
    return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c);
  });
}

// Stops at a comment that is not text: a binary GraphDef starts with a line
// feed, and its next byte may happen to be '#'.
std::string_view SkipSpaceAndComments(std::string_view text) {
  while (true) {
    text = absl::StripLeadingAsciiWhitespace(text);
    if (!text.starts_with('#')) return text;
    const std::string_view comment = text.substr(0, text.find('\n'));
    if (!CouldBeText(comment)) return text;
    text.remove_prefix(comment.size());
  }
}

// The name of the field that a text proto begins with, or nothing.
std::string_view FirstFieldName(std::string_view text) {
  text = SkipSpaceAndComments(absl::StripPrefix(text, kUtf8ByteOrderMark));
  const auto end = std::ranges::find_if_not(
      text, [](unsigned char c) { return absl::ascii_isalnum(c) || c == '_'; });
  const std::string_view name(text.begin(), end);
  const std::string_view rest = SkipSpaceAndComments(text.substr(name.size()));
  return rest.substr(0, 1).find_first_of("{<:") == 0 ? name : "";
}

std::optional<FileKind> KindOfTextProto(std::string_view bytes) {
  const std::string_view field = FirstFieldName(bytes);
  if (field.empty()) return std::nullopt;
  if (field == "node") return FileKind::kGraphDefText;
  if (field == "model_checkpoint_path") return FileKind::kCheckpoint;
  if (tensorflow::SavedModel::descriptor()->FindFieldByName(field) != nullptr)
    return FileKind::kSavedModelText;
  if (tensorflow::MetaGraphDef::descriptor()->FindFieldByName(field) != nullptr)
    return FileKind::kMetaGraphText;
  // The first field may be newer than our schema. "version" is left out,
  // because much YAML starts so.
  if (field == "versions" || field == "library" || field == "debug_info" ||
      absl::StrContains(bytes, "\nnode {")) {
    return FileKind::kGraphDefText;
  }
  return std::nullopt;
}

// ONNX's ModelProto has a version (field 1), a few short strings and numbers,
// and then a graph (field 7) that starts with a node (field 1).
bool LooksLikeOnnx(std::string_view head) {
  constexpr uint32_t kVersionTag = 1 << 3;
  constexpr uint32_t kModelVersionTag = 5 << 3;
  constexpr uint32_t kGraphTag = (7 << 3) | 2;
  constexpr uint32_t kNodeTag = (1 << 3) | 2;
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(head.data()),
      static_cast<int>(head.size()));
  uint64_t value = 0;
  if (stream.ReadTag() != kVersionTag || !stream.ReadVarint64(&value))
    return false;
  while (true) {
    const uint32_t tag = stream.ReadTag();
    if (tag == 0 || tag > kGraphTag || !stream.ReadVarint64(&value))
      return false;
    if (tag == kGraphTag) return stream.ReadTag() == kNodeTag;
    if (tag == kModelVersionTag) continue;
    if (value > head.size() || !stream.Skip(static_cast<int>(value)))
      return false;
  }
}

// A GraphDef's first field is a node, and a node's first field is its name.
bool StartsWithNamedNode(std::string_view head) {
  constexpr uint32_t kFirstFieldTag = (1 << 3) | 2;
  google::protobuf::io::CodedInputStream stream(
      reinterpret_cast<const uint8_t*>(head.data()),
      static_cast<int>(head.size()));
  uint64_t length = 0;
  return stream.ReadTag() == kFirstFieldTag && stream.ReadVarint64(&length) &&
         stream.ReadTag() == kFirstFieldTag;
}

// Picks the message whose schema matches the most fields. In a tie, the first
// message wins.
FileKind KindOfBinaryProto(std::string_view head) {
  if (LooksLikeOnnx(head)) return FileKind::kOnnx;
  const std::pair<FileKind, const google::protobuf::Descriptor*> schemas[] = {
      {FileKind::kGraphDef, tensorflow::GraphDef::descriptor()},
      {FileKind::kMetaGraph, tensorflow::MetaGraphDef::descriptor()},
      {FileKind::kSavedModel, tensorflow::SavedModel::descriptor()},
      {FileKind::kTensor, tensorflow::TensorProto::descriptor()},
  };
  FileKind best = FileKind::kUnknown;
  int64_t most_fields = 0;
  for (const auto& [kind, type] : schemas) {
    const WireScan scan = ScanWire(head, *type);
    // Other messages that begin with a list would pass for damaged graphs.
    if (kind == FileKind::kGraphDef && scan.fault == WireFault::kDamaged &&
        !StartsWithNamedNode(head)) {
      continue;
    }
    // Three fields are a node, its name and its op. Fewer fields match by
    // chance too often.
    const int64_t fields = scan.matched_fields;
    if (fields >= 3 && fields > most_fields) {
      best = kind;
      most_fields = fields;
    }
  }
  return best;
}

}  // namespace

FileKind IdentifyFile(std::string_view bytes, std::string_view file_name) {
  if (const auto kind = KindBySignature(bytes)) return *kind;
  if (const auto kind = KindOfTextProto(bytes)) return *kind;
  const std::string_view head = bytes.substr(0, kHeadBytes);
  const FileKind kind =
      CouldBeText(head) ? FileKind::kUnknown : KindOfBinaryProto(head);
  const bool named_as_shard = absl::StrContains(file_name, ".data-") &&
                              absl::StrContains(file_name, "-of-");
  return kind != FileKind::kGraphDef && named_as_shard ? FileKind::kCheckpoint
                                                       : kind;
}

absl::Status WrongKindError(FileKind kind) {
  constexpr std::string_view kExport =
      "; load it in Keras and write a SavedModel with model.export(FOLDER)";
  constexpr std::string_view kUseOriginal =
      "; open the SavedModel or the graph that it was converted from";
  switch (kind) {
    case FileKind::kCheckpoint:
      return InvalidArgument(
          "it is part of a checkpoint, which holds weights but no graph, and "
          "no .meta file goes with it; name the model, and pass --checkpoint "
          "PREFIX");
    case FileKind::kKeras:
      return InvalidArgument("it is a Keras model (.keras)", kExport);
    case FileKind::kHdf5:
      return InvalidArgument("it is an HDF5 file, such as a Keras .h5 model",
                             kExport);
    case FileKind::kTfLite:
      return InvalidArgument("it is a TensorFlow Lite model", kUseOriginal);
    case FileKind::kOnnx:
      return InvalidArgument("it is an ONNX model", kUseOriginal,
                             ", or convert it to one");
    case FileKind::kTensor:
      return InvalidArgument(
          "it is a tensor (a NumPy .npy file or a TensorProto), not a model; "
          "to use it as an input, pass --feed NAME=FILE");
    case FileKind::kGzip:
      return InvalidArgument(
          "it is compressed with gzip; unpack it and name the model inside");
    case FileKind::kZip:
      return InvalidArgument(
          "it is a zip archive; unpack it and name the model inside");
    case FileKind::kGitLfsPointer:
      return InvalidArgument(
          "it is a Git LFS pointer, not the model itself; run 'git lfs pull' "
          "in its repository");
    case FileKind::kWebPage:
      return InvalidArgument(
          "it is a web page; download the raw file, not the page that shows "
          "it");
    case FileKind::kUtf16Text:
      return InvalidArgument(
          "it is UTF-16 text; if it is a model in text form, save it as UTF-8");
    case FileKind::kGraphDef:
    case FileKind::kGraphDefText:
    case FileKind::kSavedModel:
    case FileKind::kSavedModelText:
    case FileKind::kMetaGraph:
    case FileKind::kMetaGraphText:
    case FileKind::kUnknown:
      break;
  }
  return InvalidArgument(
      "it does not begin like a GraphDef, a MetaGraph or a SavedModel; check "
      "that it is the right file, and a whole copy");
}

}  // namespace stepscope
