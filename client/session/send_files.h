#pragma once

#include <string>
#include <vector>

#include "client/connection/client.h"

namespace benchd::client {

// Sends all the results in the files as one import. `additions` go to other programs' results.
void send_files(const std::vector<std::string>& paths, const v1::Result& additions,
                const Client::ImportSink& send);

}  // namespace benchd::client
