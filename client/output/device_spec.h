#pragma once

#include "benchd/v1/device.pb.h"
#include "client/output/console.h"

namespace benchd::client {

// What the table of devices has no room for. Whatever the device does not report is left out.
void print_specification(const v1::Device& device, Console& console);

}  // namespace benchd::client
