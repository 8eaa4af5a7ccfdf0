#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "benchd/v1/worker.pb.h"
#include "common/os/file_descriptor.h"
#include "server/base/config.h"
#include "server/node/workers/sandbox.h"
#include "storage/files/file_store.h"

namespace benchd::server {

// What starting any worker takes.
struct WorkerHost {
  std::filesystem::path supervisor;
  const storage::FileStore& inputs;
  Sandbox sandbox;
  std::vector<std::filesystem::path> workload_dirs;
};

struct WorkerCommand {
  std::filesystem::path program;
  std::string verb;
  // Its inputs are opened, and their descriptors filled in, as the worker starts.
  std::optional<v1::WorkerRequest> request;
  // The worker inherits these, so that they stay held until it is really gone.
  std::vector<int> locks;
  // It is killed after this long without an event.
  Duration silence_limit;
};

// The daemon's ends of a worker's descriptors. None of them blocks.
struct SpawnedWorker {
  pid_t supervisor;
  FileDescriptor control;
  FileDescriptor events;
  FileDescriptor output;
};

SpawnedWorker spawn_worker(const WorkerHost& host, WorkerCommand command);

}  // namespace benchd::server
