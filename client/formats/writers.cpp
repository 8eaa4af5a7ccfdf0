#include "client/formats/writers.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include <array>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <vector>

#include "client/output/labels.h"
#include "client/output/markup.h"
#include "common/error.h"
#include "common/model/json.h"
#include "common/text/units.h"
#include "common/version.h"

namespace benchd::client {
namespace {

// Stops an export of any length at the first write that fails.
void write_exported(Console& console, const std::string& text) {
  if (!(console.raw() << text)) {
    fail(ErrorKind::internal, "cannot write the output; is its disk full?");
  }
}

// Those that say what ran, and not how it was observed.
std::vector<std::string> defining_parameters(const v1::Result& result, const Catalogue& catalogue,
                                             char separator) {
  const v1::Workload& workload = catalogue.find(result.workload());
  std::vector<std::string> pairs;
  for (const auto& [name, value] : sorted(result.params())) {
    if (find_parameter(workload, name).role() != v1::PARAMETER_ROLE_MEASUREMENT) {
      pairs.push_back(fmt::format("{}{}{}", name, separator, value));
    }
  }
  return pairs;
}

std::string markdown_row(const v1::Result& result, const Catalogue& catalogue) {
  const v1::Headline& headline = result.headline();
  const bool has_rate = result.has_headline() && !(headline.unit() == "s" && result.has_timing());
  const std::string rate = headline.unit() == "s" ? format_seconds(headline.value())
                                                  : format_rate(headline.value(), headline.unit());
  const std::string verdict = validation_label(result).text;
  std::string row = "|";
  for (const std::string& cell :
       {local_time(result.started_at()), result.node(), result.device().name(),
        result.device().model(), result.workload(), result.backend(), result.variant(),
        fmt::format("{}", fmt::join(defining_parameters(result, catalogue, '='), " ")),
        median_time(result), uncertainty(result), has_rate ? rate : "",
        result.error().empty() ? verdict : fmt::format("{}: {}", verdict, result.error()),
        fmt::format("{}", fmt::join(result.flags(), ", ")), join_pairs(result.tags())}) {
    row += fmt::format(" {} |", markdown_text(cell));
  }
  return row + '\n';
}

// What a name says of where a result ran. Imported GPUs of different models may share it.
using NamedPlace = std::array<std::string, 5>;

NamedPlace named_place(const v1::Result& result) {
  return {result.node(), result.workload(), result.device().name(), result.backend(),
          result.platform()};
}

// Of a benchmark that was imported from aggregates alone, it is only among the metrics.
std::optional<double> real_time_of(const v1::Result& result) {
  if (result.has_timing()) {
    return result.timing().median_s();
  }
  const auto found = result.metrics().find("real_time_s");
  return found == result.metrics().end() ? std::nullopt : std::optional(found->second);
}

// The same for the same case in another export, since that is how tools pair them.
std::string google_benchmark_name(const v1::Result& result, const Catalogue& catalogue,
                                  bool with_node, bool with_model) {
  std::vector<std::string> parts;
  if (result.workload() == "google-benchmark" && result.params().contains("name")) {
    parts = {result.params().at("name")};
  } else {
    parts = {result.workload(), result.device().name(), result.backend(), result.platform(),
             result.variant()};
    std::ranges::move(defining_parameters(result, catalogue, ':'), std::back_inserter(parts));
  }
  parts.insert(parts.begin(), with_model ? result.device().model() : "");
  parts.insert(parts.begin(), with_node ? result.node() : "");
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, "/"));
}

nlohmann::json google_benchmark_entry(const v1::Result& result, const std::string& name,
                                      double seconds) {
  constexpr double nanoseconds = 1e9;
  const v1::Timing& timing = result.timing();
  const auto& metrics = result.metrics();
  nlohmann::json entry = nlohmann::json::object();
  for (const auto& [metric, value] : metrics) {
    if (metric == "bytes_per_s" || metric == "items_per_s") {
      entry[metric + "econd"] = value;
    } else if (metric != "real_time_s" && metric != "cpu_time_s") {
      entry[metric] = value;
    }
  }
  entry["name"] = name;
  entry["run_name"] = name;
  entry["run_type"] = "iteration";
  entry["repetition_index"] = result.repetition();
  entry["iterations"] =
      std::uint64_t{std::max(timing.sample_count(), 1U)} * std::max(timing.batch_size(), 1U);
  entry["real_time"] = seconds * nanoseconds;
  // compare.py cannot do without it.
  entry["cpu_time"] =
      (metrics.contains("cpu_time_s") ? metrics.at("cpu_time_s") : seconds) * nanoseconds;
  entry["time_unit"] = "ns";
  return entry;
}

// Escapes all but ASCII, so that nothing in it acts on a terminal.
std::string ascii_json(const nlohmann::json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
}

}  // namespace

void write_json_lines(Listing<v1::Result>& results, Console& console) {
  results.for_each([&](v1::Result result) {
    result.clear_roofline();  // it is not stored, and depends on what else the server holds
    write_exported(console, to_json_line(result));
  });
}

void write_markdown(Listing<v1::Result>& results, const Catalogue& catalogue, Console& console) {
  write_exported(console,
                 "| started | node | device | model | workload | back end | variant | parameters "
                 "| time | 95% | rate | result | flags | tags |\n"
                 "|---|---|---|---|---|---|---|---|--:|--:|--:|---|---|---|\n");
  results.for_each(
      [&](const v1::Result& result) { write_exported(console, markdown_row(result, catalogue)); });
}

std::uint64_t write_google_benchmark(Listing<v1::Result>& results, const Catalogue& catalogue,
                                     Console& console) {
  std::optional<std::string> first_node;
  bool several_nodes = false;
  std::map<NamedPlace, std::set<std::string>> models;
  results.for_each([&](const v1::Result& result) {
    several_nodes = several_nodes || first_node.value_or(result.node()) != result.node();
    first_node = result.node();
    models[named_place(result)].insert(result.device().model());
  });
  using google::protobuf::util::TimeUtil;
  nlohmann::json context;
  context["date"] =
      TimeUtil::ToString(TimeUtil::SecondsToTimestamp(TimeUtil::GetCurrentTime().seconds()));
  context["host_name"] = several_nodes ? "" : first_node.value_or("");
  context["executable"] = fmt::format("benchd {}", version());
  context["caches"] = nlohmann::json::array();
  write_exported(console,
                 fmt::format("{{\n\"context\": {},\n\"benchmarks\": [", ascii_json(context)));

  std::uint64_t left_out = 0;
  std::string_view separator = "\n";
  results.for_each([&](const v1::Result& result) {
    const std::optional<double> seconds = real_time_of(result);
    if (!seconds) {
      ++left_out;
      return;
    }
    const std::string name = google_benchmark_name(result, catalogue, several_nodes,
                                                   models[named_place(result)].size() > 1);
    write_exported(console,
                   fmt::format("{}{}", std::exchange(separator, ",\n"),
                               ascii_json(google_benchmark_entry(result, name, *seconds))));
  });
  write_exported(console, "\n]}\n");
  return left_out;
}

}  // namespace benchd::client
