#include "server/unattended/settings.h"

#include <algorithm>

#include "common/suites/suite_file.h"
#include "server/unattended/delivery.h"
#include "storage/files/digest.h"

namespace benchd::server {
namespace {

std::vector<int> read_minutes(const Section& table) {
  std::vector<int> minutes;
  for (const std::string& text : table.texts("at")) {
    std::tm time{};
    if (const char* end = ::strptime(text.c_str(), "%H:%M", &time);
        end == nullptr || *end != '\0') {
      table.expect("at", R"(a time of day, such as "03:00", or a list of them)");
    }
    minutes.push_back(60 * time.tm_hour + time.tm_min);
  }
  if (minutes.empty()) {
    table.refuse("at", R"(a schedule needs a time of day, such as at = "03:00")");
  }
  return minutes;
}

Schedule read_schedule(const Section& table, const std::filesystem::path& base) {
  table.allow(
      {"suite", "at", "days", "nodes", "labels", "device", "repeat", "start_within", "confirm"});
  Schedule schedule{.suite = table.text("suite"),
                    .minutes = read_minutes(table),
                    .nodes = table.texts("nodes"),
                    .labels = table.pairs("labels"),
                    .devices = table.texts("device"),
                    .confirms = !table.has("confirm") || table.flag("confirm")};
  if (!is_built_in_suite(schedule.suite)) {
    schedule.suite = base / schedule.suite;
  }
  table.at("suite", [&] { return read_suite_leniently(schedule.suite, {}); });
  const Section::Words days{"sun", "mon", "tue", "wed", "thu", "fri", "sat"};
  for (const std::string& day : table.texts("days")) {
    table.require_known("days", "day", day, days);
    schedule.days.push_back(static_cast<int>(std::ranges::find(days, day) - days.begin()));
  }
  if (table.has("repeat")) {
    schedule.repeat = static_cast<std::uint32_t>(table.whole_number("repeat", 1, 1000));
  }
  if (table.has("start_within")) {
    const std::string given = table.value("start_within");
    schedule.start_within =
        table.at("start_within", [&] { return parse_duration("start_within", given); });
  }
  std::string what = schedule.suite;
  for (const char* key : {"at", "days", "nodes", "labels", "device"}) {
    what += '\n' + (table.has(key) ? table.spelling(key) : "");
  }
  schedule.identity = storage::sha256(what).substr(0, 16);
  return schedule;
}

}  // namespace

std::vector<Schedule> read_schedules(const Section& top, const std::filesystem::path& base) {
  std::vector<Schedule> schedules;
  for (const Section& table : top.sections("schedule")) {
    schedules.push_back(read_schedule(table, base));
  }
  return schedules;
}

std::vector<Recipient> read_recipients(const Section& top, const std::filesystem::path& base) {
  std::vector<Recipient> recipients;
  for (const Section& table : top.sections("notify")) {
    table.allow({"webhook", "ca_file", "command"});
    const Recipient recipient{.webhook = table.text("webhook", ""),
                              .ca_file = table.has("ca_file") ? base / table.text("ca_file") : "",
                              .command = table.texts("command")};
    if (recipient.webhook.empty() == recipient.command.empty()) {
      table.refuse("", "each [[notify]] takes either a webhook or a command");
    }
    if (table.has("webhook") && !split_url(recipient.webhook)) {
      table.expect("webhook", "an http:// or https:// URL, with no user name and no spaces");
    }
    if (table.has("ca_file") && !is_regular_file(recipient.ca_file)) {
      table.expect("ca_file", "a file of certificates");
    }
    recipients.push_back(recipient);
  }
  return recipients;
}

std::time_t last_due(const Schedule& schedule, std::time_t now) {
  std::time_t last = 0;
  for (int days_ago = 0; days_ago <= 7; ++days_ago) {
    for (const int minutes : schedule.minutes) {
      std::tm time{};
      ::localtime_r(&now, &time);
      time = {.tm_min = minutes % 60,
              .tm_hour = minutes / 60,
              .tm_mday = time.tm_mday - days_ago,
              .tm_mon = time.tm_mon,
              .tm_year = time.tm_year,
              .tm_isdst = -1};
      const std::time_t due = std::mktime(&time);
      if (due <= now &&
          (schedule.days.empty() || std::ranges::count(schedule.days, time.tm_wday) > 0)) {
        last = std::max(last, due);
      }
    }
  }
  return last;
}

}  // namespace benchd::server
