#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace benchd::client {

// The folder in which a Slurm job's nodes leave their results, their logs and their exit statuses.
class JobFolder {
 public:
  struct NodeOutcome {
    std::string node;
    // Absent if its run never ended.
    std::optional<int> status;
    std::filesystem::path log;
  };

  // Writes a batch script that runs the command once on each node, in the current directory.
  // Throws Error unless the folder is new or empty.
  JobFolder(std::filesystem::path path, const std::vector<std::string>& command);

  // The user's options, between ours, which they override, and the script.
  [[nodiscard]] std::vector<std::string> sbatch_words(
      const std::vector<std::string>& options) const;
  // For a job that was never queued.
  void discard() const;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path slurm_log() const { return path_ / "slurm.out"; }
  // Empty if the script never ran, or ran where this folder is not shared.
  [[nodiscard]] std::vector<NodeOutcome> outcomes() const;
  [[nodiscard]] std::vector<std::string> result_files() const;

 private:
  [[nodiscard]] std::filesystem::path script() const { return path_ / "job.sh"; }

  std::filesystem::path path_;
};

}  // namespace benchd::client
