#include "server/node/queue/scheduler.h"

#include <algorithm>

namespace benchd::server {
namespace {

template <typename Place>
std::size_t rank_in(const std::deque<Place>& line, const Place& place) {
  return static_cast<std::size_t>(std::ranges::lower_bound(line, place) - line.begin());
}

}  // namespace

void Scheduler::add(const std::string& job, const Demand& demand) {
  const Place place{-std::int64_t{demand.priority}, arrivals_++};
  jobs_.emplace(job, Entry{demand, place});
  queued_by_arrival_.emplace(place.arrival, job);
  Line& line = line_of(demand);
  line.insert(std::ranges::lower_bound(line, place), place);
}

std::vector<std::string> Scheduler::startable() const {
  if (node_taken_) {
    return {};
  }
  std::optional<Place> barrier;
  for (const auto& [device, lane] : lanes_) {
    if (!lane.suspended && !lane.whole_node.empty()) {
      barrier = std::min(barrier.value_or(lane.whole_node.front()), lane.whole_node.front());
    }
  }
  std::vector<std::string> jobs;
  for (const auto& [device, lane] : lanes_) {
    if (!lane.suspended && !lane.busy && !lane.sharing.empty() &&
        (!barrier || lane.sharing.front() < *barrier)) {
      jobs.push_back(queued_by_arrival_.at(lane.sharing.front().arrival));
    }
  }
  if (barrier && jobs.empty() && running_count_ == 0) {
    jobs.push_back(queued_by_arrival_.at(barrier->arrival));
  }
  return jobs;
}

void Scheduler::start(const std::string& job) {
  Entry& entry = jobs_.at(job);
  leave_line(entry);
  entry.running = true;
  ++running_count_;
  lanes_[entry.demand.device].busy = true;
  node_taken_ = entry.demand.whole_node;
}

void Scheduler::remove(const std::string& job) {
  const auto found = jobs_.find(job);
  if (found == jobs_.end()) {
    return;
  }
  const Entry& entry = found->second;
  if (entry.running) {
    --running_count_;
    lanes_[entry.demand.device].busy = false;
    node_taken_ = false;
  } else {
    leave_line(entry);
  }
  jobs_.erase(found);
}

void Scheduler::set_suspended(const std::string& device, bool suspended) {
  lanes_[device].suspended = suspended;
}

std::optional<std::uint32_t> Scheduler::jobs_ahead(const std::string& job) const {
  const auto found = jobs_.find(job);
  if (found == jobs_.end() || found->second.running) {
    return std::nullopt;
  }
  const Entry& entry = found->second;
  const Lane& lane = lanes_.at(entry.demand.device);
  std::size_t ahead = 0;
  if (entry.demand.whole_node) {
    ahead = running_count_ + queued_before(entry.place);
  } else if (const auto barrier = last_whole_node_before(entry.place)) {
    // That job, all that it waits for, and those for this device that stand behind it.
    ahead = 1 + running_count_ + queued_before(*barrier) + rank_in(lane.sharing, entry.place) -
            rank_in(lane.sharing, *barrier);
  } else {
    ahead = (lane.busy || node_taken_ ? 1 : 0) + rank_in(lane.sharing, entry.place);
  }
  return static_cast<std::uint32_t>(ahead);
}

Scheduler::Line& Scheduler::line_of(const Demand& demand) {
  Lane& lane = lanes_[demand.device];
  return demand.whole_node ? lane.whole_node : lane.sharing;
}

void Scheduler::leave_line(const Entry& entry) {
  Line& line = line_of(entry.demand);
  line.erase(std::ranges::lower_bound(line, entry.place));
  queued_by_arrival_.erase(entry.place.arrival);
}

std::size_t Scheduler::queued_before(const Place& place) const {
  std::size_t count = 0;
  for (const auto& [device, lane] : lanes_) {
    count += rank_in(lane.sharing, place) + rank_in(lane.whole_node, place);
  }
  return count;
}

std::optional<Scheduler::Place> Scheduler::last_whole_node_before(const Place& place) const {
  std::optional<Place> last;
  for (const auto& [device, lane] : lanes_) {
    if (const std::size_t rank = rank_in(lane.whole_node, place); rank > 0 && !lane.suspended) {
      last = std::max(last.value_or(lane.whole_node[rank - 1]), lane.whole_node[rank - 1]);
    }
  }
  return last;
}

}  // namespace benchd::server
