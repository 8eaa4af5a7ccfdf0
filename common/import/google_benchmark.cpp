// Google Benchmark's JSON, from its 2018 layout on. A benchmark's repetitions make one result.

#include "common/import/google_benchmark.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <ctime>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>
#include <vector>

#include "common/error.h"
#include "common/import/json_characters.h"
#include "common/model/statistics.h"
#include "common/model/worker_protocol.h"
#include "common/text/moment.h"
#include "common/text/words.h"

namespace benchd {
namespace {

using Json = nlohmann::json;

// What the entries of one name measured: metrics in base units, and the user's counters.
struct BenchmarkFigures {
  std::map<std::string, std::vector<double>> metrics;
  std::map<std::string, std::vector<double>> counters;
};

struct GoogleBenchmark {
  std::size_t line = 0;
  BenchmarkFigures repetitions;
  // "mean" and "median", which are all there is of a file with only aggregates.
  std::map<std::string, BenchmarkFigures> aggregates;
  v1::Trace trace;
  std::uint32_t iterations = 0;
  std::string label;
  std::optional<std::string> error;
};

// A number has one spelling, since it goes into an id.
std::string plain_text(const Json& value) {
  if (value.is_number()) {
    return fmt::to_string(value.get<double>());
  }
  return value.is_string() ? value.get<std::string>() : value.dump();
}

void set_repetition_times(const std::vector<double>& seconds, std::uint32_t iterations,
                          v1::Result& result) {
  const Summary summary = summarise(seconds);
  v1::Timing& timing = *result.mutable_timing();
  timing.set_median_s(summary.median);
  timing.set_min_s(summary.minimum);
  if (summary.median_ci95) {
    timing.set_ci95_low_s(summary.median_ci95->low);
    timing.set_ci95_high_s(summary.median_ci95->high);
  }
  timing.set_sample_count(static_cast<std::uint32_t>(seconds.size()));
  timing.set_batch_size(iterations);
  const auto kept = std::min<std::ptrdiff_t>(std::ssize(seconds), worker_protocol::max_samples);
  result.mutable_samples()->mutable_seconds()->Add(seconds.begin(), seconds.begin() + kept);
}

void add_benchmark_figures(const GoogleBenchmark& benchmark, v1::Result& result) {
  const BenchmarkFigures* figures = &benchmark.repetitions;
  if (const auto times = figures->metrics.find("real_time_s"); times != figures->metrics.end()) {
    set_repetition_times(times->second, benchmark.iterations, result);
  } else if (!benchmark.aggregates.empty()) {
    const auto& [name, preferred] = *benchmark.aggregates.rbegin();  // "median" follows "mean"
    (*result.mutable_details())["aggregate"] = name;
    figures = &preferred;
  }
  for (const auto& [name, values] : figures->metrics) {
    (*result.mutable_metrics())[name] = summarise(values).median;
  }
  for (const auto& [name, values] : figures->counters) {
    (*result.mutable_outputs())[name] = summarise(values).median;
  }
  if (result.metrics().contains("real_time_s")) {
    v1::Headline& headline = *result.mutable_headline();
    headline.set_metric("real_time_s");
    headline.set_unit("s");
    headline.set_direction(v1::DIRECTION_LOWER_IS_BETTER);
    headline.set_value(result.metrics().at("real_time_s"));
  }
}

// Older releases give no time zone. On Windows they put the month first, in the C locale's "%D".
std::optional<google::protobuf::Timestamp> read_benchmark_date(const std::string& date) {
  if (auto exact = read_rfc3339(date)) {
    return exact;
  }
  for (const char* layout :
       {"%FT%T", "%F %T", "%D %T", "%Y/%m/%d-%T", "%Y/%m/%d %T", "%d.%m.%Y %T", "%a %b %d %T %Y"}) {
    std::tm fields{};
    const char* rest = strptime(date.c_str(), layout, &fields);
    // "%Y" also takes the "17" of 17/03/15.
    if (rest == nullptr || fields.tm_year < 70) {
      continue;
    }
    std::string zone = boost::trim_copy(std::string(rest));
    const std::string fraction = zone.substr(0, zone.find_first_not_of(".0123456789"));
    boost::trim_left(zone.erase(0, fraction.size()));
    if (zone.empty() || zone == "UTC" || zone == "GMT") {
      zone = "Z";
    } else if (zone.size() == std::string_view("+01").size()) {
      zone += ":00";
    } else if (zone.size() == std::string_view("+0100").size()) {
      zone.insert(3, ":");
    }
    return read_rfc3339(fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}{}{}", fields.tm_year + 1900,
                                    fields.tm_mon + 1, fields.tm_mday, fields.tm_hour,
                                    fields.tm_min, fields.tm_sec, fraction, zone));
  }
  return std::nullopt;
}

