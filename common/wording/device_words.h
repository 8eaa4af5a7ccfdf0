#pragma once

#include "benchd/v1/device.pb.h"

namespace benchd {

v1::DeviceWords describe_device(const v1::Device& device);

}  // namespace benchd
