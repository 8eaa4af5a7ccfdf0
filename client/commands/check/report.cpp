#include "client/commands/check/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>

#include "client/output/csv.h"
#include "client/output/junit.h"
#include "client/output/labels.h"
#include "client/output/table.h"
#include "common/text/units.h"
#include "common/text/words.h"
#include "common/verdicts/findings.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

std::string verdict_word(v1::Verdict verdict) { return last_word(v1::Verdict_Name(verdict)); }

// "Judged" is a DeviceVerdict or a SeriesVerdict.
template <typename Judged>
Span verdict_label(const Judged& judged) {
  Style style = Style::caution;
  if (judged.needs_attention()) {
    style = Style::bad;
  } else if (judged.verdict() == v1::VERDICT_OK || judged.verdict() == v1::VERDICT_FASTER) {
    style = Style::good;
  }
  return {verdict_word(judged.verdict()), style};
}

template <typename Judged>
std::string change_in_percent(const Judged& judged) {
  return judged.has_change() ? fmt::format("{:+.1f}%", 100 * judged.change()) : "";
}

std::string series_title(const v1::SeriesVerdict& series) {
  std::string title =
      fmt::format("{} {}/{}", series.problem().workload(), series.backend(), series.variant());
  for (const auto* params : {&series.problem().params(), &series.execution_params()}) {
    for (const auto& [name, value] : sorted(*params)) {
      title += fmt::format(" {}={:.24}", name, value);
    }
  }
  return title;
}

void print_series_verdicts(const v1::DeviceVerdict& device, Console& console) {
  if (device.series().empty()) {
    return;
  }
  console.print({});
  console.print({{fmt::format("{} {}", device.node(), device.device().name()), Style::bold},
                 {" " + device.device().model()}});
  Table table({{"VERDICT"},
               {"CHANGE", Table::Layout::right},
               {"SINCE", Table::Layout::left, 2},
               {"RUNS", Table::Layout::right},
               {"NEWEST", Table::Layout::right, 3},
               {"KEY", Table::Layout::left, 1},
               {"SERIES", Table::Layout::wrapped}},
              2);
  for (const v1::SeriesVerdict& series : device.series()) {
    table.add_row({verdict_label(series),
                   {change_in_percent(series)},
                   {local_time(series.began_at())},
                   {std::to_string(series.run_count())},
                   {series.has_value() ? format_rate(series.value(), series.problem().unit()) : ""},
                   {series.series_key(), Style::faint},
                   {series_title(series) + ": " + explained_reason(series)}});
  }
  table.print(console);
}

std::string utc_or_empty(const google::protobuf::Timestamp& time) {
  return time.seconds() == 0 ? "" : google::protobuf::util::TimeUtil::ToString(time);
}

template <typename Judged>
std::vector<std::string> verdict_cells(const v1::DeviceVerdict& device, const Judged& judged) {
  return {device.node(),
          device.device().name(),
          device.device().model(),
          device.device().id(),
          device.pci_address(),
          verdict_word(judged.verdict()),
          judged.needs_attention() ? "true" : "false",
          judged.has_change() ? fmt::to_string(judged.change()) : "",
          utc_or_empty(judged.began_at()),
          judged.reason(),
          list_changes(judged.environment_changes()),
          list_peer_differences(judged.peer_differences())};
}

std::vector<std::string> followed_by(std::vector<std::string> cells,
                                     const std::vector<std::string>& more) {
  cells.insert(cells.end(), more.begin(), more.end());
  return cells;
}

JunitCase junit_case(const v1::DeviceVerdict& device, bool strict) {
  const v1::DeviceRef& ref = device.device();
  const std::string word = verdict_word(device.verdict());
  JunitCase made{.class_name = device.node(),
                 .name = fmt::format("{} {} ({})", ref.name(), ref.model(), ref.id()),
                 .type = word,
                 .message = fmt::format("{}: {}", word, device_finding(device))};
  if (device.has_began_at()) {
    made.details.push_back("since " + utc_or_empty(device.began_at()));
  }
  for (const v1::SeriesVerdict& series : device.series()) {
    made.details.push_back(fmt::format("{}: {}: {}", verdict_word(series.verdict()),
                                       series_title(series), explained_reason(series)));
  }
  if (fails_check(device, strict)) {
    made.outcome = JunitCase::Outcome::failed;
  } else if (device.verdict() == v1::VERDICT_INCONCLUSIVE) {
    made.outcome = JunitCase::Outcome::skipped;
  }
  return made;
}

}  // namespace

