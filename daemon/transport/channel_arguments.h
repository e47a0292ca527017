// What all of our gRPC channels have in common.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_CHANNEL_ARGUMENTS_H_
#define STEPSCOPE_DAEMON_TRANSPORT_CHANNEL_ARGUMENTS_H_

#include <grpcpp/support/channel_arguments.h>

namespace stepscope {

inline grpc::ChannelArguments DirectChannelArguments() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // The other end is local, on a private network, or behind a local tunnel.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // A new channel must try at once, not wait out an older one's back-off.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return arguments;
}

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_CHANNEL_ARGUMENTS_H_
