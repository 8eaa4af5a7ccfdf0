// What clusters and other distributions do to a program.

#include <dlfcn.h>
#include <sys/stat.h>

#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class OtherMachines : public testing::Test {
 protected:
  Outcome run_nbody_on_opencl(Environment environment) const {
    environment.insert({{"BENCHD_SERVER", ""}, {"BENCHD_LOCK_DIR", scratch / "locks"}});
    return Process({.words = {installed("bin/benchctl"), "run", "nbody", "--n", "64", "--backend",
                              "opencl", "--device", "cpu"},
                    .environment = environment})
        .wait();
  }

  std::string script(const std::string& name, const std::string& body) const {
    std::string path = write_file(scratch / name, "#!/bin/sh\n" + body + "\n");
    ::chmod(path.c_str(), 0755);
    return path;
  }

  TemporaryDirectory scratch;
};

TEST_F(OtherMachines, OpenclWorksWithoutAHomeToWriteIn) {
  // Not even root can make a folder in a file.
  EXPECT_TRUE(exited(run_nbody_on_opencl({{"HOME", write_file(scratch / "home", "")},
                                          {"XDG_CACHE_HOME", ""},
                                          {"POCL_CACHE_DIR", ""}}),
                     0));
}

TEST_F(OtherMachines, ADriverThatAbortsIsNamedAndTheOthersStay) {
  const std::filesystem::path vendors = scratch / "vendors";
  std::filesystem::copy(BENCHD_OPENCL_VENDORS, vendors);
  write_file(vendors / "aborting.icd", installed("libexec/benchd/tests/libaborting_driver.so"));
  const Daemon daemon({.wrapper = {"env", "OCL_ICD_VENDORS=" + vendors.native()}});
  EXPECT_THAT(daemon.benchctl({"devices"}).out,
              AllOf(HasSubstr("part of opencl"), HasSubstr("aborting.icd")));
  EXPECT_TRUE(exited(
      daemon.benchctl({"submit", "nbody", "--n", "64", "--backend", "opencl", "--device", "cpu"}),
      0));
}

TEST_F(OtherMachines, OpenclNeverStandsInForABrokenBackEndInSilence) {
  const std::filesystem::path workers = scratch / "workers";
  std::filesystem::create_directory(workers);
  std::filesystem::create_symlink(installed("libexec/benchd/benchd-worker-opencl"),
                                  workers / "benchd-worker-opencl");
  script("workers/benchd-worker-cpu", "echo too many open files; exit 1");
  const Daemon daemon({.worker_directory = workers});
  const Outcome outcome = daemon.benchctl({"submit", "nbody", "--n", "64", "--device", "cpu"});
  EXPECT_TRUE(exited(outcome, 0, "OpenCL takes its place"));
  EXPECT_THAT(outcome.err, HasSubstr("too many open files"));
}

TEST_F(OtherMachines, TooLowALimitOnOpenFilesIsNamed) {
  EXPECT_TRUE(exited(Process({.words = {"prlimit", "--nofile=64", installed("bin/benchctl"), "run",
                                        "nbody", "--n", "64"},
                              .environment = {{"BENCHD_SERVER", ""}}})
                         .wait(),
                     1, "ulimit -n"));
}

TEST_F(OtherMachines, AWorkerTakesTheNewestCxxRuntimeForItsDrivers) {
  Dl_info ours{};
  ASSERT_NE(::dladdr(::dlsym(RTLD_NEXT, "__cxa_throw"), &ours), 0);
  const auto loads_version = [&](const std::string& version) {
    const std::filesystem::path folder = scratch / version;
    std::filesystem::create_directory(folder);
    std::filesystem::copy_file(ours.dli_fname, folder / ("libstdc++.so." + version));
    std::filesystem::create_symlink("libstdc++.so." + version, folder / "libstdc++.so.6");
    // The folder of ours comes first, as a release's own does.
    const std::string path =
        std::filesystem::path(ours.dli_fname).parent_path().native() + ":" + folder.native();
    const Outcome outcome =
        Process({.words = {"sh", "-c", R"(LD_DEBUG=files exec "$0" describe 3>&1)",
                           installed("libexec/benchd/benchd-worker-cpu")},
                 .environment = {{"LD_LIBRARY_PATH", path}}})
            .wait();
    EXPECT_THAT(outcome.out, HasSubstr("nbody"));
    return outcome.err.find("calling init: " + folder.native()) != std::string::npos;
  };
  EXPECT_TRUE(loads_version("6.0.100"));
  EXPECT_FALSE(loads_version("6.0.9"));
}

TEST_F(OtherMachines, AUsersFiltersForSqueueDoNotHideTheJob) {
  script("sbatch", "echo 7");
  script("squeue", fmt::format(R"([ -z "$SQUEUE_PARTITION" ] || exit 0
if mkdir '{}/asked'; then echo 'PENDING (Priority)'; else echo 'CANCELLED '; fi)",
                               scratch.path().native()));
  const Outcome outcome =
      Process({.words = {installed("bin/benchctl"), "slurm", "nbody", "--output", scratch / "out"},
               .environment = {{"PATH", scratch.path().native() + ":/usr/bin:/bin"},
                               {"BENCHD_SERVER", ""},
                               {"SQUEUE_PARTITION", "other"}}})
          .wait();
  EXPECT_THAT(outcome.err, HasSubstr("Slurm job 7 is pending"));
  EXPECT_THAT(outcome.err, HasSubstr("comparable result")) << "it ends with the comparison";
}

}  // namespace
}  // namespace benchd::e2e
