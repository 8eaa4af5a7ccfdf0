#include "kernels/backends/opencl/api.h"

#include <map>

#include "common/error.h"

namespace benchd::opencl {

void check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) {
    return;
  }
  // The codes that a sound program can meet; any other is a bug, and its number is enough.
  const std::map<cl_int, std::string_view> causes{
      {CL_DEVICE_NOT_AVAILABLE, "the device is not available"},
      {CL_COMPILER_NOT_AVAILABLE, "the driver has no compiler"},
      {CL_MEM_OBJECT_ALLOCATION_FAILURE, "the device is out of memory"},
      {CL_OUT_OF_RESOURCES, "the device is out of resources, or a kernel faulted"},
      {CL_OUT_OF_HOST_MEMORY, "the host is out of memory"},
      {CL_INVALID_BUFFER_SIZE, "the buffer is larger than the device allows"},
      {CL_INVALID_WORK_GROUP_SIZE, "the work-group is larger than the device allows"}};
  const auto cause = causes.find(status);
  const bool lacks_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                            status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
  fail(lacks_memory ? ErrorKind::over_limit : ErrorKind::internal, "OpenCL error {} while {}{}",
       status, action, cause == causes.end() ? "" : fmt::format(": {}", cause->second));
}

}  // namespace benchd::opencl
