#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace benchd::server {

// Decides which jobs may start. It does no I/O and knows no clock.
//
// Jobs stand in one line, by priority and then by arrival. Two jobs conflict if they need the same
// device or either needs the whole node. A job may start when it conflicts with none that runs and
// none that stands before it, so a job that waits for the whole node is never overtaken.
class Scheduler {
 public:
  struct Demand {
    // Any name that jobs which cannot share a device have in common.
    std::string device;
    bool whole_node = false;
    std::int32_t priority = 0;
  };

  void add(const std::string& job, const Demand& demand);
  // These can all start together. The cost depends on the number of devices, not of jobs.
  [[nodiscard]] std::vector<std::string> startable() const;
  void start(const std::string& job);
  // Whether it is queued or running.
  void remove(const std::string& job);
  // The jobs of a suspended device neither start nor hold up others.
  void set_suspended(const std::string& device, bool suspended);

  [[nodiscard]] const Demand& demand(const std::string& job) const { return jobs_.at(job).demand; }
  // How many jobs must start or end before this one can start. Nothing unless it is queued.
  [[nodiscard]] std::optional<std::uint32_t> jobs_ahead(const std::string& job) const;
  [[nodiscard]] std::size_t queued_count() const { return jobs_.size() - running_count_; }
  [[nodiscard]] bool empty() const { return jobs_.empty(); }

 private:
  struct Place {
    std::int64_t negated_priority;
    std::uint64_t arrival;
    auto operator<=>(const Place&) const = default;
  };
  struct Entry {
    Demand demand;
    Place place;
    bool running = false;
  };
  // Sorted, which gives a rank by bisection. Jobs mostly join at the back and leave at the front.
  using Line = std::deque<Place>;
  struct Lane {
    Line sharing;
    Line whole_node;
    bool busy = false;
    bool suspended = false;
  };

  Line& line_of(const Demand& demand);
  void leave_line(const Entry& entry);
  [[nodiscard]] std::size_t queued_before(const Place& place) const;
  [[nodiscard]] std::optional<Place> last_whole_node_before(const Place& place) const;

  std::unordered_map<std::string, Entry> jobs_;
  std::unordered_map<std::uint64_t, std::string> queued_by_arrival_;
  std::map<std::string, Lane> lanes_;
  std::uint64_t arrivals_ = 0;
  std::size_t running_count_ = 0;
  bool node_taken_ = false;
};

}  // namespace benchd::server
