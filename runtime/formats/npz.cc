#include "runtime/formats/npz.h"

#include <zip.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/formats/npy.h"

namespace stepscope {
namespace {

constexpr size_t kMaxListedNames = 10;

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;
using MakeSource = absl::FunctionRef<zip_source_t*(zip_error_t*)>;

absl::Status Unreadable(zip_error_t* error) {
  return InvalidArgument("its zip archive is damaged or cut short (",
                         zip_error_strerror(error), ")");
}

absl::StatusOr<Archive> Open(MakeSource make_source) {
  zip_error_t error;
  zip_error_init(&error);
  const absl::Cleanup free_error = [&] { zip_error_fini(&error); };
  zip_source_t* source = make_source(&error);
  if (source == nullptr) return Unreadable(&error);
  // An archive owns its source.
  if (zip_t* archive = zip_open_from_source(source, ZIP_RDONLY, &error))
    return Archive(archive, zip_discard);
  zip_source_free(source);
  return Unreadable(&error);
}

// Returns each array's name and its index in the archive.
absl::StatusOr<std::vector<std::pair<std::string_view, zip_uint64_t>>> Arrays(
    zip_t* archive) {
  std::vector<std::pair<std::string_view, zip_uint64_t>> arrays;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    const char* file = zip_get_name(archive, i, 0);
    if (file == nullptr) return Unreadable(zip_get_error(archive));
    if (std::string_view name = file; absl::ConsumeSuffix(&name, ".npy"))
      arrays.emplace_back(name, i);
  }
  return arrays;
}

absl::StatusOr<zip_uint64_t> Choose(zip_t* archive, std::string_view wanted) {
  ASSIGN_OR_RETURN(const auto arrays, Arrays(archive));
  std::vector<std::string_view> names;
  for (const auto& [name, index] : arrays) {
    if (arrays.size() == 1 ||
        absl::StripSuffix(name, ":0") == absl::StripSuffix(wanted, ":0"))
      return index;
    names.push_back(name);
  }
  if (names.empty())
    return InvalidArgument("it is a zip archive without a .npy array");
  const size_t count = names.size();
  names.resize(std::min(count, kMaxListedNames));
  return InvalidArgument("none of its ", count, " arrays is called '", wanted,
                         "'; they include '", absl::StrJoin(names, "', '"),
                         "'. Give numpy.savez the input's name as a keyword");
}

// One file of an archive, unpacked as it is read.
class Member final : public google::protobuf::io::CopyingInputStream {
 public:
  explicit Member(zip_file_t* file) : file_(file) {}
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  ~Member() override { zip_fclose(file_); }

  int Read(void* buffer, int size) override {
    const zip_int64_t count = zip_fread(file_, buffer, size);
    if (count < 0) status_.Update(Unreadable(zip_file_get_error(file_)));
    return static_cast<int>(count);
  }

  const absl::Status& status() const { return status_; }

 private:
  zip_file_t* const file_;
  absl::Status status_;
};

absl::StatusOr<tensorflow::TensorProto> ReadArray(MakeSource make_source,
                                                  std::string_view name) {
  ASSIGN_OR_RETURN(const Archive archive, Open(make_source));
  ASSIGN_OR_RETURN(const zip_uint64_t index, Choose(archive.get(), name));
  zip_stat_t stated;
  if (zip_stat_index(archive.get(), index, 0, &stated) != 0)
    return Unreadable(zip_get_error(archive.get()));
  if (stated.size > kMaxFileBytes)
    return InvalidArgument("its array unpacks to more than the limit of 2 GiB");
  zip_file_t* file = zip_fopen_index(archive.get(), index, 0);
  if (file == nullptr) return Unreadable(zip_get_error(archive.get()));
  Member member(file);
  google::protobuf::io::CopyingInputStreamAdaptor stream(&member);
  const auto size = static_cast<int>(stated.size);
  absl::StatusOr<tensorflow::TensorProto> array = ReadNpy(stream, size);
  // The checksum is compared at the end of the file.
  const void* rest = nullptr;
  for (int count = 0; stream.Next(&rest, &count);) {
    if (stream.ByteCount() > size)
      return InvalidArgument("its array is larger than the zip archive states");
  }
  RETURN_IF_ERROR(member.status());
  return array;
}

auto SourceOf(const std::filesystem::path& path) {
  return [&path](zip_error_t* error) {
    return zip_source_file_create(path.c_str(), 0, ZIP_LENGTH_TO_END, error);
  };
}

}  // namespace

bool IsNpz(std::string_view contents) {
  // The second signature is that of an empty archive.
  return contents.starts_with("PK\x03\x04") ||
         contents.starts_with("PK\x05\x06");
}

absl::StatusOr<tensorflow::TensorProto> ParseNpz(std::string_view contents,
                                                 std::string_view name) {
  return ReadArray(
      [&](zip_error_t* error) {
        return zip_source_buffer_create(contents.data(), contents.size(), 0,
                                        error);
      },
      name);
}

absl::StatusOr<tensorflow::TensorProto> ReadNpz(
    const std::filesystem::path& path, std::string_view name) {
  return ReadArray(SourceOf(path), name);
}

absl::StatusOr<std::vector<std::string>> ListNpz(
    const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const Archive archive, Open(SourceOf(path)));
  ASSIGN_OR_RETURN(const auto arrays, Arrays(archive.get()));
  std::vector<std::string> names;
  names.reserve(arrays.size());
  for (const auto& [name, index] : arrays) names.emplace_back(name);
  return names;
}

}  // namespace stepscope
