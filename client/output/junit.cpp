#include "client/output/junit.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/output/markup.h"

namespace benchd::client {
namespace {

std::string junit_outcome(const JunitCase& one) {
  const std::string message = xml_text(one.message);
  std::string details;
  for (const std::string& line : one.details) {
    details += xml_text(line) + '\n';
  }
  switch (one.outcome) {
    case JunitCase::Outcome::failed:
      return fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", xml_text(one.type),
                         message, details);
    case JunitCase::Outcome::skipped:
      return fmt::format(R"(<skipped message="{}"/>)", message);
    case JunitCase::Outcome::passed:
      break;
  }
  return fmt::format("<system-out>{}\n{}</system-out>", message, details);
}

std::string junit_counts(const std::vector<JunitCase>& cases) {
  return fmt::format(R"(tests="{}" failures="{}" errors="0" skipped="{}")", cases.size(),
                     std::ranges::count(cases, JunitCase::Outcome::failed, &JunitCase::outcome),
                     std::ranges::count(cases, JunitCase::Outcome::skipped, &JunitCase::outcome));
}

}  // namespace

std::string junit_report(const std::vector<JunitSuite>& suites) {
  std::string body;
  std::vector<JunitCase> all;
  for (const JunitSuite& suite : suites) {
    body += fmt::format("  <testsuite name=\"{}\" {}>\n", xml_text(suite.name),
                        junit_counts(suite.cases));
    for (const JunitCase& one : suite.cases) {
      body +=
          fmt::format("    <testcase classname=\"{}\" name=\"{}\">\n      {}\n    </testcase>\n",
                      xml_text(one.class_name), xml_text(one.name), junit_outcome(one));
      all.push_back({.outcome = one.outcome});
    }
    body += "  </testsuite>\n";
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n{}</testsuites>\n",
      junit_counts(all), body);
}

}  // namespace benchd::client