bool fails_check(const v1::DeviceVerdict& device, bool strict) {
  return device.needs_attention() || (strict && device.verdict() == v1::VERDICT_INCONCLUSIVE);
}

void print_verdicts(const v1::CheckHealthResponse& response, bool verbose, Console& console) {
  if (response.devices().empty()) {
    return;
  }
  Table table({{"NODE"},
               {"DEVICE"},
               {"MODEL", Table::Layout::left, 1},
               {"VERDICT"},
               {"CHANGE", Table::Layout::right, 2},
               {"SINCE"},
               {"FINDING", Table::Layout::wrapped}});
  for (const FindingRow& row : finding_rows(response, /*in_groups=*/!verbose)) {
    table.add_row({{row.node},
                   {row.device},
                   {row.model},
                   verdict_label(*row.first),
                   {change_in_percent(*row.first)},
                   {local_time(row.first->began_at())},
                   {row.finding}});
  }
  table.print(console);
  if (verbose) {
    for (const v1::DeviceVerdict& device : response.devices()) {
      print_series_verdicts(device, console);
    }
  }
}

void print_verdicts_as_csv(const v1::CheckHealthResponse& response, bool verbose,
                           Console& console) {
  const std::vector<std::string> titles{"node",
                                        "device",
                                        "model",
                                        "device_id",
                                        "pci_address",
                                        "verdict",
                                        "needs_attention",
                                        "change",
                                        "began_at",
                                        "reason",
                                        "environment_changes",
                                        "peer_differences"};
  if (!verbose) {
    print_csv_row(console, followed_by(titles, {"last_run_at", "series_count"}));
    for (const v1::DeviceVerdict& device : response.devices()) {
      print_csv_row(console, followed_by(verdict_cells(device, device),
                                         {utc_or_empty(device.last_run_at()),
                                          std::to_string(device.series_count())}));
    }
    return;
  }
  print_csv_row(console,
                followed_by(titles, {"series_key", "series", "run_count", "value", "unit"}));
  for (const v1::DeviceVerdict& device : response.devices()) {
    if (device.verdict() == v1::VERDICT_MISSING) {
      print_csv_row(console, followed_by(verdict_cells(device, device), {"", "", "", "", ""}));
    }
    for (const v1::SeriesVerdict& series : device.series()) {
      print_csv_row(console, followed_by(verdict_cells(device, series),
                                         {series.series_key(), series_title(series),
                                          std::to_string(series.run_count()),
                                          series.has_value() ? fmt::to_string(series.value()) : "",
                                          series.problem().unit()}));
    }
  }
}

void print_verdicts_as_junit(const v1::CheckHealthResponse& response, bool strict,
                             Console& console) {
  JunitSuite suite{.name = "benchctl check"};
  for (const v1::DeviceVerdict& device : response.devices()) {
    suite.cases.push_back(junit_case(device, strict));
  }
  if (suite.cases.empty()) {
    suite.cases.push_back(
        {.class_name = "benchd",
         .name = "suite runs",
         .outcome = strict ? JunitCase::Outcome::failed : JunitCase::Outcome::skipped,
         .type = "inconclusive",
         .message = "there are no suite runs to judge"});
  }
  console.raw() << junit_report({suite});
}

std::string drain_reason(const v1::CheckHealthResponse& response) {
  constexpr auto warrants_draining = &v1::DeviceVerdict::needs_attention;
  const auto gravest = std::ranges::find_if(response.devices(), warrants_draining);
  if (gravest == response.devices().end()) {
    return "";
  }
  const auto others = std::ranges::count_if(response.devices(), warrants_draining) - 1;
  return fmt::format("{} {}: {}{}", gravest->device().name(),
                     last_word(v1::Verdict_Name(gravest->verdict())), gravest->reason(),
                     others == 0 ? "" : fmt::format("; and {} more", others));
}

}  // namespace benchd::client
