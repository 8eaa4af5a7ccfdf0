#pragma once

#include "client/connection/server.h"
#include "common/file_descriptor.h"

namespace benchd::client {

// Connects to this user's daemon on this host, starting it first if it is not running.
FileDescriptor connect_to_user_daemon(const Notify& notify);

}  // namespace benchd::client
