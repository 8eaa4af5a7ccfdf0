#include "client/commands/command.h"
#include "client/output/labels.h"
#include "client/queries.h"

namespace benchd::client {
namespace {

v1::JobState read_state(const std::string& word) {
  std::vector<std::string> words;
  for (int state = v1::JOB_STATE_QUEUED; state <= v1::JobState_MAX; ++state) {
    words.push_back(word_for(static_cast<v1::JobState>(state)));
  }
  return static_cast<v1::JobState>(v1::JOB_STATE_QUEUED + choose("state", word, words));
}

ExitStatus run_jobs(Context& context, const Arguments& arguments) {
  v1::ListJobsRequest request;
  for (const std::string& word : arguments.list("state")) {
    request.add_states(read_state(word));
  }
  request.set_workload(arguments.text("workload").value_or(""));
  request.set_submitted_by(arguments.text("user").value_or(""));
  request.set_node(arguments.text("node").value_or(""));

  Listing<v1::Job> jobs(
      [&](const std::string& token, std::uint32_t size) {
        request.set_page_token(token);
        request.set_page_size(size);
        const v1::ListJobsResponse reply = context.client().list_jobs(request);
        return Listing<v1::Job>::Page{{reply.jobs().begin(), reply.jobs().end()},
                                      reply.next_page_token()};
      },
      read_limit(arguments));
  context.printer().jobs(jobs, context.catalogue());
  explain_listing(context, "job", jobs.count(), jobs.cut_short(), request.workload());
  return ExitStatus::success;
}

}  // namespace

Command jobs_command() {
  return {.name = "jobs",
          .summary = "List jobs, newest first",
          .flags = {{"state", "LIST", "queued, running, succeeded, failed, cancelled, interrupted"},
                    {"workload", "NAME", "Of this workload"},
                    {"user", "NAME", "Submitted by this user"},
                    {"node", "NAME", "On this node of a hub"},
                    limit_flag()},
          .run = run_jobs};
}

}  // namespace benchd::client
