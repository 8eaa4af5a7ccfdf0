#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A report that CI systems read. Any text may go in: it is escaped here.
namespace benchd::client {

struct JunitCase {
  enum class Outcome : std::uint8_t { passed, failed, skipped };

  // CI systems group cases by it.
  std::string class_name;
  std::string name;
  Outcome outcome = Outcome::passed;
  // Of a failure, in a word: "slower".
  std::string type;
  std::string message;
  // Further lines. A skipped case shows none.
  std::vector<std::string> details;
};

// CI systems reject one with no case.
struct JunitSuite {
  std::string name;
  std::vector<JunitCase> cases;
};

std::string junit_report(const std::vector<JunitSuite>& suites);

}  // namespace benchd::client
