#include "kernels/harness/memory_limit.h"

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

}  // namespace
}  // namespace benchd::harness
