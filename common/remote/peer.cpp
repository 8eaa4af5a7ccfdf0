#include "common/remote/peer.h"

#include <google/protobuf/empty.pb.h>
#include <grpc/grpc_security_constants.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <cctype>
#include <string_view>

#include "benchd/v1/access.pb.h"
#include "common/remote/address.h"
#include "common/remote/certificate.h"
#include "common/remote/methods.h"
#include "common/remote/proof.h"

namespace benchd::remote {
namespace {

using Message = google::protobuf::Message;

ErrorKind error_kind(grpc::StatusCode code) {
  switch (code) {
    case grpc::INVALID_ARGUMENT:
    case grpc::ALREADY_EXISTS:
    case grpc::OUT_OF_RANGE:
      return ErrorKind::invalid_input;
    case grpc::NOT_FOUND:
      return ErrorKind::not_found;
    case grpc::FAILED_PRECONDITION:
    case grpc::UNIMPLEMENTED:
      return ErrorKind::unsupported;
    case grpc::RESOURCE_EXHAUSTED:
      return ErrorKind::over_limit;
    case grpc::PERMISSION_DENIED:
    case grpc::UNAUTHENTICATED:
      return ErrorKind::denied;
    case grpc::UNAVAILABLE:
    case grpc::CANCELLED:  // by a server that is shutting down
    case grpc::DEADLINE_EXCEEDED:
      return ErrorKind::unavailable;
    default:
      return ErrorKind::internal;
  }
}

grpc::ChannelArguments channel_settings(const ChannelOptions& options) {
  grpc::ChannelArguments settings;
  settings.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  settings.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  settings.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 5'000);
  settings.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, static_cast<int>(options.keepalive.count()));
  settings.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, static_cast<int>(options.keepalive.count()));
  // Despite its name, this is how long an attempt to connect may take.
  settings.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS,
                  std::min(static_cast<int>(options.keepalive.count()), 20'000));
  settings.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, options.grows_window ? 1 : 0);
  settings.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  settings.SetMaxReceiveMessageSize(64 << 20);
  return settings;
}

bool is_in_the_clear(const v1::Endpoint& endpoint) {
  return endpoint.certificate().empty() && is_loopback(endpoint.address());
}

std::shared_ptr<grpc::Channel> open_channel(const v1::Endpoint& endpoint,
                                            const ChannelOptions& options) {
  if (!split_address(endpoint.address())) {
    fail(ErrorKind::invalid_input, "'{:.200}' is not HOST:PORT", endpoint.address());
  }
  const std::string target = "dns:///" + endpoint.address();
  grpc::ChannelArguments settings = channel_settings(options);
  if (is_in_the_clear(endpoint)) {
    return grpc::CreateCustomChannel(target, grpc::InsecureChannelCredentials(), settings);
  }
  if (!endpoint.server_name().empty()) {
    settings.SetSslTargetNameOverride(endpoint.server_name());
  }
  return grpc::CreateCustomChannel(
      target, grpc::SslCredentials({.pem_root_certs = endpoint.certificate()}), settings);
}

// gRPC reports a failed handshake as UNAVAILABLE, and only its text tells the cause.
bool blames_certificate(const std::string& message) {
  return message.find("certificate verify failed") != std::string::npos ||
         message.find("is not in peer certificate") != std::string::npos;
}

}  // namespace

Peer::Peer(const v1::Endpoint& endpoint, std::string token, const ChannelOptions& options)
    : address_(endpoint.address()), token_(std::move(token)) {
  // gRPC aborts the process over metadata that is not plain text.
  if (!std::ranges::all_of(token_, [](unsigned char byte) { return std::isgraph(byte) != 0; })) {
    fail(ErrorKind::invalid_input, "a token is one word, as 'benchctl token create' printed it");
  }
  channel_ =
      open_channel(token_.empty() ? endpoint : proven_endpoint(endpoint, token_, options), options);
}

Peer::Peer(std::string address, FileDescriptor socket)
    : address_(std::move(address)),
      channel_(grpc::CreateCustomInsecureChannelFromFd("localhost", socket.release(),
                                                       channel_settings({}))) {}

