#include <gmock/gmock.h>
#include <zlib.h>

#include "common/error.h"
#include "kernels/workloads/spmv/generators.h"
#include "kernels/workloads/spmv/writers.h"
#include "tests/kernels/workloads/spmv/helpers.h"

namespace benchd::spmv {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Vector read_dense(const std::string& text) { return dense(*parse(text)); }

std::string gzip(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

TEST(MatrixMarket, UntidyFilesReadLikeCleanOnes) {
  const std::string body = "2 3 3\n1 1 1\n2 3 0.015\n1 2 0.5\n";
  const std::string clean = banner("coordinate real general") + body;
  for (const std::string& text : {
           clean,
           "\xEF\xBB\xBF" + clean,
           "\n  %MATRIXMARKET  Matrix\tCOORDINATE Real General\n%%more\n\n" + body,
           banner("coordinate real general") + "2 3 3\r\n\t1 1 1. \r\n\r\n2\t3 1.5D-02\r\n1 2 .5",
           banner("coordinate real general") + "2 3 3\n1.0 +1 +1 % one\n% c\n2 3 15E-3\n1 2 .5\n%",
           banner("coordinate real general") + "2 3 4\n1 2 2\n1 1 1\n2 3 0.015\n1 2 -1.5\n",
           banner("array real general") + "2 3\n1\n0\n0.5\n0\n0\n0.015\n",
           banner("array real general") + "2 3\n0.1+001\n0\n0.5\n0\n0\n0.15-001\n",
           gzip(clean),
           gzip(clean) + std::string(512, '\0'),
           gzip(clean.substr(0, 50)) + gzip(clean.substr(50)),
       }) {
    EXPECT_THAT(read_dense(text), ElementsAre(1, 0.5, 0, 0, 0, 0.015)) << text;
  }
}

TEST(MatrixMarket, SymmetriesAreMirroredWithTheDiagonalOnce) {
  EXPECT_THAT(read_dense(banner("coordinate integer symmetric") + "2 2 2\n1 1 3\n2 1 4\n"),
              ElementsAre(3, 4, 4, 0));
  EXPECT_THAT(read_dense(banner("coordinate pattern symmetric") + "2 2 2\n1 2\n2 2\n"),
              ElementsAre(0, 1, 1, 1));
  EXPECT_THAT(read_dense(banner("coordinate real skew-symmetric") + "2 2 1\n2 1 4\n"),
              ElementsAre(0, -4, 4, 0));
  EXPECT_THAT(read_dense(banner("coordinate complex hermitian") + "2 2 2\n1 1 3 0\n2 1 4 5\n"),
              ElementsAre(3, 0, 4, -5, 4, 5, 0, 0));
  EXPECT_THAT(read_dense(banner("coordinate complex symmetric") + "2 2 1\n2 1 4 5\n"),
              ElementsAre(0, 0, 4, 5, 4, 5, 0, 0));
  EXPECT_THAT(read_dense(banner("array real symmetric") + "2 2\n1\n2\n3\n"),
              ElementsAre(1, 2, 2, 3));
  EXPECT_THAT(read_dense(banner("coordinate real symmetric") + "3 3 3\n2 1 1\n2 1 1\n2 3 5\n"),
              ElementsAre(0, 2, 0, 2, 0, 5, 0, 5, 0));
  const auto skew = parse(banner("array real skew-symmetric") + "3 3\n1\n2\n3\n");
  EXPECT_THAT(dense(*skew), ElementsAre(0, -1, -2, 1, 0, -3, 2, 3, 0));
  EXPECT_EQ(skew->shape().entries, 9);
}

TEST(MatrixMarket, ABrokenFileIsRefusedWithItsLineAndCause) {
  const std::string real = banner("coordinate real general");
  const std::string packed = gzip(real + "1 1 1\n1 1 1\n");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "a.mtx: the file is empty"},
      {std::string("\x7f\0\1", 3), "binary"},
      {"2 2 1\n1 1 1\n", "a.mtx:1: a Matrix Market file begins"},
      {banner("coordinate quaternion general"), "a.mtx:1: the banner has 'quaternion'"},
      {real, "expected the size line"},
      {real + "9 9 1000000000000\n", "a.mtx:2: the number of entries is '1000000000000'"},
      {real + "9 9 1999999999\n1 1 1\n", "ends after 1 of the 1999999999"},
      {banner("array real general") + "1000000 1000000\n", "a.mtx:2: the array has 1000000000000"},
      {real + "2 2 1\n1 1 1\n2 2 1\n", "a.mtx:4: there are more entries than the 1"},
      {real + "2 2 1\n0 1 1\n", "a.mtx:3: the row is '0'"},
      {real + "2 2 1\n1 3 1\n", "a.mtx:3: the column is '3'"},
      {real + "2 2 1\n1.5 1 1\n", "a.mtx:3: the row is '1.5'"},
      {real + "2 2 1\n1 1\n", "a.mtx:3: '1 1' has 2 fields"},
      {real + "2 2 1\n1 1 1 2\n", "has 4 fields"},
      {real + "2 2 1\n1 1 nan\n", "a.mtx:3: 'nan' is not a finite"},
      {real + "2 2 1\n1 1 1,5\n", "decimal comma"},
      {banner("coordinate real symmetric") + "2 3 1\n", "cannot have a symmetry"},
      {banner("coordinate real symmetric") + "2 2 2\n2 1 5\n1 2 5\n", "a.mtx:4: the banner prom"},
      {banner("coordinate real skew-symmetric") + "2 2 1\n1 1 5\n", "only zeros on its diagonal"},
      {banner("coordinate pattern skew-symmetric") + "2 2 1\n1 1\n", "only zeros on its diagonal"},
      {banner("coordinate complex hermitian") + "2 2 1\n1 1 1 5\n", "only real numbers on its"},
      {packed.substr(0, packed.size() - 4), "a.mtx: the gzip file is cut short"},
      {packed.substr(0, packed.size() - 4) + "long", "a.mtx: the gzip file is damaged"},
      {gzip(std::string(257, '\0') + "ustar"), "a.mtx: cannot unpack it"},
      {"%%MatrixMarket vector array real general\n1\n1\n", "a.mtx:1: this is a vector"},
  };
  for (const auto& broken : cases) {
    EXPECT_THAT([&] { parse(broken.first); }, ThrowsMessage<Error>(HasSubstr(broken.second)));
  }
}

