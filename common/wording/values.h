#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "benchd/v1/job.pb.h"
#include "benchd/v1/words.pb.h"
#include "benchd/v1/workload.pb.h"

// How single values of the data model read to people.
namespace benchd {

// Protobuf maps have no order.
template <typename Value>
std::map<std::string, Value> sorted(const google::protobuf::Map<std::string, Value>& map) {
  return {map.begin(), map.end()};
}

std::string short_id(const std::string& id);
std::string count_of(std::size_t count, const std::string& noun);  // "1 job", "2 jobs"
// The parts that are not empty, with commas between.
std::string list_present(std::vector<std::string> parts);

// "±0.4%". Empty if the result has no interval.
std::string uncertainty(const v1::Result& result);

// An empty description if the workload has no such parameter.
const v1::Parameter& find_parameter(const v1::Workload& workload, const std::string& name);
// A file goes by the name that one of the jobs gave it, else by the start of its hash.
std::string parameter_value(const v1::Parameter& parameter, const std::string& value,
                            std::span<const v1::Job> jobs = {});

// The same, by the names that a Result or a Problem has.
using InputNames = google::protobuf::Map<std::string, std::string>;
std::string parameter_value(const v1::Parameter& parameter, const std::string& value,
                            const InputNames& names);
// "1.20 ms" or "2.54 TFLOP/s".
std::string figure_label(double value, const std::string& unit);
// In OP/s for integers.
std::string operation_rate(double per_s, const std::string& precision);

using FactList = google::protobuf::RepeatedPtrField<v1::Fact>;
// One without a text is left out.
void add_fact(FactList& facts, const std::string& name, const std::string& text,
              const std::string& meaning = "");

}  // namespace benchd
