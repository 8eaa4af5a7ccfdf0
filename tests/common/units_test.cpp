#include "common/text/units.h"

#include <gmock/gmock.h>

namespace benchd {
namespace {

TEST(Units, ANumberIsReadWholeOrNotAtAll) {
  EXPECT_EQ(parse_number("+1.5e3"), 1500);
  EXPECT_EQ(parse_number("-.5"), -0.5);
  for (const char* text : {"", " 1", "1 ", "1x", "1,5", "+-1", "nan", "inf", "1e999", "0x10"}) {
    EXPECT_EQ(parse_number(text), std::nullopt) << text;
  }
}

TEST(Units, SizesTellBinaryFromDecimal) {
  EXPECT_EQ(parse_bytes("256MiB"), 256 << 20);
  EXPECT_EQ(parse_bytes("1.5 GB"), 1.5e9);
  EXPECT_EQ(parse_bytes("4k"), 4096);
  EXPECT_EQ(parse_bytes("4096"), 4096);
  EXPECT_EQ(parse_bytes("MiB"), std::nullopt);
  EXPECT_EQ(parse_bytes("1e308TiB"), std::nullopt);
}

TEST(Units, ADurationEqualsItsSpellingInSeconds) {
  EXPECT_EQ(parse_seconds("9ms"), 0.009);
  EXPECT_EQ(parse_seconds("30m"), 1800);
  EXPECT_EQ(parse_seconds("30min"), 1800);
  EXPECT_EQ(parse_seconds("7d"), 604800);
  EXPECT_EQ(parse_seconds("2"), 2);
  EXPECT_EQ(parse_seconds("2 weeks"), std::nullopt);
}

TEST(Units, FiguresHaveThreeDigitsAndRoundIntoTheNextUnit) {
  EXPECT_EQ(format_seconds(112.4e-6), "112 us");
  EXPECT_EQ(format_seconds(0.9996e-3), "1.00 ms");
  EXPECT_EQ(format_seconds(9.996), "10.0 s");
  EXPECT_EQ(format_seconds(0), "0 s");
  EXPECT_EQ(format_bytes(17), "17 B");
  EXPECT_EQ(format_bytes(1.5 * (1 << 30)), "1.50 GiB");
}

TEST(Units, APrefixJoinsASymbolButNotAWord) {
  EXPECT_EQ(format_rate(2.43e12, "FLOP/s"), "2.43 TFLOP/s");
  EXPECT_EQ(format_rate(5e9, "interactions/s"), "5.00 G interactions/s");
  EXPECT_EQ(format_rate(112e-6, "s"), "112 us");
  EXPECT_EQ(format_rate(5, "interactions/s"), "5.00 interactions/s");
}

}  // namespace
}  // namespace benchd
