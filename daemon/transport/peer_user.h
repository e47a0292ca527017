// Who is at the other end of a TCP connection within this machine. TCP has no
// SO_PEERCRED, but the kernel's socket tables list the owner of each end.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_PEER_USER_H_
#define STEPSCOPE_DAEMON_TRANSPORT_PEER_USER_H_

#include <sys/types.h>

#include <optional>

namespace stepscope {

// Nothing if no process here holds the other end, as when it has been closed.
std::optional<uid_t> PeerUser(int connection);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_PEER_USER_H_
