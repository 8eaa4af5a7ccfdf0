// What the original mixbench prints: a banner, lines of "name: value", and a table under "CSV
// data".

#include <fmt/ranges.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <cmath>
#include <map>
#include <vector>

#include "client/formats/readers.h"
#include "common/error.h"
#include "common/import/google_benchmark.h"
#include "common/text/units.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

constexpr std::size_t columns_in_group = 4;
constexpr std::size_t most_mixbench_results = 10'000;

std::vector<std::string> mixbench_cells(const std::string& line) {
  std::vector<std::string> cells;
  boost::split(cells, line, [](char letter) { return letter == ','; });
  for (std::string& cell : cells) {
    boost::trim_if(cell, boost::is_any_of(" \t\""));
  }
  while (!cells.empty() && cells.back().empty()) {
    cells.pop_back();
  }
  return cells;
}

// Lower case, with single spaces.
std::string plain_words(std::string text) {
  boost::to_lower(text);
  std::ranges::replace(text, '\t', ' ');
  text.erase(std::ranges::unique(text, [](char a, char b) { return a == ' ' && b == ' '; }).begin(),
             text.end());
  return boost::trim_copy(text);
}

// The brackets hold what git says of the source: a tag, a bare hash, or nothing.
bool is_mixbench_banner(const std::string& words) {
  const std::size_t open = words.find('(');
  return words.starts_with("mixbench") && open != std::string::npos && words.find('.') > open &&
         (words.find(' ') >= open - 1 || words.find("(v") != std::string::npos);
}

// "mixbench-ocl/read-only (v0.02)". The CUDA program once had no suffix.
v1::Result result_for_banner(const std::string& banner) {
  const std::string program = banner.substr(0, banner.find_first_of("/ ("));
  const std::string suffix = program.substr(std::min(program.find('-'), program.size() - 1) + 1);
  v1::Result result;
  result.set_backend(suffix == "ocl" ? "opencl" : suffix);
  if (suffix.empty()) {
    result.set_backend("cuda");
  }
  if (const std::size_t open = banner.find('('); !banner.substr(open).starts_with("()")) {
    (*result.mutable_environment())["mixbench_version"] =
        banner.substr(open + 1, banner.find(')', open) - open - 1);
  }
  // The older read-write kernel solves another problem.
  if (banner.find("/alternating") != std::string::npos) {
    (*result.mutable_params())["access"] = "alternating";
  }
  return result;
}

void note_setting(const std::string& name, const std::string& value, v1::Result& shared) {
  static const std::map<std::string, std::string> environment_keys{
      {"driver version", "driver_version"},  {"cuda driver version", "driver_version"},
      {"opencl version", "runtime_version"}, {"gpu clock rate", "gpu_clock"},
      {"memory clock rate", "memory_clock"}, {"total global mem", "device_memory"},
      {"ecc enabled", "ecc_enabled"},        {"total threads", "threads"}};
  if (name == "device") {
    shared.mutable_device()->set_model(value);
  } else if (name == "platform") {
    shared.set_platform(value);
  } else if (name == "buffer size" || name == "working memory size") {
    // Its MB are binary.
    const auto bytes = parse_bytes(boost::replace_last_copy(value, "MB", "MiB"));
    (*shared.mutable_params())["buffer-size"] = bytes ? fmt::format("{:.0f}", *bytes) : value;
  } else if (const auto key = environment_keys.find(name); key != environment_keys.end()) {
    (*shared.mutable_environment())[key->second] = value;
  }
}

// One table, from the line after its "CSV data" rule to the rule that closes it.
class MixbenchTable {
 public:
  MixbenchTable(ImportFile& file, v1::Result shared) : file_(file), shared_(std::move(shared)) {
    shared_.set_workload("mixbench");
    shared_.set_variant("original");
    shared_.set_status(v1::RESULT_STATUS_OK);
    // Without the banner, only the CPU's program counts threads.
    if (shared_.backend().empty() && shared_.environment().contains("threads")) {
      shared_.set_backend("cpu");
    }
    shared_.mutable_device()->set_name(shared_.backend() == "cpu" ? "cpu" : "gpu:0");
  }

