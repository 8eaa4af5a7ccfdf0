#include "common/model/csv_records.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include "common/text/words.h"

namespace benchd {
namespace {

template <typename Map>
void add_named(CsvRecord& record, std::string_view prefix, const Map& map) {
  for (const auto& [name, value] : map) {
    record.named[fmt::format("{}.{}", prefix, name)] = fmt::to_string(value);
  }
}

template <typename Number>
std::string number_if(bool present, Number value) {
  return present ? fmt::to_string(value) : "";
}

std::string time_if(bool present, const google::protobuf::Timestamp& time) {
  return present ? google::protobuf::util::TimeUtil::ToString(time) : "";
}

template <typename Words>
std::string spaced(const Words& words) {
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace

void CsvRecord::add_names_to(std::set<std::string>& names) const {
  for (const auto& [name, cell] : named) {
    names.insert(name);
  }
}

std::vector<std::string> CsvRecord::titles(const std::set<std::string>& names) const {
  std::vector<std::string> row;
  row.reserve(fixed.size() + names.size());
  for (const auto& [title, cell] : fixed) {
    row.push_back(title);
  }
  row.insert(row.end(), names.begin(), names.end());
  return row;
}

std::vector<std::string> CsvRecord::cells(const std::set<std::string>& names) const {
  std::vector<std::string> row;
  row.reserve(fixed.size() + names.size());
  for (const auto& [title, cell] : fixed) {
    row.push_back(cell);
  }
  for (const std::string& name : names) {
    const auto found = named.find(name);
    row.push_back(found == named.end() ? "" : found->second);
  }
  return row;
}

CsvRecord csv_record(const v1::Result& result) {
  const v1::Timing& timing = result.timing();
  CsvRecord record{.fixed = {
                       {"id", result.id()},
                       {"job_id", result.job_id()},
                       {"started_at", time_if(result.has_started_at(), result.started_at())},
                       {"node", result.node()},
                       {"device", result.device().name()},
                       {"device_id", result.device().id()},
                       {"device_model", result.device().model()},
                       {"workload", result.workload()},
                       {"backend", result.backend()},
                       {"platform", result.platform()},
                       {"variant", result.variant()},
                       {"repetition", fmt::to_string(result.repetition())},
                       {"status", last_word(v1::ResultStatus_Name(result.status()))},
                       {"flags", spaced(result.flags())},
                       {"error", result.error()},
                       {"median_s", number_if(result.has_timing(), timing.median_s())},
                       {"min_s", number_if(result.has_timing(), timing.min_s())},
                       {"ci95_low_s", number_if(timing.has_ci95_low_s(), timing.ci95_low_s())},
                       {"ci95_high_s", number_if(timing.has_ci95_high_s(), timing.ci95_high_s())},
                       {"sample_count", number_if(result.has_timing(), timing.sample_count())},
                       {"run_s", number_if(result.phases().has_run_s(), result.phases().run_s())},
                       {"problem_key", result.problem_key()},
                       {"series_key", result.series_key()},
                       {"submitted_by", result.submitted_by()},
                   }};
  add_named(record, "param", result.params());
  add_named(record, "metric", result.metrics());
  add_named(record, "output", result.outputs());
  add_named(record, "tag", result.tags());
  add_named(record, "environment", result.environment());
  add_named(record, "detail", result.details());
  for (const auto& [name, value] : result.params()) {
    if (result.input_names().contains(value)) {
      record.named["file." + name] = result.input_names().at(value);
    }
  }
  if (result.has_roofline()) {
    record.named["roofline.share"] = fmt::to_string(result.roofline().share());
    record.named["roofline.bound"] = last_word(v1::Bound_Name(result.roofline().bound()));
  }
  return record;
}

CsvRecord csv_record(const v1::Job& job) {
  return {.fixed = {
              {"id", job.id()},
              {"state", last_word(v1::JobState_Name(job.state()))},
              {"node", job.node()},
              {"device", job.device().name()},
              {"workload", job.workload()},
              {"priority", fmt::to_string(job.spec().priority())},
              {"case_count", fmt::to_string(job.case_count())},
              {"result_count", fmt::to_string(job.result_count())},
              {"submitted_by", job.submitted_by()},
              {"submitted_at", time_if(job.has_submitted_at(), job.submitted_at())},
              {"started_at", time_if(job.has_started_at(), job.started_at())},
              {"finished_at", time_if(job.has_finished_at(), job.finished_at())},
              {"request_id", job.request_id()},
              {"tags", join_pairs(job.spec().tags())},
              {"error", job.error()},
          }};
}

CsvRecord csv_record(const v1::Device& device) {
  const v1::DeviceSpec& spec = device.spec();
  std::vector<std::string> backends;
  for (const v1::DeviceBackend& backend : device.backends()) {
    backends.push_back(backend.name());
  }
  return {.fixed = {
              {"id", device.id()},
              {"node", device.node()},
              {"name", device.name()},
              {"model", device.model()},
              {"state", last_word(v1::DeviceState_Name(device.state()))},
              {"unavailable_reason", device.unavailable_reason()},
              {"backends", spaced(backends)},
              {"architecture", spec.architecture()},
              {"compute_units", number_if(spec.has_compute_units(), spec.compute_units())},
              {"memory_bytes", number_if(spec.has_memory_bytes(), spec.memory_bytes())},
              {"clock_hz", number_if(spec.has_clock_hz(), spec.clock_hz())},
              {"memory_clock_hz", number_if(spec.has_memory_clock_hz(), spec.memory_clock_hz())},
              {"memory_bus_bits", number_if(spec.has_memory_bus_bits(), spec.memory_bus_bits())},
              {"last_level_cache_bytes",
               number_if(spec.has_last_level_cache_bytes(), spec.last_level_cache_bytes())},
              {"ecc_enabled", number_if(spec.has_ecc_enabled(), spec.ecc_enabled())},
          }};
}

CsvRecord csv_record(const v1::Artifact& artifact) {
  return {.fixed = {{"name", artifact.name()},
                    {"sha256", artifact.sha256()},
                    {"size_bytes", fmt::to_string(artifact.size_bytes())}}};
}

}  // namespace benchd
