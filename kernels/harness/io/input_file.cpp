#include "kernels/harness/io/input_file.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

namespace benchd::harness {

InputFile map_input_file(int descriptor, std::string name) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) {
    throw std::system_error(errno, std::generic_category(), name);
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size == 0) {
    return {.name = std::move(name), .bytes = {}};
  }
  const void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(), name);
  }
  return {.name = std::move(name), .bytes = {static_cast<const char*>(address), size}};
}

}  // namespace benchd::harness
