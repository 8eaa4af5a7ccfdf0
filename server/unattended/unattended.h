#pragma once

#include <atomic>
#include <thread>
#include <vector>

#include "server/api/service/service.h"
#include "server/base/config.h"
#include "storage/admin/memo_store.h"

namespace benchd::server {

// Runs the settings' schedules and tells their recipients, on threads of its own. With neither in
// the settings it does nothing.
class Unattended {
 public:
  Unattended(Service& service, storage::MemoStore& memos, Config config);

  // Without waiting for the threads, which may be in a call to the service.
  void stop();

 private:
  void keep_schedule(const Schedule& schedule, const std::stop_token& stop);
  void watch_verdicts(const std::stop_token& stop);
  void keep_delivering(const Recipient& recipient, const std::stop_token& stop);

  Service& service_;
  storage::MemoStore& memos_;
  const Config config_;
  std::atomic<int> running_schedules_ = 0;
  // It rises whenever an outbox may have been added to.
  std::atomic<unsigned> looks_ = 1;
  std::vector<std::jthread> threads_;
};

}  // namespace benchd::server
