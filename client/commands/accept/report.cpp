#include "client/commands/accept/report.h"

#include <fmt/format.h>

#include "client/output/csv.h"
#include "client/output/junit.h"
#include "client/output/table.h"

namespace benchd::client {
namespace {

Style style_of_outcome(v1::Outcome outcome) {
  if (outcome == v1::OUTCOME_PASSED) {
    return Style::good;
  }
  return outcome == v1::OUTCOME_FAILED ? Style::bad : Style::caution;
}

void print_failures(const v1::NodeAcceptance& node, Console& console) {
  for (const v1::AcceptanceCheck& check : node.checks()) {
    if (check.outcome() != v1::OUTCOME_FAILED) {
      continue;
    }
    console.print({{fmt::format("{} {}", subject_of(check), check.name()), Style::bad}});
    Table table = definition_table();
    table.add_row({{"found", Style::faint}, {check.finding()}});
    table.add_row({{"remedy", Style::faint}, {check.remedy()}});
    table.print(console);
    if (!check.command().empty()) {
      console.print({{"  again   ", Style::faint}, {check.command()}});
    }
  }
}

}  // namespace

void print_acceptance_tables(const v1::GetAcceptanceResponse& all, Console& console) {
  for (const v1::NodeAcceptance& node : all.nodes()) {
    if (all.nodes_size() > 1) {
      console.print({{node.node(), Style::bold}});
    }
    Table table({{"DEVICE"}, {"CHECK"}, {"OUTCOME"}, {"FINDING", Table::Layout::wrapped}});
    for (const v1::AcceptanceCheck& check : node.checks()) {
      table.add_row({{subject_of(check)},
                     {check.name()},
                     {outcome_word(check.outcome()), style_of_outcome(check.outcome())},
                     {check.finding()}});
    }
    table.print(console);
    console.print({});
    if (node.outcome() == v1::OUTCOME_FAILED) {
      print_failures(node, console);
      console.print({});
    }
  }
  for (const v1::NodeAcceptance& node : all.nodes()) {
    console.print({{node.summary(), style_of_outcome(node.outcome())}});
  }
}

void print_acceptance_as_csv(const v1::GetAcceptanceResponse& all, Console& console) {
  print_csv_row(console, {"node", "device", "check", "outcome", "finding", "value", "limit", "unit",
                          "remedy", "command"});
  for (const v1::NodeAcceptance& node : all.nodes()) {
    for (const v1::AcceptanceCheck& check : node.checks()) {
      print_csv_row(
          console, {node.node(), check.device().name(), check.name(), outcome_word(check.outcome()),
                    check.finding(), check.has_value() ? fmt::to_string(check.value()) : "",
                    check.has_limit() ? fmt::to_string(check.limit()) : "", check.unit(),
                    check.remedy(), check.command()});
    }
  }
}

std::string acceptance_as_junit(const v1::GetAcceptanceResponse& all) {
  std::vector<JunitSuite> suites;
  for (const v1::NodeAcceptance& node : all.nodes()) {
    suites.push_back({.name = "benchctl accept: " + node.node()});
    for (const v1::AcceptanceCheck& check : node.checks()) {
      JunitCase one{.class_name = node.node() + "." + subject_of(check),
                    .name = check.name(),
                    .message = check.finding()};
      if (check.outcome() == v1::OUTCOME_FAILED) {
        one.outcome = JunitCase::Outcome::failed;
        one.type = "failed";
        one.details = {check.remedy(), check.command()};
      } else if (check.outcome() != v1::OUTCOME_PASSED) {
        one.outcome = JunitCase::Outcome::skipped;
      }
      suites.back().cases.push_back(std::move(one));
    }
  }
  return junit_report(suites);
}

}  // namespace benchd::client
