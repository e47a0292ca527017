#include "runtime/formats/checkpoint/table.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <new>
#include <vector>

#include "google/protobuf/io/coded_stream.h"
#include "leveldb/env.h"
#include "leveldb/table.h"
#include "leveldb/table_builder.h"
#include "runtime/core/status_macros.h"
#include "snappy.h"

namespace stepscope {
namespace {

using google::protobuf::io::CodedInputStream;

// The footer locates two blocks, and ends in the magic number.
constexpr int kFooterBytes = 48;
constexpr std::string_view kMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
// After each block: its kind of compression, and its checksum.
constexpr size_t kTrailerBytes = 5;
// No value is longer than this, because each value is one protobuf message.
constexpr size_t kMaxBlockBytes = std::numeric_limits<int32_t>::max();

std::string_view View(const leveldb::Slice& bytes) {
  return {bytes.data(), bytes.size()};
}

CodedInputStream StreamOf(const char* bytes, size_t count) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes),
                          static_cast<int>(count));
}

// The footer has no checksum, and LevelDB allocates whatever size it states.
absl::Status CheckFooter(const InputFile& file) {
  std::array<char, kFooterBytes> footer = {};
  if (file.size() >= kFooterBytes) {
    RETURN_IF_ERROR(
        file.Read(file.size() - kFooterBytes, kFooterBytes, footer.data()));
  }
  if (!std::string_view(footer.data(), kFooterBytes).ends_with(kMagic)) {
    return absl::DataLossError(
        absl::StrCat("'", file.path(),
                     "' is cut short, or is not a checkpoint's table; a V2 "
                     "checkpoint goes by its prefix, without '.data-...'"));
  }
  CodedInputStream stream = StreamOf(footer.data(), kFooterBytes);
  for (int i = 0; i < 4; ++i) {
    uint64_t bytes = 0;
    if (!stream.ReadVarint64(&bytes) || bytes > file.size())
      return file.Damaged("its footer points outside it");
  }
  return absl::OkStatus();
}

// A block is a run of entries, then the offsets of the entries that a search
// may start from, then the count of those offsets. LevelDB adds an entry's
// lengths in 32 bits, so damaged lengths could overflow and lead it out of the
// block.
bool HasSoundEntries(std::string_view block) {
  const auto take_last_number = [&] {
    uint32_t number = 0;
    std::memcpy(&number, block.end() - sizeof(number), sizeof(number));
    block.remove_suffix(sizeof(number));
    return number;
  };
  if (block.size() < sizeof(uint32_t)) return false;
  const uint32_t num_restarts = take_last_number();
  if (num_restarts > block.size() / sizeof(uint32_t)) return false;
  // The offsets are in reverse order.
  std::vector<uint32_t> restarts(num_restarts);
  std::ranges::generate(restarts, take_last_number);

  CodedInputStream stream = StreamOf(block.data(), block.size());
  while (true) {
    if (!restarts.empty() && restarts.back() == stream.CurrentPosition())
      restarts.pop_back();
    if (stream.CurrentPosition() == block.size()) return restarts.empty();
    int shared_bytes = 0;
    int key_bytes = 0;
    int value_bytes = 0;
    if (!stream.ReadVarintSizeAsInt(&shared_bytes) ||
        !stream.ReadVarintSizeAsInt(&key_bytes) ||
        !stream.ReadVarintSizeAsInt(&value_bytes) || !stream.Skip(key_bytes) ||
        !stream.Skip(value_bytes))
      return false;
  }
}

bool IsSoundBlock(std::string_view stored) {
  if (stored.size() < kTrailerBytes || stored.size() > kMaxBlockBytes)
    return false;
  const size_t bytes = stored.size() - kTrailerBytes;
  if (stored[bytes] != leveldb::kSnappyCompression)
    return HasSoundEntries(stored.substr(0, bytes));
  // Validating first keeps a false length from being allocated.
  std::string block;
  return snappy::IsValidCompressedBuffer(stored.data(), bytes) &&
         snappy::Uncompress(stored.data(), bytes, &block) &&
         block.size() <= kMaxBlockBytes && HasSoundEntries(block);
}

// Gives LevelDB the footer, and then only blocks that it can walk safely.
class CheckedSource final : public leveldb::RandomAccessFile {
 public:
  explicit CheckedSource(InputFile file) : file_(std::move(file)) {}

