#include "runtime/formats/model.h"

#include <openssl/sha.h>

#include <array>
#include <filesystem>

#include "absl/strings/escaping.h"
#include "proto/tensorflow/graph.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/formats/graph_def.h"
#include "runtime/formats/model_kind.h"
#include "runtime/formats/model_text.h"
#include "runtime/formats/model_wire.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

std::string Sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest = {};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         digest.data());
  return absl::BytesToHexString(
      {reinterpret_cast<const char*>(digest.data()), digest.size()});
}

absl::Status ParseBinaryGraphDef(std::string_view bytes,
                                 tensorflow::GraphDef& def) {
  const WireScan scan = ScanWire(bytes, *tensorflow::GraphDef::descriptor());
  switch (scan.fault) {
    case WireFault::kTruncated:
      return InvalidArgument(
          "it is a truncated GraphDef, which ends after ", bytes.size(),
          " bytes in the middle of a record; copy or download it again");
    case WireFault::kDamaged:
      return InvalidArgument(
          "it is a damaged GraphDef, which cannot be read from byte ",
          scan.fault_offset, " on; copy it again, in binary mode");
    case WireFault::kTooDeep:
      return InvalidArgument("its messages are nested more than ",
                             kMaxMessageDepth, " deep");
    case WireFault::kNone:
      break;
  }
  if (def.ParseFromString(bytes)) return absl::OkStatus();
  return InvalidArgument(
      "it is a damaged GraphDef; copy it again, in binary mode");
}

// Says better than ReadFile what is wrong with a path that is meant as a model.
absl::Status CheckPath(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found) {
    // Users name a checkpoint by the prefix of its files.
    if (fs::exists(path.native() + ".index", error))
      return WrongKindError(FileKind::kCheckpoint);
    return NotFound("there is no such file");
  }
  if (fs::is_directory(status)) {
    if (fs::exists(path / "saved_model.pb", error) ||
        fs::exists(path / "saved_model.pbtxt", error)) {
      return WrongKindError(FileKind::kSavedModel);
    }
    return InvalidArgument("it is a directory; name the GraphDef file in it");
  }
  // A model is read again for each run, which a pipe does not allow.
  if (fs::is_other(status)) return InvalidArgument("it is not a regular file");
  const uintmax_t size = fs::file_size(path, error);
  if (error) return {absl::ErrnoToStatusCode(error.value()), error.message()};
  if (size == 0) return InvalidArgument("the file is empty");
  if (size > kMaxFileBytes) {
    return InvalidArgument("it has ", size,
                           " bytes, and a GraphDef must be under 2 GiB");
  }
  return absl::OkStatus();
}

// Frees `bytes` before the constants are copied, to lower the peak of memory.
absl::StatusOr<Model> ParseModel(std::string bytes, const fs::path& path,
                                 Allocator& allocator) {
  Model model;
  tensorflow::GraphDef def;
  const FileKind kind = IdentifyFile(bytes, path.filename().native());
  if (kind == FileKind::kGraphDef) {
    model.format = "graphdef";
    RETURN_IF_ERROR(ParseBinaryGraphDef(bytes, def));
  } else if (kind == FileKind::kGraphDefText) {
    model.format = "graphdef_text";
    ASSIGN_OR_RETURN(model.notes, ParseTextGraphDef(bytes, def));
  } else {
    return WrongKindError(kind);
  }
  model.content_hash = Sha256(bytes);
  std::string().swap(bytes);
  if (def.node().empty()) return InvalidArgument("the graph has no nodes");
  RETURN_IF_ERROR(ImportGraphDef(def, allocator, model.graph));
  return model;
}

}  // namespace

absl::StatusOr<Model> LoadModel(const std::string& path, Allocator& allocator) {
  const std::string context = absl::StrCat("cannot load '", path, "'");
  RETURN_IF_ERROR(WithContext(CheckPath(path), context));
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  absl::StatusOr<Model> model = ParseModel(std::move(bytes), path, allocator);
  RETURN_IF_ERROR(WithContext(model.status(), context));
  return model;
}

}  // namespace stepscope
