#include "storage/group_commit.h"

#include <optional>
#include <utility>

namespace benchd::storage {

struct GroupCommit::Pending {
  const Database::Work& work;
  // Once its group has been tried.
  std::optional<bool> committed;
};

GroupCommit::Seat::Seat(GroupCommit& group) : group_(group) {
  std::unique_lock lock(group_.mutex_);
  group_.seat_freed_.wait(lock, [this] { return group_.free_seats_ > 0; });
  --group_.free_seats_;
}

GroupCommit::Seat::~Seat() {
  const std::scoped_lock lock(group_.mutex_);
  ++group_.free_seats_;
  group_.seat_freed_.notify_one();
}

void GroupCommit::write(const Database::Work& work) {
  Pending own{.work = work};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&own);
  commit_ended_.wait(lock, [&] { return own.committed.has_value() || !is_committing_; });
  if (!own.committed.has_value()) {
    is_committing_ = true;
    const std::vector<Pending*> group = std::exchange(waiting_, {});
    lock.unlock();
    const bool committed = commit_together(group);
    lock.lock();
    for (Pending* member : group) {
      member->committed = committed;
    }
    is_committing_ = false;
    commit_ended_.notify_all();
  }
  lock.unlock();
  // Alone, it fails only by its own fault, and the caller hears why.
  if (!own.committed.value_or(false)) {
    database_.write(work);
  }
}

bool GroupCommit::commit_together(const std::vector<Pending*>& group) {
  try {
    database_.write([&](Connection& connection) {
      for (const Pending* member : group) {
        member->work(connection);
      }
    });
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace benchd::storage
