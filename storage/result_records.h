#pragma once

#include <string>
#include <vector>

#include "storage/result_store.h"

// Results as they are stored, for where decoding them all would take too long.
namespace benchd::storage {

struct RecordPage {
  // Each is a serialised Result.
  std::vector<std::string> records;
  std::string next_page_token;
};

// What ResultStore::find decodes.
RecordPage find_records(Database& database, const v1::QueryResultsRequest& request,
                        const Spellings& spellings);
v1::Result decode_record(const std::string& record);
[[noreturn]] void fail_on_damaged_record();

// Whether any result of the workload has the parameter. An empty workload stands for all.
bool has_stored_parameter(Database& database, const std::string& workload, const std::string& name);

}  // namespace benchd::storage
