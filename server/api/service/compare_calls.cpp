#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <functional>
#include <iterator>
#include <optional>
#include <sstream>
#include <utility>

#include "common/error.h"
#include "common/text/words.h"
#include "server/analysis/compare/compare.h"
#include "server/api/service/engine.h"
#include "server/api/service/result_filter.h"
#include "server/api/service/service.h"
#include "server/node/planning/selection.h"
#include "server/node/planning/sweep.h"

namespace benchd::server {
namespace {

// The lab's workloads, fetched when first needed.
class WorkloadLookup {
 public:
  explicit WorkloadLookup(const Service& service) : service_(service) {}

  const v1::Workload& find(const std::string& name) {
    const auto found = std::ranges::find(all(), name, &v1::Workload::name);
    return found == all().end() ? v1::Workload::default_instance() : *found;
  }

  const google::protobuf::RepeatedPtrField<v1::Workload>& all() {
    if (!known_) {
      v1::ListWorkloadsRequest request;
      request.add_nodes("all");
      known_ = service_.list_workloads(request);
    }
    return known_->workloads();
  }

 private:
  const Service& service_;
  std::optional<v1::ListWorkloadsResponse> known_;
};

v1::ResultFilter narrowed_filter(const v1::ResultFilter& shared, const v1::ResultFilter& side) {
  const auto order = [](const google::protobuf::Timestamp& time) {
    return std::pair(time.seconds(), time.nanos());
  };
  v1::ResultFilter filter = shared;
  filter.MergeFrom(side);
  if (shared.has_since() && side.has_since()) {
    *filter.mutable_since() = std::ranges::max(shared.since(), side.since(), {}, order);
  }
  if (shared.has_until() && side.has_until()) {
    *filter.mutable_until() = std::ranges::min(shared.until(), side.until(), {}, order);
  }
  return filter;
}

// People write NAME=VALUE for a side, whatever the name is of. A tag comes first.
v1::ResultFilter with_names_placed(const storage::ResultStore& results, v1::ResultFilter side) {
  for (const auto& [name, value] : std::exchange(*side.mutable_tags(), {})) {
    const bool is_no_tag = !results.has_label("tag", name);
    if (is_no_tag && results.has_label("environment", name)) {
      (*side.mutable_environment())[name] = value;
    } else if (is_no_tag && results.has_parameter("", parameter_name(name))) {
      (*side.mutable_params())[name] = value;
    } else if (is_no_tag && (name == "variant" || name == "backend") && !value.empty()) {
      *(name == "variant" ? side.mutable_variant() : side.mutable_backend()) = value;
    } else {
      (*side.mutable_tags())[name] = value;
    }
  }
  return side;
}

// Whether it asks for particular nodes, or for what only they can have run.
bool names_its_nodes(const v1::ResultFilter& filter) {
  const std::string& device = filter.device();
  const bool is_device_id =
      !device.empty() && device != "all" && device != "cpu" && !device.starts_with("gpu");
  return (!filter.node().empty() && filter.node() != "all") || is_device_id ||
         !filter.job_id().empty() || !filter.request_id().empty() || !filter.series_key().empty();
}

// Tells a misspelt name, which must not pass for nothing to compare, from one without results.
class KnownNames {
 public:
  KnownNames(const Service& service, const storage::ResultStore& results)
      : service_(service), results_(results) {}

  void require(const v1::ResultFilter& filter, WorkloadLookup& workloads) const {
    if (!has_results("workload", filter.workload()) &&
        workloads.find(filter.workload()).name().empty()) {
      std::vector<std::string> names;
      std::ranges::transform(workloads.all(), std::back_inserter(names), &v1::Workload::name);
      fail(ErrorKind::not_found, "unknown workload '{:.80}'; {}", filter.workload(),
           suggest(filter.workload(), names));
    }
    require_nodes(filter.node());
    const auto has_device = [&](const v1::FleetNode& node) {
      return std::ranges::any_of(node.devices(), [&](const v1::Device& device) {
        return device_matches(device, filter.device());
      });
    };
    if (!has_results("device", filter.device()) && !any_node(has_device)) {
      fail(ErrorKind::not_found, "there is no device '{:.80}'; 'benchctl devices' lists them",
           filter.device());
    }
    if (!has_results("suite", filter.suite())) {
      fail(ErrorKind::not_found, "there is no run of a suite named '{:.80}'", filter.suite());
    }
  }

 private:
  // True of no name.
  [[nodiscard]] bool has_results(const std::string& field, const std::string& name) const {
    v1::QueryResultsRequest query;
    query.set_page_size(1);
    v1::ResultFilter::GetReflection()->SetString(
        query.mutable_filter(), v1::ResultFilter::descriptor()->FindFieldByName(field), name);
    return name.empty() || !results_.find(query, storage::literal_spelling).results().empty();
  }