void Peer::prepare(grpc::ClientContext& context, const CallOptions& options) const {
  if (!token_.empty()) {
    context.AddMetadata("authorization", "Bearer " + token_);
  }
  if (!options.on_behalf_of.empty()) {
    context.AddMetadata(std::string(on_behalf_of_key), options.on_behalf_of);
  }
  if (options.timeout) {
    context.set_deadline(std::chrono::system_clock::now() + *options.timeout);
  }
}

grpc::Status Peer::exchange(const std::string& path, const Message& request, Message& response,
                            const CallOptions& options) const {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  prepare(context, options);
  const std::stop_callback cancel(options.stop, [&context] { context.TryCancel(); });
  const auto reader = grpc::TemplatedGenericStub<Message, Message>(channel_).PrepareUnaryCall(
      &context, path, request, &queue);
  grpc::Status status;
  reader->StartCall();
  reader->Finish(&response, &status, &status);
  void* tag = nullptr;
  bool finished = false;
  queue.Next(&tag, &finished);
  if (status.ok() && options.certificate_expiry != nullptr) {
    *options.certificate_expiry = certificate_expiry(context);
  }
  return status;
}

void Peer::call(const Message& request, Message& response, const CallOptions& options) const {
  check(exchange(method_path(method_taking(*request.GetDescriptor())), request, response, options));
}

bool Peer::answers(std::chrono::milliseconds timeout, const std::stop_token& stop) const {
  google::protobuf::Empty reply;
  return exchange("/grpc.health.v1.Health/Check", google::protobuf::Empty(), reply,
                  {.timeout = timeout, .stop = stop})
             .error_code() != grpc::DEADLINE_EXCEEDED;
}

v1::Endpoint proven_endpoint(v1::Endpoint endpoint, const std::string& secret,
                             const ChannelOptions& options) {
  if (!is_in_the_clear(endpoint)) {
    return endpoint;
  }
  const std::string key = proof_key(secret);
  const v1::ProveServerRequest request = challenge(key);
  const std::chrono::milliseconds timeout =
      std::min<std::chrono::milliseconds>(options.keepalive, std::chrono::seconds(15));
  v1::ProveServerResponse response;
  try {
    Peer(endpoint, "", options).call(request, response, {.timeout = timeout});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) {
      throw;
    }
  }
  if (!is_answer_to(key, request, response)) {
    throw Refused(
        fmt::format("what listens at {} cannot prove that it gave this token or invite, and was "
                    "not sent it. If it is benchd 0.1, upgrade it",
                    endpoint.address()));
  }
  endpoint.set_certificate(response.certificate());
  endpoint.set_server_name(std::string(pinned_name));
  return endpoint;
}

void Peer::check(const grpc::Status& status) const {
  if (status.ok()) {
    return;
  }
  const ErrorKind kind = error_kind(status.error_code());
  const std::string message = status.error_message();
  if (status.error_code() == grpc::ABORTED) {
    throw NodeUnreachable(message);
  }
  if (status.error_code() == grpc::UNAUTHENTICATED) {
    throw Refused(fmt::format("benchd at {} refuses access: {}", address_, message));
  }
  if (kind == ErrorKind::unavailable && blames_certificate(message)) {
    throw Refused(fmt::format(
        "the certificate of {} is not trusted: it is not the one expected, is for another name, or "
        "has expired. Ask its administrator for a new invite",
        address_));
  }
  if (kind == ErrorKind::unavailable) {
    // Before the system's own words, gRPC says three times that it could not connect.
    constexpr std::string_view preamble = "Failed to connect to remote host: ";
    const std::size_t at = message.rfind(preamble);
    fail(kind, "cannot reach benchd at {}: {}", address_,
         at == std::string::npos ? message : message.substr(at + preamble.size()));
  }
  if (status.error_code() == grpc::UNIMPLEMENTED) {
    fail(kind, "the server at {} lacks this call: it is not benchd, or is an older release",
         address_);
  }
  throw Error(kind, message);
}

std::optional<google::protobuf::Timestamp> certificate_expiry(const grpc::ClientContext& context) {
  if (const auto security = context.auth_context()) {
    for (const auto& pem : security->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME)) {
      if (const auto shown = parse_certificates({pem.data(), pem.size()}); !shown.empty()) {
        return shown.front().expires_at();
      }
    }
  }
  return std::nullopt;
}

}  // namespace benchd::remote
