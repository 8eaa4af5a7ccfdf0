#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "common/error.h"
#include "common/os/file_descriptor.h"

namespace grpc {
class Channel;
class ClientContext;
class Status;
}  // namespace grpc

namespace benchd::v1 {
class Endpoint;
}

namespace benchd::remote {

inline constexpr std::string_view on_behalf_of_key = "benchd-on-behalf-of-bin";

// The peer answers, but does not accept our token, or we do not accept its certificate.
class Refused : public Error {
 public:
  explicit Refused(const std::string& message) : Error(ErrorKind::denied, message) {}
};

struct ChannelOptions {
  // While a call is open: a ping after this much quiet, and as long again for its answer.
  std::chrono::milliseconds keepalive = std::chrono::seconds(60);
  // Whether gRPC may grow its buffers to fill the link. Many channels at once cannot afford it.
  bool grows_window = true;
};

struct CallOptions {
  std::optional<std::chrono::milliseconds> timeout;
  // The peer takes the caller for this user of our token.
  std::string on_behalf_of;
  // Cancels a unary call.
  std::stop_token stop;
  // If given, a unary call over TLS stores here when the certificate that it was shown expires.
  std::optional<google::protobuf::Timestamp>* certificate_expiry = nullptr;
};

// A daemon at the other end of a channel. Copies share the channel, and any thread may call.
class Peer {
 public:
  // The token may be empty. It travels only over TLS, so this may have to ask for a proof, and
  // throw. Otherwise it connects on first use. A new Peer never inherits another's back-off.
  Peer(const v1::Endpoint& endpoint, std::string token, const ChannelOptions& options = {});
  // Over a connected Unix socket. `address` is for messages.
  Peer(std::string address, FileDescriptor socket);

  // Any call with one request and one reply. Throws as `check` does.
  void call(const google::protobuf::Message& request, google::protobuf::Message& response,
            const CallOptions& options = {}) const;
  template <typename Response>
  Response call(const google::protobuf::Message& request, const CallOptions& options = {}) const {
    Response response;
    call(request, response, options);
    return response;
  }

  // False if the peer lets that long go by without a sign of life, as a stopped process does.
  [[nodiscard]] bool answers(std::chrono::milliseconds timeout, const std::stop_token& stop) const;

  // A stream takes a stub on this channel, a context that was prepared, and a check of its status.
  [[nodiscard]] const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  void prepare(grpc::ClientContext& context, const CallOptions& options = {}) const;
  // Throws Refused; an Error of kind `unavailable` if the peer is out of reach; or the peer's own.
  void check(const grpc::Status& status) const;

 private:
  grpc::Status exchange(const std::string& path, const google::protobuf::Message& request,
                        google::protobuf::Message& response, const CallOptions& options) const;

  std::string address_;
  std::string token_;
  std::shared_ptr<grpc::Channel> channel_;
};

// Where a secret may be sent. Any user of a host can take a loopback port, so a server there of
// which no certificate is known must first name one, and prove that it gave the secret. Throws as a
// call.
v1::Endpoint proven_endpoint(v1::Endpoint endpoint, const std::string& secret,
                             const ChannelOptions& options = {});

// Of the certificate shown in a call that has had a reply. Nothing without TLS.
std::optional<google::protobuf::Timestamp> certificate_expiry(const grpc::ClientContext& context);

}  // namespace benchd::remote
