#include "server/api/http/csv_replies.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>

#include <limits>

#include "common/model/csv_records.h"
#include "common/text/csv.h"

namespace benchd::server::http {
namespace {

constexpr std::uint32_t streamed_page_size = 500;

struct CsvPage {
  std::vector<CsvRecord> records;
  std::string next_token;
};

struct CsvTable {
  std::string file_name;
  // Gives the fixed columns of a table without rows.
  CsvRecord blank;
  bool has_named_columns = false;
  bool is_paged = false;
  std::function<CsvPage(const std::string& token)> fetch;
};

// Until `visit` gives false.
void visit_pages(const CsvTable& table, const CsvPage& first,
                 const std::function<bool(const CsvPage&)>& visit) {
  CsvPage later;
  for (const CsvPage* page = &first; visit(*page) && !table.is_paged && !page->next_token.empty();
       page = &later) {
    later = table.fetch(page->next_token);
  }
}

void send_table(Responder& responder, const CsvTable& table, const CsvPage& first) {
  Headers headers{{"Content-Type", "text/csv; charset=utf-8"},
                  {"Content-Disposition", "attachment; filename=" + table.file_name}};
  if (table.is_paged && !first.next_token.empty()) {
    headers.emplace_back("Next-Page-Token", first.next_token);
  }
  responder.begin(std::move(headers));

  // The titles need every name, so a first pass collects them. Rows stored since are left out.
  std::set<std::string> names;
  std::size_t rows_left = table.has_named_columns ? 0 : std::numeric_limits<std::size_t>::max();
  if (table.has_named_columns) {
    visit_pages(table, first, [&](const CsvPage& page) {
      for (const CsvRecord& record : page.records) {
        record.add_names_to(names);
      }
      rows_left += page.records.size();
      return responder.is_open();
    });
  }
  std::string text = csv_row(table.blank.titles(names));
  visit_pages(table, first, [&](const CsvPage& page) {
    for (std::size_t i = 0; i < page.records.size() && rows_left > 0; ++i, --rows_left) {
      text += csv_row(page.records[i].cells(names));
    }
    return responder.write(std::exchange(text, {})) && responder.is_open() && rows_left > 0;
  });
  // A client that has left may have stopped it short, which must not look like the end.
  if (responder.is_open()) {
    responder.end();
  }
}

template <typename Input, typename Fetch>
void send_listing(const Call& call, CsvTable table, Fetch fetch) {
  auto& input = call.input_as<Input>();
  table.is_paged = input.page_size() != 0;
  if (!table.is_paged) {
    input.set_page_size(streamed_page_size);
  }
  table.fetch = [&](const std::string& token) {
    input.set_page_token(token);
    return fetch(input);
  };
  // Fetched before anything is sent, so that a refusal gets its own status.
  send_table(call.responder, table, fetch(input));
}

CsvRecord csv_record(const v1::SeriesRow& row) {
  return {.fixed = {{"time", google::protobuf::util::TimeUtil::ToString(row.time())},
                    {"value", row.has_value() ? fmt::to_string(row.value()) : ""},
                    {"metric", row.metric()},
                    {"unit", row.unit()},
                    {"series_key", row.series_key()},
                    {"problem_key", row.problem_key()},
                    {"result_id", row.result_id()},
                    {"node", row.node()},
                    {"device", row.device()},
                    {"device_id", row.device_id()},
                    {"workload", row.workload()},
                    {"backend", row.backend()},
                    {"variant", row.variant()},
                    {"driver_version", row.driver_version()},
                    {"flags", fmt::format("{}", fmt::join(row.flags(), " "))},
                    {"regime", row.regime() == v1::REGIME_SUSTAINED ? "sustained" : "burst"}}};
}

using benchd::csv_record;

template <typename Items>
CsvPage csv_page(const Items& items, const std::string& next_token) {
  CsvPage page{.next_token = next_token};
  for (const auto& item : items) {
    page.records.push_back(csv_record(item));
  }
  return page;
}

}  // namespace

void send_results_csv(const Call& call) {
  call.input_as<v1::QueryResultsRequest>().set_include_samples(false);
  send_listing<v1::QueryResultsRequest>(
      call,
      {.file_name = "results.csv", .blank = csv_record(v1::Result()), .has_named_columns = true},
      [&](const v1::QueryResultsRequest& input) {
        const v1::QueryResultsResponse page = call.service.query_results(input);
        return csv_page(page.results(), page.next_page_token());
      });
}

void send_series_csv(const Call& call) {
  send_listing<v1::QuerySeriesRequest>(
      call, {.file_name = "series.csv", .blank = csv_record(v1::SeriesRow())},
      [&](const v1::QuerySeriesRequest& input) {
        const v1::QuerySeriesResponse page = call.service.query_series(input);
        return csv_page(page.rows(), page.next_page_token());
      });
}

void send_jobs_csv(const Call& call) {
  send_listing<v1::ListJobsRequest>(call, {.file_name = "jobs.csv", .blank = csv_record(v1::Job())},
                                    [&](const v1::ListJobsRequest& input) {
                                      const v1::ListJobsResponse page =
                                          call.service.list_jobs(input);
                                      return csv_page(page.jobs(), page.next_page_token());
                                    });
}

}  // namespace benchd::server::http
