// The release that all three programs belong to.

#ifndef STEPSCOPE_DAEMON_VERSION_H_
#define STEPSCOPE_DAEMON_VERSION_H_

#include <string_view>

namespace stepscope {

inline constexpr std::string_view kVersion = "0.3.0";

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_VERSION_H_
