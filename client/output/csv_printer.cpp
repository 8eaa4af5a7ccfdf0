#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <set>

#include "client/output/csv.h"
#include "client/output/labels.h"
#include "client/output/printer.h"

namespace benchd::client {
namespace {

// Column names with their cells. Numbers are written so that they read back exactly.
struct Record {
  std::vector<std::pair<std::string, std::string>> fixed;
  // Columns that depend on the data, such as "param.n". They follow the fixed ones.
  std::map<std::string, std::string> named;

  template <typename Map>
  void add_named(std::string_view prefix, const Map& map) {
    for (const auto& [name, value] : map) {
      named[fmt::format("{}.{}", prefix, name)] = fmt::to_string(value);
    }
  }
};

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

Record record_of(const v1::Result& result) {
  const v1::Timing& timing = result.timing();
  Record record{.fixed = {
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
                    {"status", word_for(result.status())},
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
  record.add_named("param", result.params());
  record.add_named("metric", result.metrics());
  record.add_named("output", result.outputs());
  record.add_named("tag", result.tags());
  if (result.has_roofline()) {
    record.named["roofline.share"] = fmt::to_string(result.roofline().share());
    record.named["roofline.bound"] = word_for(result.roofline().bound());
  }
  return record;
}

Record record_of(const v1::Job& job) {
  return {.fixed = {
              {"id", job.id()},
              {"state", word_for(job.state())},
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

Record record_of(const v1::Device& device) {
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
              {"state", word_for(device.state())},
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

Record record_of(const v1::Artifact& artifact) {
  return {.fixed = {{"name", artifact.name()},
                    {"sha256", artifact.sha256()},
                    {"size_bytes", fmt::to_string(artifact.size_bytes())}}};
}

class CsvPrinter final : public Printer {
 public:
  explicit CsvPrinter(Console& console) : console_(console) {}

  void submitted(const std::vector<v1::Job>& jobs) override { print_all<v1::Job>(jobs); }

  void summary(const Report& report, const Catalogue& catalogue) override {
    Listing<v1::Result> listing(report.results);
    results(listing, catalogue);
  }

  void details(const Report& report, const std::string& /*log*/,
               const Catalogue& catalogue) override {
    summary(report, catalogue);
  }

  void jobs(Listing<v1::Job>& jobs, const Catalogue& /*catalogue*/) override {
    print_header(record_of(v1::Job()), {});
    jobs.for_each([&](const v1::Job& job) { print_record(record_of(job), {}); });
  }

  // The header needs every name, so a first pass collects them.
  void results(Listing<v1::Result>& results, const Catalogue& /*catalogue*/) override {
    std::set<std::string> names;
    results.for_each([&](const v1::Result& result) {
      for (const auto& [name, cell] : record_of(result).named) {
        names.insert(name);
      }
    });
    print_header(record_of(v1::Result()), names);
    results.for_each([&](const v1::Result& result) { print_record(record_of(result), names); });
  }

  void devices(const v1::ListDevicesResponse& devices) override {
    print_all<v1::Device>(devices.devices());
  }

  void workloads(std::span<const v1::Workload> workloads) override {
    print_csv_row(console_,
                  {"workload", "backend", "variant", "description", "unavailable_reason"});
    for (const v1::Workload& workload : workloads) {
      for (const v1::Variant& variant : workload.variants()) {
        print_csv_row(console_, {workload.name(), variant.backend(), variant.name(),
                                 variant.description(), variant.unavailable_reason()});
      }
    }
  }

  void artifacts(std::span<const v1::Artifact> artifacts) override {
    print_all<v1::Artifact>(artifacts);
  }

 private:
  template <typename Item, typename Items>
  void print_all(const Items& items) {
    print_header(record_of(Item()), {});
    for (const Item& item : items) {
      print_record(record_of(item), {});
    }
  }

  void print_header(const Record& sample, const std::set<std::string>& names) {
    std::vector<std::string> titles;
    titles.reserve(sample.fixed.size() + names.size());
    for (const auto& [title, cell] : sample.fixed) {
      titles.push_back(title);
    }
    titles.insert(titles.end(), names.begin(), names.end());
    print_csv_row(console_, titles);
  }

  void print_record(Record record, const std::set<std::string>& names) {
    std::vector<std::string> cells;
    cells.reserve(record.fixed.size() + names.size());
    for (auto& [title, cell] : record.fixed) {
      cells.push_back(std::move(cell));
    }
    for (const std::string& name : names) {
      cells.push_back(std::move(record.named[name]));
    }
    print_csv_row(console_, cells);
  }

  Console& console_;
};

}  // namespace

std::unique_ptr<Printer> make_csv_printer(Console& console) {
  return std::make_unique<CsvPrinter>(console);
}

}  // namespace benchd::client