  const InputFile& file() const { return file_; }

  leveldb::Status Read(uint64_t offset, size_t count, leveldb::Slice* result,
                       char* scratch) const override {
    const bool is_footer = !std::exchange(gave_footer_, true);
    const absl::Status status = file_.Read(
        static_cast<int64_t>(offset), static_cast<int64_t>(count), scratch);
    if (absl::IsDataLoss(status))
      return leveldb::Status::Corruption("a block lies outside the file");
    if (!status.ok())
      return leveldb::Status::IOError(std::string(status.message()));
    if (!is_footer && !IsSoundBlock({scratch, count}))
      return leveldb::Status::Corruption("a block is malformed");
    *result = {scratch, count};
    return leveldb::Status::OK();
  }

 private:
  const InputFile file_;
  mutable bool gave_footer_ = false;
};

class Sink final : public leveldb::WritableFile {
 public:
  explicit Sink(OutputFile& file) : file_(file) {}

  leveldb::Status Append(const leveldb::Slice& bytes) override {
    file_.Append(View(bytes));
    return {};
  }
  leveldb::Status Close() override { return {}; }
  leveldb::Status Flush() override { return {}; }
  leveldb::Status Sync() override { return {}; }

 private:
  OutputFile& file_;
};

}  // namespace

struct TableReader::State {
  explicit State(InputFile file) : source(std::move(file)) {}

  absl::Status Call(absl::FunctionRef<leveldb::Status()> read) const {
    try {
      const leveldb::Status status = read();
      if (status.ok()) return absl::OkStatus();
      return source.file().Damaged(status.ToString());
    } catch (const std::bad_alloc&) {
      return source.file().Damaged("a block is too large to read");
    }
  }

  absl::Status Move(absl::FunctionRef<void()> move) const {
    return Call([&] {
      move();
      return cursor->status();
    });
  }

  CheckedSource source;
  std::unique_ptr<leveldb::Table> table;
  // Keeps its last block, so that neighbouring keys cost one read.
  std::unique_ptr<leveldb::Iterator> cursor;
};

TableReader::TableReader(std::unique_ptr<State> state)
    : state_(std::move(state)) {}

TableReader::~TableReader() = default;

absl::StatusOr<std::unique_ptr<TableReader>> TableReader::Open(InputFile file) {
  RETURN_IF_ERROR(CheckFooter(file));
  auto state = std::make_unique<State>(std::move(file));
  leveldb::Options options;
  options.paranoid_checks = true;
  leveldb::Table* table = nullptr;
  RETURN_IF_ERROR(state->Call([&] {
    return leveldb::Table::Open(options, &state->source,
                                state->source.file().size(), &table);
  }));
  state->table.reset(table);
  leveldb::ReadOptions read_options;
  read_options.verify_checksums = true;
  state->cursor.reset(table->NewIterator(read_options));
  return std::unique_ptr<TableReader>(new TableReader(std::move(state)));
}

const InputFile& TableReader::file() const { return state_->source.file(); }

absl::StatusOr<std::optional<std::string_view>> TableReader::Find(
    std::string_view key) {
  leveldb::Iterator& cursor = *state_->cursor;
  RETURN_IF_ERROR(state_->Move([&] { cursor.Seek({key.data(), key.size()}); }));
  std::optional<std::string_view> value;
  if (cursor.Valid() && View(cursor.key()) == key) value = View(cursor.value());
  return value;
}

absl::Status TableReader::ForEach(Visitor visit) {
  leveldb::Iterator& cursor = *state_->cursor;
  RETURN_IF_ERROR(state_->Move([&] { cursor.SeekToFirst(); }));
  while (cursor.Valid()) {
    RETURN_IF_ERROR(visit(View(cursor.key()), View(cursor.value())));
    RETURN_IF_ERROR(state_->Move([&] { cursor.Next(); }));
  }
  return absl::OkStatus();
}

void WriteTable(const std::map<std::string, std::string>& entries,
                OutputFile& file) {
  leveldb::Options options;
  // Some builds of TensorFlow lack Snappy.
  options.compression = leveldb::kNoCompression;
  Sink sink(file);
  leveldb::TableBuilder builder(options, &sink);
  for (const auto& [key, value] : entries) builder.Add(key, value);
  // Only the sink could fail, and the file reports that when it is closed.
  builder.Finish();
}

}  // namespace stepscope