  [[nodiscard]] bool any_node(const std::function<bool(const v1::FleetNode&)>& test) const {
    const v1::ListNodesResponse listed = service_.list_nodes({});
    return std::ranges::any_of(listed.nodes(), test);
  }

  // A name may itself hold a comma.
  void require_nodes(const std::string& list) const {
    std::istringstream names(list);
    for (std::string name; std::getline(names, name, ',');) {
      const auto is_named = [&](const v1::FleetNode& node) {
        return node.name() == name || node.name() == list || boost::istarts_with(node.id(), name);
      };
      if (name != "all" && !has_results("node", name) && !any_node(is_named)) {
        fail(ErrorKind::not_found, "there is no node '{:.80}'; 'benchctl nodes' lists them", name);
      }
    }
  }

  const Service& service_;
  const storage::ResultStore& results_;
};

// A series that has both bursts and soaks comes twice.
std::vector<storage::History> histories_to_compare(const storage::Storage& storage,
                                                   const v1::ResultFilter& filter,
                                                   std::size_t most_runs = runs_compared) {
  if (filter.status() != v1::RESULT_STATUS_UNSPECIFIED && filter.status() != v1::RESULT_STATUS_OK) {
    fail(ErrorKind::invalid_input, "only valid results can be compared; leave out the status");
  }
  storage::HistoryQuery query{.filter = resolve_filter(storage.results, filter),
                              .spellings = possible_spellings,
                              .most_runs = most_runs};
  std::vector<storage::History> found;
  for (const v1::Regime regime : {v1::REGIME_BURST, v1::REGIME_SUSTAINED}) {
    if (filter.regime() == v1::REGIME_UNSPECIFIED || filter.regime() == regime) {
      query.filter.set_regime(regime);
      std::ranges::move(storage.series.histories(query), std::back_inserter(found));
    }
  }
  if (!names_its_nodes(filter)) {
    std::erase_if(found, [](const storage::History& history) { return history.series.is_removed; });
  }
  return found;
}

CompareSources sources_of(const storage::Storage& storage, WorkloadLookup& workloads,
                          const HistoryArranger& arranger) {
  return {.results = storage.results,
          .rooflines = storage.rooflines,
          .workload = [&](const std::string& name) -> const v1::Workload& {
            return workloads.find(name);
          },
          .verdict = [&](const storage::Series& series) { return arranger.verdict_on(series); }};
}

void check_comparison(const v1::CompareRequest& request) {
  if (request.has_before() != request.has_after()) {
    fail(ErrorKind::invalid_input, "a comparison needs both 'before' and 'after', or neither");
  }
  if (request.by_model() && request.has_before()) {
    fail(ErrorKind::invalid_input, "models are ranked without a 'before' and an 'after'");
  }
  if ((request.every_series() || request.skip() > 0) && request.has_before()) {
    fail(ErrorKind::invalid_input, "every_series and skip are for rankings, which have no sides");
  }
  if (request.every_series() && request.by_model()) {
    fail(ErrorKind::invalid_input, "a ranking is of every series or of models, not both");
  }
  if (request.has_fail_on_slower() && !request.has_before()) {
    fail(ErrorKind::invalid_input, "a gate needs two sides: what was before, and what came after");
  }
  if (const double loss = request.fail_on_slower(); std::isnan(loss) || loss < 0 || loss >= 1) {
    fail(ErrorKind::invalid_input, "the loss that fails a gate is from 0% to under 100%");
  }
}

// `metric` is empty for the headline, which older results leave to their workload to name.
std::optional<v1::Headline> figure_of(const v1::Result& result, const std::string& metric,
                                      WorkloadLookup& workloads) {
  if (result.status() != v1::RESULT_STATUS_OK) {
    return std::nullopt;
  }
  if (result.has_headline() && (metric.empty() || metric == result.headline().metric())) {
    return result.headline();
  }
  const auto& declared = workloads.find(result.workload()).metrics();
  const std::string& name = metric.empty() && !declared.empty() ? declared[0].name() : metric;
  if (!result.metrics().contains(name)) {
    return std::nullopt;
  }
  v1::Headline figure;
  figure.set_metric(name);
  figure.set_value(result.metrics().at(name));
  if (const auto found = std::ranges::find(declared, name, &v1::Metric::name);
      found != declared.end()) {
    figure.set_unit(found->unit());
  }
  return figure;
}

v1::SeriesRow series_row(const v1::Result& result, const std::optional<v1::Headline>& figure) {
  v1::SeriesRow row;
  *row.mutable_time() = result.started_at();
  if (figure) {
    row.set_value(figure->value());
    row.set_metric(figure->metric());
    row.set_unit(figure->unit());
  }
  row.set_status(result.status());
  row.set_error(result.error());
  row.set_series_key(result.series_key());
  row.set_problem_key(result.problem_key());
  row.set_result_id(result.id());
  row.set_node(result.node());
  row.set_device(result.device().name());
  row.set_device_id(result.device().id());
  row.set_workload(result.workload());
  row.set_backend(result.backend());
  row.set_variant(result.variant());
  row.set_regime(result.regime());
  if (result.environment().contains("driver_version")) {
    row.set_driver_version(result.environment().at("driver_version"));
  }
  *row.mutable_flags() = result.flags();
  return row;
}

}  // namespace

v1::CompareResponse Service::compare(const v1::CompareRequest& request) const {
  check_comparison(request);
  const storage::Storage& storage = engine_.storage;
  WorkloadLookup workloads(*this);
  KnownNames(*this, storage.results).require(request.filter(), workloads);
  const std::shared_ptr<const Findings> found = findings();
  HistoryArranger arranger(storage.results, *found);
  const auto histories = [&](const v1::ResultFilter& side) {
    auto whole = histories_to_compare(
        storage, narrowed_filter(request.filter(), with_names_placed(storage.results, side)));
    arranger.meet(whole);
    return whole;
  };
  const CompareSources sources = sources_of(storage, workloads, arranger);
  v1::CompareResponse response;
  if (request.has_before()) {
    auto before = histories(request.before());
    auto after = histories(request.after());
    response = find_differences(request, arranger.arrange(std::move(before)),
                                arranger.arrange(std::move(after)), sources);
  } else {
    response = rank_devices(request, arranger.arrange(histories({})), sources);
  }
  if (arranger.changed_series() > 0) {
    response.add_notes(fmt::format("In {} series the level changed, so only the runs since count.",
                                   arranger.changed_series()));
  }
  return response;
}

v1::QueryHistoryResponse Service::query_history(const v1::QueryHistoryRequest& request) const {
  const storage::Storage& storage = engine_.storage;
  if (request.by().empty()) {
    fail(ErrorKind::invalid_input, "a history needs a tag to go by, such as commit");
  }
  WorkloadLookup workloads(*this);
  KnownNames(*this, storage.results).require(request.filter(), workloads);
  const std::string kind = storage.results.has_label("tag", request.by()) ? "tag" : "environment";
  if (!storage.results.has_label(kind, request.by())) {
    fail(ErrorKind::not_found, "no result has a tag or an entry of its environment named '{:.80}'",
         request.by());
  }
  auto histories = histories_to_compare(storage, request.filter(), storage::HistoryQuery::all_runs);
  const auto labels =
      storage.series.labels({.filter = resolve_filter(storage.results, request.filter()),
                             .spellings = possible_spellings},
                            kind, request.by());
  const Findings none;
  HistoryArranger arranger(storage.results, none);
  arranger.meet(histories);
  for (storage::History& history : histories) {
    arranger.rename(history.series);
  }
  return trace_histories(request, histories, labels, sources_of(storage, workloads, arranger));
}

v1::QuerySeriesResponse Service::query_series(const v1::QuerySeriesRequest& request) const {
  v1::QueryResultsRequest query;
  *query.mutable_filter() = resolve_filter(engine_.storage.results, request.filter());
  query.set_oldest_first(!request.newest_first());
  query.set_page_size(request.page_size() == 0 ? 1000 : request.page_size());
  query.set_page_token(request.page_token());
  const v1::QueryResultsResponse page = engine_.storage.results.find(query, possible_spellings);

  WorkloadLookup workloads(*this);
  v1::QuerySeriesResponse response;
  response.set_next_page_token(page.next_page_token());
  for (const v1::Result& result : page.results()) {
    if (const auto figure = figure_of(result, request.metric(), workloads);
        figure || (request.with_invalid() && result.status() != v1::RESULT_STATUS_OK)) {
      *response.add_rows() = series_row(result, figure);
    }
  }
  return response;
}

v1::ListSeriesResponse Service::list_series(const v1::ListSeriesRequest& request) const {
  const storage::Storage& storage = engine_.storage;
  WorkloadLookup workloads(*this);
  const Findings none;
  const HistoryArranger arranger(storage.results, none);
  return summarise_series(histories_to_compare(storage, request.filter(), 1), request.limit(),
                          sources_of(storage, workloads, arranger));
}

}  // namespace benchd::server
