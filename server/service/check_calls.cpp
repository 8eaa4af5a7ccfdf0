#include <malloc.h>

#include <mutex>

#include "server/clock.h"
#include "server/engine.h"
#include "server/health/check.h"
#include "server/service/service.h"

namespace benchd::server {
namespace {

FleetView fleet_view_of(const Service& service) {
  v1::ListWorkloadsRequest everywhere;
  everywhere.add_nodes("all");
  const v1::ListWorkloadsResponse listed = service.list_workloads(everywhere);
  return {.nodes = service.list_nodes({}),
          .workloads = {listed.workloads().begin(), listed.workloads().end()},
          .now = timestamp_now()};
}

std::mutex& survey_mutex() {
  static std::mutex mutex;
  return mutex;
}

// Each call loads every suite run of the fleet, so they take turns.
template <typename Call>
auto survey_in_turn(const Call& call) {
  const std::scoped_lock turn(survey_mutex());
  auto response = call();
  // Otherwise each thread that has served one would keep the memory of every history.
  ::malloc_trim(0);
  return response;
}

}  // namespace

v1::CheckHealthResponse Service::check_health(const v1::CheckHealthRequest& request) const {
  return survey_in_turn(
      [&] { return check_fleet(engine_.storage, fleet_view_of(*this), request); });
}

v1::AcceptBaselineResponse Service::accept_baseline(const Caller& caller,
                                                    const v1::AcceptBaselineRequest& request) {
  return survey_in_turn([&] {
    return accept_present_state(engine_.storage, fleet_view_of(*this), request, caller.name);
  });
}

}  // namespace benchd::server
