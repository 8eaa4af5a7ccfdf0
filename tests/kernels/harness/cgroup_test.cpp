#include "common/os/cgroup.h"

#include "tests/kernels/harness/fake_system.h"

namespace benchd::harness {
namespace {

using MemoryLimit = test::FakeSystem;

TEST_F(MemoryLimit, ItIsTheLeastOfAnyLevelInEitherVersionOfCgroups) {
  const std::size_t physical = allowed_memory_bytes(root);
  put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7/step_0\n0::/job_7/step_0");
  put("sys/fs/cgroup/job_7/step_0/memory.max", "max");
  put("sys/fs/cgroup/memory/slurm/job_7/step_0/memory.limit_in_bytes", "9223372036854771712");
  put("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1");
  EXPECT_EQ(allowed_memory_bytes(root), physical);
  put("sys/fs/cgroup/job_7/memory.max", "2000");
  EXPECT_EQ(allowed_memory_bytes(root), 2000U);
  put("sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "1000");
  EXPECT_EQ(allowed_memory_bytes(root), 1000U);
}

TEST_F(MemoryLimit, AQuotaOfCpuTimeIsFoundInTheSameWay) {
  put("proc/self/cgroup", "6:cpuset:/other\n5:cpu,cpuacct:/job_7\n0::/pod/box");
  put("sys/fs/cgroup/pod/box/cpu.max", "max 100000");
  put("sys/fs/cgroup/cpu/job_7/cpu.cfs_quota_us", "-1");
  put("sys/fs/cgroup/cpu/job_7/cpu.cfs_period_us", "100000");
  EXPECT_FALSE(cpu_quota(root));
  put("sys/fs/cgroup/pod/cpu.max", "250000 100000");
  put("sys/fs/cgroup/pod/cpu.stat", "usage_usec 9\nnr_periods 8\nnr_throttled 3");
  EXPECT_EQ(cpu_quota(root).value_or(CpuQuota()).cpus, 2.5);
  EXPECT_EQ(cpu_quota(root).value_or(CpuQuota()).throttled_periods, 3U);
  put("sys/fs/cgroup/cpu/job_7/cpu.cfs_quota_us", "50000");
  EXPECT_EQ(cpu_quota(root).value_or(CpuQuota()).cpus, 0.5);
}

}  // namespace
}  // namespace benchd::harness
