#include <gtest/gtest.h>
#include <sys/resource.h>

#include "tests/stress/support.h"

int main(int argc, char** argv) {
  benchd::stress::may_mount();
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &descriptors);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
