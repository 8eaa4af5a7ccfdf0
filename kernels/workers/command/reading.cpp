#include "kernels/workers/command/reading.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <numeric>
#include <optional>

#include "common/error.h"
#include "common/import/google_benchmark.h"
#include "common/model/statistics.h"
#include "common/text/units.h"
#include "common/text/words.h"

namespace benchd::command {
namespace {

v1::Result only_benchmark(const std::string& json) {
  if (json.empty()) {
    fail(ErrorKind::invalid_input, "the command ran no benchmark, or ignored --benchmark_out");
  }
  ImportFile file("the command's JSON", json);
  std::vector<v1::Result> results;
  trace_google_benchmark(
      file, [&](v1::Result result, std::size_t /*line*/) { results.push_back(std::move(result)); });
  if (results.size() != 1) {
    fail(ErrorKind::invalid_input, "{} benchmarks ran, not one; each needs a name of its own",
         results.size());
  }
  if (results[0].status() != v1::RESULT_STATUS_OK) {
    fail(ErrorKind::invalid_input, "the benchmark reported an error: {}", results[0].error());
  }
  if (results[0].trace().points().empty()) {
    fail(ErrorKind::invalid_input, "the benchmark reports only aggregates, not its repetitions");
  }
  return results[0];
}

double pick_value(const OwnMetric& metric, const std::vector<double>& values) {
  const double sum = std::reduce(values.begin(), values.end());
  switch (metric.pick) {
    case Pick::only:
      if (values.size() > 1) {
        fail(ErrorKind::invalid_input,
             "the pattern of {} matches {} times; narrow it, or say which to pick",
             metric.declared.name(), values.size());
      }
      break;
    case Pick::first:
      break;
    case Pick::last:
      return values.back();
    case Pick::min:
      return std::ranges::min(values);
    case Pick::max:
      return std::ranges::max(values);
    case Pick::mean:
      return sum / static_cast<double>(values.size());
    case Pick::sum:
      return sum;
  }
  return values.front();
}

class OutputReader {
 public:
  OutputReader(const Definition& definition, const RunOutput& output)
      : definition_(definition),
        text_(boost::replace_all_copy(valid_utf8(output.printed), "\r\n", "\n")),
        wall_s_(output.wall_s),
        benchmark_(definition.is_google_benchmark ? only_benchmark(output.google_benchmark_json)
                                                  : v1::Result()) {}

  [[nodiscard]] Reading read() const {
    Reading reading;
    for (const OwnCheck& check : definition_.checks) {
      v1::Check& made = reading.checks.emplace_back();
      made.set_name(check.name);
      const std::string cause = apply(check, made);
      made.set_passed(cause.empty());
      if (!cause.empty() && reading.wrong.empty()) {
        reading.wrong = fmt::format("validation failed: {}: {}", check.name, cause);
      }
    }
    if (reading.wrong.empty()) {
      add_metrics(reading);
      add_samples(reading);
      reading.counters.insert(benchmark_.outputs().begin(), benchmark_.outputs().end());
    }
    return reading;
  }

 private:
  // Of each repetition, or of none.
  [[nodiscard]] std::vector<double> field(const std::string& name) const {
    static const std::map<std::string, std::string> metric_of_field{
        {"real_time", "real_time_s"},
        {"cpu_time", "cpu_time_s"},
        {"bytes_per_second", "bytes_per_s"},
        {"items_per_second", "items_per_s"}};
    const std::string& key = metric_of_field.contains(name) ? metric_of_field.at(name) : name;
    std::vector<double> all;
    for (const v1::TracePoint& repetition : benchmark_.trace().points()) {
      if (repetition.values().contains(key)) {
        all.push_back(repetition.values().at(key));
      }
    }
    if (!all.empty() && std::ssize(all) != benchmark_.trace().points_size()) {
      fail(ErrorKind::invalid_input, "some repetitions have no finite '{}'", name);
    }
    return all;
  }