class GoogleBenchmarkReader {
 public:
  GoogleBenchmarkReader(ImportFile& file, bool traces)
      : file_(file), characters_(file), traces_(traces) {
    shared_.set_workload("google-benchmark");
    shared_.mutable_device()->set_name("cpu");
  }

  void read(const ResultSink& sink) {
    parse();
    fold_unmarked_aggregates();
    std::vector<const std::pair<const std::string, GoogleBenchmark>*> in_order;
    in_order.reserve(benchmarks_.size());
    for (const auto& named : benchmarks_) {
      in_order.push_back(&named);
    }
    std::ranges::stable_sort(in_order, {}, [](const auto* named) { return named->second.line; });
    if (in_order.empty()) {
      file_.refuse("it has no benchmark that ran");
    }
    for (const auto* named : in_order) {
      sink(to_result(named->first, named->second), named->second.line);
    }
  }

 private:
  using Indices = std::pair<double, double>;

  void parse() {
    try {
      std::ignore = Json::parse(characters_.begin(), JsonCharacters::end(),
                                [this](int depth, Json::parse_event_t event, const Json& value) {
                                  return on_parsed(depth, event, value);
                                });
    } catch (const Json::exception& error) {
      // The library's own count of lines begins after the blank ones.
      const std::string_view what = error.what();
      const std::size_t dash = what.find(" - ");
      file_.refuse(fmt::format(
          "not valid JSON: {:.200}",
          valid_utf8(what.substr(dash == std::string::npos ? what.find(']') + 2 : dash + 3))));
    }
  }

  // Returns whether the parser is to keep the value.
  bool on_parsed(int depth, Json::parse_event_t event, const Json& value) {
    using Event = Json::parse_event_t;
    constexpr int deepest = 32;
    if (depth > deepest) {
      file_.refuse(fmt::format("it is nested more than {} deep", deepest));
    }
    if (depth == 1 && event == Event::key) {
      section_ = value.get<std::string>();
    } else if (depth == 2 && event == Event::key && value == "date") {
      date_line_ = file_.line();
    } else if (depth == 1 && event == Event::object_end && section_ == "context") {
      read_context(value);
    } else if (depth == 1 && section_ == "benchmarks" &&
               (event == Event::value || event == Event::object_start)) {
      file_.refuse("benchmarks must be a list");
    } else if (depth == 2 && section_ == "benchmarks") {
      if (event == Event::object_end) {
        read_entry(value);
        characters_.start_next_part();
        return false;
      }
      if (event != Event::object_start) {
        file_.refuse("each of the benchmarks must be an object");
      }
      entry_line_ = file_.line();
    }
    return true;
  }

  [[noreturn]] void refuse_entry(const std::string& cause) const {
    fail(ErrorKind::invalid_input, "{}, line {}: {}", file_.name(), entry_line_, cause);
  }

  // Empty if it is absent.
  [[nodiscard]] std::string text(const Json& entry, const std::string& key) const {
    const auto value = entry.find(key);
    if (value != entry.end() && !value->is_string() && !value->is_null()) {
      refuse_entry(fmt::format("{} must be text", key));
    }
    return value != entry.end() && value->is_string() ? value->get<std::string>() : "";
  }

