#include "runtime/formats/npz.h"

#include <zip.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/formats/npy.h"

namespace stepscope {
namespace {

constexpr size_t kMaxListedNames = 10;

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

absl::Status Unreadable(zip_error_t* error) {
  return InvalidArgument("its zip archive is damaged or cut short (",
                         zip_error_strerror(error), ")");
}

absl::StatusOr<Archive> Open(std::string_view contents) {
  zip_error_t error;
  zip_error_init(&error);
  const absl::Cleanup free_error = [&] { zip_error_fini(&error); };
  zip_source_t* source =
      zip_source_buffer_create(contents.data(), contents.size(), 0, &error);
  if (source == nullptr) return Unreadable(&error);
  // An archive owns its source.
  if (zip_t* archive = zip_open_from_source(source, ZIP_RDONLY, &error))
    return Archive(archive, zip_discard);
  zip_source_free(source);
  return Unreadable(&error);
}

absl::StatusOr<zip_uint64_t> Choose(zip_t* archive, std::string_view wanted) {
  std::vector<std::string_view> names;
  zip_uint64_t last = 0;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    const char* file = zip_get_name(archive, i, 0);
    if (file == nullptr) return Unreadable(zip_get_error(archive));
    std::string_view name = file;
    if (!absl::ConsumeSuffix(&name, ".npy")) continue;
    if (absl::StripSuffix(name, ":0") == absl::StripSuffix(wanted, ":0"))
      return i;
    names.push_back(name);
    last = i;
  }
  if (names.size() == 1) return last;
  if (names.empty())
    return InvalidArgument("it is a zip archive without a .npy array");
  const size_t count = names.size();
  names.resize(std::min(count, kMaxListedNames));
  return InvalidArgument("none of its ", count, " arrays is called '", wanted,
                         "'; they include '", absl::StrJoin(names, "', '"),
                         "'. Give numpy.savez the input's name as a keyword");
}

// The stated size may be wrong either way, so it bounds but does not allocate.
absl::StatusOr<std::string> Unpack(zip_t* archive, zip_uint64_t index) {
  zip_stat_t stated;
  if (zip_stat_index(archive, index, 0, &stated) != 0)
    return Unreadable(zip_get_error(archive));
  if (stated.size > kMaxFileBytes)
    return InvalidArgument("its array unpacks to more than the limit of 2 GiB");
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen_index(archive, index, 0), zip_fclose);
  if (file == nullptr) return Unreadable(zip_get_error(archive));
  std::string contents;
  std::array<char, 1 << 16> block;
  while (const zip_int64_t count =
             zip_fread(file.get(), block.data(), block.size())) {
    if (count < 0) return Unreadable(zip_file_get_error(file.get()));
    contents.append(block.data(), count);
    if (contents.size() > stated.size)
      return InvalidArgument("its array is larger than the zip archive states");
  }
  return contents;
}

}  // namespace

bool IsNpz(std::string_view contents) {
  // The second is an archive without files.
  return contents.starts_with("PK\x03\x04") ||
         contents.starts_with("PK\x05\x06");
}

absl::StatusOr<Tensor> ParseNpz(std::string_view contents,
                                std::string_view name) {
  ASSIGN_OR_RETURN(const Archive archive, Open(contents));
  ASSIGN_OR_RETURN(const zip_uint64_t index, Choose(archive.get(), name));
  ASSIGN_OR_RETURN(const std::string array, Unpack(archive.get(), index));
  if (!IsNpy(array)) return InvalidArgument("its array is not a .npy file");
  return ParseNpy(array);
}

}  // namespace stepscope
