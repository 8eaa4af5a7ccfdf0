#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "storage/database.h"

namespace benchd::storage {

// Puts the writes that come while one is being committed into the next transaction together, so
// that they share its pages and its wait for the disk.
class GroupCommit {
 public:
  // A writer's leave to prepare and to write. There are few, which bounds the memory of what has
  // been prepared, and how long the database's other writers wait.
  class Seat {
   public:
    explicit Seat(GroupCommit& group);
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat();

   private:
    GroupCommit& group_;
  };

  explicit GroupCommit(Database& database) : database_(database) {}

  // As Database::write, but the work may run on another thread, and again if another's fails.
  void write(const Database::Work& work);

 private:
  struct Pending;

  bool commit_together(const std::vector<Pending*>& group);

  Database& database_;
  std::mutex mutex_;
  std::condition_variable seat_freed_;
  int free_seats_ = 16;
  std::condition_variable commit_ended_;
  bool is_committing_ = false;
  std::vector<Pending*> waiting_;
};

}  // namespace benchd::storage
