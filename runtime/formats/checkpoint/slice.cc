#include "runtime/formats/checkpoint/slice.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "proto/tensorflow/tensor_slice.pb.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// Stands for the length of an extent that covers its whole dimension.
constexpr int64_t kNoLength = -1;

// Big-endian two's complement in the fewest bytes, with as many leading bits
// inverted as there are bytes. Keys then sort as their numbers do.
void AppendOrderedNumber(int64_t number, std::string& key) {
  const auto magnitude = static_cast<uint64_t>(number < 0 ? ~number : number);
  const int bytes = static_cast<int>(std::bit_width(magnitude)) / 7 + 1;
  const absl::uint128 marks = ((absl::uint128(1) << bytes) - 1) << (7 * bytes);
  const absl::uint128 code = absl::uint128(number) ^ marks;
  for (int i = bytes - 1; i >= 0; --i)
    key += static_cast<char>(absl::Uint128Low64(code >> (8 * i)));
}

// Stops once there are more parts than a shape can have.
std::vector<std::string_view> SplitPerAxis(std::string_view text, char mark) {
  return absl::StrSplit(text, absl::MaxSplits(mark, kMaxRank + 1));
}

}  // namespace

Slice::Slice(const Shape& whole)
    : whole_(whole),
      shape_(whole),
      start_(whole.rank(), 0),
      has_length_(whole.rank(), false) {}

Slice Slice::Everything(const Shape& whole) { return Slice(whole); }

bool Slice::Narrow(int axis, int64_t start, int64_t length) {
  if (start < 0 || length < 0 || length > whole_[axis] - start) return false;
  start_[axis] = start;
  shape_[axis] = length;
  has_length_[axis] = true;
  return true;
}

absl::StatusOr<std::optional<Slice>> Slice::Parse(std::string_view text) {
  if (text.empty()) return std::optional<Slice>();
  const auto malformed = [&] {
    return InvalidArgument("'", text,
                           "' is not a shape and a slice, such as '4 6 0,2:-'");
  };
  // TensorFlow uses INTERNAL for this error.
  const auto misfit = [&] {
    return absl::InternalError(
        absl::StrCat("the slice in '", text, "' does not fit its shape"));
  };
  std::vector<std::string_view> words = SplitPerAxis(text, ' ');
  if (words.size() < 2) return malformed();
  std::vector<std::string_view> extents = SplitPerAxis(words.back(), ':');
  std::erase(extents, "");
  words.pop_back();

  Shape whole;
  for (const std::string_view word : words) {
    int64_t dim = 0;
    if (!absl::SimpleAtoi(word, &dim)) return malformed();
    whole.Append(dim);
  }
  RETURN_IF_ERROR(whole.Validate());
  Slice slice(whole);
  for (int axis = 0; axis < std::ssize(extents); ++axis) {
    if (extents[axis] == "-") continue;
    const std::pair<std::string_view, std::string_view> numbers =
        absl::StrSplit(extents[axis], absl::MaxSplits(',', 1));
    int64_t start = 0;
    int64_t length = 0;
    if (!absl::SimpleAtoi(numbers.first, &start) || start < 0 ||
        !absl::SimpleAtoi(numbers.second, &length) || length <= 0)
      return malformed();
    if (axis >= whole.rank() || !slice.Narrow(axis, start, length))
      return misfit();
  }
  if (std::ssize(extents) != whole.rank()) return misfit();
  return std::optional(std::move(slice));
}

absl::StatusOr<Slice> Slice::FromProto(
    const tensorflow::TensorSliceProto& proto, const Shape& whole) {
  Slice slice(whole);
  bool fits = proto.extent_size() == whole.rank();
  for (int axis = 0; fits && axis < whole.rank(); ++axis) {
    const auto& extent = proto.extent(axis);
    fits = extent.has_length() && extent.length() != kNoLength
               ? slice.Narrow(axis, extent.start(), extent.length())
               : extent.start() == 0;
  }
  if (fits) return slice;
  return absl::DataLossError(
      absl::StrCat("a stored slice does not fit the shape ", whole));
}

void Slice::ToProto(tensorflow::TensorSliceProto& proto) const {
  proto.Clear();
  for (int axis = 0; axis < whole_.rank(); ++axis) {
    auto& extent = *proto.add_extent();
    extent.set_start(start_[axis]);
    if (has_length_[axis]) extent.set_length(shape_[axis]);
  }
}

Slice Slice::Intersection(const Slice& other) const {
  Slice shared(whole_);
  for (int axis = 0; axis < whole_.rank(); ++axis) {
    const int64_t begin = std::max(start_[axis], other.start_[axis]);
    const int64_t end = std::min(start_[axis] + shape_[axis],
                                 other.start_[axis] + other.shape_[axis]);
    shared.Narrow(axis, begin, std::max<int64_t>(end - begin, 0));
  }
  return shared;
}

std::string Slice::Key(std::string_view name) const {
  std::string key(1, '\0');
  for (const char byte : name) {
    key += byte;
    if (byte == '\0' || byte == '\xff') key += static_cast<char>(~byte);
  }
  key += {'\0', '\1'};
  // The rank, after the number of bytes that it takes.
  static_assert(kMaxRank < 256);
  if (whole_.rank() > 0) key += '\1';
  key += static_cast<char>(whole_.rank());
  for (int axis = 0; axis < whole_.rank(); ++axis) {
    AppendOrderedNumber(start_[axis], key);
    AppendOrderedNumber(has_length_[axis] ? shape_[axis] : kNoLength, key);
  }
  return key;
}

}  // namespace stepscope
