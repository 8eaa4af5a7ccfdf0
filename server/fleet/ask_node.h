#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "server/fleet/fleet.h"
#include "server/fleet/node_link.h"

namespace benchd::server {

// The reply of the node that the request names. Nothing if it is for this daemon to answer.
template <typename Response, typename Request>
std::optional<Response> ask_named_node(const Fleet& fleet, Request request,
                                       const std::string& on_behalf_of = "") {
  const auto link = request.node().empty() ? nullptr : fleet.find(request.node()).link;
  if (!link) {
    return std::nullopt;
  }
  request.clear_node();
  Response response;
  link->forward([&](const remote::Peer& node, const std::stop_token& stop) {
    try {
      node.call(request, response,
                {.timeout = std::chrono::minutes(1), .on_behalf_of = on_behalf_of, .stop = stop});
    } catch (const remote::Refused&) {
      throw;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::denied) {
        throw;
      }
      fail(ErrorKind::denied,
           "the hub is not an admin of {}. Run 'benchctl invite --role admin' there, and give that "
           "to 'benchctl nodes add'",
           link->name());
    }
  });
  return response;
}

}  // namespace benchd::server
