// Mutual TLS: each side shows a certificate that the other's authority signed.

#ifndef STEPSCOPE_DAEMON_TRANSPORT_TLS_H_
#define STEPSCOPE_DAEMON_TRANSPORT_TLS_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace grpc {
class ChannelCredentials;
class ServerCredentials;
}  // namespace grpc

namespace stepscope {

// Both read ca.crt, tls.crt and tls.key, in PEM form, from `folder`. An error
// names the file.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ServerTls(
    const std::string& folder);
absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> ClientTls(
    const std::string& folder);

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_TRANSPORT_TLS_H_
