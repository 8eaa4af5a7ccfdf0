#pragma once

#include <map>
#include <mutex>
#include <stop_token>
#include <string>

#include "server/node/devices/catalog.h"
#include "server/node/workers/spawn.h"
#include "storage/admin/memo_store.h"

namespace benchd::server {

// Each device's health counters as they were last read. Any thread may use it.
class CounterBoard {
 public:
  // Recalls the faults that were read since the machine booted.
  explicit CounterBoard(storage::MemoStore& memos);

  // A fault stays until its counter is read again. An Xid stays for good, since a worker may have
  // been the only one to hear it.
  void note(const std::string& device_id, v1::HealthCounters counters);
  void add_to(v1::Device& device) const;

  // Has a worker read those of every device. One that lacks the verb leaves them as they are.
  void refresh(const Catalog& catalog, const WorkerHost& host, Duration silence_limit,
               const std::stop_token& stop);

 private:
  storage::MemoStore& memos_;
  mutable std::mutex mutex_;
  std::map<std::string, v1::HealthCounters> by_device_;
};

}  // namespace benchd::server
