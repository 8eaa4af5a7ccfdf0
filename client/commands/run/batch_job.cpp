#include "client/commands/run/batch_job.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <chrono>
#include <cstring>
#include <thread>
#include <utility>

#include "common/error.h"
#include "common/os/process.h"

namespace benchd::client {
namespace {

struct SlurmAnswer {
  bool succeeded = false;
  std::string out;
  std::string err;
};

SlurmAnswer ask_slurm(const char* program, const std::vector<std::string>& arguments) {
  std::vector<std::string> words = arguments;
  words.insert(words.begin(), program);
  const FileDescriptor out = make_memory_file();
  const FileDescriptor err = make_memory_file();
  // A user's filters hold even for a job that is asked for by its id.
  std::vector<std::string> environment = environment_with();
  std::erase_if(environment, [](const std::string& entry) { return entry.starts_with("SQUEUE_"); });
  const pid_t pid = spawn({.words = words,
                           .descriptors = {Spawn::null_device, out.get(), err.get()},
                           .environment = environment});
  if (pid < 0) {
    fail(ErrorKind::unavailable, "cannot run {}: {}; Slurm's commands must be on the PATH", program,
         std::strerror(errno));
  }
  int status = 0;
  ::waitpid(pid, &status, 0);
  return {.succeeded = status == 0, .out = memory_file_text(out), .err = memory_file_text(err)};
}

// A site's wrapper may print before it, and squeue names the cluster first.
std::string last_line_of_answer(const SlurmAnswer& answer) {
  return answer.out.substr(answer.out.rfind('\n') + 1);
}

bool is_final_slurm_state(std::string_view state) {
  constexpr auto final_states = std::to_array<std::string_view>(
      {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY",
       "PREEMPTED", "REVOKED", "TIMEOUT"});
  return std::ranges::count(final_states, state) != 0;
}

// `detail` is the job's nodes, or in brackets why it waits, after a space.
std::string job_in_words(const BatchJob& job, const std::string& state, const std::string& detail) {
  return fmt::format("Slurm job {} is {}{}{}", job.id, boost::to_lower_copy(state),
                     detail.size() < 2 || detail.starts_with(" (") ? "" : " on",
                     detail == " (None)" ? "" : detail);
}

}  // namespace

BatchJob submit_batch_job(const std::vector<std::string>& words, const Notify& notify) {
  std::vector<std::string> arguments{"--parsable"};
  arguments.insert(arguments.end(), words.begin(), words.end());
  const SlurmAnswer answer = ask_slurm("sbatch", arguments);
  const std::string line = last_line_of_answer(answer);
  const std::size_t separator = line.find(';');
  BatchJob job{.id = line.substr(0, separator),
               .cluster = separator == std::string::npos ? "" : line.substr(separator + 1)};
  if (job.id.empty() || job.id.find_first_not_of("0123456789") != std::string::npos) {
    const bool is_down = answer.err.find("Unable to contact") != std::string::npos;
    fail(is_down ? ErrorKind::unavailable : ErrorKind::invalid_input, "sbatch queued no job:\n{}",
         answer.err.empty() ? answer.out : answer.err);
  }
  if (!answer.err.empty()) {
    notify(answer.err);
  }
  return job;
}

std::string await_batch_job(const BatchJob& job, const Notify& notify) {
  using namespace std::chrono_literals;
  std::vector<std::string> question{"--noheader", "--states=all", "--format=%T %R",
                                    "--jobs=" + job.id};
  if (!job.cluster.empty()) {
    question.push_back("--clusters=" + job.cluster);
  }
  std::string told;
  const auto began = std::chrono::steady_clock::now();
  for (auto answered = began;;) {
    const SlurmAnswer answer = ask_slurm("squeue", question);
    const auto now = std::chrono::steady_clock::now();
    const std::string line = last_line_of_answer(answer);
    const std::string state = line.substr(0, line.find(' '));
    if (answer.succeeded ? state.empty() || is_final_slurm_state(state)
                         : answer.err.find("Invalid job id") != std::string::npos) {
      return state;
    }
    answered = answer.succeeded ? now : answered;
    if (now - answered > 10min) {
      fail(ErrorKind::unavailable, "squeue has failed for ten minutes; job {} may go on:\n{}",
           job.id, answer.err);
    }
    const std::string news = answer.succeeded ? job_in_words(job, state, line.substr(state.size()))
                                              : "Waiting, as " + answer.err;
    if (std::exchange(told, news) != news) {
      notify(news);
    }
    // Ever more rarely, since a controller serves everybody.
    std::this_thread::sleep_for(
        std::clamp<std::chrono::steady_clock::duration>((now - began) / 10, 500ms, 30s));
  }
}

}  // namespace benchd::client