  void read(const ResultSink& sink) {
    read_groups(mixbench_cells(next_line()));
    check_titles(mixbench_cells(next_line()));
    for (std::string line = next_line(); !line.starts_with("---"); line = next_line()) {
      read_row(mixbench_cells(line));
    }
    if (results_.empty()) {
      file_.refuse("the table has no measurements");
    }
    for (auto& [result, line] : results_) {
      // To two decimals, a point may be the same in two runs; the whole table is not.
      (*result.mutable_details())["table_checksum"] = fmt::format("{:08x}", checksum_);
      sink(std::move(result), line);
    }
  }

 private:
  std::string next_line() {
    auto line = file_.take_line();
    if (!line) {
      file_.refuse(
          "the file ends before the line of dashes that closes the table; is it cut short?");
    }
    return *std::move(line);
  }

  void read_groups(const std::vector<std::string>& cells) {
    static const std::map<std::string, std::string> by_title{
        {"single precision ops", "fp32"},
        {"packed single precision ops", "fp32x2"},
        {"double precision ops", "fp64"},
        {"half precision ops", "fp16"},
        {"integer operations", "int32"}};
    for (std::size_t column = 1; column < cells.size(); column += columns_in_group) {
      const auto group = by_title.find(plain_words(cells[column]));
      if (group == by_title.end() || std::ranges::count(precisions_, group->second) != 0) {
        file_.refuse(
            fmt::format("the group of columns '{:.80}' is unknown or repeated", cells[column]));
      }
      precisions_.push_back(group->second);
    }
    if (precisions_.empty()) {
      file_.refuse("expected a header such as 'Experiment ID, Single Precision ops,,,,'");
    }
  }

  void check_width(const std::vector<std::string>& cells) const {
    const std::size_t expected = 1 + (columns_in_group * precisions_.size());
    if (cells.size() != expected) {
      file_.refuse(fmt::format(
          "there are {} values between commas where the header has {}{}", cells.size(), expected,
          cells.size() > expected ? "; is a comma used as a decimal point?" : ""));
    }
  }

  void check_titles(const std::vector<std::string>& cells) const {
    static constexpr std::array<std::string_view, columns_in_group> endings{"ops/byte", "ex.time",
                                                                            "ops", "gb/sec"};
    check_width(cells);
    for (std::size_t column = 1; column < cells.size(); ++column) {
      if (!boost::iends_with(cells[column], endings.at((column - 1) % columns_in_group))) {
        file_.refuse(
            fmt::format("column {} is '{:.80}'; each group has operations per byte, "
                        "ex.time, GFLOPS or GIOPS, and GB/sec",
                        column + 1, cells[column]));
      }
    }
  }

  // Nothing for what mixbench prints where a device lacks the type.
  [[nodiscard]] std::optional<double> figure(std::string cell) const {
    boost::to_lower(cell);
    const std::string word = boost::trim_left_copy_if(cell, boost::is_any_of("+-"));
    if (word == "inf" || word == "nan" || word == "nan(ind)") {
      return std::nullopt;
    }
    const auto number = parse_number(boost::replace_first_copy(cell, "d", "e"));
    if (!number || *number < 0) {
      file_.refuse(fmt::format("'{:.40}' is not a number of 0 or more", cell));
    }
    return number;
  }

  void read_row(const std::vector<std::string>& cells) {
    if (cells.empty()) {
      return;
    }
    check_width(cells);
    const double iterations = figure(cells[0]).value_or(0.5);
    if (iterations != std::floor(iterations)) {
      file_.refuse(fmt::format("'{:.40}' is not a count of iterations", cells[0]));
    }
    for (std::size_t group = 0; group < precisions_.size(); ++group) {
      std::array<std::optional<double>, columns_in_group> figures;
      for (std::size_t i = 0; i < figures.size(); ++i) {
        figures.at(i) = figure(cells[1 + (group * columns_in_group) + i]);
      }
      const auto& [intensity, time_ms, giga_operations, gigabytes] = figures;
      if (!giga_operations && !gigabytes) {
        continue;
      }
      // The last row of "alternating" moves no bytes, so its operations per byte are infinite.
      if ((!intensity && gigabytes != 0.0) || !time_ms || !giga_operations || !gigabytes) {
        file_.refuse(fmt::format("only some of the {} values are numbers", precisions_[group]));
      }
      add_point(precisions_[group], iterations,
                {intensity.value_or(INFINITY), *time_ms, *giga_operations, *gigabytes});
    }
  }

