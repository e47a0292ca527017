#include "daemon/transport/peer_user.h"

#include <cstdint>
#include <cstring>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "daemon/transport/tcp_address.h"

namespace stepscope {
namespace {

// The columns of /proc/net/tcp and tcp6.
enum Column { kLocal = 1, kRemote = 2, kUser = 7, kInode = 9 };

// A table is read in pieces, and a row can be missed if others come and go.
constexpr int kAttempts = 3;

// The tables print a host as 32-bit words in this machine's byte order.
std::string TableSpelling(const TcpAddress& address, size_t first_byte) {
  const std::string host = address.MappedHost();
  std::string text;
  for (size_t at = first_byte; at < host.size(); at += sizeof(uint32_t)) {
    uint32_t word = 0;
    std::memcpy(&word, &host[at], sizeof(word));
    absl::StrAppendFormat(&text, "%08X", word);
  }
  absl::StrAppendFormat(&text, ":%04X", address.port());
  return text;
}

std::optional<uid_t> FindOwner(const char* table, const std::string& local,
                               const std::string& remote) {
  std::ifstream rows(table);
  for (std::string row; std::getline(rows, row);) {
    const std::vector<std::string_view> columns =
        absl::StrSplit(row, ' ', absl::SkipEmpty());
    uid_t user = 0;
    // A closed socket lingers without an inode, and may be listed as root's.
    if (columns.size() > kInode && columns[kLocal] == local &&
        columns[kRemote] == remote && columns[kInode] != "0" &&
        absl::SimpleAtoi(columns[kUser], &user)) {
      return user;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<uid_t> PeerUser(int connection) {
  const TcpAddress ours = TcpAddress::Local(connection);
  const TcpAddress theirs = TcpAddress::Peer(connection);
  if (theirs.family() == AF_UNSPEC) return std::nullopt;
  const auto search = [&](const char* table, size_t first_byte) {
    return FindOwner(table, TableSpelling(theirs, first_byte),
                     TableSpelling(ours, first_byte));
  };
  std::optional<uid_t> user;
  for (int attempt = 0; attempt < kAttempts && !user; ++attempt) {
    // gRPC clients reach IPv4 addresses from IPv6 sockets where they can.
    user = search("/proc/self/net/tcp6", 0);
    if (!user && theirs.MappedHost().starts_with(kMappedIpv4Prefix))
      user = search("/proc/self/net/tcp", kMappedIpv4Prefix.size());
  }
  return user;
}

}  // namespace stepscope
