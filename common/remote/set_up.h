#pragma once

namespace benchd::remote {

// Before gRPC is first used. It then resolves names as ssh does, through the system's own resolver,
// and keeps quiet about failed handshakes, of which the call's status tells.
void set_up_grpc();

}  // namespace benchd::remote
