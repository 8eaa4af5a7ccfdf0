#include "server/unattended/delivery.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <sstream>

#include "common/model/json.h"
#include "common/os/process.h"
#include "server/base/clock.h"
#include "server/base/event_loop.h"
#include "server/base/text.h"
// After event_loop.h, which prepares for Asio.
#include <boost/algorithm/string/replace.hpp>
#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

namespace benchd::server {
namespace {

namespace asio = boost::asio;
namespace web = boost::beast::http;

constexpr std::chrono::seconds delivery_limit{30};
constexpr std::chrono::milliseconds delivery_tick{20};

// Chat servers would read these as mentions and links.
std::string as_plain_chat(std::string text) {
  for (const auto& [markup, plain] :
       {std::pair("<", "‹"), std::pair(">", "›"), std::pair("@", "＠"), std::pair("](", "] (")}) {
    boost::replace_all(text, markup, plain);
  }
  return text;
}

// Takes one asynchronous step at a time, all within one limit.
class Steps {
 public:
  explicit Steps(std::stop_token stop) : stop_(std::move(stop)) {}

  template <typename Start>
  void take(const Start& start) {
    const auto outcome = std::make_shared<std::optional<boost::system::error_code>>();
    start([outcome](const boost::system::error_code& error, const auto&...) { *outcome = error; });
    for (loop.restart(); !*outcome; loop.run_one_for(delivery_tick)) {
      if (stop_.stop_requested() || std::chrono::steady_clock::now() > end_) {
        fail(ErrorKind::unavailable, "it did not answer in time");
      }
    }
    if (outcome->value_or(boost::system::error_code())) {
      fail(ErrorKind::unavailable, "{}", outcome->value_or(boost::system::error_code()).message());
    }
  }

  EventLoop loop;

 private:
  std::stop_token stop_;
  std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::now() + delivery_limit;
};

template <typename Stream>
void post_on(Stream& stream, const Url& url, const std::string& json, Steps& steps) {
  web::request<web::string_body> request(web::verb::post, url.target, 11, json);
  request.set(web::field::host, url.authority);
  request.set(web::field::content_type, "application/json");
  request.set(web::field::user_agent, "benchd");
  request.keep_alive(false);
  request.prepare_payload();
  std::ostringstream text;
  text << request;
  const std::string bytes = text.str();
  steps.take([&](auto done) { asio::async_write(stream, asio::buffer(bytes), done); });
  boost::beast::flat_buffer buffer;
  web::response_parser<web::empty_body> reply;
  reply.skip(true);
  steps.take([&](auto done) { web::async_read_header(stream, buffer, reply, done); });
  if (reply.get().result_int() / 100 != 2) {
    fail(ErrorKind::unavailable, "it answered with status {}", reply.get().result_int());
  }
}

asio::ssl::context trusting(const std::filesystem::path& ca_file) {
  asio::ssl::context tls(asio::ssl::context::tls_client);
  tls.set_verify_mode(asio::ssl::verify_peer);
  if (!ca_file.empty()) {
    tls.load_verify_file(ca_file);
    return tls;
  }
  tls.set_default_verify_paths();
  // A bundled OpenSSL does not know where this system keeps them.
  for (const char* file :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}) {
    ::SSL_CTX_load_verify_locations(tls.native_handle(), file, nullptr);
  }
  ::ERR_clear_error();
  return tls;
}

void post(const Recipient& recipient, v1::Notification notification, const std::stop_token& stop) {
  notification.set_text(as_plain_chat(notification.text()));
  const Url url = split_url(recipient.webhook).value_or(Url{});
  const std::string& host = url.server.host;
  Steps steps(stop);
  const auto addresses =
      asio::ip::tcp::resolver(steps.loop).resolve(host, std::to_string(url.server.port));
  asio::ip::tcp::socket socket(steps.loop);
  steps.take([&](auto done) { asio::async_connect(socket, addresses, done); });
  if (!url.is_secure) {
    post_on(socket, url, to_json_line(notification), steps);
    return;
  }
  asio::ssl::context tls = trusting(recipient.ca_file);
  asio::ssl::stream<asio::ip::tcp::socket&> stream(socket, tls);
  stream.set_verify_callback(asio::ssl::host_name_verification(host));
  SSL_set_tlsext_host_name(stream.native_handle(), host.c_str());
  steps.take([&](auto done) { stream.async_handshake(asio::ssl::stream_base::client, done); });
  post_on(stream, url, to_json_line(notification), steps);
}

void run_command(const std::vector<std::string>& words, const v1::Notification& notification,
                 const std::stop_token& stop) {
  const FileDescriptor text = make_memory_file(notification.text() + '\n');
  const FileDescriptor json = make_memory_file(to_json_line(notification));
  const FileDescriptor output = make_memory_file();
  const pid_t child = spawn({.words = words,
                             .descriptors = {text.get(), output.get(), output.get(), json.get()},
                             .apart = Spawn::Apart::session});
  if (child < 0) {
    fail_system_call("start", words.front());
  }
  const auto end = std::chrono::steady_clock::now() + delivery_limit;
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    if (!sleep_unless_stopped(delivery_tick, stop) || std::chrono::steady_clock::now() > end) {
      ::kill(-child, SIGKILL);
      ::waitpid(child, &status, 0);
      fail(ErrorKind::unavailable, "it did not end in time");
    }
  }
  if (status != 0) {
    fail(ErrorKind::unavailable, "it failed, saying {:?}", excerpt(memory_file_text(output), 300));
  }
}

}  // namespace

std::optional<Url> split_url(const std::string& url) {
  const bool is_secure = url.starts_with("https://");
  if ((!is_secure && !url.starts_with("http://")) ||
      std::ranges::any_of(url, [](unsigned char c) { return c <= ' ' || c > '~'; })) {
    return std::nullopt;
  }
  const std::size_t begin = url.find("//") + 2;
  const std::size_t end = std::min(url.find_first_of("/?", begin), url.size());
  const std::string authority = url.substr(begin, end - begin);
  const bool has_port = authority.find(':', authority.rfind(']') + 1) != std::string::npos;
  const char* usual_port = is_secure ? ":443" : ":80";
  const auto server = remote::split_address(has_port ? authority : authority + usual_port);
  if (!server || server->host.empty() || authority.find('@') != std::string::npos) {
    return std::nullopt;
  }
  const std::string rest = url.substr(end);
  return Url{is_secure, *server, authority, rest.starts_with('/') ? rest : "/" + rest};
}

std::string name_of(const Recipient& recipient) {
  return recipient.command.empty() ? split_url(recipient.webhook).value_or(Url{}).authority
                                   : recipient.command.front();
}

void deliver(const Recipient& recipient, const v1::Notification& notification,
             const std::stop_token& stop) {
  if (recipient.command.empty()) {
    post(recipient, notification, stop);
  } else {
    run_command(recipient.command, notification, stop);
  }
}

}  // namespace benchd::server
