#include <spdlog/spdlog.h>

#include "benchd/v1/import.pb.h"
#include "common/error.h"
#include "common/text/units.h"
#include "server/api/service/engine.h"
#include "server/api/service/service.h"
#include "server/import/admission.h"
#include "server/import/authority.h"
#include "server/import/spool.h"

namespace benchd::server {
namespace {

v1::Result admit_result(v1::Result result, const Caller& caller, ImportAuthority& authority) {
  const bool is_foreign = result.id().empty();
  if (is_foreign) {
    result = adopt_foreign_result(result, caller.name);
  }
  result.clear_roofline();
  check_imported_result(result);
  if (!is_foreign) {
    authority.vouch_for(result);
  }
  return result;
}

storage::Arrival receive_import(const Service::ImportSource& next, const Caller& caller,
                                ImportAuthority& authority, std::uint64_t limit_bytes,
                                ResultSpool& spool) {
  std::uint64_t count = 0;
  v1::ImportResultsRequest part;
  while (!part.last()) {
    if (!next(part)) {
      fail(ErrorKind::invalid_input, "the import ended before a message marked as the last");
    }
    for (int i = 0; i < part.results_size(); ++i) {
      ++count;
      try {
        spool.add(admit_result(std::move(*part.mutable_results(i)), caller, authority));
      } catch (const Error& error) {
        fail(error.kind(), "{:.500}: {}",
             i < part.origins_size() ? part.origins(i) : fmt::format("result {}", count),
             error.what());
      }
      if (spool.size_bytes() > limit_bytes) {
        fail(ErrorKind::over_limit, "the results take more than {}, the limit for an upload",
             format_bytes(static_cast<double>(limit_bytes)));
      }
    }
  }
  return part.just_measured() ? storage::Arrival::in_order : storage::Arrival::any_order;
}

}  // namespace

v1::ImportResultsResponse Service::import_results(const Caller& caller, const ImportSource& next) {
  ImportAuthority authority(caller, engine_.storage.imports, list_nodes({}));
  ResultSpool spool(engine_.storage.directory.path());
  const storage::Arrival arrival =
      receive_import(next, caller, authority, engine_.config.limits.upload_bytes, spool);

  v1::ImportResultsResponse response;
  for (auto batch = spool.take_batch(); !batch.empty(); batch = spool.take_batch()) {
    if (engine_.stop_token().stop_requested()) {
      fail(ErrorKind::unavailable, "the daemon is stopping; importing again adds the rest");
    }
    const auto count = static_cast<std::uint32_t>(batch.size());
    std::uint32_t once_deleted = 0;
    const std::uint32_t added =
        engine_.storage.imports.add_new(std::move(batch), arrival, &once_deleted);
    response.set_once_deleted(response.once_deleted() + once_deleted);
    response.set_added(response.added() + added);
    response.set_already_known(response.already_known() + count - added);
    engine_.feed.publish_queue_moved();  // wakes a hub that reads the log
  }
  spdlog::info("{} imported {} new results", caller.name, response.added());
  return response;
}

}  // namespace benchd::server
