#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cctype>

#include "common/error.h"
#include "common/text/words.h"
#include "server/api/service/engine.h"
#include "server/api/service/service.h"
#include "server/base/clock.h"
#include "server/fleet/ask_node.h"

namespace benchd::server {
namespace {

void check_hold_name(const std::string& name) {
  constexpr std::size_t longest = 64;
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
  };
  if (name.empty() || name.size() > longest || !std::ranges::all_of(name, is_allowed) ||
      std::isalnum(static_cast<unsigned char>(name.front())) == 0) {
    fail(ErrorKind::invalid_input,
         "a hold's name is up to {} letters, digits, '.', '_' and '-', and starts with a letter or "
         "a digit",
         longest);
  }
}

v1::Hold hold_message(const storage::Hold& stored) {
  v1::Hold hold;
  hold.set_name(stored.name);
  hold.set_created_by(stored.created_by);
  *hold.mutable_created_at() =
      google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(stored.created_at_us);
  return hold;
}

}  // namespace

v1::DrainResponse Service::drain(const Caller& caller, const v1::DrainRequest& request) {
  const std::string& name = request.name();
  check_hold_name(name);
  if (auto reply = ask_named_node<v1::DrainResponse>(engine_.fleet, request, caller.name)) {
    return *std::move(reply);
  }
  // On the loop, so that no job starts between storing the hold and heeding it.
  return call_on(engine_.loop, [&] {
    engine_.storage.holds.add(
        {.name = name,
         .created_by = caller.name,
         .created_at_us =
             google::protobuf::util::TimeUtil::TimestampToMicroseconds(timestamp_now())});
    engine_.dispatcher.heed_holds();
    if (request.interrupt()) {
      engine_.dispatcher.interrupt("it gave way to the hold " + name);
    }
    spdlog::info("hold {}: placed by {}", name, caller.name);
    v1::DrainResponse response;
    for (const storage::Hold& hold : engine_.storage.holds.all()) {
      if (hold.name == name) {
        *response.mutable_hold() = hold_message(hold);
      }
    }
    return response;
  });
}

v1::ResumeResponse Service::resume(const Caller& caller, const v1::ResumeRequest& request) {
  const std::string& name = request.name();
  check_hold_name(name);
  if (auto reply = ask_named_node<v1::ResumeResponse>(engine_.fleet, request, caller.name)) {
    return *std::move(reply);
  }
  call_on(engine_.loop, [&] {
    std::vector<std::string> names;
    for (const storage::Hold& hold : engine_.storage.holds.all()) {
      names.push_back(hold.name);
    }
    if (std::ranges::count(names, name) == 0) {
      fail(ErrorKind::not_found, "there is no hold '{}'; {}", name,
           names.empty() ? "the node is not drained" : suggest(name, names));
    }
    engine_.storage.holds.remove(name);
    engine_.dispatcher.heed_holds();
    spdlog::info("hold {}: released by {}", name, caller.name);
  });
  return {};
}

v1::ListHoldsResponse Service::list_holds(const v1::ListHoldsRequest& request) const {
  if (auto reply = ask_named_node<v1::ListHoldsResponse>(engine_.fleet, request)) {
    return *std::move(reply);
  }
  return call_on(engine_.loop, [&] {
    v1::ListHoldsResponse response;
    for (const storage::Hold& hold : engine_.storage.holds.all()) {
      *response.add_holds() = hold_message(hold);
    }
    for (const std::string& id : engine_.dispatcher.running_ids()) {
      response.add_running_job_ids(id);
    }
    return response;
  });
}

}  // namespace benchd::server