TEST(MatrixMarket, LinesAreCountedAcrossThePiecesOfALargeFile) {
  constexpr int lines = 600'000;
  std::string text = banner("coordinate real general") + "1 1 600000\r\n";
  for (int line = 0; line < lines; ++line) {
    text += "1 1 0.5\r\n";
  }
  EXPECT_THAT(read_dense(text), ElementsAre(lines / 2));
  EXPECT_THAT([&] { parse(gzip(text + "1 1 1")); },
              ThrowsMessage<Error>(HasSubstr("a.mtx:600003: there are more")));
}

// A large symmetric file of every plain form of line, in which one line is the caller's.
std::string large_file(int odd_entry, const std::string& odd_line, const char* line_end = "") {
  constexpr int entries = 150'000;
  std::string text = banner("coordinate real symmetric") + fmt::format("900 900 {}\n", entries);
  for (int k = 0; k < entries; ++k) {
    const int row = k * 7 % 899 + 2;
    text += k == odd_entry ? odd_line
                           : fmt::format("{}{}\t{} {}.{}{}", k % 5 == 0 ? " " : "", row,
                                         k % (row - 1) + 1, k % 13 - 6, k, k % 3 == 0 ? "D-3" : "");
    text += line_end + std::string(k % 2 == 0 ? "\r\n" : " \n\n");
  }
  return text;
}

TEST(MatrixMarket, ThreadsReadALargeFileAsOneDoesLineByLine) {
  // A comment at its end keeps a line from the threads.
  const Vector expected = read_dense(large_file(70'000, "5 5 1", " % c"));
  EXPECT_EQ(expected[4 * 900 + 4], 1);
  EXPECT_EQ(read_dense(large_file(70'000, "5 5 1")), expected);
  EXPECT_EQ(read_dense(large_file(70'000, "5.0 +5 1")), expected);
  EXPECT_EQ(read_dense(gzip(large_file(70'000, "5 5 1"))), expected);
}

TEST(MatrixMarket, AFaultDeepInALargeFileIsFoundWithItsLine) {
  for (const auto& fault : std::vector<std::pair<std::string, std::string>>{
           {"901 1 1", "a.mtx:210003: the row is '901'"},
           {"18446744073709551617 1 1", "a.mtx:210003: the row is"},
           {"2 1 inf", "a.mtx:210003: 'inf' is not a finite"},
           {"2 1 1x", "a.mtx:210003: '1x' is not a number"},
           {"2 1\r1", "a.mtx:210003: '2 1' has 2 fields"},
           {"1 2 1", "a.mtx:210003: the banner promises one triangle"},
           {"2 1 1\r2 1 1", "a.mtx:225002: there are more entries"},
           {"", "the file ends after 149999 of"},
           {"2 1 1" + std::string(1 << 20, ' '), "a.mtx:210003: the line is longer"}}) {
    EXPECT_THAT([&] { parse(large_file(140'000, fault.first)); },
                ThrowsMessage<Error>(HasSubstr(fault.second)));
  }
}

TEST(MatrixMarket, WhatIsWrittenReadsBackExactly) {
  const auto matrix = make_power_law(50, 1);
  std::string text;
  write_matrix_market(*matrix, [&](std::string_view piece) { text += piece; });
  EXPECT_EQ(read_dense(text), dense(*matrix));
}

TEST(RightHandSide, IsARowAColumnOrBareNumbers) {
  const auto read = [](const std::string& text, bool is_complex = false) {
    return read_right_hand_side({.name = "b", .bytes = text},
                                {.rows = 2, .columns = 2, .is_complex = is_complex});
  };
  EXPECT_THAT(read(banner("array real general") + "2 1\n3\n4\n"), ElementsAre(3, 4));
  EXPECT_THAT(read(banner("coordinate real general") + "1 2 1\n1 2 4\n"), ElementsAre(0, 4));
  EXPECT_THAT(read("# b\n3\n4", true), ElementsAre(3, 0, 4, 0));
  EXPECT_THAT(read("%%MatrixMarket vector array real general\n2\n3\n4\n"), ElementsAre(3, 4));
  EXPECT_THAT(read("%%MatrixMarket vector array real\n2 1\n3\n4\n"), ElementsAre(3, 4));
  EXPECT_THAT(read("%%MatrixMarket vector coordinate complex general\n2 1\n2 4 5\n", true),
              ElementsAre(0, 0, 4, 5));
  EXPECT_THAT([&] { read("%%MatrixMarket vector coordinate real general\n250000000 1\n"); },
              ThrowsMessage<Error>(HasSubstr("b has 250000000 values")));
  EXPECT_THAT([&] { read("3\n"); }, ThrowsMessage<Error>(HasSubstr("b has 1 values")));
  EXPECT_THAT([&] { read(banner("array complex general") + "2 1\n3 1\n4 1\n"); },
              ThrowsMessage<Error>(HasSubstr("b is complex")));
}

}  // namespace
}  // namespace benchd::spmv
