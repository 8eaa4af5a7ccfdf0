#pragma once

#include <filesystem>

#include "storage/admin/memo_store.h"
#include "storage/admin/token_store.h"
#include "storage/db/database.h"
#include "storage/files/file_store.h"
#include "storage/files/reserve.h"
#include "storage/files/state_directory.h"
#include "storage/fleet/copy_store.h"
#include "storage/fleet/fleet_store.h"
#include "storage/fleet/log_store.h"
#include "storage/jobs/hold_store.h"
#include "storage/jobs/job_store.h"
#include "storage/results/baseline_store.h"
#include "storage/results/import_store.h"
#include "storage/results/record_store.h"
#include "storage/results/result_store.h"
#include "storage/results/roofline_store.h"
#include "storage/results/series_store.h"
#include "storage/results/upgrade.h"

namespace benchd::storage {

// Everything in a state directory. Members open in this order, so nothing is touched before the
// directory is locked and the database accepted.
struct Storage {
  explicit Storage(const std::filesystem::path& path) : directory(path) {}

  StateDirectory directory;
  Database database{directory.path() / "benchd.db",
                    directory.is_on_nfs() ? Journal::rollback : Journal::write_ahead,
                    released_migrations(), finish_migration};
  JobStore jobs{database};
  LogStore log{database};
  FleetStore fleet{database};
  CopyStore copies{database};
  ResultStore results{database};
  RecordStore records{database};
  RooflineStore rooflines{database};
  BaselineStore baselines{database};
  SeriesStore series{database};
  TokenStore tokens{database};
  HoldStore holds{database};
  MemoStore memos{database};
  ImportStore imports{database};
  FileStore inputs{directory.path() / "inputs"};
  FileStore artifacts{directory.path() / "artifacts"};
  Reserve reserve{directory.path() / "reserve"};
};

}  // namespace benchd::storage
