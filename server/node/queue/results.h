#pragma once

#include <string>

#include "benchd/v1/job.pb.h"
#include "server/node/devices/catalog.h"

namespace benchd::server {

// Only what a worker may say about a case, made consistent, finite and bounded.
v1::Result accept_result(const v1::Result& reported);
v1::Result failed_result(const std::string& cause);

// The same care for live events.
v1::Progress accept_progress(const v1::Progress& reported);
v1::Samples accept_samples(const v1::Samples& reported);
v1::TracePoint accept_trace_point(const v1::TracePoint& reported);
v1::TimelinePoint accept_timeline_point(const v1::TimelinePoint& reported);

// Adds what the daemon knows: a new id, whose and which case it is, the circumstances, the keys.
// `route` is null if no worker offers the variant any more.
void identify_result(const v1::Job& job, const std::string& backend, const v1::Case& resolved,
                     const Route* route, v1::Result& result);

// Adds the flag "above_peak" to a result that claims more than the hardware can do.
void flag_impossible_rates(const v1::DeviceSpec& spec, v1::Result& result);

// What a job that stands for an absence leaves for `check`, but for its ids and its time.
v1::Result absence_result(const v1::Job& job, const std::string& reason);

}  // namespace benchd::server
