#include "server/api/http/api.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "common/error.h"
#include "common/remote/address.h"
#include "server/api/http/pages.h"
#include "server/api/http/routes.h"
#include "server/base/text.h"

namespace benchd::server::http {
namespace {

// Adds the headers that every response has, unless it brings its own.
class StampedResponder final : public Responder {
 public:
  StampedResponder(Responder& next, Headers stamp) : next_(next), stamp_(std::move(stamp)) {}

  // A response that has begun cannot be taken back, so it is left to break off.
  void send(Response response) override {
    if (!std::exchange(begun_, true)) {
      add_stamp(response.headers);
      next_.send(std::move(response));
    }
  }

  bool begin(Headers headers) override {
    begun_ = true;
    add_stamp(headers);
    return next_.begin(std::move(headers));
  }

  bool write(std::string_view bytes) override { return next_.write(bytes); }
  void end() override { next_.end(); }
  [[nodiscard]] bool is_open() const override { return next_.is_open(); }
  void cut() override { next_.cut(); }

 private:
  void add_stamp(Headers& headers) const {
    for (const auto& header : stamp_) {
      if (std::ranges::count(headers, header.first, &Headers::value_type::first) == 0) {
        headers.push_back(header);
      }
    }
  }

  Responder& next_;
  Headers stamp_;
  bool begun_ = false;
};

Status status_for(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::invalid_input:
    case ErrorKind::over_limit:
      return Status::bad_request;
    case ErrorKind::not_found:
      return Status::not_found;
    case ErrorKind::unsupported:
      return Status::conflict;
    case ErrorKind::denied:
      return Status::forbidden;
    case ErrorKind::unavailable:
      return Status::unavailable;
    case ErrorKind::internal:
      break;
  }
  return Status::internal_error;
}

Response failure_response(ErrorKind kind, const char* message) {
  if (kind == ErrorKind::internal) {
    spdlog::error("{}", message);
  }
  return error_response(status_for(kind), message);
}

// A web page can point a name of its own at 127.0.0.1, and would then read all as its own origin.
void require_loopback_host(const std::string& host) {
  const std::string name = boost::to_lower_copy(host);
  if (!name.empty() && !remote::is_loopback(name) && !remote::is_loopback(name + ":80")) {
    fail(ErrorKind::denied,
         "under --no-auth the Host header must be localhost, 127.0.0.1 or [::1], not '{}'",
         excerpt(host, 80));
  }
}

Response preflight_response() {
  return {.status = Status::no_content,
          .headers = {{"Access-Control-Allow-Methods", "GET, HEAD"},
                      {"Access-Control-Allow-Headers", "Authorization, Last-Event-ID"},
                      {"Access-Control-Max-Age", "600"}}};
}

Response wrong_method_response(const Request& request) {
  Response response = error_response(
      Status::method_not_allowed,
      fmt::format("{:.20} is not allowed: the HTTP API only reads, with GET", request.method));
  response.headers.emplace_back("Allow", "GET, HEAD");
  return response;
}

void serve_route(const Route& route, const std::string& id, std::vector<QueryItem> query,
                 const Call& call) {
  const bool csv = route.serve_csv && wants_csv(query);
  fill_request(call.input, route.parameters, query);
  if (!id.empty()) {
    fill_request(call.input, {{"id", route.id_field}}, {{"id", id}});
  }
  if (route.check) {
    route.check(call);
  }
  (csv ? route.serve_csv : route.serve)(call);
}

}  // namespace

void Api::handle(const Request& request, Responder& responder) {
  const auto open = service_.hold_open();
  Headers stamp{{"Cache-Control", "no-store"},
                {"Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'"},
                {"X-Content-Type-Options", "nosniff"},
                {"Vary", "Origin"}};
  if (allows_origin(request)) {
    stamp.emplace_back("Access-Control-Allow-Origin", request.header("origin"));
    stamp.emplace_back("Access-Control-Expose-Headers", "Next-Page-Token");
  }
  StampedResponder stamped(responder, std::move(stamp));
  try {
    dispatch(request, stamped);
  } catch (const Unauthenticated& error) {
    Response response = error_response(Status::unauthorized, error.what());
    response.headers.emplace_back("WWW-Authenticate", "Bearer");
    stamped.send(std::move(response));
  } catch (const Error& error) {
    stamped.send(failure_response(error.kind(), error.what()));
  } catch (const std::exception& error) {
    stamped.send(failure_response(ErrorKind::internal, error.what()));
  }
}

void Api::dispatch(const Request& request, Responder& responder) {
  if (config_.no_auth) {
    require_loopback_host(request.header("host"));
  }
  if (request.method != "GET" && request.method != "HEAD") {
    const bool preflight = request.method == "OPTIONS" && allows_origin(request);
    responder.send(preflight ? preflight_response() : wrong_method_response(request));
    return;
  }
  const Target target = parse_target(request.target);
  for (const Route& route : routes()) {
    const std::optional<std::string> id = match_path(route.path, target.path);
    if (!id) {
      continue;
    }
    Caller caller;
    if (route.method != nullptr) {
      caller = service_.tcp_caller(request.header("authorization"));
      require_role_for(*route.method->input_type(), caller);
    }
    const std::stop_callback cut(caller.lapsed, [&responder] { responder.cut(); });
    const std::unique_ptr<google::protobuf::Message> input(route.input->New());
    serve_route(route, *id, target.query,
                {service_, storage_, metrics_, caller, request, *input, responder});
    return;
  }
  std::optional<Response> page = page_response(target.path, request);
  if (!page) {
    fail(ErrorKind::not_found, "there is nothing at {:.80}; /openapi.json lists the paths",
         target.path);
  }
  responder.send(std::move(*page));
}

bool Api::allows_origin(const Request& request) const {
  return std::ranges::count(config_.http_origins, request.header("origin")) != 0;
}

}  // namespace benchd::server::http
