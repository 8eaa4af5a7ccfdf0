#include <google/protobuf/stubs/logging.h>
#include <sys/time.h>

#include <boost/nowide/utf/convert.hpp>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <tuple>

#include "tests/fuzz/target.h"

namespace benchd::fuzz {
namespace {

// libFuzzer's own limit is on the wall clock, which would take a busy machine for a hang.
void limit_cpu_seconds(int seconds) {
  std::ignore = std::signal(SIGVTALRM, [](int) { std::abort(); });
  const itimerval once{.it_value = {.tv_sec = seconds}};
  ::setitimer(ITIMER_VIRTUAL, &once, nullptr);
}

struct ScratchFolder {
  ScratchFolder() {
    std::string name = "/dev/shm/benchd-fuzz-XXXXXX";
    require(::mkdtemp(name.data()) != nullptr);
    path = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    remove_all(path, ignored);
  }

  std::filesystem::path path;
};

}  // namespace

const std::filesystem::path& scratch_folder() {
  static const ScratchFolder folder;
  return folder.path;
}

std::filesystem::path scratch_file(const std::filesystem::path& name, std::string_view bytes) {
  std::filesystem::path file = scratch_folder() / name;
  create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

void require(bool holds, std::source_location where) {
  if (!holds) {
    std::cerr << where.file_name() << ':' << where.line() << ": this does not hold\n";
    std::abort();
  }
}

bool is_utf8(std::string_view text) {
  return boost::nowide::utf::convert_string<char>(text.begin(), text.end()) == text;
}

}  // namespace benchd::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
#if GOOGLE_PROTOBUF_VERSION < 4022000
  const google::protobuf::LogSilencer quiet;
#endif
  benchd::fuzz::limit_cpu_seconds(5);
  benchd::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  benchd::fuzz::limit_cpu_seconds(0);
  return 0;
}
