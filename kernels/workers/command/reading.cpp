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
#include "kernels/harness/io/text_reader.h"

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

// Without a terminal's colours and other commands. A CR remains only where a line is overwritten.
std::string without_terminal_codes(const std::string& printed) {
  static const RE2 codes(
      R"(\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~]))");
  static const RE2 line_end("\r+\n");
  std::string text = valid_utf8(printed);
  RE2::GlobalReplace(&text, codes, "");
  RE2::GlobalReplace(&text, line_end, "\n");
  return text;
}

std::string without_overwritten_lines(std::string_view text) {
  std::string shown;
  std::size_t line_start = 0;
  for (const char letter : text) {
    if (letter == '\r') {
      shown.resize(line_start);
    } else {
      shown += letter;
      line_start = letter == '\n' ? shown.size() : line_start;
    }
  }
  return shown;
}

bool has_thousands(const std::string& word) {
  static const RE2 grouped(R"([+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?)");
  return RE2::FullMatch(word, grouped);
}

double printed_number(const std::string& word) {
  const bool is_grouped = has_thousands(word);
  if (is_grouped && word.find(',') == word.find_last_of(",.")) {
    fail(ErrorKind::invalid_input,
         "'{}' is ambiguous: its comma may separate thousands or decimals; have the command print "
         "plain numbers, as with LC_ALL=C",
         word);
  }
  const auto number =
      harness::parse_real(is_grouped ? boost::replace_all_copy(word, ",", "") : word);
  if (!number) {
    fail(ErrorKind::invalid_input, "'{:.80}' is not a finite number", word);
  }
  return *number;
}

// A group such as ([\d.]+) stops at a comma. That is meant only if the pattern names one and goes
// on there.
void require_whole_number(std::string_view text, const RE2& pattern, re2::StringPiece match,
                          re2::StringPiece group) {
  static const RE2 decimal_comma(R"([+-]?(?:\d+|\d{1,3}(?:\.\d{3})+),\d+)");
  if (pattern.pattern().find(',') == std::string::npos) {
    match = group;
  }
  constexpr std::size_t reach = 32;
  constexpr std::string_view numerals = "0123456789,.";
  if (group.empty()) {
    return;
  }
  const auto start = static_cast<std::size_t>(group.data() - text.data());
  const std::size_t most_before = group.begin() == match.begin() ? std::min(start, reach) : 0;
  std::string_view before = text.substr(start - most_before, most_before);
  before.remove_prefix(before.find_last_not_of(numerals) + 1);
  std::string_view after =
      text.substr(start + group.size(), group.end() == match.end() ? reach : 0);
  after = after.substr(0, after.find_first_not_of(numerals));
  after = after.substr(0, after.find_last_not_of(",.") + 1);
  const std::string part(group);
  if (const std::string whole = fmt::format("{}{}{}", before, part, after);
      whole != part && (has_thousands(whole) || RE2::FullMatch(whole, decimal_comma))) {
    fail(ErrorKind::invalid_input, "the pattern takes only '{}' of '{}'; let it take commas too",
         part, whole);
  }
}

class OutputReader {
 public:
  OutputReader(const Definition& definition, const RunOutput& output)
      : definition_(definition),
        text_(without_terminal_codes(output.printed)),
        shown_(without_overwritten_lines(text_)),
        wall_s_(output.wall_s),
        benchmark_(definition.is_google_benchmark ? only_benchmark(output.google_benchmark_json)
                                                  : v1::Result()) {
    std::ranges::replace(text_, '\r', '\n');
  }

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
      if (definition_.work) {
        add_amounts(*definition_.work, reading);
      }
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
  [[nodiscard]] std::vector<double> numbers(const Source& source, std::string_view text) const {
    if (!source.pattern) {
      return source.field.empty() ? std::vector{wall_s_} : field(source.field);
    }
    std::vector<double> all;
    std::array<re2::StringPiece, 2> match;
    // Unlike consuming the text, this keeps ^ at the starts of lines.
    for (std::size_t start = 0;
         source.pattern->Match(text, start, text.size(), RE2::UNANCHORED, match.data(), 2);
         start = static_cast<std::size_t>(match[0].data() - text.data()) + match[0].size()) {
      require_whole_number(text, *source.pattern, match[0], match[1]);
      all.push_back(printed_number(boost::trim_copy(std::string(match[1]))));
    }
    return all;
  }

  // A line of progress gives way to the line that replaces it, unless there is a rule to pick by.
  [[nodiscard]] std::vector<double> numbers(const OwnMetric& metric) const {
    const bool is_shown = metric.source.pattern && metric.pick == Pick::only &&
                          RE2::PartialMatch(shown_, *metric.source.pattern);
    return numbers(metric.source, is_shown ? shown_ : text_);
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
      values = numbers(check.source, text_);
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

  // Nothing only if it is optional.
  [[nodiscard]] std::optional<double> value_of(const OwnMetric& metric, bool is_positive) const {
    const std::string& name = metric.declared.name();
    std::vector<double> values;
    try {
      values = numbers(metric);
    } catch (const Error& error) {
      fail(ErrorKind::invalid_input, "cannot read {}: {}", name, error.what());
    }
    if (values.empty() && metric.is_optional) {
      return std::nullopt;
    }
    if (values.empty()) {
      fail(ErrorKind::invalid_input, "cannot read {}: {}", name, absence_of(metric.source));
    }
    const double value = metric.scale * (metric.source.pattern ? pick_value(metric, values)
                                                               : summarise(values).median);
    if (!std::isfinite(value) || (is_positive && value <= 0)) {
      fail(ErrorKind::invalid_input, "{} came out as {}, which is no measurement", name, value);
    }
    return value;
  }

  void add_metrics(Reading& reading) const {
    for (const OwnMetric& metric : definition_.metrics) {
      if (const auto value = value_of(metric, &metric == definition_.metrics.data())) {
        reading.metrics[metric.declared.name()] = *value;
      }
    }
  }

  void add_amounts(const OwnWork& work, Reading& reading) const {
    for (const auto& [key, amount] : work.amounts) {
      const bool is_read = amount.read.source.pattern || !amount.read.source.field.empty();
      reading.amounts[key] = is_read ? value_of(amount.read, true).value_or(0) : amount.read.scale;
    }
  }

  void add_samples(Reading& reading) const {
    const OwnMetric& headline = definition_.metrics.front();
    if (headline.source.pattern) {
      reading.headlines = {reading.metrics.at(headline.declared.name())};
    } else {
      reading.headlines = numbers(headline);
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
  // Every line, and those that a terminal would show in the end.
  std::string text_;
  std::string shown_;
  double wall_s_;
  v1::Result benchmark_;
};

}  // namespace

Reading read_output(const Definition& definition, const RunOutput& output) {
  return OutputReader(definition, output).read();
}

}  // namespace benchd::command
