#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct x509_st;

namespace benchd::remote {

// Every certificate that a daemon makes for itself holds this name. Whoever trusts that one
// certificate asks for this name, and so may reach the daemon by any address.
inline constexpr std::string_view pinned_name = "benchd";

class Certificate {
 public:
  // Takes ownership.
  explicit Certificate(x509_st* certificate);

  [[nodiscard]] x509_st* get() const { return certificate_.get(); }
  [[nodiscard]] google::protobuf::Timestamp expires_at() const;
  // Takes a DNS name or an IP address.
  [[nodiscard]] bool is_for(const std::string& host) const;

 private:
  std::shared_ptr<x509_st> certificate_;
};

// Passes over whatever else the text holds, such as a key.
std::vector<Certificate> parse_certificates(std::string_view pem);
std::string to_pem(const std::vector<Certificate>& certificates);

}  // namespace benchd::remote
