#include "server/access/tls_identity.h"

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "common/os/file_descriptor.h"
#include "common/remote/address.h"
#include "common/remote/certificate.h"
#include "storage/files/digest.h"

namespace benchd::server {
namespace {

using remote::Certificate;
template <typename Type>
using OpenSsl = std::unique_ptr<Type, void (*)(Type*)>;
using PrivateKey = OpenSsl<EVP_PKEY>;

void require_openssl(bool succeeded) {
  if (!succeeded) {
    const char* reason = ERR_reason_error_string(ERR_get_error());
    fail(ErrorKind::internal, "OpenSSL failed: {}", reason == nullptr ? "no reason given" : reason);
  }
}

std::string key_to_pem(const PrivateKey& key) {
  const OpenSsl<BIO> file(BIO_new(BIO_s_mem()), BIO_free_all);
  require_openssl(
      PEM_write_bio_PrivateKey(file.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1);
  std::string pem(BIO_ctrl_pending(file.get()), '\0');
  BIO_read(file.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

void add_extension(X509* certificate, int kind, const std::string& value) {
  const OpenSsl<X509_EXTENSION> extension(
      X509V3_EXT_conf_nid(nullptr, nullptr, kind, value.c_str()), X509_EXTENSION_free);
  require_openssl(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
}

// The names besides the pinned one are for browsers and curl.
std::string own_names() {
  const std::string host = host_name();
  return fmt::format("DNS:{},DNS:localhost,IP:127.0.0.1,IP:::1{}", remote::pinned_name,
                     remote::split_address(host + ":0") ? ",DNS:" + host : "");
}

Certificate self_signed(const PrivateKey& key) {
  Certificate certificate(X509_new());
  X509* const x509 = certificate.get();
  // A subject of its own keeps it apart from other daemons' in a browser or a bundle.
  const std::string subject = "benchd " + storage::random_id();
  // The dates are fixed, so that a wrong clock on either side does no harm.
  require_openssl(X509_set_version(x509, X509_VERSION_3) == 1 &&
                  ASN1_INTEGER_set(X509_get_serialNumber(x509), 1) == 1 &&
                  ASN1_TIME_set_string_X509(X509_getm_notBefore(x509), "19700101000000Z") == 1 &&
                  ASN1_TIME_set_string_X509(X509_getm_notAfter(x509), "20991231235959Z") == 1 &&
                  X509_NAME_add_entry_by_NID(
                      X509_get_subject_name(x509), NID_commonName, MBSTRING_ASC,
                      reinterpret_cast<const unsigned char*>(subject.c_str()), -1, -1, 0) == 1 &&
                  X509_set_issuer_name(x509, X509_get_subject_name(x509)) == 1 &&
                  X509_set_pubkey(x509, key.get()) == 1);
  add_extension(x509, NID_basic_constraints, "critical,CA:FALSE");
  add_extension(x509, NID_ext_key_usage, "serverAuth");
  add_extension(x509, NID_subject_alt_name, own_names());
  require_openssl(X509_sign(x509, key.get(), EVP_sha256()) > 0);
  return certificate;
}

void write_pem(const std::filesystem::path& path, const std::string& pem, mode_t mode) {
  const std::string draft = path.native() + ".new";
  const FileDescriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode));
  if (!file || ::write(file.get(), pem.data(), pem.size()) != std::ssize(pem) ||
      ::fsync(file.get()) != 0 || ::rename(draft.c_str(), path.c_str()) != 0) {
    fail_system_call("write", path.native());
  }
}

[[noreturn]] void refuse_file(const TlsFile& file, std::string_view fault) {
  fail(ErrorKind::invalid_input, "{}: {} {}", file.source, file.path.native(), fault);
}

std::string read_pem(const TlsFile& file) {
  const std::ifstream stream(file.path, std::ios::binary);
  if (!stream) {
    refuse_file(file, fmt::format("cannot be read: {}", std::strerror(errno)));
  }
  if (!std::filesystem::is_regular_file(file.path) ||
      std::filesystem::file_size(file.path) > std::size_t{4} << 20) {
    refuse_file(file, "is not a file of at most 4 MiB");
  }
  std::ostringstream text;
  text << stream.rdbuf();
  return text.str();
}

std::vector<Certificate> read_certificates(const TlsFile& file) {
  std::vector<Certificate> certificates = remote::parse_certificates(read_pem(file));
  if (certificates.empty()) {
    refuse_file(file, "holds no certificate in PEM form (-----BEGIN CERTIFICATE-----)");
  }
  return certificates;
}

PrivateKey read_private_key(const TlsFile& file) {
  const std::string pem = read_pem(file);
  const OpenSsl<BIO> text(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all);
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  PrivateKey key(PEM_read_bio_PrivateKey(text.get(), nullptr, no_passphrase, nullptr),
                 EVP_PKEY_free);
  if (!key) {
    refuse_file(file, "holds no private key in PEM form without a passphrase");
  }
  return key;
}

// Verifies the chain as a client will, dates apart, and gives the certificates that it must trust.
std::vector<Certificate> trust_for(const std::vector<Certificate>& chain,
                                   const TlsSettings& settings) {
  const bool has_authority = !settings.authority.path.empty();
  std::vector<Certificate> roots = has_authority ? read_certificates(settings.authority) : chain;
  const OpenSsl<X509_STORE> store(X509_STORE_new(), X509_STORE_free);
  for (const Certificate& root : roots) {
    X509_STORE_add_cert(store.get(), root.get());
  }
  if (!has_authority) {
    X509_STORE_set_default_paths(store.get());
  }
  const OpenSsl<STACK_OF(X509)> links(sk_X509_new_null(),
                                      [](STACK_OF(X509) * stack) { sk_X509_free(stack); });
  for (const Certificate& link : chain) {
    sk_X509_push(links.get(), link.get());
  }
  const OpenSsl<X509_STORE_CTX> check(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  require_openssl(X509_STORE_CTX_init(check.get(), store.get(), chain.front().get(), links.get()) ==
                  1);
  X509_STORE_CTX_set_flags(check.get(), X509_V_FLAG_NO_CHECK_TIME);
  // Level 2, the default of Debian's OpenSSL, refuses SHA-1 and RSA keys under 2048 bits.
  X509_VERIFY_PARAM_set_auth_level(X509_STORE_CTX_get0_param(check.get()), 2);
  X509_STORE_CTX_set_purpose(check.get(), X509_PURPOSE_SSL_SERVER);
  if (X509_verify_cert(check.get()) != 1) {
    const char* reason = X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get()));
    if (has_authority) {
      refuse_file(settings.authority, fmt::format("does not vouch for {}: {}",
                                                  settings.certificate.path.native(), reason));
    }
    refuse_file(settings.certificate,
                fmt::format("cannot be verified: {}; name its root in tls.authority", reason));
  }
  if (!has_authority) {
    const STACK_OF(X509)* path = X509_STORE_CTX_get0_chain(check.get());
    roots = {Certificate(X509_dup(sk_X509_value(path, sk_X509_num(path) - 1)))};
  }
  return roots;
}

}  // namespace

TlsIdentity own_tls_identity(const std::filesystem::path& state_dir) {
  const std::string source = "the daemon's own certificate";
  const TlsSettings own{.certificate = {state_dir / "certificate.pem", source},
                        .key = {state_dir / "key.pem", source},
                        .authority = {state_dir / "certificate.pem", source}};
  // The certificate is written last, so a crash in between leaves nothing that anyone trusts.
  if (!std::filesystem::exists(own.certificate.path)) {
    const PrivateKey key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
    require_openssl(key != nullptr);
    write_pem(own.key.path, key_to_pem(key), 0600);
    write_pem(own.certificate.path, remote::to_pem({self_signed(key)}), 0644);
  }
  return site_tls_identity(own);
}

TlsIdentity site_tls_identity(const TlsSettings& settings) {
  for (const TlsFile* given : {&settings.certificate, &settings.key, &settings.authority}) {
    if (!given->path.empty() && (settings.certificate.path.empty() || settings.key.path.empty())) {
      fail(ErrorKind::invalid_input, "{}: a site's certificate needs tls.certificate and tls.key",
           given->source);
    }
  }
  const std::vector<Certificate> chain = read_certificates(settings.certificate);
  const PrivateKey key = read_private_key(settings.key);
  if (X509_check_private_key(chain.front().get(), key.get()) != 1) {
    refuse_file(settings.key, fmt::format("is not the key of the first certificate in {}",
                                          settings.certificate.path.native()));
  }
  // Written afresh, so that a key kept in the same file can never reach an invite.
  return {.chain = remote::to_pem(chain),
          .key = key_to_pem(key),
          .trusted = remote::to_pem(trust_for(chain, settings))};
}

}  // namespace benchd::server
