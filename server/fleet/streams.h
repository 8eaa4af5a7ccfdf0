#pragma once

#include <functional>

#include "benchd/v1/fleet.pb.h"
#include "common/os/file_descriptor.h"
#include "common/remote/peer.h"

// The streaming calls that a hub makes. Each throws as Peer::call does, and ends early, without an
// error, when its receiver returns false.
namespace benchd::server {

template <typename Message>
using Receiver = std::function<bool(Message&)>;

// Fills in the options' certificate_expiry before the first message is received.
void read_node_log(const remote::Peer& node, const v1::ReadLogRequest& request,
                   const remote::CallOptions& options, const Receiver<v1::ReadLogResponse>& take);
void watch_node_jobs(const remote::Peer& node, const v1::WatchJobsRequest& request,
                     const remote::CallOptions& options, const Receiver<v1::JobEvent>& take);
void read_node_artifact(const remote::Peer& node, const v1::ReadArtifactRequest& request,
                        const remote::CallOptions& options,
                        const Receiver<v1::ReadArtifactResponse>& take);
void upload_to_node(const remote::Peer& node, const FileDescriptor& file,
                    const remote::CallOptions& options);

}  // namespace benchd::server