  void add_point(const std::string& precision, double iterations,
                 const std::array<double, columns_in_group>& figures) {
    if (results_.size() == most_mixbench_results) {
      file_.refuse(fmt::format("a table has at most {} measurements", most_mixbench_results));
    }
    const auto& [intensity, time_ms, giga_operations, gigabytes] = figures;
    v1::Result& result = results_.emplace_back(shared_, file_.line()).first;
    (*result.mutable_params())["precision"] = precision;
    (*result.mutable_params())["iterations"] = fmt::format("{:.0f}", iterations);
    auto& metrics = *result.mutable_metrics();
    if (std::isfinite(intensity)) {
      metrics["flops_per_byte"] = intensity;
    }
    // A figure that was rounded to 0.00 is as good as unknown.
    if (gigabytes > 0) {
      metrics["bytes_per_s"] = std::round(gigabytes * 1e9);
    }
    if (giga_operations > 0) {
      v1::Headline& headline = *result.mutable_headline();
      headline.set_metric("flops_per_s");
      headline.set_unit("FLOP/s");
      headline.set_direction(v1::DIRECTION_HIGHER_IS_BETTER);
      headline.set_value(metrics["flops_per_s"] = std::round(giga_operations * 1e9));
    }
    if (time_ms > 0) {
      result.mutable_timing()->set_median_s(time_ms / 1e3);
      result.mutable_timing()->set_min_s(time_ms / 1e3);
      result.mutable_timing()->set_sample_count(1);
      result.mutable_timing()->set_batch_size(1);
    }
    const std::string text =
        fmt::format("{} {} {};", precision, iterations, fmt::join(figures, " "));
    const std::vector<Bytef> bytes(text.begin(), text.end());
    checksum_ = ::crc32_z(checksum_, bytes.data(), bytes.size());
  }

  ImportFile& file_;
  v1::Result shared_;
  std::vector<std::string> precisions_;
  // Each with its line.
  std::vector<std::pair<v1::Result, std::size_t>> results_;
  uLong checksum_ = 0;
};

}  // namespace

bool read_mixbench_output(ImportFile& file, const ResultSink& sink) {
  v1::Result shared;
  bool has_table = false;
  bool awaits_table = false;
  while (!at_google_benchmark(file) && file.skip_blanks()) {
    const std::string line = valid_utf8(file.take_line().value_or(""));
    const std::string words = plain_words(line);
    const std::size_t colon = line.find(':');
    if (is_mixbench_banner(words)) {
      shared = result_for_banner(words);
      awaits_table = true;
    } else if (words.starts_with("---") && words.find("csv data") != std::string::npos) {
      if (has_table && !awaits_table) {
        file.refuse("this table lacks the lines from 'mixbench (v...)' on, which name its device");
      }
      MixbenchTable(file, shared).read(sink);
      has_table = true;
      awaits_table = false;
    } else if (boost::contains(line, R"("real_time":)") ||
               boost::contains(line, R"("series_key":)")) {
      file.refuse(
          "this is part of a result, but of no JSON document that begins a line above it; "
          "an export must be in a file of its own");
    } else if (colon != std::string::npos) {
      note_setting(plain_words(line.substr(0, colon)), boost::trim_copy(line.substr(colon + 1)),
                   shared);
    }
  }
  if (awaits_table) {
    file.refuse("mixbench's output ends before its 'CSV data' table; is it cut short?");
  }
  return has_table;
}

}  // namespace benchd::client
