// HTTP/2 starts with a 64 KiB window and 16 KiB frames, which would make a
// large tensor wait for many round trips.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_WINDOWS_H_
#define STEPSCOPE_DAEMON_TRANSPORT_WINDOWS_H_

namespace stepscope {

inline constexpr int kWindowBytes = 64 << 20;
inline constexpr int kFrameBytes = 4 << 20;

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_WINDOWS_H_
