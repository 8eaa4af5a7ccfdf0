#include "server/node/devices/device_watch.h"

#include <linux/netlink.h>
#include <spdlog/spdlog.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "common/os/file_descriptor.h"

namespace benchd::server {
namespace {

// A driver's installation touches many files.
constexpr std::chrono::seconds time_to_settle{1};

// In place of a prefix. A command's own files and an editor's must not start a probe.
constexpr std::string_view any_definition = "*.toml";

bool is_watched_name(std::string_view padded, std::string_view prefix) {
  const std::string_view name = padded.substr(0, padded.find('\0'));
  return prefix == any_definition ? name.ends_with(".toml") && !name.starts_with('.')
                                  : name.starts_with(prefix);
}

// Invalid where a sandbox forbids it.
FileDescriptor listen_to_uevents() {
  FileDescriptor listener(
      ::socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT));
  const sockaddr_nl kernel_group{.nl_family = AF_NETLINK, .nl_groups = 1};
  const bool bound = ::bind(listener.get(), reinterpret_cast<const sockaddr*>(&kernel_group),
                            sizeof kernel_group) == 0;
  return bound ? std::move(listener) : FileDescriptor();
}

}  // namespace

std::vector<WatchedFiles> files_behind_devices(const Config& config) {
  const char* vendors = std::getenv("OCL_ICD_VENDORS");
  std::vector<WatchedFiles> files{
      {.folder = "/dev", .prefix = "nvidia"},
      {.folder = "/dev", .prefix = "kfd"},
      {.folder = "/dev/dri", .prefix = "renderD"},
      {.folder = "/etc", .prefix = "ld.so.cache"},
      {.folder = vendors != nullptr ? vendors : "/etc/OpenCL/vendors", .contents = true}};
  for (const std::filesystem::path& folder : config.worker_dirs) {
    files.push_back({.folder = folder, .prefix = "benchd-worker-", .contents = true});
  }
  for (const std::filesystem::path& folder : config.workload_dirs) {
    files.push_back({.folder = folder, .prefix = std::string(any_definition), .contents = true});
  }
  return files;
}

// Its fields end in NUL. Class 03xxxx is a display or 3D controller, and 12xxxx an accelerator.
bool is_gpu_uevent(std::string_view message) {
  const auto has = [&](std::string_view field, std::size_t more_characters) {
    const std::size_t start = message.find('\0' + std::string(field));
    return start != std::string_view::npos &&
           message.find('\0', start + 1) == start + 1 + field.size() + more_characters;
  };
  return !has("ACTION=change", 0) && (has("PCI_CLASS=3", 4) || has("PCI_CLASS=12", 4));
}

DeviceWatch::DeviceWatch(EventLoop& loop, std::vector<WatchedFiles> files,
                         std::function<void()> on_change)
    : files_(std::move(files)),
      on_change_(std::move(on_change)),
      inotify_(loop),
      uevents_(loop),
      settled_(loop) {
  if (const int descriptor = ::inotify_init1(IN_NONBLOCK | IN_CLOEXEC); descriptor >= 0) {
    inotify_.assign(descriptor);
    watch_files();
    follow(inotify_, [this](std::string_view events) { return names_watched_file(events); });
  } else {
    spdlog::warn("a new driver may go unnoticed, since inotify failed: {}", std::strerror(errno));
  }
  if (FileDescriptor listener = listen_to_uevents()) {
    uevents_.assign(listener.release());
    follow(uevents_, is_gpu_uevent);
  }
}

void DeviceWatch::watch_files() {
  prefixes_.clear();
  for (const WatchedFiles& wanted : files_) {
    constexpr std::uint32_t names = IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR | IN_MASK_ADD;
    const auto watch = [&](const std::filesystem::path& folder, std::uint32_t mask) {
      return ::inotify_add_watch(inotify_.native_handle(), folder.c_str(), mask);
    };
    std::filesystem::path folder = wanted.folder;
    std::string prefix = wanted.prefix;
    int number = watch(folder, wanted.contents ? names | IN_CLOSE_WRITE | IN_ATTRIB : names);
    // A folder that is missing is awaited in the nearest one above it.
    while (number < 0 && folder.has_relative_path()) {
      prefix = folder.filename();
      folder = folder.parent_path();
      number = watch(folder, names);
    }
    if (number >= 0) {
      prefixes_.emplace(number, prefix);
    }
  }
}

void DeviceWatch::follow(Stream& stream, const Filter& matters) {
  stream.async_wait(Stream::wait_read, [this, &stream, matters](boost::system::error_code error) {
    if (error) {
      return;
    }
    std::array<char, 8192> buffer{};
    bool changed = false;
    for (ssize_t size = 0;
         (size = ::read(stream.native_handle(), buffer.data(), buffer.size())) > 0;) {
      changed = changed || matters({buffer.data(), static_cast<std::size_t>(size)});
    }
    if (changed) {
      watch_files();
      settled_.set(time_to_settle, on_change_);
    }
    follow(stream, matters);
  });
}

bool DeviceWatch::names_watched_file(std::string_view events) const {
  while (events.size() >= sizeof(inotify_event)) {
    inotify_event event{};
    std::memcpy(&event, events.data(), sizeof event);
    const std::string_view name = events.substr(sizeof event, event.len);
    const auto [first, last] = prefixes_.equal_range(event.wd);
    // Without a name it is about a whole folder, or says that events were lost.
    if (name.empty() || std::any_of(first, last, [&](const auto& one) {
          return is_watched_name(name, one.second);
        })) {
      return true;
    }
    events.remove_prefix(sizeof event + event.len);
  }
  return false;
}

}  // namespace benchd::server