  // Throws for a match that is no finite number.
  [[nodiscard]] std::vector<double> numbers(const Source& source) const {
    if (!source.pattern) {
      return source.field.empty() ? std::vector{wall_s_} : field(source.field);
    }
    std::vector<double> all;
    std::array<re2::StringPiece, 2> match;
    // Unlike consuming the text, this keeps ^ at the starts of lines.
    for (std::size_t start = 0;
         source.pattern->Match(text_, start, text_.size(), RE2::UNANCHORED, match.data(), 2);
         start = static_cast<std::size_t>(match[0].data() - text_.data()) + match[0].size()) {
      const std::string word = boost::trim_copy(std::string(match[1]));
      const auto number = parse_number(with_plain_exponent(word));
      if (!number) {
        fail(ErrorKind::invalid_input, "'{:.80}' is not a finite number", word);
      }
      all.push_back(*number);
    }
    return all;
  }

  // Fortran prints 1.5D-02.
  static std::string with_plain_exponent(std::string word) {
    std::ranges::replace_if(word, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
    return word;
  }

  static std::string absence_of(const Source& source) {
    return source.pattern ? "nothing in the output matches its pattern"
                          : fmt::format("the benchmark has no finite '{}'", source.field);
  }

  // Returns why it failed, or nothing.
  std::string apply(const OwnCheck& check, v1::Check& made) const {
    if (!check.tolerance) {
      const bool matches = RE2::PartialMatch(text_, *check.source.pattern);
      made.set_error(matches ? 0 : 1);
      return matches ? "" : absence_of(check.source);
    }
    made.set_tolerance(*check.tolerance);
    std::vector<double> values;
    try {
      values = numbers(check.source);
    } catch (const Error& error) {
      return error.what();
    }
    if (values.empty()) {
      return absence_of(check.source);
    }
    const auto error_of = [&](double value) {
      return std::abs(value - check.expected) /
             (check.expected == 0 ? 1 : std::abs(check.expected));
    };
    const double worst = std::ranges::max(values, {}, error_of);
    made.set_error(error_of(worst));
    return made.error() <= made.tolerance() ? ""
                                            : fmt::format("{} is not {} (tolerance {})", worst,
                                                          check.expected, made.tolerance());
  }

  void add_metrics(Reading& reading) const {
    for (const OwnMetric& metric : definition_.metrics) {
      const std::string& name = metric.declared.name();
      std::vector<double> values;
      try {
        values = numbers(metric.source);
      } catch (const Error& error) {
        fail(ErrorKind::invalid_input, "cannot read {}: {}", name, error.what());
      }
      if (values.empty() && metric.is_optional) {
        continue;
      }
      if (values.empty()) {
        fail(ErrorKind::invalid_input, "cannot read {}: {}", name, absence_of(metric.source));
      }
      const double value = metric.scale * (metric.source.pattern ? pick_value(metric, values)
                                                                 : summarise(values).median);
      if (!std::isfinite(value) || (&metric == definition_.metrics.data() && value <= 0)) {
        fail(ErrorKind::invalid_input, "{} came out as {}, which is no measurement", name, value);
      }
      reading.metrics[name] = value;
    }
  }

  void add_samples(Reading& reading) const {
    const OwnMetric& headline = definition_.metrics.front();
    if (headline.source.pattern) {
      reading.headlines = {reading.metrics.at(headline.declared.name())};
    } else {
      reading.headlines = numbers(headline.source);
      for (double& value : reading.headlines) {
        value *= headline.scale;
      }
    }
    if (headline.declared.unit() == "s") {
      reading.samples_s = reading.headlines;
    } else if (benchmark_.has_timing()) {
      const auto& seconds = benchmark_.samples().seconds();
      reading.samples_s.assign(seconds.begin(), seconds.end());
    } else {
      reading.samples_s = {wall_s_};
    }
    reading.batch_size = std::max(benchmark_.timing().batch_size(), 1U);
  }

  const Definition& definition_;
  std::string text_;
  double wall_s_;
  v1::Result benchmark_;
};

}  // namespace

Reading read_output(const Definition& definition, const RunOutput& output) {
  return OutputReader(definition, output).read();
}

}  // namespace benchd::command
