#include "daemon/process/build_id.h"

#include <elf.h>

#include <cstring>
#include <fstream>

#include "absl/strings/escaping.h"

namespace stepscope {
namespace {

constexpr size_t kMaxBuildIdBytes = 64;

template <typename Record>
bool ReadAt(std::istream& file, uint64_t offset, Record& record) {
  file.seekg(static_cast<std::streamoff>(offset));
  return file.read(reinterpret_cast<char*>(&record), sizeof(record)).good();
}

std::string FindInNotes(std::istream& file, const Elf64_Phdr& segment) {
  const uint64_t alignment = segment.p_align == 8 ? 8 : 4;
  const auto align = [alignment](uint64_t offset) {
    return (offset + alignment - 1) / alignment * alignment;
  };
  struct {
    Elf64_Nhdr header;
    char name[sizeof(ELF_NOTE_GNU)];
  } note = {};
  uint64_t next = 0;
  while (next < segment.p_filesz &&
         ReadAt(file, segment.p_offset + next, note)) {
    if (note.header.n_type == NT_GNU_BUILD_ID &&
        note.header.n_namesz == sizeof(note.name) &&
        std::memcmp(note.name, ELF_NOTE_GNU, sizeof(note.name)) == 0 &&
        note.header.n_descsz <= kMaxBuildIdBytes) {
      std::string id(note.header.n_descsz, '\0');
      file.read(id.data(), static_cast<std::streamsize>(id.size()));
      return absl::BytesToHexString(id);
    }
    next = align(next + sizeof(note.header) + note.header.n_namesz);
    next = align(next + note.header.n_descsz);
  }
  return "";
}

}  // namespace

std::string ReadBuildId(const std::string& program) {
  std::ifstream file(program, std::ios::binary);
  Elf64_Ehdr header = {};
  if (!ReadAt(file, 0, header) ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64) {
    return "";
  }
  for (uint64_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment = {};
    if (!ReadAt(file, header.e_phoff + index * header.e_phentsize, segment))
      break;
    if (segment.p_type != PT_NOTE) continue;
    if (std::string id = FindInNotes(file, segment); !id.empty()) return id;
  }
  return "";
}

}  // namespace stepscope
