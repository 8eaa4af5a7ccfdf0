#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>

namespace benchd::e2e {

// A private directory that is removed with all that is in it.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// Empty if there is no such file.
std::string read_file(const std::filesystem::path& path);
// Returns the path.
std::string write_file(const std::filesystem::path& path, const std::string& contents);

// Generous, since it only ever runs out in a failing test.
inline constexpr std::chrono::seconds patience(60);

// Polls until the condition holds; false if patience runs out first.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

}  // namespace benchd::e2e
