#include "daemon/transport/tcp_address.h"

#include <netdb.h>
#include <netinet/in.h>

#include <cstring>

#include "absl/strings/numbers.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

template <typename Host>
std::string_view BytesOf(const Host& host) {
  return {reinterpret_cast<const char*>(&host), sizeof(host)};
}

template <typename Address>
Address As(const sockaddr_storage& storage) {
  Address address;
  std::memcpy(&address, &storage, sizeof(address));
  return address;
}

TcpAddress EndOf(int (*query)(int, sockaddr*, socklen_t*), int socket) {
  TcpAddress address;
  query(socket, reinterpret_cast<sockaddr*>(&address.storage), &address.size);
  return address;
}

}  // namespace

absl::StatusOr<TcpAddress> TcpAddress::Resolve(std::string_view text) {
  const size_t colon = text.rfind(':');
  int port = 0;
  if (colon == 0 || colon == std::string_view::npos ||
      text.find('/') != std::string_view::npos ||
      !absl::SimpleAtoi(text.substr(colon + 1), &port) || port < 0 ||
      port > 65535) {
    return InvalidArgument(
        "'", text,
        "' is not HOST:PORT with a port up to 65535, as in 127.0.0.1:2222");
  }
  std::string host(text.substr(0, colon));
  if (host.starts_with('[') && host.ends_with(']'))
    host = host.substr(1, host.size() - 2);

  const addrinfo hints = {.ai_flags = AI_NUMERICSERV,
                          .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error =
      getaddrinfo(host.c_str(), absl::StrCat(port).c_str(), &hints, &found);
  if (error != 0)
    return NotFound("cannot find the host '", host, "': ", gai_strerror(error));
  const addrinfo* chosen = found;
  while (chosen->ai_family != AF_INET && chosen->ai_next != nullptr)
    chosen = chosen->ai_next;
  TcpAddress address = {.size = chosen->ai_addrlen};
  std::memcpy(&address.storage, chosen->ai_addr, address.size);
  freeaddrinfo(found);
  return address;
}

TcpAddress TcpAddress::Local(int socket) { return EndOf(getsockname, socket); }

TcpAddress TcpAddress::Peer(int socket) { return EndOf(getpeername, socket); }

std::string TcpAddress::MappedHost() const {
  if (family() == AF_INET6)
    return std::string(BytesOf(As<sockaddr_in6>(storage).sin6_addr));
  return absl::StrCat(kMappedIpv4Prefix,
                      BytesOf(As<sockaddr_in>(storage).sin_addr));
}

int TcpAddress::port() const {
  return ntohs(family() == AF_INET6 ? As<sockaddr_in6>(storage).sin6_port
                                    : As<sockaddr_in>(storage).sin_port);
}

bool TcpAddress::IsLoopback() const {
  const std::string host = MappedHost();
  return host.starts_with(kMappedIpv4Prefix)
             ? host[kMappedIpv4Prefix.size()] == IN_LOOPBACKNET
             : host == BytesOf(in6addr_loopback);
}

std::string TcpAddress::ToString() const {
  char host[NI_MAXHOST] = "?";
  getnameinfo(get(), size, host, sizeof(host), nullptr, 0, NI_NUMERICHOST);
  return family() == AF_INET6 ? absl::StrCat("[", host, "]:", port())
                              : absl::StrCat(host, ":", port());
}

}  // namespace stepscope
