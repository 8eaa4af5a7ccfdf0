#include "tests/e2e/fake_node.h"

#include <iostream>
#include <sstream>

namespace benchd::e2e {

testing::AssertionResult exited(const Outcome& outcome, int status, const std::string& saying) {
  return testing::AssertionResult(outcome.status == status &&
                                  outcome.err.find(saying) != std::string::npos)
         << "status " << outcome.status << ", and on standard error:\n"
         << outcome.err;
}

std::vector<v1::ResultStatus> statuses(const Reply& reply) {
  std::vector<v1::ResultStatus> all;
  all.reserve(reply.results.size());
  for (const v1::Result& result : reply.results) {
    all.push_back(result.status());
  }
  return all;
}

FakeNode::FakeNode(const std::string& config) : daemon(options(config)) {}

void FakeNode::TearDown() {
  if (HasFailure()) {
    std::cerr << "The daemon's log:\n" << daemon.log();
  }
}

DaemonOptions FakeNode::options(const std::string& config) const {
  return {.worker_directory = installed("libexec/benchd/tests/fake-workers"),
          .lock_directory = scratch / "locks",
          .config = config};
}

Words FakeNode::fake(const Words& flags) const {
  return Words{"submit", "fake", "--dir", scratch.path()} + flags;
}

std::string FakeNode::detach(const Words& flags) const {
  const Reply reply = submit(flags + Words{"--detach"});
  if (reply.jobs.empty()) {
    throw std::runtime_error("the submission was refused: " + reply.err);
  }
  return reply.jobs.front().id();
}

std::string FakeNode::occupy(const std::string& device, const std::string& label) const {
  std::string id = detach({"--device", device, "--act", "wait", "--label", label});
  await("start", label);
  return id;
}

void FakeNode::release(const std::string& label) const {
  write_file(scratch / (label + ".go"), "");
}

v1::Job FakeNode::job(const std::string& id) const { return daemon.ask({"show", id}).jobs.at(0); }

std::vector<JournalEntry> FakeNode::journal() const {
  std::vector<JournalEntry> entries;
  std::istringstream lines(read_file(scratch / "journal"));
  for (JournalEntry entry; lines >> entry.what >> entry.device >> entry.pid >> entry.label;) {
    entries.push_back(entry);
  }
  return entries;
}

Words FakeNode::history() const {
  Words events;
  for (const JournalEntry& entry : journal()) {
    events.push_back(entry.what + " " + entry.label);
  }
  return events;
}

pid_t FakeNode::await(const std::string& what, const std::string& label) const {
  pid_t pid = 0;
  const bool happened = eventually([&] {
    for (const JournalEntry& entry : journal()) {
      pid = entry.what == what && entry.label == label ? entry.pid : pid;
    }
    return pid != 0;
  });
  if (!happened) {
    throw std::runtime_error("the journal never said: " + what + " " + label);
  }
  return pid;
}

}  // namespace benchd::e2e
