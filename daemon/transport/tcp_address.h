// An IPv4 or IPv6 address with a port.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_TCP_ADDRESS_H_
#define STEPSCOPE_DAEMON_TRANSPORT_TCP_ADDRESS_H_

#include <sys/socket.h>

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace stepscope {

struct TcpAddress {
  // Takes "HOST:PORT", with an IPv6 host in brackets. Of a name's addresses,
  // an IPv4 one is preferred.
  static absl::StatusOr<TcpAddress> Resolve(std::string_view text);

  // The two ends of a socket. The family is AF_UNSPEC if there is none.
  static TcpAddress Local(int socket);
  static TcpAddress Peer(int socket);

  int family() const { return storage.ss_family; }
  const sockaddr* get() const {
    return reinterpret_cast<const sockaddr*>(&storage);
  }

  // The 16 bytes of the IPv6 host, or of the IPv4 host mapped into IPv6.
  std::string MappedHost() const;
  int port() const;
  bool IsLoopback() const;

  // Numeric, in the form that Resolve takes.
  std::string ToString() const;

  sockaddr_storage storage = {};
  socklen_t size = sizeof(storage);
};

// What comes before an IPv4 host that is mapped into IPv6.
inline constexpr std::string_view kMappedIpv4Prefix = {
    "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_TCP_ADDRESS_H_
