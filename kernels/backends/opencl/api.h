#pragma once

#include <CL/opencl.hpp>
#include <string_view>

namespace benchd::opencl {

// Throws, naming what failed, unless the status is CL_SUCCESS.
void check(cl_int status, std::string_view action);

}  // namespace benchd::opencl
