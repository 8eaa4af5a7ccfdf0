#pragma once

#include <filesystem>

#include "storage/baseline_store.h"
#include "storage/copy_store.h"
#include "storage/database.h"
#include "storage/file_store.h"
#include "storage/fleet_store.h"
#include "storage/hold_store.h"
#include "storage/import_store.h"
#include "storage/job_store.h"
#include "storage/log_store.h"
#include "storage/reserve.h"
#include "storage/result_store.h"
#include "storage/roofline_store.h"
#include "storage/series_store.h"
#include "storage/state_directory.h"
#include "storage/token_store.h"
#include "storage/upgrade.h"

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
  RooflineStore rooflines{database};
  BaselineStore baselines{database};
  SeriesStore series{database};
  TokenStore tokens{database};
  HoldStore holds{database};
  ImportStore imports{database};
  FileStore inputs{directory.path() / "inputs"};
  FileStore artifacts{directory.path() / "artifacts"};
  Reserve reserve{directory.path() / "reserve"};
};

}  // namespace benchd::storage
