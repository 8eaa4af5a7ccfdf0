#include "server/node/queue/artifacts.h"

#include <algorithm>
#include <climits>

#include "common/error.h"
#include "common/text/units.h"

namespace benchd::server {
namespace {

constexpr std::size_t max_artifacts = 64;

// Clients save an artifact under its name.
bool is_plain_file_name(const std::string& name) {
  return !name.empty() && name.size() <= NAME_MAX && name != "." && name != ".." &&
         std::ranges::none_of(name, [](unsigned char c) { return c == '/' || c < ' '; });
}

}  // namespace

void Artifacts::append(const v1::ArtifactChunk& chunk) {
  if (!is_plain_file_name(chunk.name())) {
    fail(ErrorKind::internal, "the worker saved a file as '{:.80}', which is not a plain file name",
         chunk.name());
  }
  bytes_ += chunk.data().size();
  if (bytes_ > max_bytes_ || (files_.size() == max_artifacts && !files_.contains(chunk.name()))) {
    fail(ErrorKind::over_limit, "the case saved more than the limit of {} in {} files",
         format_bytes(static_cast<double>(max_bytes_)), max_artifacts);
  }
  files_.try_emplace(chunk.name(), store_).first->second.append(chunk.data());
}

void Artifacts::commit(v1::Result& result) {
  for (auto& [name, file] : files_) {
    v1::Artifact& artifact = *result.add_artifacts();
    artifact.set_name(name);
    artifact.set_size_bytes(file.size_bytes());
    artifact.set_sha256(file.commit());
  }
  discard();
}

void Artifacts::discard() {
  files_.clear();
  bytes_ = 0;
}

}  // namespace benchd::server
