#include "server/api/http/connection.h"

#include <spdlog/spdlog.h>

#include <boost/asio/executor_work_guard.hpp>
#include <future>

namespace benchd::server::http {
namespace {

// Closing a socket that has unread input resets it, and the client would lose the response.
constexpr Duration drain_time = std::chrono::seconds(2);
constexpr Duration stall_time = std::chrono::seconds(1);

bool was_plain_http(const boost::system::error_code& error) {
  return error.category() == boost::asio::error::get_ssl_category() &&
         ERR_GET_REASON(error.value()) == SSL_R_HTTP_REQUEST;
}

}  // namespace

Connection::Connection(ConnectionHost& host, Socket socket)
    : host_(host), socket_(std::move(socket)), deadline_(host.loop) {}

void Connection::start(std::optional<Response> refusal) {
  refusal_ = std::move(refusal);
  boost::system::error_code ignored;
  std::ignore = socket_.set_option(boost::asio::ip::tcp::no_delay(true), ignored);
  if (!host_.tls) {
    await_request();
    return;
  }
  close_after(host_.idle_timeout);
  tls_.emplace(socket_, *host_.tls)
      .async_handshake(boost::asio::ssl::stream_base::server,
                       [self = shared_from_this()](const boost::system::error_code& error) {
                         self->on_handshake(error);
                       });
}

void Connection::on_handshake(const boost::system::error_code& error) {
  if (state_ == State::closed) {
    return;
  }
  if (was_plain_http(error)) {
    refuse(error_response(Status::bad_request, "this port speaks TLS: use https://"));
  } else if (error) {
    close();
  } else {
    secured_ = true;
    await_request();
  }
}

void Connection::await_request() {
  state_ = State::waiting;
  idle_since_ = std::chrono::steady_clock::now();
  // For the whole of the head, however slowly it trickles in.
  close_after(host_.idle_timeout);
  take_request();
  read_more();
}

// It reads on during a response too, which is how a client that has left is noticed.
void Connection::read_more() {
  if (reading_ || !connected_ || received_.size() >= max_head_bytes) {
    return;
  }
  reading_ = true;
  const Transferred on_done = [self = shared_from_this()](const auto& error, std::size_t size) {
    self->on_read(error, size);
  };
  if (tls_ && secured_) {
    tls_->async_read_some(boost::asio::buffer(incoming_), on_done);
  } else {
    socket_.async_read_some(boost::asio::buffer(incoming_), on_done);
  }
}

void Connection::on_read(const boost::system::error_code& error, std::size_t size) {
  reading_ = false;
  if (error) {
    connected_ = false;
  }
  if (state_ == State::waiting || state_ == State::handling) {
    received_.append(incoming_.data(), size);
  }
  if (state_ == State::waiting) {
    take_request();
  } else if (state_ == State::draining && error) {
    close();
  }
  read_more();
}

void Connection::take_request() {
  std::optional<ParsedHead> head = received_.empty() ? std::nullopt : parse_head(received_);
  if (!head) {
    if (!connected_) {
      close();
    }
    return;
  }
  if (const std::optional<Response>& refusal = refusal_ ? refusal_ : head->refusal) {
    refuse(*refusal);
    return;
  }
  state_ = State::handling;
  deadline_.clear();
  received_.erase(0, head->bytes);
  try {
    // The thread hands its share back to the loop, which alone may destroy a connection.
    handler_thread_ = std::thread([self = shared_from_this(), parsed = std::move(*head),
                                   work = boost::asio::make_work_guard(host_.loop)]() mutable {
      EventLoop& loop = self->host_.loop;
      const bool keep_alive = self->handle(parsed);
      boost::asio::post(loop,
                        [owner = std::move(self), keep_alive] { owner->on_handled(keep_alive); });
    });
  } catch (const std::system_error&) {
    refuse(error_response(Status::unavailable, "the daemon cannot start another thread"));
  }
}

bool Connection::handle(const ParsedHead& head) {
  const auto transmit = [this](std::string bytes) {
    const auto written = std::make_shared<std::promise<bool>>();
    std::future<bool> outcome = written->get_future();
    boost::asio::post(host_.loop, [this, &bytes, written] {
      write(std::move(bytes), [written](bool whole) { written->set_value(whole); });
    });
    return outcome.get();
  };
  const auto cut = [this] {
    connected_ = false;
    boost::asio::post(host_.loop, [self = shared_from_this()] { self->close(); });
  };
  WireResponder responder(head.framing, {transmit, [this] { return connected_.load(); }, cut});
  try {
    host_.handler(head.request, responder);
  } catch (const std::exception& error) {
    spdlog::error("an HTTP response was broken off: {}", error.what());
  }
  return responder.keeps_alive();
}

void Connection::on_handled(bool keep_alive) {
  handler_thread_.join();
  if (state_ == State::closed) {
    host_.on_closed(*this);
  } else if (keep_alive && !last_request_) {
    await_request();
  } else {
    drain();
  }
}

void Connection::refuse(const Response& response) {
  state_ = State::handling;
  write(serialise(response), [this](bool whole) {
    if (whole) {
      drain();
    }
  });
}

void Connection::write(std::string bytes, std::function<void(bool)> on_written) {
  outgoing_ = std::move(bytes);
  on_written_ = std::move(on_written);
  write_from(0);
}

void Connection::write_from(std::size_t offset) {
  if (state_ == State::closed || offset == outgoing_.size()) {
    deadline_.clear();
    outgoing_.clear();
    outgoing_.shrink_to_fit();
    std::exchange(on_written_, {})(state_ != State::closed);
    return;
  }
  close_after(host_.idle_timeout);
  written_at_ = std::chrono::steady_clock::now();
  const Transferred on_done = [self = shared_from_this(), offset](const auto& error,
                                                                  std::size_t size) {
    if (error) {
      self->close();
    }
    self->write_from(offset + size);
  };
  const boost::asio::const_buffer rest = boost::asio::buffer(outgoing_) + offset;
  if (tls_ && secured_) {
    tls_->async_write_some(rest, on_done);
  } else {
    socket_.async_write_some(rest, on_done);
  }
}

void Connection::drain() {
  if (!connected_ || last_request_) {
    close();
    return;
  }
  state_ = State::draining;
  idle_since_ = std::chrono::steady_clock::now();
  received_.clear();
  boost::system::error_code ignored;
  std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
  close_after(drain_time);
  read_more();
}

void Connection::close_after(Duration patience) {
  deadline_.set(patience, [this] { close(); });
}

void Connection::close() {
  if (std::exchange(state_, State::closed) == State::closed) {
    return;
  }
  const auto self = shared_from_this();
  connected_ = false;
  deadline_.clear();
  boost::system::error_code ignored;
  std::ignore = socket_.close(ignored);
  // A handler that is still at work counts against the limit.
  if (!handler_thread_.joinable()) {
    host_.on_closed(*this);
  }
}

void Connection::close_when_idle() {
  last_request_ = true;
  if (is_idle()) {
    close();
  }
}

std::optional<Connection::Time> Connection::waiting_since() const {
  if (!outgoing_.empty() && std::chrono::steady_clock::now() - written_at_ > stall_time) {
    return written_at_;
  }
  return is_idle() ? std::optional(idle_since_) : std::nullopt;
}

}  // namespace benchd::server::http
