#include "daemon/transport/tls.h"

#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <openssl/crypto.h>
#include <openssl/pem.h>

#include <filesystem>

#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"

namespace stepscope {
namespace {

constexpr int64_t kMaxPemBytes = 1 << 20;

bool KeyFitsCertificate(const grpc::SslCredentialsOptions& pem) {
  const auto open = [](const std::string& text) {
    return std::unique_ptr<BIO, int (*)(BIO*)>(
        BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
  };
  X509* certificate = PEM_read_bio_X509(open(pem.pem_cert_chain).get(), nullptr,
                                        nullptr, nullptr);
  EVP_PKEY* key = PEM_read_bio_PrivateKey(open(pem.pem_private_key).get(),
                                          nullptr, nullptr, nullptr);
  const bool fits = certificate != nullptr && key != nullptr &&
                    X509_check_private_key(certificate, key) == 1;
  X509_free(certificate);
  EVP_PKEY_free(key);
  return fits;
}

// gRPC itself would complain only in its log, at the first handshake.
absl::StatusOr<grpc::SslCredentialsOptions> ReadFolder(
    const std::filesystem::path& folder) {
  // Or OpenSSL frees its state at exit, while gRPC's threads may still use it.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  grpc::SslCredentialsOptions pem;
  ASSIGN_OR_RETURN(pem.pem_root_certs,
                   ReadFile(folder / "ca.crt", kMaxPemBytes));
  ASSIGN_OR_RETURN(pem.pem_cert_chain,
                   ReadFile(folder / "tls.crt", kMaxPemBytes));
  ASSIGN_OR_RETURN(pem.pem_private_key,
                   ReadFile(folder / "tls.key", kMaxPemBytes));
  RETURN_IF_ERROR(WithContext(
      grpc::experimental::StaticDataCertificateProvider(
          pem.pem_root_certs, {{pem.pem_private_key, pem.pem_cert_chain}})
          .ValidateCredentials(),
      absl::StrCat("cannot use the PEM files in '", folder.native(), "'")));
  if (KeyFitsCertificate(pem)) return pem;
  return InvalidArgument("cannot use the PEM files in '", folder.native(),
                         "': tls.key is not the key of tls.crt");
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ServerTls(
    const std::string& folder) {
  ASSIGN_OR_RETURN(const grpc::SslCredentialsOptions pem, ReadFolder(folder));
  grpc::SslServerCredentialsOptions options(
      GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = pem.pem_root_certs;
  options.pem_key_cert_pairs = {{pem.pem_private_key, pem.pem_cert_chain}};
  return grpc::SslServerCredentials(options);
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> ClientTls(
    const std::string& folder) {
  ASSIGN_OR_RETURN(const grpc::SslCredentialsOptions pem, ReadFolder(folder));
  return grpc::SslCredentials(pem);
}

}  // namespace stepscope
