#include "client/commands/run/job_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <fstream>
#include <utility>

#include "client/session/context.h"
#include "client/session/files.h"
#include "common/error.h"

namespace benchd::client {
namespace {

// Options on sbatch's command line win over those here. Without --whole and --cpu-bind a task would
// get a single CPU of the allocation. A node that fails or dies leaves the others running.
constexpr std::string_view batch_script = R"(#!/bin/sh
#SBATCH --job-name=benchd
#SBATCH --exclusive
#SBATCH --no-kill
set -e
cd {directory}
folder={folder}
scontrol show hostnames "$SLURM_JOB_NODELIST" >"$folder/nodes"
# A step inherits only the GPUs that were asked for, not those that --exclusive brought.
gpus=
if [ -z "$SLURM_GPUS$SLURM_GPUS_PER_NODE$SLURM_GPUS_PER_SOCKET$SLURM_GPUS_PER_TASK" ] &&
  [ "${{SLURM_GPUS_ON_NODE:-0}}" -gt 0 ]; then
  gpus=--gres=gpu:$SLURM_GPUS_ON_NODE
fi
exec srun --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 \
  $gpus --whole --cpu-bind=none --kill-on-bad-exit=0 --no-kill --wait=0 --input=none \
  /bin/sh -c 'stem=$0/$SLURMD_NODENAME; "$@" >"$stem.log" 2>&1
    status=$?; echo $status >"$stem.status"; exit $status' "$folder" \
 {command}
)";

}  // namespace

JobFolder::JobFolder(std::filesystem::path path, const std::vector<std::string>& command)
    : path_(std::move(path)) {
  if (std::error_code error;
      exists(path_, error) && !(is_directory(path_, error) && is_empty(path_, error))) {
    fail(ErrorKind::invalid_input, "--output must be a new or empty directory, and {} is not",
         path_.string());
  }
  std::string quoted;
  for (const std::string& word : command) {
    quoted += " " + shell_word(word);
  }
  save_file(script(), /*overwrite=*/false, [&](const ChunkSink& sink) {
    sink(fmt::format(batch_script,
                     fmt::arg("directory", shell_word(std::filesystem::current_path())),
                     fmt::arg("folder", shell_word(absolute(path_))), fmt::arg("command", quoted)));
  });
}

std::vector<std::string> JobFolder::sbatch_words(const std::vector<std::string>& options) const {
  std::vector<std::string> words{
      "--output=" + boost::replace_all_copy(absolute(slurm_log()).string(), "%", "%%")};
  words.insert(words.end(), options.begin(), options.end());
  words.push_back(absolute(script()));
  return words;
}

void JobFolder::discard() const {
  std::error_code ignored;
  remove(script(), ignored);
  remove(path_, ignored);
}

std::vector<JobFolder::NodeOutcome> JobFolder::outcomes() const {
  std::vector<NodeOutcome> all;
  std::ifstream nodes(path_ / "nodes");
  for (std::string node; std::getline(nodes, node);) {
    NodeOutcome outcome{.node = node, .log = path_ / (node + ".log")};
    if (int status = 0; std::ifstream(path_ / (node + ".status")) >> status) {
      outcome.status = status;
    }
    all.push_back(std::move(outcome));
  }
  return all;
}

std::vector<std::string> JobFolder::result_files() const {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    if (entry.path().extension() == ".jsonl" && entry.file_size() > 0) {
      files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace benchd::client
