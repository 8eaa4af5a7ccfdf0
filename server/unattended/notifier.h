#pragma once

#include <stop_token>
#include <vector>

#include "benchd/v1/check.pb.h"
#include "server/base/config.h"
#include "storage/admin/memo_store.h"

namespace benchd::server {

// Logs the devices whose need of attention has changed since the last call, however long ago, and
// leaves notifications of them in each recipient's outbox.
void note_changes(const v1::CheckHealthResponse& verdicts, const std::string& server,
                  const std::vector<Recipient>& recipients, storage::MemoStore& memos);

// In order, and until one is not taken. Returns whether the outbox is empty.
bool empty_outbox(const Recipient& recipient, storage::MemoStore& memos,
                  const std::stop_token& stop);
// Those of recipients that the settings no longer name.
void drop_other_outboxes(const std::vector<Recipient>& recipients, storage::MemoStore& memos);

}  // namespace benchd::server
