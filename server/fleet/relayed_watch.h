#pragma once

#include <functional>

#include "server/base/config.h"
#include "server/fleet/fleet.h"
#include "server/node/queue/event_feed.h"
#include "storage/jobs/job_store.h"

namespace benchd::server {

struct WatchSources {
  const Fleet& fleet;
  const storage::JobStore& jobs;
  // Watches this node's jobs, and the copies of other nodes' jobs that have ended.
  std::function<void(const v1::WatchJobsRequest&, const Stream<v1::JobEvent>&)> here;
  // How long to wait for a node that is out of reach.
  Duration patience;
};

// Merges the events of jobs that may be on several nodes. A job's end is sent only once the hub has
// its results. While a node is out of reach its jobs get a live event whose `error` says so; if it
// stays away, this throws NodeUnreachable when the other jobs have ended.
void relay_job_events(const WatchSources& sources, const v1::WatchJobsRequest& request,
                      const Stream<v1::JobEvent>& stream);

}  // namespace benchd::server
