// Tells builds of a program apart by the hash that the linker put into it,
// which a copy keeps.

#ifndef STEPSCOPE_DAEMON_PROCESS_BUILD_ID_H_
#define STEPSCOPE_DAEMON_PROCESS_BUILD_ID_H_

#include <string>

namespace stepscope {

// Returns the id in hexadecimal. It is empty unless the file is a 64-bit ELF
// program with a GNU build id.
std::string ReadBuildId(const std::string& program);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_PROCESS_BUILD_ID_H_
