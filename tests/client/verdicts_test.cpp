#include <gmock/gmock.h>

#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

#include "client/commands/check/report.h"
#include "common/model/json.h"

namespace benchd::client {
namespace {

v1::CheckHealthResponse sample_verdicts() {
  v1::CheckHealthResponse response;
  parse_json(R"({"devices": [
    {"node": "=<a>&\"\u001b", "device": {"id": "uuid-1", "name": "gpu:1", "model": "G"},
     "pci_address": "0000:01:00.0", "verdict": "VERDICT_SLOWER", "needs_attention": true,
     "reason": "]]></failure>", "change": -0.125,
     "environment_changes": [{"name": "driver_version", "before": "550", "after": "560"}]},
    {"node": "b", "verdict": "VERDICT_INCONCLUSIVE"}, {"node": "c", "verdict": "VERDICT_OK"}]})",
             response);
  return response;
}

boost::property_tree::ptree junit_suite(bool strict) {
  std::stringstream stream;
  Console console(stream);
  print_verdicts_as_junit(sample_verdicts(), strict, console);
  boost::property_tree::ptree tree;
  read_xml(stream, tree);
  return tree.get_child("testsuites.testsuite");
}

TEST(VerdictReport, ADeviceIsOneLine) {
  std::ostringstream stream;
  Console console(stream);
  print_verdicts(sample_verdicts(), false, console);
  EXPECT_THAT(stream.str(),
              testing::ContainsRegex("gpu:1 +G +slower +-12.5% [^\n]*driver_version 550 "
                                     "→ 560 .uuid-1, PCI 0000:01:00.0.\n"));
  EXPECT_THAT(stream.str(), testing::Not(testing::HasSubstr("\x1b")));
}

TEST(VerdictReport, JunitKeepsNamesAsTextAndFailsAsTheExitStatusDoes) {
  const boost::property_tree::ptree suite = junit_suite(false);
  EXPECT_EQ(suite.count("testcase"), 3);
  EXPECT_EQ(suite.get<int>("<xmlattr>.failures"), 1);
  EXPECT_EQ(suite.get<int>("<xmlattr>.skipped"), 1);
  EXPECT_EQ(suite.get<std::string>("testcase.<xmlattr>.classname"), "=<a>&\"\\x1b");
  EXPECT_THAT(suite.get<std::string>("testcase.failure.<xmlattr>.message"),
              testing::StartsWith("slower: ]]></failure>"));
  EXPECT_EQ(junit_suite(true).get<int>("<xmlattr>.failures"), 2);
}

TEST(VerdictReport, CsvHoldsNoFormula) {
  std::ostringstream stream;
  Console console(stream);
  print_verdicts_as_csv(sample_verdicts(), false, console);
  EXPECT_THAT(stream.str(), testing::HasSubstr("\r\n\"'=<a>"));
  EXPECT_THAT(stream.str(), testing::HasSubstr(",slower,true,-0.125,"));
}

std::string drain_reason_for(const std::string& verdict, bool needs_attention) {
  v1::CheckHealthResponse response;
  parse_json(R"({"devices": [{"device": {"name": "gpu:1"}, "reason": "why",
                              "verdict": "VERDICT_)" +
                 verdict + R"("}]})",
             response);
  response.mutable_devices(0)->set_needs_attention(needs_attention);
  return drain_reason(response);
}

TEST(DrainReason, OnlyAFaultOrAConfirmedSlowDownGivesOne) {
  EXPECT_EQ(drain_reason_for("FAULTY", true), "gpu:1 faulty: why");
  EXPECT_EQ(drain_reason_for("MISSING", true), "gpu:1 missing: why");
  EXPECT_EQ(drain_reason_for("SLOWER", true), "gpu:1 slower: why");
  EXPECT_EQ(drain_reason_for("OUTLIER", true), "gpu:1 outlier: why");
  for (const char* verdict : {"OK", "FASTER", "INCONCLUSIVE", "OUTLIER"}) {
    EXPECT_EQ(drain_reason_for(verdict, false), "") << verdict;
  }
}

}  // namespace
}  // namespace benchd::client
