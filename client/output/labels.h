#pragma once

#include <optional>
#include <string>
#include <vector>

#include "benchd/v1/job.pb.h"
#include "benchd/v1/workload.pb.h"
#include "client/output/console.h"
#include "common/text/words.h"
#include "common/wording/values.h"

// How single values of the data model read in benchctl's tables.
namespace benchd::client {

std::string local_time(const google::protobuf::Timestamp& time);

// The enumerator without its prefix, in lower case: "succeeded".
std::string word_for(v1::JobState state);
std::string word_for(v1::ResultStatus status);
std::string word_for(v1::DeviceState state);
std::string word_for(v1::Bound bound);

// Its unavailable_reason then names the holds.
bool is_drained(const v1::Device& device);
bool has_ended(const v1::Job& job);
Span state_label(const v1::Job& job);
// "next in line", "3 jobs ahead"; empty unless it is queued.
std::string queue_place(const v1::Job& job);
// Empty unless it has both started and ended.
std::string job_duration(const v1::Job& job);

// Each of these is empty where the result has no such thing.
std::string median_time(const v1::Result& result);
std::string headline_rate(const v1::Result& result, const v1::Workload& workload);
// The same in two parts, for a column: "2.54 T" under "interactions/s".
std::string headline_figure(const v1::Result& result, const v1::Workload& workload);
std::string headline_unit(const v1::Workload& workload);
std::string metric_value(const std::string& name, double value, const v1::Workload& workload);
Span speedup_label(std::optional<double> ratio);
// "87% compute", "92% memory" or "80% L2".
std::string share_label(double share, v1::Bound bound, v1::MemoryLevel level);
std::string roofline_label(const v1::Result& result);
Span validation_label(const v1::Result& result);
Span flags_label(const v1::Result& result);

// Of a ratio of speeds: "+3.2%", "4.10x".
std::string change_label(double ratio);

}  // namespace benchd::client
