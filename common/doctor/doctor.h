#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "benchd/v1/admin.pb.h"

namespace benchd::doctor {

// What on a host spoils results or hides a device. It reads files, and loads no driver.

struct Report {
  void ok(const std::string& topic, const std::string& summary);
  void note(const std::string& topic, const std::string& summary, const std::string& remedy);
  void problem(const std::string& topic, const std::string& summary, const std::string& remedy);

  v1::DiagnoseResponse response;
};

struct Host {
  // Holds sys, proc, dev and etc.
  std::filesystem::path root;
  // OpenCL's list of drivers.
  std::filesystem::path icd_directory;
  // Whoever would run the workers, and whether they may read and write a file.
  std::string user;
  std::function<bool(const std::filesystem::path&)> may_use;
};

// As this process sees it. BENCHD_HOST_ROOT names another root, for tests.
Host this_host();

// Those on the PCI bus, with or without a driver, each in words: "NVIDIA GPU at 0000:3b:00.0".
// Graphics inside an Intel CPU, which many a machine has and few compute on, are not among them.
std::vector<std::string> gpus_on_bus(const Host& host);

// The CPU's governor and quota, and the GPUs' drivers, device files and OpenCL entries.
void examine_host(const Host& host, Report& report);
// It cannot tell benchd's own load from that of others.
void examine_load(const Host& host, Report& report);
// Only root sees other users' processes.
void examine_gpu_users(const Host& host, Report& report);
void examine_state_directory(const std::filesystem::path& path, bool on_nfs, Report& report);
void examine_lock_directory(const Host& host, const std::filesystem::path& path, Report& report);

// What the files of this folder share.

// Both are empty for what is missing or unreadable. The entries are sorted.
std::string first_line(const std::filesystem::path& file);
std::vector<std::filesystem::path> entries(const std::filesystem::path& directory,
                                           std::string_view prefix = "");

void examine_gpus(const Host& host, Report& report);

}  // namespace benchd::doctor
