#include "client/session/queries.h"

#include <algorithm>

#include "client/output/labels.h"
#include "common/error.h"
#include "common/text/words.h"

namespace benchd::client {
namespace {

constexpr std::int64_t default_limit = 50;

template <typename Get>
auto unless_not_found(const Get& get) -> std::optional<decltype(get())> {
  try {
    return get();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::not_found) {
      throw;
    }
    return std::nullopt;
  }
}

}  // namespace

Flag limit_flag() {
  return {"limit", "N", fmt::format("At most this many; 0 for all (default: {})", default_limit)};
}

std::uint64_t read_limit(const Arguments& arguments) {
  return arguments.integer("limit", 0, 1'000'000'000).value_or(default_limit);
}

Listing<v1::Result> list_results(Client& client, v1::QueryResultsRequest request,
                                 std::uint64_t limit) {
  return {[&client, request = std::move(request)](const std::string& token,
                                                  std::uint32_t size) mutable {
            request.set_page_token(token);
            request.set_page_size(size);
            v1::QueryResultsResponse reply = client.query_results(request);
            auto& results = *reply.mutable_results();
            return Listing<v1::Result>::Page{
                {std::make_move_iterator(results.begin()), std::make_move_iterator(results.end())},
                reply.next_page_token()};
          },
          limit};
}

void explain_listing(Context& context, const std::string& noun, std::uint64_t count, bool cut_short,
                     const std::string& workload) {
  if (cut_short) {
    context.note(fmt::format("Stopped after {}; --limit 0 lists all", count_of(count, noun)));
  } else if (count == 0 && !workload.empty() && !context.catalogue().has(workload)) {
    context.note(fmt::format("No {}s: unknown workload '{:.80}'; {}", noun, workload,
                             suggest(workload, context.catalogue().names())),
                 Style::caution);
  } else if (count == 0 && context.format() == Format::table) {
    context.note(fmt::format("No {}s", noun));
  }
}

Report find_job_or_result(Client& client, const std::string& id, bool include_samples) {
  if (const auto job = unless_not_found([&] { return client.get_job(id); })) {
    v1::QueryResultsRequest request;
    request.mutable_filter()->set_job_id(job->id());
    request.set_oldest_first(true);
    // A soak's timeline is stored with them.
    request.set_include_samples(include_samples || job->spec().params().contains("duration"));
    Report report{.jobs = {*job}};
    list_results(client, request, 0).for_each([&](const v1::Result& result) {
      report.results.push_back(result);
    });
    return report;
  }
  if (const auto result = unless_not_found([&] { return client.get_result(id); })) {
    Report report{.results = {*result}};
    // An imported result comes without its job.
    if (const std::string& job_id = result->job_id(); !job_id.empty()) {
      if (const auto job = unless_not_found([&] { return client.get_job(job_id); })) {
        report.jobs.push_back(*job);
      }
    }
    return report;
  }
  fail(ErrorKind::not_found, "no job or result has an id that starts with '{:.80}'", id);
}

}  // namespace benchd::client
