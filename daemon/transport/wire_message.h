// Makes an error's text fit to send. A gRPC status travels as a header, and
// clients begin to drop headers at 8 KiB, which loses the code and the text.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_WIRE_MESSAGE_H_
#define STEPSCOPE_DAEMON_TRANSPORT_WIRE_MESSAGE_H_

#include <cstddef>
#include <string>
#include <string_view>

namespace stepscope {

// Counted after percent-encoding, which triples all but printable ASCII.
inline constexpr size_t kMaxWireMessageBytes = 7000;

// Valid UTF-8 within the limit. A long message loses its middle, because the
// start names the thing and the end the way out.
std::string ToWireMessage(std::string_view message);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_WIRE_MESSAGE_H_
