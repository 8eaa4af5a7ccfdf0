#include "common/wording/acceptance_report.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "common/text/units.h"
#include "common/version.h"
#include "common/wording/svg.h"
#include "common/wording/telemetry.h"
#include "common/wording/text.h"

namespace benchd {
namespace {

constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Acceptance test</title>
<style>
body { font: 10pt/1.4 Helvetica, Arial, sans-serif; max-width: 60em; margin: 2em auto; padding: 0 1em; }
section + section { break-before: page; }
h2, h3 { break-after: avoid; }
table { border-collapse: collapse; width: 100%; margin: 0.5em 0; }
th, td { border-bottom: 1px solid #ccc; padding: 0.2em 0.5em; text-align: left; vertical-align: top; }
tr, svg, .failure { break-inside: avoid; }
svg { width: 33%; height: auto; }
code { overflow-wrap: anywhere; }
.passed { color: #0a6b2d; } .failed { color: #b3140f; font-weight: bold; } .not { color: #7a5a00; }
td.passed, td.failed, td.not { white-space: nowrap; }
.failure { border-left: 4px solid #b3140f; padding-left: 0.8em; }
@media print { body { margin: 0; max-width: none; font-size: 9pt; } }
</style></head><body>
)";

using Cells = std::vector<std::string>;

std::string element(std::string_view tag, const std::string& text,
                    std::string_view attributes = "") {
  return fmt::format("<{0}{1}>{2}</{0}>\n", tag, attributes, xml_text(text));
}

std::string html_row(std::string_view tag, const Cells& cells) {
  std::string row = "<tr>";
  for (const std::string& cell : cells) {
    row += element(tag, cell);
  }
  return row + "</tr>\n";
}

std::string html_table(const Cells& titles, const std::string& rows) {
  return fmt::format("<table><thead>{}</thead>\n{}</table>\n", html_row("th", titles), rows);
}

// The first word of the outcome is its class.
std::string class_of(v1::Outcome outcome) {
  return fmt::format(R"( class="{}")", outcome_word(outcome));
}

std::string utc_time(const google::protobuf::Timestamp& time) {
  using google::protobuf::util::TimeUtil;
  return TimeUtil::ToString(TimeUtil::SecondsToTimestamp(time.seconds()));
}

std::vector<const v1::Result*> results_on(const v1::NodeAcceptance& node,
                                          const v1::Device& device) {
  std::vector<const v1::Result*> results;
  for (const v1::Result& result : node.results()) {
    if (result.device().id() == device.id()) {
      results.push_back(&result);
    }
  }
  return results;
}

std::string circumstances_of(const v1::Device& device,
                             const std::vector<const v1::Result*>& results) {
  std::vector<std::string> parts{"id " + device.id()};
  for (const char* name :
       {"driver_version", "vbios_version", "microcode", "power_limit_w", "kernel"}) {
    if (!results.empty() && results.front()->environment().contains(name)) {
      parts.push_back(fmt::format("{} {}", name, results.front()->environment().at(name)));
    }
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string inventory_table(const v1::NodeAcceptance& node) {
  std::string rows;
  for (const v1::Device& device : node.devices()) {
    const v1::DeviceSpec& spec = device.spec();
    rows += html_row(
        "td",
        {device.name(), device.model(),
         spec.has_serial_number() ? spec.serial_number() : "not readable", device.pci_address(),
         spec.has_compute_units() ? std::to_string(spec.compute_units()) : "",
         spec.has_memory_bytes() ? format_bytes(static_cast<double>(spec.memory_bytes())) : ""});
    rows += "<tr><td></td>" +
            element("td", circumstances_of(device, results_on(node, device)), R"( colspan="5")") +
            "</tr>\n";
  }
  return html_table({"Device", "Model", "Serial number", "PCI", "Cores or SMs", "Memory"}, rows);
}

std::string failures_in_html(const v1::NodeAcceptance& node) {
  std::string html;
  for (const v1::AcceptanceCheck& check : node.checks()) {
    if (check.outcome() != v1::OUTCOME_FAILED) {
      continue;
    }
    html += R"(<div class="failure">)" + element("h3", subject_of(check) + " " + check.name()) +
            element("p", "Found: " + check.finding()) + element("p", "Remedy: " + check.remedy());
    if (!check.command().empty()) {
      html += "<p>To reproduce it, on the node: " + element("code", check.command()) + "</p>";
    }
    html += "</div>\n";
  }
  return html.empty() ? "" : element("h2", "Failures") + html;
}

std::string checks_table(const v1::NodeAcceptance& node) {
  std::string rows;
  for (const v1::AcceptanceCheck& check : node.checks()) {
    rows += "<tr>" + element("td", subject_of(check)) + element("td", check.name()) +
            element("td", outcome_word(check.outcome()), class_of(check.outcome())) +
            element("td", check.finding()) + "</tr>\n";
  }
  return html_table({"Device", "Check", "Outcome", "Finding, and its limit"}, rows);
}

// Empty if the timeline lacks that quantity. Its axes start from 0.
std::string timeline_chart(const v1::Timeline& timeline, const std::string& title,
                           const std::string& unit, double (v1::TimelinePoint::*quantity)() const) {
  constexpr Box plot{.left = 96, .top = 38, .right = 350, .bottom = 170};
  double highest = 0;
  double last_s = 0;
  for (const v1::TimelinePoint& point : timeline.points()) {
    highest = std::max(highest, (point.*quantity)());
    last_s = std::max(last_s, point.time_s());
  }
  if (highest <= 0 || last_s <= 0) {
    return "";
  }
  const auto y_of = [&](double value) {
    return std::lerp(plot.bottom, plot.top, value / highest / 1.1);
  };
  std::string points;
  for (const v1::TimelinePoint& point : timeline.points()) {
    if (const double value = (point.*quantity)(); value > 0) {
      points += fmt::format("{:.1f},{:.1f} ",
                            std::lerp(plot.left, plot.right, point.time_s() / last_s), y_of(value));
    }
  }
  SvgCanvas canvas;
  canvas.add_title(plot, title);
  canvas.add_frame(plot);
  canvas.add_y_tick(plot, plot.bottom, "0");
  for (const double value : {highest / 2, highest}) {
    canvas.add_y_tick(plot, y_of(value), format_rate(value, unit));
  }
  canvas.add_x_tick(plot, plot.left, "0");
  canvas.add_x_tick(plot, plot.right, format_seconds(last_s));
  canvas.add(R"(<polyline points="{}" fill="none" stroke="#1f5fa8" stroke-width="1.5"/>)", points);
  std::string svg = svg_document(380, 200, canvas.markup());
  svg.pop_back();  // a line break would be a gap between charts
  return svg;
}

std::string charts_of(const std::vector<const v1::Result*>& results) {
  using Point = v1::TimelinePoint;
  std::string html;
  for (const v1::Result* result : results) {
    const v1::Timeline& timeline = result->timeline();
    const std::string& name = result->workload();
    if (name == "burn" || name == "memtest") {
      html += timeline_chart(timeline, name + ": rate", result->headline().unit(), &Point::rate) +
              timeline_chart(timeline, name + ": power", "W", &Point::power_w) +
              timeline_chart(timeline, name + ": temperature", "°C", &Point::temperature_c);
    }
    if (name == "burn") {
      html += timeline_chart(timeline, "burn: clock", "Hz", &Point::clock_hz);
    }
  }
  return html;
}

std::string counters_table(const std::vector<const v1::Result*>& results) {
  std::vector<const v1::Telemetry*> read;
  for (const v1::Result* result : results) {
    if (result->telemetry().has_counters_after()) {
      read.push_back(&result->telemetry());
    }
  }
  if (read.empty()) {
    return element("p", "None of its counters could be read.");
  }
  const auto first = describe_counters(read.front()->counters_before());
  std::map<std::string, std::string> before(first.begin(), first.end());
  std::string rows;
  for (const auto& [name, after] : describe_counters(read.back()->counters_after())) {
    rows += html_row("td", {name, before[name], after});
  }
  return html_table({"Counter", "Before", "After"}, rows);
}

std::string node_section(const v1::NodeAcceptance& node) {
  std::string html = element("h1", "Acceptance test of " + node.node()) +
                     element("h2", node.summary(), class_of(node.outcome()));
  if (node.results().empty()) {
    return html;
  }
  html += element("p", fmt::format("Level {}, from {} to {}. Submission {}; report by benchd {}.",
                                   node.level(), utc_time(node.started_at()),
                                   node.has_finished_at() ? utc_time(node.finished_at()) : "now",
                                   node.request_id(), version()));
  html += failures_in_html(node) + element("h2", "Inventory") + inventory_table(node) +
          element("h2", "Checks") + checks_table(node);
  for (const v1::Device& device : node.devices()) {
    const std::vector<const v1::Result*> results = results_on(node, device);
    html += element("h2", device.name() + " " + device.model()) + charts_of(results) +
            counters_table(results);
  }
  return html;
}

}  // namespace

std::string outcome_word(v1::Outcome outcome) {
  if (outcome == v1::OUTCOME_PASSED) {
    return "passed";
  }
  return outcome == v1::OUTCOME_FAILED ? "failed" : "not tested";
}

std::string subject_of(const v1::AcceptanceCheck& check) {
  return check.has_device() ? check.device().name() : "node";
}

std::string acceptance_as_html(const v1::GetAcceptanceResponse& all) {
  std::string html(page_head);
  for (const v1::NodeAcceptance& node : all.nodes()) {
    html += "<section>\n" + node_section(node) + "</section>\n";
  }
  return html + "</body></html>\n";
}

}  // namespace benchd
