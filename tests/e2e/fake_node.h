#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/e2e/support/daemon.h"

namespace benchd::e2e {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

// Whether benchctl exited so, having said this on standard error. A failure shows all it said.
testing::AssertionResult exited(const Outcome& outcome, int status, const std::string& saying = "");

std::vector<v1::ResultStatus> statuses(const Reply& reply);

// A line of the fake worker's journal.
struct JournalEntry {
  std::string what;    // "start", "end" or "child"
  std::string device;  // "cpu", "gpu0" or "gpu1"
  pid_t pid = 0;
  std::string label;
};

// A daemon whose only worker is fake_worker.cpp.
class FakeNode : public testing::Test {
 protected:
  explicit FakeNode(const std::string& config = "");
  void TearDown() override;

  // For this daemon, or for another on the same host.
  [[nodiscard]] DaemonOptions options(const std::string& config = "") const;

  // The words that submit the fake workload with these flags, keeping the journal.
  [[nodiscard]] Words fake(const Words& flags) const;
  Reply submit(const Words& flags) const { return daemon.ask(fake(flags)); }
  // These return the job's id. `occupy` returns once the job runs, which it does until `release`.
  std::string detach(const Words& flags) const;
  std::string occupy(const std::string& device, const std::string& label) const;
  void release(const std::string& label) const;

  [[nodiscard]] v1::Job job(const std::string& id) const;
  [[nodiscard]] std::vector<JournalEntry> journal() const;
  // "start a", "end a" and so on.
  [[nodiscard]] Words history() const;
  // Waits for such an entry, and returns its pid.
  pid_t await(const std::string& what, const std::string& label) const;

  TemporaryDirectory scratch;
  Daemon daemon;
};

}  // namespace benchd::e2e
