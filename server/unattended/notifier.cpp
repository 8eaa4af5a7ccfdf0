#include "server/unattended/notifier.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "common/model/json.h"
#include "common/verdicts/findings.h"
#include "server/analysis/health/causes.h"
#include "server/base/clock.h"
#include "server/base/text.h"
#include "server/unattended/delivery.h"
#include "storage/files/digest.h"

namespace benchd::server {
namespace {

// Then a device's id; it holds the verdict that was told.
constexpr const char* told_prefix = "told/";
// Then the recipient, and the notification's place in its order.
constexpr const char* outbox_prefix = "outbox/";

// Chat servers refuse long messages.
constexpr std::size_t most_lines = 20;
constexpr std::int64_t give_up_after_s = 7 * 86'400;

std::string outbox_of(const Recipient& recipient) {
  const std::string what =
      fmt::format("{}\n{}", recipient.webhook, fmt::join(recipient.command, "\n"));
  return outbox_prefix + storage::sha256(what).substr(0, 16) + "/";
}

v1::Notification notification_of(v1::CheckHealthResponse changed, bool cleared,
                                 const std::string& server) {
  group_by_cause(changed);
  const int count = changed.devices_size();
  std::string text =
      fmt::format("benchd on {}: {} device{} {}need{} attention", server, count,
                  count == 1 ? "" : "s", cleared ? "no longer " : "", count == 1 ? "s" : "");
  std::size_t lines = 0;
  for (const FindingRow& row : finding_rows(changed, /*in_groups=*/true)) {
    std::string line = fmt::format("{} {} ({}) {}: {}", row.node, row.device, row.model,
                                   last_word(v1::Verdict_Name(row.first->verdict())), row.finding);
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
    spdlog::log(cleared ? spdlog::level::info : spdlog::level::warn, "{}{}",
                cleared ? "cleared: " : "", line);
    text += ++lines <= most_lines ? '\n' + line : "";
  }
  if (lines > most_lines) {
    text += fmt::format("\nand {} more; see 'benchctl check'", lines - most_lines);
  }
  v1::Notification notification;
  notification.set_text(text);
  notification.set_id(storage::random_id());
  notification.set_server(server);
  *notification.mutable_noticed_at() = timestamp_now();
  notification.set_cleared(cleared);
  *notification.mutable_devices() = changed.devices();
  return notification;
}

}  // namespace

void note_changes(const v1::CheckHealthResponse& verdicts, const std::string& server,
                  const std::vector<Recipient>& recipients, storage::MemoStore& memos) {
  std::map<std::string, v1::DeviceVerdict> told;
  for (const auto& [name, json] : memos.beginning_with(told_prefix)) {
    parse_json(json, told[name]);
  }
  v1::CheckHealthResponse raised;
  v1::CheckHealthResponse cleared;
  storage::MemoStore::Changes changes;
  std::set<std::string> seen;
  for (v1::DeviceVerdict device : verdicts.devices()) {
    device.clear_series();
    const std::string name = told_prefix + device.device().id();
    // One that is listed twice has the graver verdict first.
    if (!seen.insert(name).second) {
      continue;
    }
    const auto earlier = told.extract(name);
    if (device.needs_attention() && (!earlier || earlier.mapped().verdict() != device.verdict())) {
      changes[name] = to_json_line(*raised.add_devices() = device);
    } else if (!device.needs_attention() && earlier) {
      *cleared.add_devices() = device;
      changes[name] = std::nullopt;
    }
  }
  for (const auto& [name, earlier] : told) {
    v1::DeviceVerdict& device = *cleared.add_devices();
    device.set_node(earlier.node());
    device.set_node_id(earlier.node_id());
    *device.mutable_device() = earlier.device();
    device.set_verdict(v1::VERDICT_INCONCLUSIVE);
    device.set_reason("its finding has gone, and it has no suite run to be judged by");
    changes[name] = std::nullopt;
  }
  for (const v1::CheckHealthResponse* changed : {&cleared, &raised}) {
    if (changed->devices().empty()) {
      continue;
    }
    const v1::Notification notification = notification_of(*changed, changed == &cleared, server);
    const std::string place = fmt::format(
        "{:020}{}",
        google::protobuf::util::TimeUtil::TimestampToMicroseconds(notification.noticed_at()),
        changed == &cleared ? 0 : 1);
    for (const Recipient& recipient : recipients) {
      changes[outbox_of(recipient) + place] = to_json_line(notification);
    }
  }
  if (!changes.empty()) {
    memos.apply(changes);
  }
}

bool empty_outbox(const Recipient& recipient, storage::MemoStore& memos,
                  const std::stop_token& stop) {
  for (const auto& [name, json] : memos.beginning_with(outbox_of(recipient))) {
    v1::Notification notification;
    parse_json(json, notification);
    try {
      deliver(recipient, notification, stop);
      spdlog::info("notified {}", name_of(recipient));
    } catch (const std::exception& error) {
      const bool is_stale =
          timestamp_now().seconds() - notification.noticed_at().seconds() > give_up_after_s;
      spdlog::warn("could not notify {}, {}: {}", name_of(recipient),
                   is_stale ? "for a week" : "and will try again", error.what());
      if (!is_stale) {
        return false;
      }
    }
    memos.apply({{name, std::nullopt}});
  }
  return true;
}

void drop_other_outboxes(const std::vector<Recipient>& recipients, storage::MemoStore& memos) {
  for (const auto& memo : memos.beginning_with(outbox_prefix)) {
    if (std::ranges::none_of(recipients, [&](const Recipient& recipient) {
          return memo.first.starts_with(outbox_of(recipient));
        })) {
      spdlog::warn("a notification is dropped, since its recipient has left the settings");
      memos.apply({{memo.first, std::nullopt}});
    }
  }
}

}  // namespace benchd::server
