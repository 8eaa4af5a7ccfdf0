#include <fmt/format.h>
#include <grp.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "common/doctor/doctor.h"

namespace benchd::doctor {
namespace {

namespace fs = std::filesystem;

struct Maker {
  std::string_view pci_vendor;
  std::string_view name;
  std::vector<std::string_view> drivers;
  // Under /dev. Without any, its GPUs are used through their render nodes alone.
  std::vector<std::string_view> device_files;
  std::string_view device_file_remedy;
  // One of these is in the name of its OpenCL library.
  std::vector<std::string_view> libraries;
  std::string_view icd_remedy;
};

const std::array makers{
    Maker{"0x10de",
          "NVIDIA",
          {"nvidia"},
          {"nvidiactl", "nvidia-uvm"},
          "sudo nvidia-modprobe -c0 -u && nvidia-smi; in a container, pass the GPU in",
          {"nvidia"},
          "Install nvidia-opencl-icd, or: echo libnvidia-opencl.so.1 | sudo tee "
          "/etc/OpenCL/vendors/nvidia.icd"},
    Maker{"0x1002",
          "AMD",
          {"amdgpu"},
          {"kfd"},
          "See why with 'sudo dmesg | grep kfd'; in a container, pass /dev/kfd and /dev/dri in",
          {"amdocl", "Mesa", "Rusticl"},
          "Install ROCm's OpenCL runtime, or mesa-opencl-icd"},
    Maker{"0x8086",
          "Intel",
          {"i915", "xe"},
          {},
          "",
          {"igdrcl", "Rusticl"},
          "Install intel-opencl-icd"}};

fs::path link_target(const fs::path& link) {
  std::error_code absent;
  return fs::read_symlink(link, absent);
}

std::string owning_group(const fs::path& file) {
  struct stat status{};
  ::stat(file.c_str(), &status);
  group entry{};
  group* found = nullptr;
  std::vector<char> buffer(std::size_t{64} << 10);
  ::getgrgid_r(status.st_gid, &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->gr_name : std::to_string(status.st_gid);
}

// ATI's ES1000 and Rage XL are the VGA chips of older BMCs. Those of newer ones have other makers.
bool is_gpu_of(const Maker& maker, const fs::path& device) {
  const std::string kind = first_line(device / "class");
  const std::string chip = first_line(device / "device");
  return first_line(device / "vendor") == maker.pci_vendor &&
         (kind.starts_with("0x03") || kind.starts_with("0x12")) &&
         (maker.name != "AMD" || (chip != "0x515e" && chip != "0x4752"));
}

// Those of its GPUs that have a driver which can compute.
std::vector<fs::path> examine_drivers(const Host& host, const Maker& maker, Report& report) {
  std::vector<fs::path> driven;
  for (const fs::path& device : entries(host.root / "sys/bus/pci/devices")) {
    if (!is_gpu_of(maker, device)) {
      continue;
    }
    const std::string driver = link_target(device / "driver").filename();
    const std::string gpu = fmt::format("The {} GPU at {}", maker.name, device.filename().native());
    if (std::ranges::count(maker.drivers, driver) != 0) {
      report.ok("driver", fmt::format("{} has the driver {}", gpu, driver));
      driven.push_back(device);
    } else {
      report.problem(
          "driver",
          fmt::format("{} has {}", gpu, driver.empty() ? "no driver" : "the driver " + driver),
          fmt::format("Install and load the kernel driver {}", maker.drivers.front()));
    }
  }
  return driven;
}

void examine_device_files(const Host& host, const Maker& maker, const std::vector<fs::path>& gpus,
                          Report& report) {
  const fs::path dev = host.root / "dev";
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const std::string_view name : maker.device_files) {
    if (!fs::exists(files.emplace_back(dev / name), ignored)) {
      report.problem("driver", fmt::format("{} is missing", files.back().native()),
                     std::string(maker.device_file_remedy));
    }
  }
  if (maker.name == "NVIDIA") {
    std::ranges::copy_if(entries(dev, "nvidia"), std::back_inserter(files), [](const auto& file) {
      return std::isdigit(static_cast<unsigned char>(file.native().back())) != 0;
    });
  } else {
    for (const fs::path& gpu : gpus) {
      for (const fs::path& node : entries(gpu / "drm", "renderD")) {
        files.push_back(dev / "dri" / node.filename());
      }
    }
  }
  for (const fs::path& file : files) {
    if (!fs::exists(file, ignored) || host.may_use(file)) {
      continue;
    }
    const std::string group = owning_group(file);
    report.problem(
        "permissions", fmt::format("{} may not use {}", host.user, file.native()),
        group == "root"
            ? "Give it the group video and mode 0660 with a udev rule, and join that group"
            : fmt::format("sudo usermod -aG {} {}, then start the daemon anew", group, host.user));
  }
}

std::vector<std::string> opencl_libraries(const Host& host) {
  std::error_code ignored;
  // OCL_ICD_VENDORS may also name one .icd file, or a library.
  if (!fs::is_directory(host.icd_directory, ignored) && host.icd_directory.has_extension()) {
    return {host.icd_directory.extension() == ".icd" ? first_line(host.icd_directory)
                                                     : host.icd_directory.native()};
  }
  std::vector<std::string> libraries;
  for (const fs::path& file : entries(host.icd_directory)) {
    if (file.extension() == ".icd") {
      libraries.push_back(first_line(file));
    }
  }
  return libraries;
}

void examine_icd(const Host& host, const Maker& maker, Report& report) {
  const std::vector<std::string> listed = opencl_libraries(host);
  const auto is_listed = [&](std::string_view part) {
    return std::ranges::any_of(
        listed, [&](const std::string& name) { return name.find(part) != std::string::npos; });
  };
  if (std::ranges::any_of(maker.libraries, is_listed)) {
    report.ok("icd", fmt::format("OpenCL knows {}'s driver", maker.name));
  } else {
    report.problem("icd",
                   fmt::format("No .icd file in {} names {}'s driver, so OpenCL misses its GPUs",
                               host.icd_directory.native(), maker.name),
                   std::string(maker.icd_remedy));
  }
}

// benchd's own, and the drivers' services, which hold a GPU without using it.
bool is_harmless_holder(const std::string& name) {
  return std::ranges::any_of(std::array{"benchd-worker", "nvidia-persist", "nvidia-powerd", "nv-"},
                             [&](const char* start) { return name.starts_with(start); });
}

}  // namespace

std::vector<std::string> gpus_on_bus(const Host& host) {
  std::vector<std::string> gpus;
  for (const fs::path& device : entries(host.root / "sys/bus/pci/devices")) {
    const std::string address = device.filename();
    for (const Maker& maker : makers) {
      if (is_gpu_of(maker, device) && (maker.name != "Intel" || !address.starts_with("0000:00:"))) {
        gpus.push_back(fmt::format("{} GPU at {}", maker.name, address));
      }
    }
  }
  return gpus;
}

void examine_gpus(const Host& host, Report& report) {
  for (const Maker& maker : makers) {
    const std::vector<fs::path> gpus = examine_drivers(host, maker, report);
    std::error_code ignored;
    // Some containers show a GPU's device files, but no PCI bus.
    if (!gpus.empty() || (!maker.device_files.empty() &&
                          fs::exists(host.root / "dev" / maker.device_files.front(), ignored))) {
      examine_device_files(host, maker, gpus, report);
      examine_icd(host, maker, report);
    }
  }
}

// A process that computes on a GPU holds one of these; one that only shows a desktop does not.
void examine_gpu_users(const Host& host, Report& report) {
  const auto computes = [](const fs::path& descriptor) {
    const fs::path file = link_target(descriptor);
    return file == "/dev/nvidia-uvm" || file == "/dev/kfd";
  };
  for (const fs::path& process : entries(host.root / "proc")) {
    std::string name = first_line(process / "comm");
    if (is_harmless_holder(name) || std::ranges::none_of(entries(process / "fd"), computes)) {
      continue;
    }
    // The kernel cuts a name short, perhaps within a character.
    std::ranges::replace_if(name, [](unsigned char byte) { return byte > '~'; }, '?');
    report.problem("busy",
                   fmt::format("Process {} ({}) has a GPU open", process.filename().native(), name),
                   "Stop it, or submit with --wait-idle; nvidia-smi or rocm-smi says which GPU");
  }
}

}  // namespace benchd::doctor
