// Google Benchmark's JSON, mixbench's output and our own export, told apart by their contents.

#include <sys/mman.h>
#include <unistd.h>

#include "client/import/readers.h"
#include "common/file_descriptor.h"
#include "tests/fuzz/target.h"

namespace benchd::fuzz {

void try_input(std::string_view input) {
  const FileDescriptor memory(::memfd_create("input", 0));
  require(::write(memory.get(), input.data(), input.size()) == std::ssize(input));
  may_refuse([&] {
    ImportFile file(fmt::format("/proc/self/fd/{}", memory.get()));
    client::read_results(file, [](const v1::Result& result, std::size_t line) {
      require(line >= 1);
      require(v1::Result().ParseFromString(result.SerializeAsString()));
    });
  });
}

}  // namespace benchd::fuzz
