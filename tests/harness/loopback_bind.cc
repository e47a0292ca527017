// Preloaded into a stock TensorFlow server, which listens on every interface
// whatever address it is given: a wildcard address becomes the loopback one.

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace {

int Bind(int socket, const void* address, socklen_t length) {
  return static_cast<int>(syscall(SYS_bind, socket, address, length));
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int bind(int socket, const sockaddr* address,
                    socklen_t length) noexcept {
  const in_addr_t loopback = htonl(INADDR_LOOPBACK);
  if (address->sa_family == AF_INET) {
    sockaddr_in v4 = *reinterpret_cast<const sockaddr_in*>(address);
    if (v4.sin_addr.s_addr == htonl(INADDR_ANY)) v4.sin_addr.s_addr = loopback;
    return Bind(socket, &v4, sizeof(v4));
  }
  if (address->sa_family == AF_INET6) {
    sockaddr_in6 v6 = *reinterpret_cast<const sockaddr_in6*>(address);
    if (IN6_IS_ADDR_UNSPECIFIED(&v6.sin6_addr)) {
      // gRPC's socket is dual-stack, so this is ::ffff:127.0.0.1.
      v6.sin6_addr.s6_addr16[5] = 0xffff;
      v6.sin6_addr.s6_addr32[3] = loopback;
    }
    return Bind(socket, &v6, sizeof(v6));
  }
  return Bind(socket, address, length);
}
