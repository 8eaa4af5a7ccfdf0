#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "server/base/event_loop.h"
// After event_loop.h, which prepares for Asio.
#include <boost/asio/posix/stream_descriptor.hpp>

namespace benchd::server {

// Files whose coming or going may change what the workers find.
struct WatchedFiles {
  // It need not exist yet.
  std::filesystem::path folder;
  std::string prefix;
  // Writing to them counts too. Not so for a device, which every job writes to.
  bool contents = false;
};

// Device nodes, drivers' libraries, OpenCL's list of drivers, and the workers themselves.
std::vector<WatchedFiles> files_behind_devices(const Config& config);

// Whether a message from the kernel says that a GPU came, went, or changed its driver.
bool is_gpu_uevent(std::string_view message);

// Says when the devices may have changed. The kernel wakes it; it polls nothing.
class DeviceWatch {
 public:
  // `on_change` runs on the loop, once a burst of changes is over.
  DeviceWatch(EventLoop& loop, std::vector<WatchedFiles> files, std::function<void()> on_change);

 private:
  using Stream = boost::asio::posix::stream_descriptor;
  using Filter = std::function<bool(std::string_view)>;

  void watch_files();
  void follow(Stream& stream, const Filter& matters);
  [[nodiscard]] bool names_watched_file(std::string_view events) const;

  std::vector<WatchedFiles> files_;
  std::function<void()> on_change_;
  Stream inotify_;
  Stream uevents_;
  // By inotify's number for their folder.
  std::multimap<int, std::string> prefixes_;
  Alarm settled_;
};

}  // namespace benchd::server
