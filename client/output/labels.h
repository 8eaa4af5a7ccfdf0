#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "benchd/v1/job.pb.h"
#include "benchd/v1/workload.pb.h"
#include "client/output/console.h"
#include "common/text/words.h"

// How single values of the data model read to people.
namespace benchd::client {

// Protobuf maps have no order.
template <typename Value>
std::map<std::string, Value> sorted(const google::protobuf::Map<std::string, Value>& map) {
  return {map.begin(), map.end()};
}

std::string short_id(const std::string& id);
std::string count_of(std::size_t count, const std::string& noun);  // "1 job", "2 jobs"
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
std::string uncertainty(const v1::Result& result);  // "±0.4%"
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

// A file goes by the name that one of the jobs gave it, else by the start of its hash.
std::string parameter_value(const v1::Parameter& parameter, const std::string& value,
                            std::span<const v1::Job> jobs = {});

// The same, by the names that a Result or a Problem has.
using InputNames = google::protobuf::Map<std::string, std::string>;
std::string parameter_value(const v1::Parameter& parameter, const std::string& value,
                            const InputNames& names);
// "1.20 ms" or "2.54 TFLOP/s".
std::string figure_label(double value, const std::string& unit);
// Of a ratio of speeds: "+3.2%", "4.10x".
std::string change_label(double ratio);
// In OP/s for integers.
std::string operation_rate(double per_s, const std::string& precision);

}  // namespace benchd::client