  [[nodiscard]] std::optional<double> number(const Json& entry, const std::string& key) const {
    const auto value = entry.find(key);
    if (value == entry.end() || value->is_null()) {
      return std::nullopt;
    }
    if (!value->is_number() || value->get<double>() < 0) {
      refuse_entry(fmt::format("{} must be a number of 0 or more", key));
    }
    return value->get<double>();
  }

  void read_context(const Json& context) {
    entry_line_ = file_.line();
    auto& environment = *shared_.mutable_environment();
    for (const auto& item : context.items()) {
      const Json& value = item.value();
      if (value.is_primitive() && !value.is_null() && item.key() != "date") {
        environment[item.key() == "host_name" ? "host" : item.key()] = plain_text(value);
      }
    }
    shared_.set_node(text(context, "host_name"));
    read_date(text(context, "date"));
  }

  void read_date(const std::string& date) {
    if (const auto time = read_benchmark_date(date)) {
      *shared_.mutable_started_at() = *time;
    } else if (date_line_ != 0 && !traces_) {  // A run of our own has its own time.
      entry_line_ = date_line_;
      refuse_entry(fmt::format(
          "the date '{:.60}' is unknown or ambiguous; write it like 2026-03-01T14:30:00+01:00",
          date));
    }
  }

  void add_figures(const Json& entry, BenchmarkFigures& figures) const {
    static const std::map<std::string, double> per_second{
        {"ns", 1e9}, {"us", 1e6}, {"ms", 1e3}, {"s", 1}};
    static const std::set<std::string> not_counters{"family_index",     "per_family_instance_index",
                                                    "repetitions",      "repetition_index",
                                                    "threads",          "iterations",
                                                    "real_time",        "cpu_time",
                                                    "bytes_per_second", "items_per_second"};
    const auto unit = per_second.find(text(entry, "time_unit"));
    if (unit == per_second.end() || !entry.contains("real_time")) {
      refuse_entry("a benchmark needs a real_time, and a time_unit of ns, us, ms or s");
    }
    for (const auto& [key, metric, divisor] :
         {std::tuple("real_time", "real_time_s", unit->second),
          std::tuple("cpu_time", "cpu_time_s", unit->second),
          std::tuple("bytes_per_second", "bytes_per_s", 1.0),
          std::tuple("items_per_second", "items_per_s", 1.0)}) {
      if (const double value = number(entry, key).value_or(0) / divisor; value > 0) {
        figures.metrics[metric].push_back(value);
      }
    }
    for (const auto& item : entry.items()) {
      if (item.value().is_number() && !not_counters.contains(item.key())) {
        figures.counters[item.key()].push_back(item.value().get<double>());
      }
    }
  }

  void add_trace_point(const Json& entry, v1::Trace& trace) const {
    BenchmarkFigures own;
    add_figures(entry, own);
    own.metrics.merge(own.counters);
    auto& point = *trace.add_points()->mutable_values();
    for (const auto& [name, values] : own.metrics) {
      point[name] = values.front();
    }
  }

  GoogleBenchmark& benchmark_named(const std::string& name) {
    return benchmarks_.try_emplace(name, GoogleBenchmark{.line = entry_line_}).first->second;
  }

  // A name may be registered twice, and then only the indices tell two benchmarks from repetitions.
  std::string distinct_name(const std::string& name, const Json& entry) {
    auto& known = namesakes_[name];
    const Indices indices{number(entry, "family_index").value_or(0),
                          number(entry, "per_family_instance_index").value_or(0)};
    const std::size_t place = known.try_emplace(indices, known.size() + 1).first->second;
    return place == 1 ? name : fmt::format("{} #{}", name, place);
  }

