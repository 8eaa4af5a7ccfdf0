#include <gmock/gmock.h>

#include "common/text/words.h"

namespace benchd {
namespace {

TEST(Suggest, FindsSlipsSwapsCapitalsAndAbbreviations) {
  for (const char* typed : {"nbdy", "nbdoy", "NBODY", "n-body", "nbo"}) {
    EXPECT_EQ(suggest(typed, {"gemm", "nbody", "spmv"}), "did you mean 'nbody'?") << typed;
  }
}

TEST(Suggest, OffersEveryNameThatIsEquallyClose) {
  EXPECT_EQ(suggest("fp34", {"fp32", "fp64", "int32"}), "did you mean 'fp32' or 'fp64'?");
}

TEST(Suggest, ListsTheChoicesWhenNoneIsClose) {
  EXPECT_EQ(suggest("linpack", {"gemm", "nbody"}), "choose from: gemm, nbody");
  EXPECT_EQ(suggest(std::string(1'000'000, 'x'), {"gemm"}), "choose from: gemm");
  EXPECT_EQ(suggest("gemm", {}), "there are none");
}

}  // namespace
}  // namespace benchd
