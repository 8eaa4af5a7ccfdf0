#include "common/doctor/doctor.h"

#include "tests/storage/fixtures.h"

namespace benchd::doctor {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Doctor : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text = "") const {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }

  void add_gpu(const std::string& vendor, const std::string& driver) const {
    write(gpu + "/vendor", vendor);
    write(gpu + "/class", "0x030200");
    std::filesystem::create_symlink("../../drivers/" + driver, root / (gpu + "/driver"));
  }

  void add_working_nvidia_gpu() const {
    add_gpu("0x10de", "nvidia");
    for (const char* file : {"dev/nvidiactl", "dev/nvidia-uvm", "dev/nvidia0"}) {
      write(file);
    }
    write("vendors/any.icd", "libnvidia-opencl.so.1");
  }

  void add_process(const std::string& pid, const std::string& name, const std::string& file) const {
    write("proc/" + pid + "/comm", name);
    std::filesystem::create_directory(root.path() / "proc" / pid / "fd");
    std::filesystem::create_symlink(file, root.path() / "proc" / pid / "fd/5");
  }

  // "TOPIC: SUMMARY; REMEDY" for all that is not ok.
  [[nodiscard]] std::vector<std::string> complaints(Report report = {}) const {
    examine_host(host, report);
    examine_load(host, report);
    examine_gpu_users(host, report);
    std::vector<std::string> found;
    for (const v1::Diagnosis& one : report.response.diagnoses()) {
      if (one.severity() != v1::SEVERITY_OK) {
        found.push_back(fmt::format("{}: {}; {}", one.topic(), one.summary(), one.remedy()));
      }
    }
    return found;
  }

  const std::string gpu = "sys/bus/pci/devices/0000:3b:00.0";
  TemporaryDirectory root;
  std::string forbidden;
  Host host{.root = root.path(),
            .icd_directory = root / "vendors",
            .user = "ann",
            .may_use = [this](const auto& file) { return file.filename() != forbidden; }};
};

TEST_F(Doctor, FindsNothingOnASoundNode) {
  EXPECT_THAT(complaints(), IsEmpty());
  add_working_nvidia_gpu();
  write("sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "performance");
  write("proc/loadavg", "0.10 3.00 3.00 1/100 7");
  EXPECT_THAT(complaints(), IsEmpty());
}

TEST_F(Doctor, OneCpuWithAnotherGovernorIsEnough) {
  write("sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "performance");
  write("sys/devices/system/cpu/cpu1/cpufreq/scaling_governor", "powersave");
  EXPECT_THAT(complaints(),
              ElementsAre(AllOf(HasSubstr("is powersave,"), HasSubstr("echo performance"))));
}

TEST_F(Doctor, AnIcdFileCountsByTheLibraryThatItNames) {
  add_working_nvidia_gpu();
  std::filesystem::rename(root / "vendors/any.icd", root / "vendors/any.icd.off");
  write("vendors/nvidia.icd", "libpocl.so.2");
  EXPECT_THAT(complaints(), ElementsAre(HasSubstr("echo libnvidia-opencl.so.1")));
  std::filesystem::remove_all(root / "sys");
  EXPECT_THAT(complaints(), ElementsAre(HasSubstr("icd: ")));
}

TEST_F(Doctor, NamesADriverThatCannotCompute) {
  add_gpu("0x10de", "nouveau");
  EXPECT_THAT(complaints(), ElementsAre(HasSubstr("0000:3b:00.0 has the driver nouveau; Install")));
}

TEST_F(Doctor, NamesDeviceFilesThatAreMissingOrForbidden) {
  add_working_nvidia_gpu();
  std::filesystem::remove(root / "dev/nvidia-uvm");
  forbidden = "nvidia0";
  EXPECT_THAT(complaints(),
              ElementsAre(HasSubstr("nvidia-uvm is missing; sudo nvidia-modprobe"),
                          AllOf(HasSubstr("ann may not use"), HasSubstr("dev/nvidia0"))));
}

TEST_F(Doctor, FollowsAnAmdGpuToItsOwnRenderNode) {
  add_gpu("0x1002", "amdgpu");
  for (const char* file : {"dev/kfd", "dev/dri/renderD128", "dev/dri/renderD129"}) {
    write(file);
  }
  write(gpu + "/drm/renderD129/dev");
  write("vendors/amd.icd", "libamdocl64.so");
  forbidden = "renderD128";
  EXPECT_THAT(complaints(), IsEmpty());
  forbidden = "renderD129";
  EXPECT_THAT(complaints(), ElementsAre(HasSubstr("permissions: ")));
}

TEST_F(Doctor, NamesWhatKeepsADeviceBusy) {
  write("proc/loadavg", "7.50 1.00 1.00 8/100 7");
  add_process("41", "python3", "/dev/nvidia-uvm");
  add_process("42", "benchd-worker-c", "/dev/nvidia-uvm");
  add_process("43", "Xorg", "/dev/nvidia0");
  EXPECT_THAT(complaints(), ElementsAre(HasSubstr("was 7.5"), HasSubstr("41 (python3)")));
}

TEST_F(Doctor, ObjectsToStateOnNfsAndToLocksOutOfReach) {
  Report report;
  examine_state_directory(root / "state", true, report);
  write("locks/node.lock");
  forbidden = "locks";
  examine_lock_directory(host, root / "locks", report);
  EXPECT_THAT(complaints(report), ElementsAre(HasSubstr("is on NFS"), HasSubstr("chmod 1777")));
}

TEST_F(Doctor, AQuotaOfCpuTimeIsTold) {
  write("proc/self/cgroup", "0::/");
  write("sys/fs/cgroup/cpu.max", "50000 100000");
  EXPECT_THAT(complaints(), ElementsAre(HasSubstr("quota: A cgroup allows 0.5 CPUs")));
}

}  // namespace
}  // namespace benchd::doctor