  void read_entry(const Json& entry) {
    const std::string name = text(entry, "name");
    if (name.empty()) {
      refuse_entry("this benchmark has no name");
    }
    const auto is_set = [&](const char* key) { return entry.contains(key) && entry[key] == true; };
    if (is_set("skipped") || entry.contains("big_o") || entry.contains("rms")) {
      return;
    }
    if (text(entry, "run_type") == "aggregate") {
      const std::string kind = text(entry, "aggregate_name");
      const std::string run = text(entry, "run_name");
      if ((kind == "mean" || kind == "median") && !run.empty()) {
        add_figures(entry, benchmark_named(distinct_name(run, entry)).aggregates[kind]);
      }
      return;
    }
    marks_aggregates_ = marks_aggregates_ || entry.contains("run_type");
    GoogleBenchmark& benchmark = benchmark_named(distinct_name(name, entry));
    if (is_set("error_occurred")) {
      benchmark.error = text(entry, "error_message");
      return;
    }
    add_figures(entry, benchmark.repetitions);
    if (traces_) {
      add_trace_point(entry, benchmark.trace);
    }
    benchmark.label = text(entry, "label");
    benchmark.iterations = static_cast<std::uint32_t>(std::min<double>(
        number(entry, "iterations").value_or(1), std::numeric_limits<std::uint32_t>::max()));
  }

  // In the 2018 layout only the end of its name tells an aggregate.
  void fold_unmarked_aggregates() {
    std::set<std::string> repeated;
    for (const auto& [name, benchmark] : benchmarks_) {
      const std::string base = name.substr(0, name.rfind('_'));
      if (!marks_aggregates_ && name.ends_with("_stddev") && benchmarks_.contains(base + "_mean")) {
        repeated.insert(base);
      }
    }
    for (const std::string& base : repeated) {
      for (const std::string kind : {"mean", "median", "stddev", "cv"}) {
        auto aggregate = benchmarks_.extract(fmt::format("{}_{}", base, kind));
        if (!aggregate.empty() && (kind == "mean" || kind == "median")) {
          entry_line_ = aggregate.mapped().line;
          benchmark_named(base).aggregates[kind] = std::move(aggregate.mapped().repetitions);
        }
      }
    }
  }

  [[nodiscard]] v1::Result to_result(const std::string& name,
                                     const GoogleBenchmark& benchmark) const {
    v1::Result result = shared_;
    (*result.mutable_params())["name"] = name;
    if (!benchmark.label.empty()) {
      (*result.mutable_details())["label"] = benchmark.label;
    }
    if (benchmark.error) {
      result.set_status(v1::RESULT_STATUS_FAILED);
      result.set_error(benchmark.error->empty() ? "it gave no reason" : *benchmark.error);
    } else {
      result.set_status(v1::RESULT_STATUS_OK);
      add_benchmark_figures(benchmark, result);
    }
    if (traces_) {
      *result.mutable_trace() = benchmark.trace;
    }
    return result;
  }

  ImportFile& file_;
  JsonCharacters characters_;
  bool traces_;
  v1::Result shared_;
  std::map<std::string, GoogleBenchmark> benchmarks_;
  // For each name, the benchmarks that have it, counted from 1.
  std::map<std::string, std::map<Indices, std::size_t>> namesakes_;
  std::string section_;
  std::size_t entry_line_ = 0;
  std::size_t date_line_ = 0;
  bool marks_aggregates_ = false;
};

}  // namespace

bool at_google_benchmark(ImportFile& file) {
  if (!file.skip_blanks() || !file.ahead().starts_with('{')) {
    return false;
  }
  std::string_view rest = file.ahead();
  rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\r\n", 1)));
  // A document may be cut short anywhere.
  return std::ranges::any_of(std::array<std::string_view, 2>{R"("context")", R"("benchmarks")"},
                             [&](auto key) { return key.starts_with(rest.substr(0, key.size())); });
}

void read_google_benchmark(ImportFile& file, const ResultSink& sink) {
  GoogleBenchmarkReader(file, /*traces=*/false).read(sink);
}

void trace_google_benchmark(ImportFile& file, const ResultSink& sink) {
  do {
    GoogleBenchmarkReader(file, /*traces=*/true).read(sink);
  } while (file.skip_blanks());
}

}  // namespace benchd
