#include "common/remote/certificate.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <ctime>

namespace benchd::remote {
namespace {

using MemoryFile = std::unique_ptr<BIO, decltype(&BIO_free)>;

}  // namespace

Certificate::Certificate(X509* certificate) : certificate_(certificate, X509_free) {}

google::protobuf::Timestamp Certificate::expires_at() const {
  std::tm moment{};
  ASN1_TIME_to_tm(X509_get0_notAfter(get()), &moment);
  google::protobuf::Timestamp expiry;
  expiry.set_seconds(::timegm(&moment));
  return expiry;
}

bool Certificate::is_for(const std::string& host) const {
  return X509_check_ip_asc(get(), host.c_str(), 0) == 1 ||
         X509_check_host(get(), host.data(), host.size(), 0, nullptr) == 1;
}

std::vector<Certificate> parse_certificates(std::string_view pem) {
  const MemoryFile file(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  std::vector<Certificate> certificates;
  while (X509* next = file ? PEM_read_bio_X509(file.get(), nullptr, nullptr, nullptr) : nullptr) {
    certificates.emplace_back(next);
  }
  // Reaching the end counts as an error, which this thread's next handshake would take for its own.
  ERR_clear_error();
  return certificates;
}

std::string to_pem(const std::vector<Certificate>& certificates) {
  const MemoryFile file(BIO_new(BIO_s_mem()), BIO_free);
  for (const Certificate& certificate : certificates) {
    PEM_write_bio_X509(file.get(), certificate.get());
  }
  std::string pem(BIO_ctrl_pending(file.get()), '\0');
  BIO_read(file.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

}  // namespace benchd::remote
