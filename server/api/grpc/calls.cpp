#include "server/api/grpc/calls.h"

#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include "common/error.h"
#include "common/remote/methods.h"
#include "common/remote/peer.h"
#include "server/base/text.h"

namespace benchd::server {
namespace {

// A status travels percent-encoded in a trailer, and clients drop trailers over 8 KiB.
constexpr std::size_t max_status_bytes = 2000;

grpc::StatusCode status_code(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::invalid_input:
      return grpc::INVALID_ARGUMENT;
    case ErrorKind::not_found:
      return grpc::NOT_FOUND;
    case ErrorKind::unsupported:
      return grpc::FAILED_PRECONDITION;
    case ErrorKind::over_limit:
      return grpc::RESOURCE_EXHAUSTED;
    case ErrorKind::denied:
      return grpc::PERMISSION_DENIED;
    case ErrorKind::unavailable:
      return grpc::UNAVAILABLE;
    case ErrorKind::internal:
      break;
  }
  return grpc::INTERNAL;
}

grpc::Status to_status(ErrorKind kind, const char* message) {
  if (kind == ErrorKind::internal) {
    spdlog::error("{}", message);
  }
  return {status_code(kind), excerpt(message, max_status_bytes)};
}

std::string_view metadata_value(const grpc::ServerContext& context, std::string_view key) {
  const auto [first, last] = context.client_metadata().equal_range({key.data(), key.size()});
  if (std::distance(first, last) > 1) {
    fail(ErrorKind::invalid_input, "the metadata '{}' was sent more than once", key);
  }
  return first == last ? "" : std::string_view(first->second.data(), first->second.size());
}

// gRPC names the peer of a connection that it was handed "fd:N".
Caller identify(const grpc::ServerContext& context, const Service& service) {
  constexpr std::string_view adopted = "fd:";
  const std::string peer = context.peer();
  if (!peer.starts_with(adopted)) {
    return service.tcp_caller(metadata_value(context, "authorization"),
                              metadata_value(context, remote::on_behalf_of_key));
  }
  ucred credentials{};
  socklen_t size = sizeof credentials;
  const int descriptor = std::stoi(peer.substr(adopted.size()));
  // N can pass to another connection only after this one's calls are cancelled: ask in this order.
  if (::getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0 ||
      context.IsCancelled()) {
    fail(ErrorKind::unavailable, "the connection has closed");
  }
  return local_user(credentials.uid);
}

}  // namespace

grpc::Status Calls::serve(grpc::ServerContext& context, const google::protobuf::Descriptor& request,
                          const Call& call) const {
  try {
    const auto open = service_.hold_open();
    const Caller caller = identify(context, service_);
    require_role_for(request, caller);
    const auto served = caller.role == v1::ROLE_NONE ? nullptr : connections_.serve(context.peer());
    // Whoever revokes their own token still gets the reply.
    const bool may_be_cut = &request != v1::RevokeTokenRequest::descriptor();
    const std::stop_callback cut(may_be_cut ? caller.lapsed : std::stop_token(),
                                 [&context] { context.TryCancel(); });
    call(caller);
    return grpc::Status::OK;
  } catch (const Unauthenticated& error) {
    return {grpc::UNAUTHENTICATED, error.what()};
  } catch (const NodeUnreachable& error) {
    return {grpc::ABORTED, excerpt(error.what(), max_status_bytes)};
  } catch (const Error& error) {
    return to_status(error.kind(), error.what());
  } catch (const std::exception& error) {
    return to_status(ErrorKind::internal, error.what());
  }
}

}  // namespace benchd::server
