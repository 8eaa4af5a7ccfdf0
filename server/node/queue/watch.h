#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/node/queue/event_feed.h"
#include "storage/jobs/job_store.h"

namespace benchd::server {

// For each job id, how many jobs are ahead of it, if it is queued.
using QueuePlaces =
    std::function<std::vector<std::optional<std::uint32_t>>(const std::vector<std::string>&)>;

// Throws if it names no job, or too many.
void check_watch_request(const v1::WatchJobsRequest& request);

// Sends the jobs' events until all have ended or the receiver has gone. Stored events are read
// from the database at the receiver's pace, so nothing piles up behind a slow one.
void stream_job_events(const storage::JobStore& jobs, EventFeed& feed, const QueuePlaces& places,
                       const v1::WatchJobsRequest& request, const Stream<v1::JobEvent>& stream);

}  // namespace benchd::server
