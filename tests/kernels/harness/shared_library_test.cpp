#include "kernels/harness/base/shared_library.h"

#include <dlfcn.h>
#include <gmock/gmock.h>

#include "common/error.h"

namespace benchd::harness {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(SharedLibrary, CallsAFunctionOfTheFirstCandidateThatExists) {
  const SharedLibrary library({"libabsent.so.1", "libm.so.6"});
  EXPECT_EQ(library.get<double(double)>("floor")(2.5), 2);
  EXPECT_EQ(library.find<void()>("absent"), nullptr);
  EXPECT_THAT([&] { return library.get<void()>("absent"); },
              ThrowsMessage<Error>(HasSubstr("libm.so.6 has no function absent")));
}

TEST(SharedLibrary, NamesTheFileThatIsMissing) {
  EXPECT_THAT(SharedLibrary::why_missing({"libabsent.so.1"}), HasSubstr("libabsent.so.1"));
  EXPECT_THAT([] { return SharedLibrary({"libabsent.so.1"}); },
              ThrowsMessage<Error>(HasSubstr("libabsent.so.1")));
}

TEST(SharedLibrary, FindsALibraryWithoutLoadingIt) {
  EXPECT_EQ(SharedLibrary::why_missing({"libabsent.so.1", "libanl.so.1"}), "");
  EXPECT_EQ(dlopen("libanl.so.1", RTLD_LAZY | RTLD_NOLOAD), nullptr);
}

}  // namespace
}  // namespace benchd::harness
