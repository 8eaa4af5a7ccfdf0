#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace benchd::v1 {
class UnstoredWork;
}

namespace benchd::storage {

// Room on the disk that is set aside for each running job, in which it can leave what the database
// does not have yet, even when the disk has filled up since.
class Reserve {
 public:
  explicit Reserve(std::filesystem::path directory);

  // Throws if there is no room.
  void make(const std::string& job_id) const;
  // In place of what it held, and durably. Returns whether it could.
  [[nodiscard]] bool keep(const std::string& job_id, const v1::UnstoredWork& work) const;
  // Empty if nothing was kept. The room that it does not fill is given back.
  [[nodiscard]] v1::UnstoredWork recover(const std::string& job_id) const;
  // The contents of those that hold something, by name, without the room to spare.
  [[nodiscard]] std::map<std::string, std::string> files() const;
  void remove(const std::string& job_id) const;
  void remove_all() const;

 private:
  std::filesystem::path directory_;
};

}  // namespace benchd::storage
